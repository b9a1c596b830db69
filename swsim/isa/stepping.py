"""The interpreter, run one instruction at a time, with a note of what each did.

This works as a debugger does, so that the interpreter's own loop knows nothing of it. For one step,
each instruction that may come next gets an operand that is never ready. The interpreter stops
there before it has committed anything.
"""

from typing import Any, Final

from swsim.isa.instructions import Kind
from swsim.isa.raw import (
    address_of,
    call_at,
    context_at,
    copy_bytes,
    instruction_at,
    jit,
    peek,
    poke,
    probe_at,
    step_at,
)
from swsim.isa.state import (
    BREAKPOINT,
    CODE_BASE,
    DISCARD,
    INSTRUCTION_BYTES,
    LOOP_PLACES,
    NEVER,
    PROBED_STEPS,
    REGISTER_BYTES,
    SPOILED,
    STEP_BYTES,
    TIME,
    Stop,
)
from swsim.records.ledger import BRANCH, BUSY_PIPE, DEPENDENCE

MOST_SEARCHED_STEPS: Final = 2**24
"""A step takes several times as long as an instruction, so the search for a loop ends here."""
_GOES_ON: Final = -1

_CALL, _JUMP, _PUT, _DIVIDE = map(int, (Kind.CALL, Kind.JUMP, Kind.PUT, Kind.DIVIDE))


@jit.lean
def run(address: int, now: int) -> int:
    """As `pipeline.run`, for a context that has a `Probe`."""
    context = context_at(address)
    probe = probe_at(context.probe)
    while not probe.is_done:
        if not probe.is_within_step:
            _end_step(probe, context.cycle)
            if probe.is_done:
                break
            _begin_step(probe, context)
        stop = _advance(probe, context, now)
        if stop != _GOES_ON:
            return stop
    return call_at(probe.interpreter, address, now)


@jit.inlined
def _latest(probe: Any) -> Any:
    return step_at(probe.ring + (probe.count - 1) % PROBED_STEPS * STEP_BYTES)


@jit.inlined
def _end_step(probe: Any, cycle: int) -> None:
    """The front end may have kept the context until `cycle`. Keep the ring if it is the best."""
    step = _latest(probe)
    step.resumed = cycle
    if cycle < probe.start_cycle:
        probe.first = probe.count
    is_hotter = False
    if step.is_lap:
        # A loop weighs as much as the instructions of all its laps.
        place = probe.loops + 8 * (step.pc // INSTRUCTION_BYTES % LOOP_PLACES)
        weight = peek(place) + probe.count - probe.last_lap
        poke(place, weight)
        probe.last_lap = probe.count
        if 4 * weight > 5 * probe.kept_weight:
            is_hotter, probe.kept_weight = True, weight
    steps = probe.count - probe.first
    if steps == PROBED_STEPS or (steps > PROBED_STEPS and is_hotter):
        copy_bytes(probe.kept, probe.ring, PROBED_STEPS * STEP_BYTES)
        probe.kept_count = probe.count
    most_steps = MOST_SEARCHED_STEPS if probe.searches else PROBED_STEPS
    probe.is_done = steps >= most_steps or cycle >= probe.stop_cycle


@jit.inlined
def _begin_step(probe: Any, context: Any) -> None:
    probe.count += 1
    step, instruction = _latest(probe), instruction_at(context.pc)
    step.pc, step.reached, step.resumed = context.pc, NEVER, NEVER
    step.dependence = step.busy = step.branch = step.ready = step.is_lap = 0
    step.operand, latest_cycle = -1, context.cycle
    for offset in (instruction.a, instruction.b, instruction.c):
        cycle = peek(context.registers + TIME + offset) >> 1
        if cycle > latest_cycle:
            step.operand, latest_cycle = offset // REGISTER_BYTES, cycle
    writer = max(step.operand, 0)
    step.writer, step.writer_pc = probe.writers[writer], probe.writer_pcs[writer]
    step.divider, step.divider_pc = probe.divider, probe.divider_pc


@jit.inlined
def _advance(probe: Any, context: Any, now: int) -> int:
    """Run the latest step's instruction, or try to. Gives a `Stop`, or that the context goes on."""
    step, instruction = _latest(probe), instruction_at(context.pc)
    executed, stalls = instruction.executed, context.stalls
    dependence, busy, branch = stalls[DEPENDENCE], stalls[BUSY_PIPE], stalls[BRANCH]
    stop = _run_one(probe, context, instruction, now)
    step.dependence += stalls[DEPENDENCE] - dependence
    step.busy += stalls[BUSY_PIPE] - busy
    step.branch += stalls[BRANCH] - branch
    step.left, step.stop = context.cycle - step.branch, stop
    step.reached = min(step.reached, step.left - step.busy)
    has_run = stop == _GOES_ON or instruction.executed > executed
    probe.is_within_step = not has_run or stop == Stop.SPINNING.value
    if probe.is_within_step:
        return stop
    is_call = instruction.op == _CALL or instruction.op == _JUMP
    step.is_lap = instruction.line != 0 and context.pc <= step.pc and not is_call
    if instruction.op == _DIVIDE:
        probe.divider, probe.divider_pc = probe.count, step.pc
    register = instruction.d // REGISTER_BYTES
    if register != DISCARD and instruction.op != _PUT:
        probe.writers[register], probe.writer_pcs[register] = probe.count, step.pc
        if stop < Stop.HOST.value:
            step.ready = peek(context.registers + TIME + instruction.d) >> 1
    return stop


@jit.inlined
def _run_one(probe: Any, context: Any, instruction: Any, now: int) -> int:
    pc, stopped_at = context.pc, context.stopped_at
    following = _breakable(context, pc + INSTRUCTION_BYTES)
    target = _breakable(context, _target(context, instruction))
    poke(context.registers + BREAKPOINT * REGISTER_BYTES + TIME, SPOILED)
    following_operand = _swap_operand(following, BREAKPOINT * REGISTER_BYTES)
    target_operand = _swap_operand(target, BREAKPOINT * REGISTER_BYTES)
    stop = call_at(probe.interpreter, address_of(context), now)
    _swap_operand(target, target_operand)
    _swap_operand(following, following_operand)
    if stop != Stop.SPOILED_VALUE.value or context.stopped_at == pc:
        return stop
    # The interpreter has counted the instruction at the breakpoint as issued.
    unissued = instruction_at(context.stopped_at)
    unissued.executed -= 1
    context.pc, context.stopped_at = context.stopped_at, stopped_at
    context.slots -= unissued.slots
    return _GOES_ON


@jit.inlined
def _target(context: Any, instruction: Any) -> int:
    """Where it goes if it is a branch. Any other gives a place that it never reaches, or none."""
    if instruction.op != _JUMP:
        return instruction.c_literal  # type: ignore[no-any-return]
    number = (peek(context.registers + instruction.b) - CODE_BASE) >> 2
    return context.code + number * INSTRUCTION_BYTES  # type: ignore[no-any-return]


@jit.inlined
def _breakable(context: Any, pc: int) -> int:
    """`pc` if that is another of the context's instructions, and otherwise 0."""
    number, rest = divmod(pc - context.code, INSTRUCTION_BYTES)
    is_own = rest == 0 and context.first_own <= number <= context.last_own
    return pc if is_own and pc != context.pc else 0


@jit.inlined
def _swap_operand(pc: int, offset: int) -> int:
    if not pc:
        return 0
    instruction = instruction_at(pc)
    before: int = instruction.a
    instruction.a = offset
    return before

"""The compiled run loop: every context, bus, transfer and direct access, in the order of cycles.

A cycle has the stages of `hardware.clock`: transfers land, contexts run, and then the memory
controllers, the DMA engines and the buses see all their requests.
"""

from typing import Any

from swsim.hardware.clock import TICKS_PER_CYCLE
from swsim.hardware.controller import LOAD, PARTIAL_STORE, WHOLE_STORE
from swsim.isa import bursts, buses, pipeline, transfers
from swsim.isa.accounts import charge
from swsim.isa.agenda import advance, schedule_context, schedule_engine
from swsim.isa.dma_state import FOR_REPLY, UNCHECKED
from swsim.isa.instructions import Kind
from swsim.isa.raw import (
    address_of,
    agenda_at,
    call_at,
    channel_at,
    context_at,
    controller_at,
    engine_at,
    instruction_at,
    jit,
    peek,
    poke,
)
from swsim.isa.state import INSTRUCTION_BYTES, TALLIED, TIME, TRANSFERS, WHEEL_CYCLES, Stop
from swsim.records.ledger import DIRECT_ACCESS

_STORE = int(Kind.STORE)


@jit.lean
def start(address: int, now: int) -> int:
    """Run a context from the clock's cycle `now`. Gives its stop if that is the front end's.

    Otherwise it gives 0, and the context is left to `run_until`.
    """
    context = context_at(address)
    agenda = agenda_at(context.agenda)
    if not (agenda.near or agenda.far_count):
        agenda.now = now
    # With a past cycle, a direct access waits for its turn among those of this one.
    stop = _run(context, now - 1 if context.controller else now)
    if stop == Stop.WAITING.value:
        schedule_context(agenda, context, max(context.cycle, now))
    return stop if stop >= Stop.HOST.value else 0


@jit.lean
def run_until(address: int, horizon: int) -> int:
    """Do an agenda's work of the cycles before `horizon`, or before a context stops for the host.

    Gives the first of the list of such contexts. The agenda's `now` is then the first cycle that
    it has not finished. That cycle's transfers have landed, before any of the host's cores runs.
    """
    agenda = agenda_at(address)
    agenda.horizon, agenda.stopped = horizon, 0
    while agenda.now < agenda.horizon:
        _run_cycle(agenda)
        if agenda.now < agenda.horizon:
            advance(agenda)
            if agenda.channels[agenda.now & (WHEEL_CYCLES - 1)]:
                _land_transfers(agenda)
    return agenda.stopped  # type: ignore[no-any-return]


@jit.lean
def finish_cycle(address: int) -> int:
    """As `run_until`, for the work of the agenda's present cycle, to which more may be added."""
    agenda = agenda_at(address)
    agenda.stopped = 0
    _run_cycle(agenda)
    return agenda.stopped  # type: ignore[no-any-return]


@jit.lean
def finish_access(address: int, host: int) -> None:
    """Move the bytes of the load or store at which a context stopped."""
    context = context_at(address)
    pipeline.finish_access(context, instruction_at(context.stopped_at), host)


@jit.lean
def _run_cycle(agenda: Any) -> None:
    slot = agenda.now & (WHEEL_CYCLES - 1)
    agenda.awaits_host = 0
    while (
        agenda.contexts[slot] or agenda.ports[slot] or (agenda.engines and not agenda.awaits_host)
    ):
        agenda.last_busy, requests = max(agenda.last_busy, agenda.now), 0
        while agenda.contexts[slot]:
            context = context_at(agenda.contexts[slot])
            agenda.contexts[slot] = context.next
            agenda.near -= 1
            if _resume(agenda, context) == Stop.DIRECT.value:
                place = agenda.scratch + 8 * requests
                while (
                    place > agenda.scratch and context_at(peek(place - 8)).number > context.number
                ):
                    poke(place, peek(place - 8))
                    place -= 8
                poke(place, address_of(context))
                requests += 1
        for request in range(requests):
            _serve_direct(agenda, context_at(peek(agenda.scratch + 8 * request)))
        while agenda.engines and not agenda.awaits_host:
            engine = engine_at(agenda.engines)
            agenda.engines, engine.is_due = engine.next, 0
            agenda.near -= 1
            bursts.arbitrate(agenda, engine)
        first, agenda.ports[slot] = agenda.ports[slot], 0
        if first:
            buses.arbitrate(agenda, first)


@jit.lean
def _land_transfers(agenda: Any) -> None:
    """In the order of their last bursts. The other channels that are due are due for a burst."""
    slot, count = agenda.now & (WHEEL_CYCLES - 1), 0
    address, agenda.channels[slot] = agenda.channels[slot], 0
    while address:
        channel = channel_at(address)
        address, channel.is_due = channel.next, 0
        agenda.near -= 1
        schedule_engine(agenda, engine_at(channel.engine))
        if channel.landing_cycle == agenda.now:
            place = agenda.scratch + 8 * count
            while (
                place > agenda.scratch
                and channel_at(peek(place - 8)).landing_order > channel.landing_order
            ):
                poke(place, peek(place - 8))
                place -= 8
            poke(place, address_of(channel))
            count += 1
    for number in range(count):
        transfers.land(channel_at(peek(agenda.scratch + 8 * number)), agenda.now)


@jit.inlined
def _interpret(context: Any, now: int) -> int:
    """Run the interpreter. With a compiled DMA queue, serve its plain transfers and its spins."""
    agenda = agenda_at(context.agenda)
    while True:
        if context.transfer:
            if context.cycle > now:
                return Stop.WAITING.value
            plan, context.transfer = context.transfer, 0
            plan = transfers.plan_if_plain(context) if plan == UNCHECKED else plan
            if not plan:
                agenda.awaits_host = 1
                return Stop.HOST.value
            if not transfers.request(context, plan):
                return Stop.BLOCKED.value
        stop = call_at(context.interpreter, address_of(context), now)
        if stop < Stop.HOST.value or not context.channel:
            return stop
        if stop == Stop.SPINNING.value:
            context.pc, context.slots = context.stopped_at, context.free_slots
            context.awaits = FOR_REPLY
            return Stop.BLOCKED.value
        is_dma = stop == Stop.HOST.value and instruction_at(context.stopped_at).flags & TRANSFERS
        if not is_dma:
            return stop
        if not transfers.plan_if_plain(context):
            agenda.awaits_host |= context.cycle == agenda.now
            return stop
        context.transfer = UNCHECKED  # Much may change before its cycle comes.


@jit.inlined
def _run(context: Any, now: int) -> int:
    stop = _interpret(context, now)
    if context.tally:
        _tally(context)
    if stop == Stop.WAITING.value and context.cycle > context.slice_end:
        stop = Stop.PREEMPTED.value
    elif stop == Stop.BLOCKED.value:  # If it waits for ever, the clock must still get this far.
        agenda = agenda_at(context.agenda)
        agenda.last_busy = max(agenda.last_busy, context.cycle)
    context.stop = stop
    return stop


@jit.lean
def _tally(context: Any) -> None:
    """Add what the profile has just gained to the context's own cycles by line and cause."""
    for number in range(context.first_own, context.last_own + 1):
        instruction = instruction_at(context.code + number * INSTRUCTION_BYTES)
        for place, cause in enumerate(TALLIED):
            gained = instruction.cycles[cause] - instruction.tallied[place]
            if gained:
                instruction.tallied[place] += gained
                entry = context.tally + 8 * (instruction.line * len(TALLIED) + place)
                poke(entry, peek(entry) + gained)


@jit.inlined
def _resume(agenda: Any, context: Any) -> int:
    stop = _run(context, agenda.now)
    if stop == Stop.WAITING.value:
        schedule_context(agenda, context, context.cycle)
    elif stop >= Stop.HOST.value:
        context.next, agenda.stopped = agenda.stopped, address_of(context)
        agenda.horizon = min(agenda.horizon, context.cycle)
    return stop


@jit.inlined
def _serve_direct(agenda: Any, context: Any) -> None:
    """The rule of `MemoryController.access`."""
    now, controller = agenda.now, controller_at(context.controller)
    instruction = instruction_at(context.stopped_at)
    kind = LOAD
    if instruction.op == _STORE:
        kind = PARTIAL_STORE if instruction.size < controller.word_bytes else WHOLE_STORE
    queued = max(0, controller.free_tick // TICKS_PER_CYCLE - now)
    controller.free_tick = max(controller.free_tick, now * TICKS_PER_CYCLE) + controller.ticks[kind]
    controller.accesses[kind] += 1
    pipeline.finish_access(context, instruction, context.main + context.address)
    poke(context.registers + TIME + instruction.d, 0)
    charge(context, instruction, DIRECT_ACCESS, queued, controller.rate)
    charge(
        context, instruction, DIRECT_ACCESS, controller.cycles[kind], controller.is_assumed[kind]
    )
    instruction.direct += 1
    context.direct_accesses += 1
    cycles = queued + controller.cycles[kind]
    if cycles:
        context.cycle, context.slots = now + cycles, context.free_slots
    schedule_context(agenda, context, context.cycle)

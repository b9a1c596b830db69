"""The interpreter: two in-order pipes with a scoreboard.

An instruction issues in the first cycle, from that of the one before, in which its operands are
ready and a slot of its pipe is free. A cycle in which nothing issues is a stall with a cause. On an
MPE, it waits for a place in the `window` instead of for its operands.

A context runs ahead of the clock until it needs what another core may yet change. An instruction
that must wait runs again later, so it commits nothing first.
"""

from typing import Any, Final

from swsim.isa import barriers, buses, window
from swsim.isa.accounts import charge_pipeline
from swsim.isa.instructions import (
    COLUMN,
    CORE_GROUP,
    CYCLES,
    ID,
    REGISTERS,
    ROW,
    ROW_IS_EMPTY,
    SEND_IS_FULL,
    STACK_POINTER,
    VECTOR_BYTES,
    WIDE_BYTES,
    Kind,
)
from swsim.isa.meanings import DONE, TAKEN, compute, compute_slowly, move
from swsim.isa.raw import (
    address_of,
    context_at,
    instruction_at,
    jit,
    peek,
    peek_byte,
    peek_word,
    poke,
    poke_byte,
    poke_word,
    port_at,
)
from swsim.isa.state import (
    ADD,
    ASSUMED,
    ATOMIC,
    CODE_BASE,
    DRAINING,
    FILLING,
    IN_ORDER,
    IN_USER_CODE,
    INSTRUCTION_BYTES,
    MARK_SHIFT,
    MEETS,
    NEVER,
    OVERFULL,
    P1_CLOSED,
    PAGE_SHIFT,
    PARTIAL,
    PORT_BYTES,
    READABLE,
    REGISTER_BYTES,
    REPLY,
    SPOILED,
    SUBTRACT,
    TIME,
    UPDATE,
    UPPER,
    WRITABLE,
    Stop,
)
from swsim.records.ledger import BRANCH, BUSY_PIPE, COMPUTE, DEPENDENCE

RUN_AHEAD_CYCLES: Final = 2**16
"""How far a context may get before the clock, so that an endless loop lets the others run."""
_POLLS_IN_A_LAP: Final = 16
_FINISHED: Final = -1

_LOAD, _STORE, _CALL, _JUMP = map(int, (Kind.LOAD, Kind.STORE, Kind.CALL, Kind.JUMP))
_PUT, _GET, _DIVIDE, _ROUTINE = map(int, (Kind.PUT, Kind.GET, Kind.DIVIDE, Kind.ROUTINE))
_STATUS, _CHECK_STACK = int(Kind.STATUS), int(Kind.CHECK_STACK)


@jit.lean
def run(address: int, now: int) -> int:
    """Run a context, at cycle `now` of the clock, until it stops. Gives the `Stop`.

    After `BLOCKED` and `WAITING` the instruction is still to run. After any other, it has issued.
    """
    context = context_at(address)
    # Each kind of core gets its own copy of the loop, so that the window costs a CPE nothing.
    # For a plain True or False, Numba would compile one more.
    return _run(context, now, bool(1)) if context.is_mpe else _run(context, now, bool(0))


@jit.inlined
def _run(context: Any, now: int, is_mpe: bool) -> int:
    pc, cycle, slots, registers = context.pc, context.cycle, context.slots, context.registers
    while True:
        instruction = instruction_at(pc)
        time = max(
            peek(registers + TIME + instruction.a),
            peek(registers + TIME + instruction.b),
            peek(registers + TIME + instruction.c),
        )
        if is_mpe:
            free = window.wait_for_place(context, cycle)
            cycle, time = max(cycle, free - 1), 2 * free
        slots += instruction.slots
        if time >> 1 > cycle:
            if time >= SPOILED:
                stop = Stop.SPOILED_VALUE.value
                break
            charge_pipeline(context, instruction, DEPENDENCE, (time >> 1) - cycle - 1, time & 1)
            instruction.cycles[COMPUTE] += 1
            cycle, slots = time >> 1, context.free_slots + instruction.slots
        else:
            is_full = slots & OVERFULL != 0
            instruction.cycles[COMPUTE] += is_full
            cycle += is_full
            slots = context.free_slots + instruction.slots if is_full else slots

        op, target = instruction.op, 0
        outcome = compute(op, pc, registers, 0)
        if outcome == DONE:
            if is_mpe:
                window.enter(context, instruction, cycle)
            else:
                poke(registers + TIME + instruction.d, 2 * cycle + instruction.latency)
            instruction.executed += 1
            pc += INSTRUCTION_BYTES
            continue
        if outcome == TAKEN:
            target = instruction.c_literal
        elif op == _LOAD or op == _STORE:
            host = _plain_place(context, instruction, op, is_mpe)
            if host:
                move(instruction.number, pc, registers, host)
                context.effects += op == _STORE
                if is_mpe:
                    place = host - context.main
                    window.enter_access(context, instruction, cycle, place, op == _STORE)
                else:
                    poke(registers + TIME + instruction.d, 2 * cycle + instruction.latency)
                instruction.executed += 1
                pc += INSTRUCTION_BYTES
                continue
        elif (op == _PUT or op == _GET) and context.ports:
            end = _use_bus(context, instruction, cycle)
            if end <= 0:
                stop = Stop.NO_ROUTE.value if end else Stop.BLOCKED.value
                break
            if end - 1 > cycle:
                cycle, slots = end - 1, context.free_slots + instruction.slots
            slots |= P1_CLOSED
            instruction.executed += 1
            pc += INSTRUCTION_BYTES
            continue
        elif op == _CALL or op == _JUMP:
            target = _call(context, instruction, cycle)
            if not target:
                stop = Stop.WILD_JUMP.value
                break

        if target:
            if is_mpe:
                window.enter(context, instruction, cycle)
            instruction.executed += 1
            charge_pipeline(
                context, instruction, BRANCH, context.taken_cycles, context.taken_is_assumed
            )
            pc, cycle, slots = target, cycle + context.taken_cycles, OVERFULL
            if cycle - now > RUN_AHEAD_CYCLES:
                note_lap(context, pc, False)
                context.pc, context.cycle, context.slots = pc, cycle, slots
                return Stop.WAITING.value
            continue

        context.cycle, context.slots = cycle, slots
        stop = _execute_rare(context, instruction, now)
        cycle, slots = context.cycle, context.slots
        if stop != _FINISHED:
            break
        pc += INSTRUCTION_BYTES

    context.stopped_at, context.cycle = pc, cycle
    if stop <= Stop.WAITING.value:
        context.pc, context.slots = pc, slots - instruction.slots
    else:
        context.pc, context.slots = pc + INSTRUCTION_BYTES, slots
        instruction.executed += 1
    return stop


@jit.inlined
def _plain_place(context: Any, instruction: Any, op: int, is_mpe: bool) -> int:
    """The host's address of an access with nothing special about it, and otherwise 0."""
    address = peek(context.registers + instruction.b) + instruction.b_literal
    if instruction.flags & IN_ORDER or address & instruction.alignment_mask:
        return 0
    if is_mpe:
        return context.main + address if _is_mapped(context, address, op == _STORE) else 0
    if context.ldm_start <= address <= context.ldm_end - instruction.size:
        marks = _marks(context, address, instruction.size)
        return 0 if marks & ~(DRAINING if op == _LOAD else 0) else context.ldm + address
    return 0


@jit.inlined
def _marks(context: Any, address: int, size_bytes: int) -> int:
    last = address + size_bytes - 1
    return peek_byte(context.marks + (address >> MARK_SHIFT)) | peek_byte(
        context.marks + (last >> MARK_SHIFT)
    )


@jit.inlined
def _is_mapped(context: Any, address: int, writes: bool) -> bool:
    """The last page is never mapped, so no access can run off the end."""
    if not context.main_start <= address < context.main_end:
        return False
    page = peek_byte(context.pages + ((address - context.main_start) >> PAGE_SHIFT))
    return page & (WRITABLE if writes else READABLE) != 0


@jit.inlined
def _use_bus(context: Any, instruction: Any, cycle: int) -> int:
    """Gives the cycle in which a put or get ends, 0 if it is blocked, and -1 without a route."""
    port = port_at(context.ports + instruction.c_literal * PORT_BYTES)
    context.effects += 1
    if instruction.op == _GET:
        end = buses.get(context, instruction, port, cycle)
        poke(context.registers + TIME + instruction.d, 2 * end)
        return end
    target = buses.target_of(port, peek(context.registers + instruction.b) + instruction.b_literal)
    return buses.put(context, instruction, port, target, cycle) if target >= 0 else -1


@jit.inlined
def _call(context: Any, instruction: Any, cycle: int) -> int:
    """Leaves the return address, and gives the instruction to go to: 0 if there is none."""
    target: int = instruction.c_literal
    if instruction.op == _JUMP:
        context.address = peek(context.registers + instruction.b)
        number = (context.address - CODE_BASE) >> 2
        if context.address & 3 or not context.first_own <= number <= context.last_own:
            return 0
        target = context.code + number * INSTRUCTION_BYTES
    if instruction.flags & IN_USER_CODE:
        context.caller = address_of(instruction)
    poke(context.registers + instruction.d, instruction.a_literal)
    poke(context.registers + TIME + instruction.d, 2 * cycle + instruction.latency)
    return target


@jit.lean
def _execute_rare(context: Any, instruction: Any, now: int) -> int:
    """Whatever the main loop does not do itself. Gives a `Stop`, or that it has finished."""
    op = instruction.op
    if op == _CHECK_STACK:
        pointer = peek(context.registers + STACK_POINTER * REGISTER_BYTES)
        context.stack_low = min(context.stack_low, pointer)
        is_within = context.stack_floor <= pointer <= context.stack_top
        return _FINISHED if is_within else Stop.STACK_OVERFLOW.value
    is_access = op == _LOAD or op == _STORE
    if is_access:
        stop = _access(context, instruction, now)
    elif op == _DIVIDE or op == _ROUTINE:
        if context.is_mpe:
            window.hold(context, instruction, window.operands_cycle(context, instruction))
        stop = _compute_slowly(context, instruction)
    elif op == _STATUS:
        if context.is_mpe:
            window.hold(context, instruction, NEVER)
        stop = _read_status(context, instruction, now)
    else:
        context.effects += 1
        stop = Stop.HOST.value
        if instruction.flags & MEETS and barriers.is_compiled(context, instruction):
            stop = _FINISHED if barriers.arrive(context, instruction) else Stop.BLOCKED.value
    if stop != _FINISHED:
        if context.is_mpe and stop >= Stop.HOST.value:
            window.hold(context, instruction, NEVER)
        return stop
    if not context.is_mpe:
        poke(context.registers + TIME + instruction.d, 2 * context.cycle + instruction.latency)
    elif is_access:
        writes = _writes(instruction)
        window.enter_access(context, instruction, context.cycle, context.address, writes)
    else:
        window.enter(context, instruction, context.cycle)
    instruction.executed += 1
    return _FINISHED


@jit.inlined
def _stall(context: Any, instruction: Any, cause: int, cycles: int, is_assumed: int) -> None:
    charge_pipeline(context, instruction, cause, cycles, is_assumed)
    context.cycle, context.slots = context.cycle + cycles, context.free_slots + instruction.slots


@jit.inlined
def _compute_slowly(context: Any, instruction: Any) -> int:
    is_assumed = int(instruction.flags & ASSUMED != 0)
    if instruction.op == _ROUTINE:
        _stall(context, instruction, COMPUTE, instruction.busy, is_assumed)
    else:
        divisor = peek(context.registers + instruction.b) + instruction.b_literal
        # Only an integer division has a size.
        if instruction.size and not divisor << (64 - 8 * instruction.size):
            return Stop.ZERO_DIVISOR.value
        if context.divider_free > context.cycle:
            _stall(
                context, instruction, BUSY_PIPE, context.divider_free - context.cycle, is_assumed
            )
        context.divider_free = context.cycle + instruction.busy
    compute_slowly(instruction.number, address_of(instruction), context.registers, 0)
    return _FINISHED


@jit.inlined
def _read_status(context: Any, instruction: Any, now: int) -> int:
    register, value = instruction.b_literal, 0
    if register >= ROW_IS_EMPTY:
        if context.ports and context.cycle > now:
            return Stop.WAITING.value
        _note_poll(context, instruction, False)
        if not context.ports:
            return Stop.HOST.value
        if register == SEND_IS_FULL:
            for lane in range(2):
                port = port_at(context.ports + lane * PORT_BYTES)
                value |= port.out_count == port.send_slots
        else:
            port = port_at(context.ports + (register - ROW_IS_EMPTY) * PORT_BYTES)
            value = int(not buses.has_packet(port, now))
    elif register == CYCLES:
        value = context.cycle
        context.effects += 1
    elif register == ID:
        value = context.id
    elif register == ROW:
        value = context.row
    elif register == COLUMN:
        value = context.col
    elif register == CORE_GROUP:
        value = context.core_group
    poke(context.registers + instruction.d, value)
    return _FINISHED


@jit.inlined
def _writes(instruction: Any) -> bool:
    return bool(instruction.op == _STORE or instruction.flags & ATOMIC)


@jit.inlined
def _access(context: Any, instruction: Any, now: int) -> int:
    address = context.address = peek(context.registers + instruction.b) + instruction.b_literal
    size_bytes = instruction.size
    if instruction.flags & PARTIAL:
        address = context.address = address & -VECTOR_BYTES
    if instruction.flags & UPDATE and not _update_sign(context, instruction):
        return Stop.HOST.value
    writes = _writes(instruction)
    is_local = context.ldm_start <= address <= context.ldm_end - size_bytes
    is_mapped = _is_mapped(context, address, writes)
    marks = _marks(context, address, size_bytes) if is_local else 0
    is_in_order = marks != 0 or instruction.flags & IN_ORDER != 0
    if is_mapped and context.controller:
        if context.cycle > now:
            return Stop.WAITING.value
        stop = Stop.DIRECT.value
    elif not (is_local or (is_mapped and context.is_mpe)):
        stop = Stop.ACCESS.value
    elif is_in_order and context.cycle > now:
        return Stop.WAITING.value
    else:
        stop = _FINISHED
    if writes:
        context.effects += 1
    elif is_in_order or stop != _FINISHED:
        _note_poll(context, instruction, is_local)
    if stop != _FINISHED:
        return stop
    if writes and marks & (FILLING | DRAINING) and not marks & REPLY:
        return Stop.BUSY_BUFFER.value
    if context.spin_laps and context.spin_is_local and context.spin_effects == context.effects:
        return Stop.SPINNING.value
    finish_access(context, instruction, address + (context.ldm if is_local else context.main))
    if marks & FILLING and not marks & REPLY:
        return Stop.BUSY_BUFFER.value
    if address & instruction.alignment_mask:
        cycles, is_assumed = context.unaligned_cycles, context.unaligned_is_assumed
        _stall(context, instruction, BUSY_PIPE, cycles, is_assumed)
    return _FINISHED


@jit.lean
def finish_access(context: Any, instruction: Any, host: int) -> None:
    """Move the bytes of a load or store, which lie at the host's address `host`."""
    if instruction.flags & PARTIAL:
        _move_part(context, instruction, host)
        return
    if instruction.flags & UPDATE:
        operand = peek(context.registers + instruction.a + 8)
        poke_word(host, peek_word(host) + _update_sign(context, instruction) * operand)
        return
    move(instruction.number, address_of(instruction), context.registers, host)
    if instruction.flags & ATOMIC and instruction.size == 8:
        poke(host, peek(host) + 1)
    elif instruction.flags & ATOMIC:
        poke_word(host, peek_word(host) + 1)


@jit.inlined
def _update_sign(context: Any, instruction: Any) -> int:
    """What `updt` multiplies its operand by: 0 for an operation that is not known."""
    operation = peek(context.registers + instruction.a)
    return 1 if operation == ADD else -1 if operation == SUBTRACT else 0


@jit.inlined
def _move_part(context: Any, instruction: Any, line: int) -> None:
    """The part of an unaligned vector that lies in one aligned line. A load clears the rest."""
    offset = (peek(context.registers + instruction.b) + instruction.b_literal) % VECTOR_BYTES
    for byte in range(VECTOR_BYTES):
        is_part = (offset + byte >= VECTOR_BYTES) == (instruction.flags & UPPER != 0)
        place = line + (offset + byte) % VECTOR_BYTES
        if instruction.op == _LOAD:
            poke_byte(context.registers + instruction.d + byte, peek_byte(place) if is_part else 0)
        elif is_part:
            poke_byte(place, peek_byte(context.registers + instruction.a + byte))


@jit.inlined
def _note_poll(context: Any, instruction: Any, is_local: bool) -> None:
    note_lap(context, address_of(instruction), is_local)
    context.spin_polled = address_of(instruction)


@jit.lean
def note_lap(context: Any, pc: int, is_local: bool) -> None:
    """Count idle laps: returns to one place with the same registers, and no effect in between.

    Only something from outside can end such a loop. If all that it polls is in its own LDM, it
    need not even be run until that is written.
    """
    if context.spin_effects != context.effects or context.spin_polls > _POLLS_IN_A_LAP:
        context.spin_effects, context.spin_pc = context.effects, pc
        context.spin_digest = context.spin_polls = context.spin_laps = context.spin_polled = 0
    elif pc != context.spin_pc:
        context.spin_polls += 1
        context.spin_is_local &= is_local
    else:
        digest = 1
        for register in range(REGISTERS):
            for offset in range(0, WIDE_BYTES, 8):
                word = peek(context.registers + register * REGISTER_BYTES + offset)
                digest = (digest ^ (digest >> 29)) * 0x2545F4914F6CDD1D + word
        if digest == context.spin_digest:
            context.spin_laps += 1
        else:
            context.spin_digest, context.spin_laps, context.spin_is_local = digest, 0, is_local
            context.spin_polled = 0
        context.spin_polls = 0

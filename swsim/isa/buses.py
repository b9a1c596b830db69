"""The rules of `hardware.regbus`, compiled. A seeded test holds the two equal to the cycle.

Here a core may be ahead of the clock. Its put waits in the buffer until its cycle comes, and its
get stamps the slot with the cycle in which that frees. Only departures happen in time order.
"""

from typing import Any

from swsim.hardware.clock import TICKS_PER_CYCLE
from swsim.isa.accounts import assumed_at, charge, follow
from swsim.isa.agenda import schedule_context, schedule_port
from swsim.isa.raw import (
    address_of,
    agenda_at,
    context_at,
    incoming_at,
    instruction_at,
    jit,
    outgoing_at,
    peek,
    poke,
    port_at,
    segment_at,
)
from swsim.isa.state import INCOMING_BYTES, NEVER, OUTGOING_BYTES, SEGMENT_BYTES
from swsim.records.ledger import COMPUTE, RECEIVE_STALL, SEND_STALL


@jit.inlined
def target_of(port: Any, place: int) -> int:
    """The port at a place on a port's line: 0 for all the others, and -1 if there is no route."""
    if place < 0 or place & port.broadcast_bit:
        return 0
    place &= port.broadcast_bit - 1
    if place >= port.line_length or place == port.place:
        return -1
    return port.line + place * port.line_step  # type: ignore[no-any-return]


@jit.inlined
def put(context: Any, instruction: Any, port: Any, target: int, cycle: int) -> int:
    """Gives the cycle in which the put ends, or 0 if it must run again once there is room."""
    if port.out_count == port.send_slots:
        port.is_putting = 1
        return 0
    if not port.out_count:
        port.priority = cycle * port.port_count + port.number
        schedule_port(agenda_at(context.agenda), port, cycle)
    slot, source = outgoing_at(port.out_tail), context.registers + instruction.d
    slot.put_cycle, slot.assumed = cycle, assumed_at(context, cycle)
    slot.target, slot.pc = target, address_of(instruction)
    for lane in range(4):
        slot.data[lane] = peek(source + 8 * lane)
    port.out_count += 1
    port.out_tail = _after(port.out_tail, OUTGOING_BYTES, port.out_start, port.out_end)
    end: int = cycle + port.issue_cycles
    follow(context, end, slot.assumed + port.issue_rate * port.issue_cycles)
    instruction.cycles[COMPUTE] += port.issue_cycles - 1
    return end


@jit.inlined
def get(context: Any, instruction: Any, port: Any, cycle: int) -> int:
    """Gives the cycle in which the get ends, or 0 if it must run again once a packet has left."""
    slot = incoming_at(port.in_head)
    if slot.free_cycle != NEVER:
        port.is_getting = 1
        return 0
    end: int = cycle + port.issue_cycles
    if slot.arrival > end:
        charge(context, instruction, RECEIVE_STALL, slot.arrival - end, 0)
        end = slot.arrival
    else:
        slot.assumed = assumed_at(context, cycle) + port.issue_rate * port.issue_cycles
    follow(context, end, slot.assumed)
    instruction.cycles[COMPUTE] += port.issue_cycles - 1
    for lane in range(4):
        poke(context.registers + instruction.d + 8 * lane, slot.data[lane])
    slot.free_cycle = end
    port.in_head = _after(port.in_head, INCOMING_BYTES, port.in_start, port.in_end)
    while port.blocked_senders:
        sender = port_at(port.blocked_senders)
        port.blocked_senders = sender.next
        _await_slot(agenda_at(context.agenda), sender, port)
    return end


@jit.inlined
def has_packet(port: Any, cycle: int) -> bool:
    """Whether one has arrived by `cycle`, which is the present."""
    slot = incoming_at(port.in_head)
    return bool(slot.free_cycle == NEVER and slot.arrival <= cycle)


@jit.lean
def arbitrate(agenda: Any, first: int) -> None:
    """Let the list of ports that are due try to send. Only rivals need sorting."""
    address = first
    while address:
        port = port_at(address)
        start, step, count = _targets(port)
        for place in range(count):
            target = port_at(start + place * step)
            target.claims = target.claims + 1 if target.claimed_cycle == agenda.now else 1
            target.claimed_cycle = agenda.now
        agenda.near -= 1
        address = port.next
    address, rivals = first, 0
    while address:
        port = port_at(address)
        address, target_address = port.next, outgoing_at(port.out_head).target
        if target_address and port_at(target_address).claims == 1 and not port.up:
            _try_to_send(agenda, port)
            continue
        place = agenda.scratch + 8 * rivals
        while place > agenda.scratch and _ranks_before(port, port_at(peek(place - 8))):
            poke(place, peek(place - 8))
            place -= 8
        poke(place, address_of(port))
        rivals += 1
    for rival in range(rivals):
        _try_to_send(agenda, port_at(peek(agenda.scratch + 8 * rival)))


@jit.inlined
def _ranks_before(port: Any, other: Any) -> bool:
    return bool(port.priority < other.priority)


@jit.inlined
def _targets(port: Any) -> tuple[int, int, int]:
    """Of the oldest packet: the first, the step and the count. A broadcast includes its sender."""
    target = outgoing_at(port.out_head).target
    return (target, 0, 1) if target else (port.line, port.line_step, port.line_length)


@jit.inlined
def _ends(port: Any) -> tuple[int, int]:
    """The lowest and the highest place among the oldest packet's sender and its targets."""
    target = outgoing_at(port.out_head).target
    if not target:
        return 0, port.line_length - 1
    return min(port.place, port_at(target).place), max(port.place, port_at(target).place)


@jit.inlined
def _segment(port: Any, place: int) -> Any:
    """That from `place` to the next, in the direction away from the port."""
    return segment_at((port.down if place < port.place else port.up) + place * SEGMENT_BYTES)


@jit.lean
def _cross_long_line(port: Any, start_tick: int) -> int:
    """The oldest packet leaves. Gives what its distance adds to its latency."""
    low, high = _ends(port)
    for place in range(low, high if port.up else low):
        segment = _segment(port, place)
        segment.free_tick = max(segment.free_tick, start_tick) + port.share_ticks
        segment.packets += 1
        segment.cycle, segment.assumed = port.held_cycle, port.held_assumed
    return peek(port.extra_cycles + 8 * max(port.place - low, high - port.place))


@jit.inlined
def _try_to_send(agenda: Any, port: Any) -> None:
    now, (first, step, count) = agenda.now, _targets(port)
    start_tick = max(port.out_free_tick, now * TICKS_PER_CYCLE)
    held_by = port.out_cycle, port.out_assumed
    for place in range(count):
        target = port_at(first + place * step)
        if first + place * step == address_of(port):
            continue
        if incoming_at(target.in_tail).free_cycle > now:
            _await_slot(agenda, port, target)
            return
        if target.in_free_tick > start_tick:
            start_tick, held_by = target.in_free_tick, (target.in_cycle, target.in_assumed)
    if port.up:
        low, high = _ends(port)
        for place in range(low, high):
            segment = _segment(port, place)
            if segment.free_tick - port.slack_ticks > start_tick:
                start_tick = segment.free_tick - port.slack_ticks
                held_by = segment.cycle, segment.assumed
    if start_tick >= (now + 1) * TICKS_PER_CYCLE:
        port.held_cycle, port.held_assumed = held_by
        schedule_port(agenda, port, start_tick // TICKS_PER_CYCLE)
    else:
        _send(agenda, port, start_tick + port.packet_ticks)


@jit.inlined
def _send(agenda: Any, port: Any, free_tick: int) -> None:
    now, packet, (first, step, count) = agenda.now, outgoing_at(port.out_head), _targets(port)
    if packet.put_cycle == now:
        port.held_cycle, port.held_assumed = now, packet.assumed
    port.out_cycle, port.out_assumed = port.held_cycle, port.held_assumed
    arrival = now + (port.latency if packet.target else port.broadcast_latency)
    if port.extra_cycles:
        arrival += _cross_long_line(port, free_tick - port.packet_ticks)
    rate = port.rate if packet.target else port.broadcast_rate
    for place in range(count):
        if first + place * step == address_of(port):
            continue
        target = port_at(first + place * step)
        slot = incoming_at(target.in_tail)
        slot.free_cycle, slot.arrival = NEVER, arrival
        slot.assumed = port.held_assumed + (arrival - port.held_cycle) * rate
        slot.sender, slot.pc = address_of(port), packet.pc
        for lane in range(4):
            slot.data[lane] = packet.data[lane]
        target.in_tail = _after(target.in_tail, INCOMING_BYTES, target.in_start, target.in_end)
        target.in_free_tick = free_tick
        target.received += 1
        target.in_cycle, target.in_assumed = port.held_cycle, port.held_assumed
        if target.is_getting:
            target.is_getting = 0
            schedule_context(agenda, context_at(target.context), now)
    port.sent += 1
    port.spans += abs(port_at(packet.target).place - port.place) if packet.target else count - 1
    port.out_free_tick = free_tick
    port.out_count -= 1
    port.out_head = _after(port.out_head, OUTGOING_BYTES, port.out_start, port.out_end)
    if port.out_count:
        _offer_next(agenda, port, packet.target)
    if port.is_putting:
        port.is_putting, context = 0, context_at(port.context)
        if now > context.cycle:
            instruction = instruction_at(context.pc)
            charge(context, instruction, SEND_STALL, now - context.cycle, 0)
            follow(context, now, port.held_assumed + (now - port.held_cycle) * rate)
            context.cycle, context.slots = now, context.free_slots
        schedule_context(agenda, context, now)


@jit.inlined
def _offer_next(agenda: Any, port: Any, last_target: int) -> None:
    packet = outgoing_at(port.out_head)
    port.priority = packet.put_cycle * port.port_count + port.number
    if packet.put_cycle > agenda.now:  # It was put ahead of the clock, as if into an empty buffer.
        schedule_port(agenda, port, packet.put_cycle)
        return
    last_place = port.line_length - (2 if port.place == port.line_length - 1 else 1)
    if packet.target == last_target and last_place >= 0:
        target = port_at(last_target if last_target else port.line + last_place * port.line_step)
        if incoming_at(target.in_tail).free_cycle > agenda.now:  # Trying would only find that out.
            _await_slot(agenda, port, target)
            return
    schedule_port(agenda, port, port.out_free_tick // TICKS_PER_CYCLE)


@jit.inlined
def _await_slot(agenda: Any, port: Any, target: Any) -> None:
    slot = incoming_at(target.in_tail)
    if slot.free_cycle == NEVER:
        port.next, target.blocked_senders = target.blocked_senders, address_of(port)
    else:
        port.held_cycle, port.held_assumed = slot.free_cycle, slot.assumed
        schedule_port(agenda, port, slot.free_cycle)


@jit.inlined
def _after(slot: int, slot_bytes: int, start: int, end: int) -> int:
    return slot + slot_bytes if slot + slot_bytes < end else start

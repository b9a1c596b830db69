"""The rule of `hardware.barriers`, compiled, for the barriers of a whole row, column or mesh.

Their end follows from the cycles of the arrivals, so the members may arrive in any order.
"""

from typing import Any, Final

from swsim.isa.accounts import assumed_at, charge, follow, waiter
from swsim.isa.agenda import schedule_context
from swsim.isa.raw import address_of, agenda_at, barrier_at, context_at, jit, peek
from swsim.records.ledger import BARRIER

_ROW, _ARRAY = 0, 2
_ALL_EIGHT: Final = 0xFF


@jit.inlined
def is_compiled(context: Any, instruction: Any) -> bool:
    """Whether the context has compiled barriers, and the mask leaves nobody out."""
    scope = instruction.c_literal
    if not context.barriers[scope]:
        return False
    mask, barrier = peek(context.registers + instruction.a), barrier_at(context.barriers[scope])
    mask += instruction.a_literal
    if scope == _ARRAY:
        return _is_full(mask >> 8, barrier.cols) and _is_full(mask & _ALL_EIGHT, barrier.rows)
    return _is_full(mask, barrier.cols if scope == _ROW else barrier.rows)


@jit.inlined
def _is_full(mask: int, every: int) -> bool:
    return mask == _ALL_EIGHT or mask < 0 or mask & every == every


@jit.inlined
def arrive(context: Any, instruction: Any) -> bool:
    """Whether the context has passed. If not, it runs the instruction again once all have come."""
    if not context.is_released:
        barrier = barrier_at(context.barriers[instruction.c_literal])
        arrival = context.cycle, assumed_at(context, context.cycle)
        if not barrier.count or arrival > (barrier.last_cycle, barrier.last_assumed):
            barrier.last_cycle, barrier.last_assumed = arrival
        barrier.count += 1
        context.barrier_arrivals += 1
        context.next, barrier.waiting = barrier.waiting, address_of(context)
        if barrier.count < barrier.size:
            return False
        _release(agenda_at(context.agenda), barrier, context)
    charge(context, waiter(context, instruction), BARRIER, context.release_cycle - context.cycle, 0)
    if context.release_cycle > context.cycle:
        context.cycle, context.slots = context.release_cycle, context.free_slots
    follow(context, context.cycle, context.release_assumed)
    context.is_released = 0
    return True


@jit.inlined
def _release(agenda: Any, barrier: Any, last: Any) -> None:
    while barrier.waiting:
        member = context_at(barrier.waiting)
        barrier.waiting, member.is_released = member.next, 1
        member.release_cycle = barrier.last_cycle + barrier.cycles
        member.release_assumed = barrier.last_assumed + barrier.assumed_cycles
        if address_of(member) != address_of(last):
            schedule_context(agenda, member, agenda.now)
    barrier.count = 0

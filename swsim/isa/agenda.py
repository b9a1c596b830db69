"""When each compiled party is next due. Each is in at most one list, by its `next`."""

from typing import Any

from swsim.isa.raw import address_of, jit, peek, poke
from swsim.isa.state import WHEEL_CYCLES

_ENTRY_BYTES = 16
"""Of the heap: a cycle, and an address plus its kind."""
_PORT, _CHANNEL, _KINDS = 1, 2, 3


@jit.inlined
def schedule_context(agenda: Any, context: Any, cycle: int) -> None:
    """Have a context run at `cycle`, which is not in the past."""
    _schedule(agenda, address_of(context), cycle)


@jit.inlined
def schedule_port(agenda: Any, port: Any, cycle: int) -> None:
    """Have a port try to send at `cycle`, which is not in the past."""
    _schedule(agenda, address_of(port) + _PORT, cycle)


@jit.inlined
def schedule_channel(agenda: Any, channel: Any, cycle: int) -> None:
    """Have a DMA channel seen to as `cycle` begins, which is in the future."""
    _schedule(agenda, address_of(channel) + _CHANNEL, cycle)


@jit.inlined
def schedule_engine(agenda: Any, engine: Any) -> None:
    """Have a DMA engine arbitrate in the present cycle."""
    if not engine.is_due:
        engine.is_due, engine.next, agenda.engines = 1, agenda.engines, address_of(engine)
        agenda.near += 1


@jit.inlined
def _schedule(agenda: Any, entry: int, cycle: int) -> None:
    if cycle - agenda.now >= WHEEL_CYCLES:
        _push(agenda, entry, cycle)
        return
    heads = (
        agenda.ports if entry & _PORT else agenda.channels if entry & _CHANNEL else agenda.contexts
    )
    slot = cycle & (WHEEL_CYCLES - 1)
    poke(entry & ~_KINDS, heads[slot])
    heads[slot] = entry & ~_KINDS
    agenda.near += 1


@jit.inlined
def advance(agenda: Any) -> None:
    """Move on from a cycle that is done, by one or over a gap, but not past the horizon."""
    if agenda.near:
        agenda.now += 1
    elif agenda.far_count:
        agenda.now = min(peek(agenda.far), agenda.horizon)
    else:
        agenda.now = agenda.horizon
    while agenda.far_count and peek(agenda.far) - agenda.now < WHEEL_CYCLES:
        cycle, entry = peek(agenda.far), peek(agenda.far + 8)
        _pop(agenda)
        _schedule(agenda, entry, cycle)


@jit.lean
def _push(agenda: Any, entry: int, cycle: int) -> None:
    place = agenda.far_count
    agenda.far_count += 1
    while place and _cycle_at(agenda, (place - 1) >> 1) > cycle:
        _copy(agenda, (place - 1) >> 1, place)
        place = (place - 1) >> 1
    poke(agenda.far + place * _ENTRY_BYTES, cycle)
    poke(agenda.far + place * _ENTRY_BYTES + 8, entry)


@jit.lean
def _pop(agenda: Any) -> None:
    agenda.far_count -= 1
    last, place = agenda.far_count, 0
    while 2 * place + 1 < last:
        child = 2 * place + 1
        if child + 1 < last and _cycle_at(agenda, child + 1) < _cycle_at(agenda, child):
            child += 1
        if _cycle_at(agenda, child) >= _cycle_at(agenda, last):
            break
        _copy(agenda, child, place)
        place = child
    _copy(agenda, last, place)


@jit.inlined
def _cycle_at(agenda: Any, place: int) -> int:
    return peek(agenda.far + place * _ENTRY_BYTES)


@jit.inlined
def _copy(agenda: Any, source: int, target: int) -> None:
    for offset in (0, 8):
        value = peek(agenda.far + source * _ENTRY_BYTES + offset)
        poke(agenda.far + target * _ENTRY_BYTES + offset, value)

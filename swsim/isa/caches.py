"""The MPE's two data caches. They hold times and no data, so they cannot change a result.

Each drops the least recently used line of a set, and a miss fills both. A line that a load fetched
must be owned before it is written, and lines are owned one at a time. Nothing outside the MPE
touches the caches or waits for them, so the MPE can run ahead of the clock.
"""

from typing import Any, Final

from swsim.hardware.clock import TICKS_PER_CYCLE
from swsim.isa.raw import cache_at, caches_at, jit, line_at
from swsim.isa.state import LINE_BYTES

_ABSENT: Final = -1


@jit.inlined
def access(context: Any, address: int, writes: bool, issued: int, begin: int) -> int:
    """The cycle from which a load or store goes on as a hit. For a hit, that is `begin`.

    It issued in cycle `issued`, and has its operands from `begin`. Only its first byte counts.
    """
    caches = caches_at(context.caches)
    l1, l2, number = cache_at(caches.l1), cache_at(caches.l2), address // caches.line_bytes
    line = _use(l1, number)
    if line.arrival == _ABSENT:
        outer = _use(l2, number)
        if outer.arrival == _ABSENT:
            outer.arrival, outer.is_owned = _fetch(caches, number, issued, begin), writes
        line.arrival, line.is_owned = max(begin + caches.l2_cycles, outer.arrival), outer.is_owned
    ready: int = max(begin, line.arrival)
    if writes and not line.is_owned:
        ready = caches.last_owned = max(ready, caches.last_owned) + caches.ownership_cycles
        line.is_owned, place = True, _find(l2, number)
        if place:
            line_at(place).is_owned = True
    return ready


@jit.inlined
def _fetch(caches: Any, number: int, issued: int, begin: int) -> int:
    """The cycle in which a line comes from main memory."""
    # Accesses issue in order but begin out of order, so they queue by the former.
    caches.free_tick = max(caches.free_tick, issued * TICKS_PER_CYCLE) + caches.line_ticks
    l1 = cache_at(caches.l1)
    is_prefetched = _find(l1, number - 1) != 0 or _find(l1, number + 1) != 0
    latency = caches.l2_cycles + (0 if is_prefetched else caches.memory_cycles)
    return max(begin + latency, -(-caches.free_tick // TICKS_PER_CYCLE))  # type: ignore[no-any-return]


@jit.inlined
def _use(cache: Any, number: int) -> Any:
    """Put a line first in its set, and give it. On a miss, its arrival is `_ABSENT`."""
    first = _set_of(cache, number)
    line = line_at(first)
    if line.number == number:
        return line
    place = _search(cache, first, number)
    if place:
        arrival, is_owned = line_at(place).arrival, line_at(place).is_owned
    else:
        place, arrival, is_owned = first + cache.set_bytes - LINE_BYTES, _ABSENT, 0
        cache.misses += 1
    while place > first:
        older, newer = line_at(place), line_at(place - LINE_BYTES)
        older.number, older.arrival, older.is_owned = newer.number, newer.arrival, newer.is_owned
        place -= LINE_BYTES
    line.number, line.arrival, line.is_owned = number, arrival, is_owned
    return line


@jit.inlined
def _find(cache: Any, number: int) -> int:
    """The host's address of a line's record, or 0. It does not count as a use."""
    return _search(cache, _set_of(cache, number), number)


@jit.inlined
def _set_of(cache: Any, number: int) -> int:
    return cache.lines + number % cache.sets * cache.set_bytes  # type: ignore[no-any-return]


@jit.inlined
def _search(cache: Any, first: int, number: int) -> int:
    for place in range(first, first + cache.set_bytes, LINE_BYTES):
        if line_at(place).number == number:
            return place
    return 0

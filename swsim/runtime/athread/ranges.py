"""Ranges of addresses that compiled code can search."""

import ctypes
from array import array
from bisect import bisect_left

from swsim.isa.dma_state import Ranges


class KnownRanges:
    """They do not overlap. `address` is that of their `Ranges`."""

    def __init__(self) -> None:
        self._pairs, self._record = array("q"), Ranges()
        self.address = ctypes.addressof(self._record)

    def add(self, start: int, end: int) -> None:
        """It replaces any with the same start."""
        self._replace(start, (start, end))

    def discard(self, start: int) -> None:
        """Forget the one with this start, if there is one."""
        self._replace(start, ())

    def clear(self) -> None:
        """Forget them all."""
        del self._pairs[:]
        self._record.count = 0

    def _replace(self, start: int, pair: tuple[int, ...]) -> None:
        pairs = self._pairs
        place = 2 * bisect_left(range(0, len(pairs), 2), start, key=pairs.__getitem__)
        is_there = place < len(pairs) and pairs[place] == start
        pairs[place : place + 2 * is_there] = array("q", pair)
        self._record.pairs, self._record.count = pairs.buffer_info()[0], len(pairs) // 2

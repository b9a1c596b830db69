"""An MPE's window and caches, as the records that the interpreter works on."""

import ctypes

import numpy as np

from swsim.hardware.clock import to_ticks
from swsim.isa.state import (
    LINE_BYTES,
    PLACE_BYTES,
    Cache,
    CachedLine,
    Caches,
    Context,
    InstructionWindow,
    WindowPlace,
)
from swsim.machine.description import Machine
from swsim.machine.recording import in_earnest
from swsim.records.counters import L1_MISSES, L2_MISSES


class MpeParts:
    """All the threads of one MPE share these. They start empty."""

    def __init__(self, machine: Machine) -> None:
        mpe = machine.mpe
        self._places = (WindowPlace * mpe.window_instructions)()
        first = ctypes.addressof(self._places)
        last = first + (mpe.window_instructions - 1) * PLACE_BYTES
        self._window = InstructionWindow(first=first, last=last, oldest=first)
        self._lines: list[np.ndarray] = []
        self._l1, self._l2 = (self._cache(machine, size) for size in (mpe.l1_bytes, mpe.l2_bytes))
        # The caches start cold, so they use these whether or not the controller ever does.
        memory = in_earnest(machine).memory
        rate = machine.bytes_per_cycle(min(mpe.fetch_gb_per_s, memory.gb_per_s))
        self._caches = Caches(
            l1=ctypes.addressof(self._l1),
            l2=ctypes.addressof(self._l2),
            line_bytes=mpe.cache_line_bytes,
            line_ticks=to_ticks(mpe.cache_line_bytes / rate),
            l2_cycles=mpe.l2_cycles,
            memory_cycles=memory.load_cycles,
            ownership_cycles=mpe.ownership_cycles,
        )

    def attach(self, context: Context) -> None:
        """Have a thread use them. It must keep this object alive."""
        context.window, context.caches = map(ctypes.addressof, (self._window, self._caches))

    def move_misses_to(self, counters: list[int]) -> None:
        """Add those since the last call to a core's counters."""
        for counter, cache in ((L1_MISSES, self._l1), (L2_MISSES, self._l2)):
            counters[counter] += cache.misses
            cache.misses = 0

    def _cache(self, machine: Machine, size_bytes: int) -> Cache:
        """It has as many whole sets as fit, and at least one line."""
        lines = max(1, size_bytes // machine.mpe.cache_line_bytes)
        ways = min(lines, machine.mpe.cache_ways)
        # Unlike ctypes, NumPy leaves the pages of a large cache untouched until they are used.
        self._lines.append(records := np.zeros((lines // ways, ways), np.dtype(CachedLine)))
        return Cache(lines=records.ctypes.data, sets=len(records), set_bytes=ways * LINE_BYTES)

"""A CPE's local data memory (LDM): one run of bytes, addressed from 0, and its allocator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from mmap import ACCESS_COPY, mmap
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swsim.hardware.core import Core, Location
from swsim.machine.description import CpeSpec
from swsim.records.events import Site
from swsim.records.faults import LdmOverflow, quote

MAX_USABLE_BYTES: Final = 2**30
"""Of an LDM, however large the machine says it is: the host must reserve every address."""


@dataclass(eq=False, slots=True)
class LdmBlock:
    """One allocation."""

    address: int
    size_bytes: int
    end: int
    """The first aligned address after it."""
    location: Location
    is_live: bool = True


class Region(NamedTuple):
    """Adjacent allocations made at one place, or a gap, which has none."""

    start: int
    end: int
    arrays: int
    site: Site | None


class Ldm:
    """The memory of one CPE. `on_growth` is told by how many bytes the peak is about to rise."""

    def __init__(self, core: Core, spec: CpeSpec, on_growth: Callable[[int], None]) -> None:
        self.core, self._on_growth, self._alignment_bytes = core, on_growth, spec.vector_bytes
        self.capacity_bytes = min(spec.ldm_bytes, MAX_USABLE_BYTES)
        self.used_bytes = self.peak_bytes = 0
        self._blocks: list[LdmBlock] = []  # by address
        self._at_peak: list[LdmBlock] = []

    @cached_property
    def bytes(self) -> NDArray[np.uint8]:
        """The contents, by address."""
        # Unlike np.zeros, a mapping never takes the host's memory for the pages that are not used.
        return np.frombuffer(mmap(-1, self.capacity_bytes, access=ACCESS_COPY), np.uint8)

    def allocate(self, size_bytes: int, location: Location) -> LdmBlock:
        """The first gap that fits, aligned for vector loads. Raises `LdmOverflow` if none does."""
        place, address = self._first_gap(size_bytes)
        if address + size_bytes > self.capacity_bytes:
            raise self._overflow(size_bytes)
        end = aligned(address + size_bytes, self._alignment_bytes)
        block = LdmBlock(address, size_bytes, end, location)
        self._blocks.insert(place, block)
        self.used_bytes += block.end - address
        if (used_bytes := min(self.used_bytes, self.capacity_bytes)) > self.peak_bytes:
            self._on_growth(used_bytes - self.peak_bytes)
            self.peak_bytes, self._at_peak = used_bytes, self._blocks.copy()
        return block

    def release(self, block: LdmBlock) -> None:
        """Give back a live block."""
        self._blocks.remove(block)
        self.used_bytes -= block.end - block.address
        block.is_live = False

    def clear(self) -> None:
        """Release every block, and start from fresh bytes. Views of the old ones keep those."""
        for block in self._blocks:
            block.is_live = False
        self._blocks, self.used_bytes = [], 0
        vars(self).pop("bytes", None)

    def regions_at_peak(self) -> list[Region]:
        """A map of the whole LDM when it was fullest."""
        return self._regions(self._at_peak)

    def _first_gap(self, size_bytes: int) -> tuple[int, int]:
        address = 0
        for place, block in enumerate(self._blocks):
            if block.address - address >= size_bytes:
                return place, address
            address = block.end
        return len(self._blocks), address

    def _overflow(self, size_bytes: int) -> LdmOverflow:
        problem = (
            f"{size_bytes:,} bytes do not fit; {self.used_bytes:,} of {self.capacity_bytes:,} "
            "are in use"
        )
        if self.used_bytes + size_bytes <= self.capacity_bytes:
            problem += ", and the rest is split into smaller gaps"
        lines = [f"{'offset':>9} {'bytes':>9}  allocated at"]
        for start, end, arrays, site in self._regions(self._blocks):
            times = f"  ({arrays} times)" if arrays > 1 else ""
            lines.append(
                f"{start:>9,} {end - start:>9,}  {quote(site) if arrays else 'free'}{times}"
            )
        fix = "free what is no longer needed, or work on smaller tiles and stream them by DMA."
        return LdmOverflow(problem, fix, details=lines)

    def _regions(self, blocks: Sequence[LdmBlock]) -> list[Region]:
        regions: list[Region] = []
        end = 0
        for block in blocks:
            if block.address > end:
                regions.append(Region(end, block.address, 0, None))
            start, arrays, site = block.address, 0, self.core.resolve(block.location)
            end = min(block.end, self.capacity_bytes)
            if regions and regions[-1].site == site:
                start, _, arrays, _ = regions.pop()
            regions.append(Region(start, end, arrays + 1, site))
        if end < self.capacity_bytes:
            regions.append(Region(end, self.capacity_bytes, 0, None))
        return regions


def aligned(size_bytes: int, alignment_bytes: int) -> int:
    """The size, rounded up to a multiple of the alignment."""
    return -(-size_bytes // alignment_bytes) * alignment_bytes

"""A CPE's local data memory (LDM): one run of bytes, addressed from 0, and its allocator."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from mmap import ACCESS_COPY, mmap
from operator import attrgetter
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swsim.hardware.core import Core, Location
from swsim.machine.description import CpeSpec
from swsim.records.events import Site
from swsim.records.faults import LdmOverflow, quote

MAX_USABLE_BYTES: Final = 2**30
"""Of an LDM, however large the machine says it is: the host must reserve every address."""

_ADDRESS: Final = attrgetter("address")


@dataclass(eq=False, slots=True)
class LdmBlock:
    """One allocation."""

    address: int
    size_bytes: int
    end: int
    """The first aligned address after it."""
    location: Location
    is_live: bool = True
    is_static: bool = False
    """Whether it outlives a kernel."""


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
        self.fresh_from = 0
        """From this address on, free bytes are zero. Whoever writes outside a block raises it."""
        self.statics: dict[str, Any] = {}
        """What a front end must remember of its static blocks between kernels, by name."""
        self._blocks: list[LdmBlock] = []  # by address
        self._at_peak: list[LdmBlock] = []

    @cached_property
    def bytes(self) -> NDArray[np.uint8]:
        """The contents, by address."""
        # Unlike np.zeros, a mapping never takes the host's memory for the pages that are not used.
        return np.frombuffer(mmap(-1, self.capacity_bytes, access=ACCESS_COPY), np.uint8)

    def allocate(self, size_bytes: int, location: Location, *, is_static: bool = False) -> LdmBlock:
        """The first gap that fits, aligned for vector loads. Raises `LdmOverflow` if none does."""
        place, address = self._first_gap(size_bytes)
        if address + size_bytes > self.capacity_bytes:
            raise self._overflow(size_bytes)
        return self._insert(place, address, size_bytes, location, is_static)

    def reserve(self, address: int, size_bytes: int, location: Location) -> LdmBlock:
        """A static block at a fixed address, with its bytes left as they are.

        Raises `LdmOverflow` if any of them is taken, or is not in the LDM.
        """
        stop, wanted = address + size_bytes, f"{size_bytes:,} bytes at offset {address:,}"
        if not 0 <= address <= stop <= self.capacity_bytes:
            raise LdmOverflow(f"{wanted} are not in an LDM of {self.capacity_bytes:,} bytes")
        if any(block.address < stop and address < block.end for block in self._blocks):
            raise LdmOverflow(f"{wanted} are already in use", details=self._map())
        place = sum(block.end <= address for block in self._blocks)
        return self._insert(place, address, size_bytes, location, is_static=True)

    def highest_gap(self, below: int) -> tuple[int, int]:
        """The start and end of the free run that ends at `below`. They are equal if it has none."""
        below = min(below, self.capacity_bytes)
        place = bisect_left(self._blocks, below, key=_ADDRESS)
        return min(self._blocks[place - 1].end, below) if place else 0, below

    def block_at(self, address: int) -> LdmBlock | None:
        """The live block whose bytes start at this address."""
        blocks = (block for block in self._blocks if block.address == address and block.size_bytes)
        return next(blocks, None)

    def block_around(self, address: int) -> LdmBlock | None:
        """The live block that has the byte at this address."""
        place = bisect_left(self._blocks, address + 1, key=_ADDRESS)
        block = self._blocks[place - 1] if place else None
        return block if block and address < block.address + block.size_bytes else None

    def release(self, block: LdmBlock) -> None:
        """Give back a live block."""
        self._blocks.remove(block)
        self.used_bytes -= block.end - block.address
        block.is_live = False

    def clear(self, *, in_place: bool = False) -> None:
        """Release every block that is not static. Static ones keep their contents.

        Unless `in_place`, `bytes` becomes a fresh array, and views of the old one keep that.
        """
        for block in self._blocks:
            block.is_live = block.is_static
        self._blocks = [block for block in self._blocks if block.is_static]
        self.used_bytes = sum(block.end - block.address for block in self._blocks)
        if in_place or (old := vars(self).pop("bytes", None)) is None:
            return
        self.fresh_from = 0
        for block in self._blocks:
            span = slice(block.address, block.address + block.size_bytes)
            self.bytes[span] = old[span]

    def regions_at_peak(self) -> list[Region]:
        """A map of the whole LDM when it was fullest."""
        return self._regions(self._at_peak)

    def _insert(
        self, place: int, address: int, size_bytes: int, location: Location, is_static: bool
    ) -> LdmBlock:
        end = aligned(address + size_bytes, self._alignment_bytes)
        if place < len(self._blocks):  # A reserved block need not be aligned.
            end = min(end, self._blocks[place].address)
        block = LdmBlock(address, size_bytes, end, location, is_static=is_static)
        self._blocks.insert(place, block)
        self.used_bytes += block.end - address
        if (used_bytes := min(self.used_bytes, self.capacity_bytes)) > self.peak_bytes:
            self._on_growth(used_bytes - self.peak_bytes)
            self.peak_bytes, self._at_peak = used_bytes, self._blocks.copy()
        return block

    def _first_gap(self, size_bytes: int) -> tuple[int, int]:
        address = 0
        for place, block in enumerate(self._blocks):
            if block.address - address >= size_bytes:
                return place, address
            address = aligned(block.end, self._alignment_bytes)
        return len(self._blocks), address

    def _overflow(self, size_bytes: int) -> LdmOverflow:
        problem = (
            f"{size_bytes:,} bytes do not fit; {self.used_bytes:,} of {self.capacity_bytes:,} "
            "are in use"
        )
        if self.used_bytes + size_bytes <= self.capacity_bytes:
            problem += ", and the rest is split into smaller gaps"
        fix = "free what is no longer needed, or work on smaller tiles and stream them by DMA."
        return LdmOverflow(problem, fix, details=self._map())

    def _map(self) -> list[str]:
        lines = [f"{'offset':>9} {'bytes':>9}  allocated at"]
        for start, end, arrays, site in self._regions(self._blocks):
            times = f"  ({arrays} times)" if arrays > 1 else ""
            lines.append(
                f"{start:>9,} {end - start:>9,}  {quote(site) if arrays else 'free'}{times}"
            )
        return lines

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

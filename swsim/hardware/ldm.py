"""A CPE's local data memory: small, and the only memory it can compute on."""

import math
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from swsim.hardware.blame import Call, locate
from swsim.records.events import Site
from swsim.records.faults import BadCall, LdmOverflow, quote


class Allocation(bytearray):
    """The bytes under an LDM array. Every view of the array leads back here."""

    __slots__ = ("call", "ldm", "offset")
    ldm: "Ldm | None"
    """None once freed."""
    offset: int
    call: Call


class Region(NamedTuple):
    """Adjacent allocations made at one place, or a gap, which has none."""

    start: int
    end: int
    arrays: int
    site: Site | None


class Ldm:
    def __init__(
        self,
        capacity_bytes: int,
        alignment_bytes: int,
        on_growth: Callable[[int], None] = lambda size_bytes: None,
    ) -> None:
        """`on_growth` is told of the bytes by which the peak is about to rise."""
        self._on_growth = on_growth
        self.capacity_bytes = capacity_bytes
        self.peak_bytes = 0
        self._alignment_bytes = alignment_bytes
        self._allocations: list[Allocation] = []  # by offset
        self._at_peak: list[Allocation] = []

    @property
    def used_bytes(self) -> int:
        return sum(aligned(len(block), self._alignment_bytes) for block in self._allocations)

    @property
    def free_bytes(self) -> int:
        return max(0, self.capacity_bytes - self.used_bytes)

    def alloc(self, shape: int | Sequence[int], dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """An array of zeros in the first gap that fits it, aligned for vector loads."""
        lengths, size_bytes = array_size(shape, dtype)
        place, offset = self._first_gap(size_bytes)
        if offset + size_bytes > self.capacity_bytes:
            raise self._overflow(size_bytes)
        taken_bytes = aligned(size_bytes, self._alignment_bytes)
        used_bytes = min(self.used_bytes + taken_bytes, self.capacity_bytes)
        if used_bytes > self.peak_bytes:
            self._on_growth(used_bytes - self.peak_bytes)
        block = Allocation(size_bytes)
        caller = sys._getframe(1)
        block.ldm, block.offset, block.call = self, offset, (caller.f_code, caller.f_lasti)
        self._allocations.insert(place, block)
        if used_bytes > self.peak_bytes:
            self.peak_bytes, self._at_peak = used_bytes, self._allocations.copy()
        return np.ndarray(lengths, dtype, buffer=block)

    def free(self, array: NDArray[Any]) -> None:
        """Give back an array from `alloc`. Its contents are spoiled, as reuse would spoil them."""
        block = allocation_of(array)
        if block is None or block.ldm is not self or array.nbytes != len(block):
            problem = "this is not a whole, live allocation of this CPE's LDM"
            raise BadCall(problem, "free each array from ldm.alloc once, and no slice of it.")
        self._allocations = [other for other in self._allocations if other is not block]
        block.ldm = None
        spoil(array)

    def clear(self) -> None:
        """Free everything, as the end of a kernel does."""
        for block in self._allocations:
            block.ldm = None
        self._allocations = []

    def regions_at_peak(self) -> list[Region]:
        return self._regions(self._at_peak)

    def _first_gap(self, size_bytes: int) -> tuple[int, int]:
        offset = 0
        for place, block in enumerate(self._allocations):
            if block.offset - offset >= size_bytes:
                return place, offset
            offset = block.offset + aligned(len(block), self._alignment_bytes)
        return len(self._allocations), offset

    def _overflow(self, size_bytes: int) -> LdmOverflow:
        problem = (
            f"{size_bytes:,} bytes do not fit; {self.used_bytes:,} of {self.capacity_bytes:,} "
            "are in use"
        )
        if size_bytes <= self.free_bytes:
            problem += ", and the rest is split into smaller gaps"
        fix = "free what is no longer needed, or work on smaller tiles and stream them by DMA."
        return LdmOverflow(problem, fix, details=self._map())

    def _map(self) -> list[str]:
        lines = [f"{'offset':>9} {'bytes':>9}  allocated at"]
        for start, end, arrays, site in self._regions(self._allocations):
            label = quote(site) + f"  ({arrays} times)" * (arrays > 1) if arrays else "free"
            lines.append(f"{start:>9,} {end - start:>9,}  {label}")
        return lines

    def _regions(self, blocks: Sequence[Allocation]) -> list[Region]:
        regions: list[Region] = []
        end = 0
        for block in blocks:
            if block.offset > end:
                regions.append(Region(end, block.offset, 0, None))
            start, arrays, site = block.offset, 0, locate(block.call)
            end = min(start + aligned(len(block), self._alignment_bytes), self.capacity_bytes)
            if regions and regions[-1].site == site:
                start, _, arrays, _ = regions.pop()
            regions.append(Region(start, end, arrays + 1, site))
        if end < self.capacity_bytes:
            regions.append(Region(end, self.capacity_bytes, 0, None))
        return regions


def aligned(size_bytes: int, alignment_bytes: int) -> int:
    return -(-size_bytes // alignment_bytes) * alignment_bytes


def array_size(shape: int | Sequence[int], dtype: DTypeLike) -> tuple[tuple[int, ...], int]:
    """The lengths and the bytes of an array that is yet to be allocated."""
    lengths = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
    if min(lengths, default=0) < 0 or np.dtype(dtype).hasobject:
        raise BadCall(f"cannot allocate an array of shape {shape} and type {np.dtype(dtype)}")
    return lengths, math.prod(lengths) * np.dtype(dtype).itemsize


def address(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


def allocation_of(array: object) -> Allocation | None:
    """The LDM block that `array` is a view of. Every other array is in main memory."""
    while isinstance(array, np.ndarray):
        array = array.base
    if isinstance(array, memoryview):
        return allocation_of(array.obj)
    return array if isinstance(array, Allocation) else None


def spoil(array: NDArray[Any]) -> None:
    """Fill with NaNs, or with large integers, so that a stale read cannot look right.

    The NaNs are signalling ones. Arithmetic changes their bits, so a write can be detected.
    """
    is_single = array.dtype in (np.float32, np.complex64)
    word = (0x7FA0DEAD if is_single else 0x7FF4DEAD).to_bytes(4, "little")
    pattern = word * (array.nbytes // len(word) + 1)
    array[...] = np.ndarray(array.shape, array.dtype, buffer=pattern)

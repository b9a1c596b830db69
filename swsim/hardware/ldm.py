"""A CPE's local data memory: small, and the only memory it can compute on."""

import math
import operator
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from swsim.hardware.blame import Call, locate
from swsim.records.faults import BadCall, LdmOverflow, quote


class Allocation(bytearray):
    """The bytes under an LDM array. Every view of the array leads back here."""

    __slots__ = ("call", "ldm", "offset")
    ldm: "Ldm | None"
    """None once freed."""
    offset: int
    call: Call


class Ldm:
    def __init__(self, capacity_bytes: int, alignment_bytes: int) -> None:
        self.capacity_bytes = capacity_bytes
        self.peak_bytes = 0
        self._alignment_bytes = alignment_bytes
        self._allocations: list[Allocation] = []  # by offset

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
        block = Allocation(size_bytes)
        caller = sys._getframe(1)
        block.ldm, block.offset, block.call = self, offset, (caller.f_code, caller.f_lasti)
        self._allocations.insert(place, block)
        self.peak_bytes = max(self.peak_bytes, min(self.used_bytes, self.capacity_bytes))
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
        """A line for each run of adjacent allocations made at one place, and for each gap."""
        runs: list[tuple[int, int, str, int]] = []
        end = 0
        for block in self._allocations:
            if block.offset > end:
                runs.append((end, block.offset, "free", 1))
            start, label, count = block.offset, quote(locate(block.call)), 1
            end = start + aligned(len(block), self._alignment_bytes)
            if runs and runs[-1][2] == label:
                start, _, _, count = runs.pop()
                count += 1
            runs.append((start, end, label, count))
        if end < self.capacity_bytes:
            runs.append((end, self.capacity_bytes, "free", 1))
        return [f"{'offset':>9} {'bytes':>9}  allocated at"] + [
            f"{start:>9,} {stop - start:>9,}  {label}{f'  ({count} times)' * (count > 1)}"
            for start, stop, label, count in runs
        ]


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

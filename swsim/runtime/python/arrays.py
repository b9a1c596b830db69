"""NumPy arrays as views of the simulated memories."""

import math
import operator
import sys
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import DTypeLike, NDArray

from swsim.hardware.ldm import Ldm, LdmBlock
from swsim.hardware.memory import MainMemory, Segment
from swsim.records.faults import BadCall


class Allocation:
    """The bytes under an LDM array. Every view of the array has this at the end of its bases."""

    def __init__(self, ldm: Ldm, block: LdmBlock) -> None:
        # Not the LDM itself, through which a returned array would keep the whole simulation.
        self.block, self._memory = block, ldm.bytes
        own_bytes = self._memory[block.address : block.address + block.size_bytes]
        self.__array_interface__ = own_bytes.__array_interface__

    def is_live_in(self, ldm: Ldm) -> bool:
        """Whether it belongs to this LDM, and has not been freed."""
        return self.block.is_live and self._memory is ldm.bytes

    def offset_of(self, view: NDArray[Any]) -> int:
        """The bytes from the start of the allocation to that of a view of it."""
        return host_address(view) - int(self.__array_interface__["data"][0])


class LdmArrays:
    """`cpe.ldm`: arrays in the CPE's local data memory. All are freed when the kernel ends."""

    def __init__(self, ldm: Ldm) -> None:
        self._ldm = ldm
        self.capacity_bytes, self._fresh_from = ldm.capacity_bytes, 0

    @property
    def used_bytes(self) -> int:
        """Taken by the live arrays, each rounded up to the width of a vector."""
        return self._ldm.used_bytes

    @property
    def free_bytes(self) -> int:
        """What is not taken, though it may be split into gaps."""
        return max(0, self.capacity_bytes - self.used_bytes)

    @property
    def peak_bytes(self) -> int:
        """The most that has been taken at once, in this run."""
        return self._ldm.peak_bytes

    def alloc(self, shape: int | Sequence[int], dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """An array of zeros in the first gap that fits it. Raises `LdmOverflow` if none does."""
        (lengths, size_bytes), caller = array_size(shape, dtype), sys._getframe(1)
        block = self._ldm.allocate(size_bytes, (caller.f_code, caller.f_lasti))
        contents = np.asarray(Allocation(self._ldm, block))
        if block.address < self._fresh_from:  # Zeroing fresh bytes would cost the host their pages.
            contents.fill(0)
        self._fresh_from = max(self._fresh_from, block.address + size_bytes)
        return np.ndarray(lengths, dtype, buffer=contents)

    def free(self, array: NDArray[Any]) -> None:
        """Give back a whole array from `alloc`. Its contents are spoiled, as reuse would do."""
        owner = allocation_of(array)
        if not (owner and owner.is_live_in(self._ldm) and array.nbytes == owner.block.size_bytes):
            problem = "this is not a whole, live allocation of this CPE's LDM"
            raise BadCall(problem, "free each array from ldm.alloc once, and no slice of it.")
        self._ldm.release(owner.block)
        spoil(array)

    def clear(self) -> None:
        """Free every array, as the end of a kernel does."""
        self._ldm.clear()


class MainArrays:
    """Any array outside an LDM is main memory. It gets addresses when DMA first needs them."""

    def __init__(self, memory: MainMemory) -> None:
        self._memory = memory
        self._segments: WeakValueDictionary[tuple[int, int], Segment] = WeakValueDictionary()
        self._latest: tuple[Any, ...] = (None,)

    def place_of(self, view: NDArray[Any]) -> tuple[Segment, int]:
        """The segment of the whole array, to be kept while in use; and the view's offset in it."""
        whole = view
        while isinstance(whole.base, np.ndarray):
            whole = whole.base
        if self._latest[0] is not whole:
            self._latest = whole, *self._map(whole)
        _, segment, start = self._latest
        return segment, host_address(view) - start

    def _map(self, whole: NDArray[Any]) -> tuple[Segment, int]:
        bounds = start, end = byte_bounds(whole)
        if (segment := self._segments.get(bounds)) is None:
            raw = {"data": (start, False), "shape": (end - start,), "typestr": "|u1", "version": 3}
            contents = np.asarray(SimpleNamespace(__array_interface__=raw, keeps_alive=whole))
            segment = self._segments[bounds] = self._memory.map(contents)
        return segment, start


def array_size(shape: int | Sequence[int], dtype: DTypeLike) -> tuple[tuple[int, ...], int]:
    """The lengths and the bytes of an array that is yet to be allocated."""
    lengths = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
    if min(lengths, default=0) < 0 or np.dtype(dtype).hasobject:
        raise BadCall(f"cannot allocate an array of shape {shape} and type {np.dtype(dtype)}")
    return lengths, math.prod(lengths) * np.dtype(dtype).itemsize


def host_address(array: NDArray[Any]) -> int:
    """Where the first element lies in the host's own memory."""
    return int(array.__array_interface__["data"][0])


def allocation_of(array: object) -> Allocation | None:
    """The LDM allocation that `array` is a view of. Every other array is in main memory."""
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

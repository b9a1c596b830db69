"""NumPy arrays as views of the simulated memories."""

import ctypes
import math
import operator
import sys
from collections.abc import Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any, Final
from weakref import WeakValueDictionary, ref

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import DTypeLike, NDArray

from swsim.hardware.ldm import Ldm, LdmBlock
from swsim.hardware.memory import MainMemory, Segment
from swsim.records.faults import BadCall, quote

_pointer_at: Final = ctypes.c_size_t.from_address
_SPOILED_WORDS: Final = (0x7FF4DEAD).to_bytes(4, "little"), (0x7FA0DEAD).to_bytes(4, "little")
"""Signalling NaNs: as either half of a float64, and as a float32."""


class Allocation:
    """The bytes under an LDM array. Every view of the array has this at the end of its bases."""

    def __init__(self, ldm: Ldm, block: LdmBlock) -> None:
        # Not the LDM itself, through which a returned array would keep the whole simulation.
        self.block, self._memory = block, ldm.bytes
        own_bytes = self._memory[block.address : block.address + block.size_bytes]
        self.__array_interface__ = own_bytes.__array_interface__
        self._start, self.ldm_data = host_address(own_bytes), self._memory.data

    def is_live_in(self, ldm: Ldm) -> bool:
        """Whether it belongs to this LDM, and has not been freed."""
        return self.block.is_live and self._memory is ldm.bytes

    def offset_of(self, view: NDArray[Any]) -> int:
        """The bytes from the start of the allocation to that of a view of it."""
        return host_address(view) - self._start


class LdmArrays:
    """`cpe.ldm`: arrays in the CPE's local data memory. All but static ones end with the kernel."""

    def __init__(self, ldm: Ldm) -> None:
        self._ldm = ldm
        self.capacity_bytes = ldm.capacity_bytes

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
        return np.ndarray(lengths, dtype, buffer=self._zeros(block))

    def static(
        self, name: str, shape: int | Sequence[int], dtype: DTypeLike = np.float64
    ) -> NDArray[Any]:
        """This CPE's array of this name, which outlives the kernel: zeros, the first time.

        Each kernel asks for it again, with the same shape and type. It is never freed.
        """
        if not isinstance(name, str):
            raise BadCall(f"the name of a static array is {name!r}", "give a string, then a shape.")
        (lengths, size_bytes), caller = array_size(shape, dtype), sys._getframe(1)
        if name not in self._ldm.statics:
            block = self._ldm.allocate(size_bytes, (caller.f_code, caller.f_lasti), is_static=True)
            self._zeros(block)
            self._ldm.statics[name] = block, lengths, np.dtype(dtype)
        block, first_lengths, first_dtype = self._ldm.statics[name]
        if (lengths, np.dtype(dtype)) != (first_lengths, first_dtype):
            problem = f"the static array {name!r} has shape {first_lengths} and type {first_dtype}"
            first = [f"as first asked for at {quote(self._ldm.core.resolve(block.location))}"]
            raise BadCall(problem, "give the same again, or another name.", details=first)
        return np.ndarray(lengths, dtype, buffer=np.asarray(Allocation(self._ldm, block)))

    def free(self, array: NDArray[Any]) -> None:
        """Give back a whole array from `alloc`. Its contents are spoiled, as reuse would do."""
        owner = allocation_of(array)
        if not (owner and owner.is_live_in(self._ldm) and array.nbytes == owner.block.size_bytes):
            problem = "this is not a whole, live allocation of this CPE's LDM"
            raise BadCall(problem, "free each array from ldm.alloc once, and no slice of it.")
        if owner.block.is_static:
            raise BadCall("a static array cannot be freed", "use ldm.alloc for one that can.")
        self._ldm.release(owner.block)
        start, end = owner.block.address, owner.block.address + array.nbytes
        owner.ldm_data[start:end] = spoiled_bytes(array.nbytes, array.dtype)

    def clear(self) -> None:
        """Free every array that is not static, as the end of a kernel does."""
        # The kernel may still hold static arrays, which must stay views of the LDM.
        self._ldm.clear(in_place=bool(self._ldm.statics))

    def _zeros(self, block: LdmBlock) -> NDArray[np.uint8]:
        ldm, contents = self._ldm, np.asarray(Allocation(self._ldm, block))
        if block.address < ldm.fresh_from:  # Zeroing fresh bytes would cost the host their pages.
            contents.fill(0)
        ldm.fresh_from = max(ldm.fresh_from, block.address + block.size_bytes)
        return contents


class MainArrays:
    """Any array outside an LDM is main memory. It gets addresses when DMA first needs them.

    It keeps them for as long as it lives, since the controller's timing remembers addresses.
    """

    def __init__(self, memory: MainMemory) -> None:
        self._memory = memory
        self._by_bounds: WeakValueDictionary[tuple[int, int], Segment] = WeakValueDictionary()
        self._by_id: dict[int, tuple[int, int, Segment, object]] = {}

    def place_of(self, view: NDArray[Any]) -> tuple[int, int]:
        """The address of the whole array, and the view's offset in it."""
        whole = view
        while isinstance(base := whole.base, np.ndarray):
            whole = base
        address, start, _, _ = self._by_id.get(id(whole)) or self._map(whole)
        return address, host_address(view) - start

    def _map(self, whole: NDArray[Any]) -> tuple[int, int, Segment, object]:
        bounds = start, end = byte_bounds(whole)
        if (segment := self._by_bounds.get(bounds)) is None:
            raw = {"data": (start, False), "shape": (end - start,), "typestr": "|u1", "version": 3}
            contents = np.asarray(SimpleNamespace(__array_interface__=raw))
            segment = self._by_bounds[bounds] = self._memory.map(contents)
        unmapper = ref(whole, partial(self._by_id.pop, id(whole)))
        self._by_id[id(whole)] = segment.address, start, segment, unmapper
        return self._by_id[id(whole)]


def array_size(shape: int | Sequence[int], dtype: DTypeLike) -> tuple[tuple[int, ...], int]:
    """The lengths and the bytes of an array that is yet to be allocated."""
    lengths = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
    if min(lengths, default=0) < 0 or np.dtype(dtype).hasobject:
        raise BadCall(f"cannot allocate an array of shape {shape} and type {np.dtype(dtype)}")
    return lengths, math.prod(lengths) * np.dtype(dtype).itemsize


def host_address(array: NDArray[Any]) -> int:
    """Where the first element lies in the host's own memory."""
    # The first field of NumPy's PyArrayObject. Asking NumPy for it takes ten times as long.
    return _pointer_at(id(array) + object.__basicsize__).value


def allocation_of(array: object) -> Allocation | None:
    """The LDM allocation that `array` is a view of. Every other array is in main memory."""
    while isinstance(array, np.ndarray):
        array = array.base
    if array is None or isinstance(array, Allocation):
        return array
    return allocation_of(array.obj) if isinstance(array, memoryview) else None


def spoiled_bytes(size_bytes: int, read_as: np.dtype[Any]) -> bytes:
    """NaNs, or large integers, so that a stale read cannot look right.

    The NaNs are signalling ones. Arithmetic changes their bits, so a write can be detected.
    """
    word = _SPOILED_WORDS[read_as.char in "fF"]
    return (word * -(-size_bytes // len(word)))[:size_bytes]

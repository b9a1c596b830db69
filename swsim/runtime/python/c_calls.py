"""`cpe.call`: from Python's values to a routine's registers, and from its result back."""

from collections.abc import Sequence
from contextlib import suppress
from numbers import Integral, Real
from types import coroutine
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from swkit.errors import shortened
from swkit.inputs.units import counted
from swsim.hardware.core import Operation
from swsim.hardware.core_group import CoreGroup
from swsim.isa.instructions import ARGUMENTS
from swsim.records.faults import BadCall, CoreFault, quote
from swsim.runtime.athread.library import as_int
from swsim.runtime.athread.routines import CRoutine
from swsim.runtime.athread.thread import bits_of, number_of
from swsim.runtime.athread.thread_memory import NULL_BYTES
from swsim.runtime.python.arrays import MainArrays, allocation_of
from swsim.runtime.python.core import PythonCore

if TYPE_CHECKING:
    from swsim.runtime.athread.callees import Callees


class RoutineCalls:
    """Those of one kernel. The arrays that it has passed stay in main memory until it ends."""

    def __init__(
        self, callees: "Callees", group: CoreGroup[PythonCore], cpe: int, main_arrays: MainArrays
    ) -> None:
        self._callees, self._group, self._cpe, self._main_arrays = callees, group, cpe, main_arrays
        self._kept: dict[int, object] = {}
        """What keeps each array mapped, since a routine may remember its address."""

    @coroutine
    def call(
        self, routine: CRoutine, values: tuple[Any, ...], returns: DTypeLike | None
    ) -> Operation[Any]:
        """Raises `BadCall` for values that the routine's parameters cannot take."""
        if not isinstance(routine, CRoutine):
            fix = 'give a function of swsim.compile("file.c"), as in routines.dot.'
            raise BadCall(f"cpe.call cannot run {routine!r}", fix)
        result_type, *types = routine.signature or ["int64", "..."]
        if "other" in (result_type, *types):
            problem = f"{routine.name} takes or gives a structure or a vector by value"
            raise BadCall(problem, "pass a pointer to it.")
        if types[-1:] == ["..."]:
            types[-1:] = [""] * (len(values) - len(types) + 1)
        if len(values) != len(types):
            raise BadCall(
                f"{routine.name} takes {counted(len(types), 'argument')}, and got {len(values)}"
            )
        registers = [
            self._register(value, own_type, f"argument {place} of {routine.name}")
            for place, (value, own_type) in enumerate(zip(values, types, strict=True), 1)
        ]
        for place in range(len(ARGUMENTS), len(types)):
            if types[place] == "float32":  # On the stack it has its own format, not a double's.
                registers[place] = int(np.float32(values[place]).view(np.uint32))
        result_type = result_type if returns is None else _result_type(returns)
        return _result((yield from self.call_with(routine, registers)), result_type)

    @coroutine
    def call_with(self, routine: CRoutine, registers: Sequence[int]) -> Operation[int]:
        """With its arguments, and its result, as the bits of registers. Nothing is checked."""
        core = self._group.cpes[self._cpe]
        caller = core.location
        try:
            bits = yield from self._callees.call(self._group, self._cpe, routine, registers)
        except CoreFault as fault:
            if core.location is not caller:
                fault.details = [*fault.details, f"called at {quote(core.resolve(caller))}"]
            raise fault.at(core.id, core.clock.now, core.site) from None
        core.location = caller
        return bits

    def _register(self, value: Any, own_type: str, what: str) -> int:
        """An empty type takes whatever it is given."""
        is_pointer = own_type.endswith("*")
        if isinstance(value, np.ndarray) and (is_pointer or not own_type):
            return self._address(value, own_type.removesuffix("*"), what)
        if value is None and (is_pointer or not own_type):
            return 0
        if own_type.startswith("float") and not is_pointer:
            if isinstance(value, Real):
                with suppress(OverflowError, FloatingPointError), np.errstate(over="raise"):
                    return bits_of(float(np.dtype(own_type).type(value)))
        elif isinstance(value, Integral | np.bool_):
            kind = np.iinfo(own_type if own_type and not is_pointer else np.int64)
            if kind.min <= int(value) <= kind.max:
                return as_int(int(value)) if kind.bits == 32 else int(value)
        elif isinstance(value, Real) and not own_type:
            return bits_of(float(value))
        wanted = "an array" if is_pointer else own_type or "a number or an array"
        raise BadCall(f"{what} must be {wanted}, and is {shortened(repr(value))}")

    def _address(self, array: NDArray[Any], element: str, what: str) -> int:
        if not array.flags.c_contiguous or array.dtype.hasobject:
            raise BadCall(f"{what} is not a contiguous array of numbers", "pass a copy of it.")
        if element and not _is_alike(array.dtype, np.dtype(element)):
            raise BadCall(f"{what} points to {element}, and the array holds {array.dtype}")
        if allocation := allocation_of(array):
            if not allocation.is_live_in(self._group.ldms[self._cpe]):
                raise BadCall(f"{what} has been freed, or is in another CPE's LDM")
            return NULL_BYTES + allocation.block.address + allocation.offset_of(array)
        if auditor := self._group.mpe.clock.auditor:
            auditor.keep(array)
        if array.flags.writeable:
            address, offset = self._main_arrays.place_of(array)
            self._kept[address] = array
            return address + offset
        # Its own segment, which the routine cannot write.
        segment = self._group.memory.map(array.reshape(-1).view(np.uint8))
        self._kept[segment.address] = segment
        return segment.address


def _is_alike(given: np.dtype[Any], wanted: np.dtype[Any]) -> bool:
    """Bytes pass for anything, and the sign of an integer does not matter."""
    if 1 in (given.itemsize, wanted.itemsize):
        return True
    if not given.isnative:
        return False
    return given.itemsize == wanted.itemsize and (given.kind == "f") == (wanted.kind == "f")


def _result_type(returns: DTypeLike) -> str:
    with suppress(TypeError, ValueError):
        if np.dtype(returns).kind in "biuf":
            return np.dtype(returns).name
    raise BadCall(f"returns= must be a type of integer or float, and is {returns!r}")


def _result(bits: int, own_type: str) -> int | float | None:
    if own_type == "void":
        return None
    if own_type.startswith("float"):
        return number_of(bits)
    return bits if own_type.endswith("*") else int(np.int64(bits).astype(own_type))

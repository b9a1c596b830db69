"""The operators of reductions, and the arithmetic of the predefined ones."""

from collections.abc import Callable
from functools import partial
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swsim.records.faults import BadCall
from swsim.runtime.athread.mpi.constants import NUMBERS
from swsim.runtime.athread.mpi.datatypes import MpiDatatype

_Arithmetic = Callable[[NDArray[Any], NDArray[Any]], NDArray[Any]]


def _locate(beats: _Arithmetic, first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    wins_tie = (first["value"] == second["value"]) & (first["index"] < second["index"])
    return np.where(beats(first["value"], second["value"]) | wins_tie, first, second)


_ARITHMETIC: Final[dict[str, tuple[_Arithmetic, str]]] = {
    "MPI_MAX": (np.maximum, "iuf"),
    "MPI_MIN": (np.minimum, "iuf"),
    "MPI_SUM": (np.add, "iufc"),
    "MPI_PROD": (np.multiply, "iufc"),
    "MPI_LAND": (np.logical_and, "iub"),
    "MPI_LOR": (np.logical_or, "iub"),
    "MPI_LXOR": (np.logical_xor, "iub"),
    "MPI_BAND": (np.bitwise_and, "iu"),
    "MPI_BOR": (np.bitwise_or, "iu"),
    "MPI_BXOR": (np.bitwise_xor, "iu"),
    "MPI_MINLOC": (partial(_locate, np.less), "V"),
    "MPI_MAXLOC": (partial(_locate, np.greater), "V"),
}
"""Each with the kinds of NumPy element that it is defined for."""


class MpiOperator(NamedTuple):
    """A predefined one, or else the address of the program's `function`."""

    name: str
    function: int = 0
    commutes: bool = True

    def check(self, datatype: MpiDatatype) -> None:
        """Raises `BadCall` if it is not defined for this type."""
        kind = "mixed" if datatype.element is None else datatype.element.kind
        if not self.function and kind not in _ARITHMETIC[self.name][1]:
            raise BadCall(f"{self.name} is not defined for {datatype.name}")

    def apply(self, first: bytes, second: bytes, datatype: MpiDatatype) -> bytes:
        """A predefined one, element by element. Overflow passes in silence, as in C."""
        operands = (np.frombuffer(data, datatype.element) for data in (first, second))
        with np.errstate(all="ignore"):
            return _ARITHMETIC[self.name][0](*operands).astype(datatype.element).tobytes()


PREDEFINED_OPERATORS: Final = {NUMBERS[name]: MpiOperator(name) for name in _ARITHMETIC}
"""By handle."""

"""The data that the user's objective reads, as a table for the planner of the LDM."""

import hashlib
import math
from collections.abc import Sequence
from functools import partial
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from hpga.problems.objective import ConstantTable
from swkit.errors import shortened
from swsim import InputError

DATA_PURPOSE: Final = "constant data"
MAX_DATA_BYTES: Final = 2**26
# A tile is whole rows, and so whole transactions of memory.
_ROW_BYTES: Final = 256

Arrays = Sequence[NDArray[Any]]


def as_arrays(data: object) -> Arrays:
    """An array, or a list or tuple of them. Raises InputError for all else, and for too much."""
    parts: Sequence[Any] = data if isinstance(data, list | tuple) else [data]
    for part in parts:
        if not isinstance(part, np.ndarray) or part.dtype.hasobject:
            raise InputError(
                f"data = {shortened(repr(data))}: should be a NumPy array of numbers, "
                "or a list of such arrays"
            )
    check_data_size(sum(part.nbytes for part in parts), "the objective")
    return tuple(map(np.asarray, parts))


def check_data_size(size_bytes: int, owner: str) -> None:
    """Raises InputError past the limit."""
    if size_bytes > MAX_DATA_BYTES:
        raise InputError(
            f"{owner} has {size_bytes:,} bytes of data, and the limit is {MAX_DATA_BYTES:,}"
        )


def data_table(arrays: Arrays) -> ConstantTable | None:
    """Their bytes end to end. None if they have none."""
    if not (size_bytes := sum(array.nbytes for array in arrays)):
        return None
    row_bytes = min(size_bytes, _ROW_BYTES)
    rows = math.ceil(size_bytes / row_bytes)
    return ConstantTable(DATA_PURPOSE, rows, row_bytes, partial(_joined, arrays))


def data_digest(arrays: Arrays) -> str:
    """The SHA-256 of their bytes."""
    return hashlib.sha256(_joined(arrays).data).hexdigest()


def _joined(arrays: Arrays) -> NDArray[np.uint8]:
    return np.frombuffer(b"".join(array.tobytes() for array in arrays), np.uint8)

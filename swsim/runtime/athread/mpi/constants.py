"""The numbers of mpi.h, read from it so that the two sides cannot differ."""

import re
from typing import Final

from swsim.compiler.clang import HEADERS

_DEFINITION: Final = re.compile(r"^#define (MPI_\w+) (?:\(\(\w+ \*\)|\()?(-?\d\w*)", re.MULTILINE)

NUMBERS: Final = {
    name: int(number, 0)
    for name, number in _DEFINITION.findall((HEADERS / "mpi.h").read_text("utf-8"))
}

ANY_SOURCE: Final = NUMBERS["MPI_ANY_SOURCE"]
ANY_TAG: Final = NUMBERS["MPI_ANY_TAG"]
PROC_NULL: Final = NUMBERS["MPI_PROC_NULL"]
UNDEFINED: Final = NUMBERS["MPI_UNDEFINED"]
IN_PLACE: Final = NUMBERS["MPI_IN_PLACE"]
COMM_NULL: Final = NUMBERS["MPI_COMM_NULL"]
COMM_WORLD: Final = NUMBERS["MPI_COMM_WORLD"]
COMM_SELF: Final = NUMBERS["MPI_COMM_SELF"]
DATATYPE_NULL: Final = NUMBERS["MPI_DATATYPE_NULL"]
OP_NULL: Final = NUMBERS["MPI_OP_NULL"]
REQUEST_NULL: Final = NUMBERS["MPI_REQUEST_NULL"]

STATUS_LAYOUT: Final = "iii4xq"
"""Of an `MPI_Status`: the source, the tag, the error and the bytes."""
STATUS_BYTES: Final = 24

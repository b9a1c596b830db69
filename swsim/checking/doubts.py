"""What C and assembly executed that depends on time in a way that the graph does not follow."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Final

import numpy as np

from swsim.isa.instructions import CYCLES, ROW_IS_EMPTY, Kind
from swsim.records.events import Site

if TYPE_CHECKING:
    from swsim.runtime.athread.code import Code

_READS_CLOCK: Final = "it reads the clock"
_OF_ANY_CORE: Final = {
    r"__swsim_nanoseconds|MPI_Wtime": _READS_CLOCK,
    r"athread_idle": "it polls the CPEs",
    r"__swsim_create_thread": "it starts a thread",
    r"MPI_(Test.*|Iprobe|Waitany|Waitsome|Cancel)": "it polls MPI",
    r"MPI_I?[Ss]send": "it makes a synchronous send",
}
_PRIVATE_TO_A_CPE: Final = re.compile(
    r"v?(sn?|f)?printf|f?put(s|c|char)(_unlocked)?|fflush.*|ldm_.*|get_allocatable_size|athread_.*"
    r"|__atomic_.*|__swsim_.*|strto.*"
)
"""Any other call shares the heap or a file with the other cores."""


def doubts_in(code: "Code") -> Iterator[tuple[str, Site | None]]:
    """Each with its line, unless it is in the library."""
    for number in np.flatnonzero(code.records["executed"]).tolist():
        instruction = code.image.instructions[number]
        if instruction.opcode.kind is Kind.STATUS:
            if (register := instruction.b.value.number) == CYCLES:
                yield _READS_CLOCK, instruction.site
            elif register >= ROW_IS_EMPTY:
                yield "it polls a register buffer", instruction.site
        elif instruction.opcode.name == "library":
            name = str(instruction.c.value.symbol)
            yield from (
                (why, None) for each, why in _OF_ANY_CORE.items() if re.fullmatch(each, name)
            )
            is_call = name.isidentifier() and not name.startswith("__")
            if (
                number in code.image.sides["cpe"]
                and is_call
                and not _PRIVATE_TO_A_CPE.fullmatch(name)
            ):
                yield f"a CPE calls {name}, whose state all cores share", None

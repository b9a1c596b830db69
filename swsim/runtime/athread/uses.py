"""Which parameters of the pipelines the instructions that ran did not use."""

from collections.abc import Iterator, Sequence
from typing import Final

import numpy as np

from swsim.isa.instructions import OPCODES, VECTOR_BYTES, Kind
from swsim.runtime.athread.code import Code

_ANY_INSTRUCTION: Final = ("issue_width", "taken_branch_cycles")
_READ_BY_LOADING: Final = {
    *(opcode.latency for opcode in OPCODES.values()),
    *(*_ANY_INSTRUCTION, "divider_busy_cycles", "unaligned_cycles"),
}
_HEAP_CALLS: Final = ("ldm_malloc", "get_allocatable_size")


def idle_instruction_keys(codes: Sequence[Code]) -> Iterator[str]:
    """Loading a program reads the price of every instruction in it, whether or not that runs."""
    for side in ("mpe", "cpe"):
        used = {name for code in codes for name in _used(code, side)}
        yield from (f"{side}.{name}" for name in _READ_BY_LOADING - used)


def idle_vector_keys(code: Code) -> Iterator[str]:
    """Of a whole C program. It needs a width for its wide instructions, and for the LDM's heap."""
    for side, numbers in code.image.sides.items():
        own = code.image.instructions[numbers.start : numbers.stop]
        is_wide = any(each.opcode.vector_bytes > VECTOR_BYTES for each in own)
        calls = (str(each.c.value.symbol) for each in own if each.opcode.name == "library")
        if not is_wide and not any(name.endswith(_HEAP_CALLS) for name in calls):
            yield f"{side}.vector_bytes"


def _used(code: Code, side: str) -> Iterator[str]:
    numbers = next((own for name, own in code.image.sides.items() if name == side), range(0))
    for number in np.flatnonzero(code.records["executed"]).tolist():
        if number in numbers:
            opcode = code.image.instructions[number].opcode
            yield from (opcode.latency, *_ANY_INSTRUCTION)
            if opcode.kind is Kind.DIVIDE:
                yield "divider_busy_cycles"
            if code.records["alignment_mask"][number]:
                yield "unaligned_cycles"

"""A linked instruction as a line of assembly."""

from typing import Final

from swsim.isa.instructions import STACK_POINTER, ZERO, Kind
from swsim.isa.linker import Image
from swsim.isa.state import CODE_BASE, PRIVATE_BASE
from swsim.isa.units import SourceOperand

_NAMES: Final = {STACK_POINTER: "$sp", PRIVATE_BASE: "$tls"}
_LARGEST_DECIMAL: Final = 2**20


def register_name(register: int) -> str:
    """As in `$7` or `$sp`."""
    return _NAMES.get(register, f"${register}")


def assembly_of(image: Image, number: int) -> str:
    """Instruction `number`, with no alias. A place with no name is a distance, as in `.-3`."""
    instruction = image.instructions[number]
    opcode, (a, b, c) = instruction.opcode, instruction.sources
    if "fused" in instruction.notes:  # It sends what the load before it brings.
        return f"{opcode.name} {register_name(instruction.d)}, all"
    if number + 1 < len(image.instructions) and "unaligned" in image.instructions[number + 1].notes:
        return "(first half, unaligned)"
    texts = {role: _source(each) for role, each in zip("abc", (a, b, c), strict=True)}
    texts["d"], texts["m"] = register_name(instruction.d), f"{_literal(b)}({register_name(b[0])})"
    texts["label"] = c.value.symbol or ""
    if opcode.kind in (Kind.BRANCH, Kind.CALL):
        target = (c.value.number - CODE_BASE) // 4
        texts["label"] = image.entries.get(target) or f".{target - number:+}"
    operands = ", ".join(texts[role] for role in opcode.operands.split(", ") if role)
    return f"{opcode.name} {operands}".rstrip()


def _source(operand: SourceOperand) -> str:
    return _literal(operand) if operand.register == ZERO else register_name(operand.register)


def _literal(operand: SourceOperand) -> str:
    number = operand.value.number
    return str(number) if abs(number) <= _LARGEST_DECIMAL else hex(number % 2**64)

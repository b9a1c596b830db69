"""An image as the interpreter's records, timed for one machine."""

from collections import defaultdict
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from swsim.isa import state, timing
from swsim.isa.instructions import (
    ATOMICS,
    BARRIER_SCOPES,
    NUMBERS,
    PARTIAL_ACCESSES,
    VECTOR_BYTES,
    WIDE_BYTES,
    ZERO,
    Kind,
    Opcode,
)
from swsim.isa.linker import Image
from swsim.isa.source import CompileError
from swsim.isa.units import Instruction, Side
from swsim.machine.description import Machine
from swsim.machine.pricing import whole_cycles

_LANES = {"r": 0, "c": 1, "d": 2}
"""A context's ports, by the last letter of a put or get. The four diagonals come last."""
_DIAGONALS = 4

_Untimed = tuple[NDArray[Any], dict[tuple[Side, Opcode], NDArray[np.intp]]]
"""The records as if at address 0, and the numbers of the instructions of each opcode."""
_UNTIMED: WeakKeyDictionary[Image, _Untimed] = WeakKeyDictionary()
"""A study loads one image for many machines."""


def load(image: Image, machine: Machine) -> NDArray[Any]:
    """The records. Raises `CompileError` for an instruction that its core does not have."""
    if image not in _UNTIMED:
        _UNTIMED[image] = _untimed(image)
    untimed, by_opcode = _UNTIMED[image]
    code = untimed.view(np.uint8).copy().view(state.INSTRUCTION)
    for (side, opcode), numbers in by_opcode.items():
        if problem := _why_missing(opcode, machine, side):
            raise CompileError.at(image.instructions[numbers[0]].site, f"{opcode.name} {problem}")
        cycles, assumed_cycles, _ = timing.latency(machine, side, opcode)
        if opcode.kind is Kind.DIVIDE:
            key = f"{side}.divider_busy_cycles"
            code["busy"][numbers] = min(cycles, whole_cycles(machine[key]))
            code["flags"][numbers] |= state.ASSUMED if machine.assumes(key) else 0
        elif opcode.kind is Kind.ROUTINE:
            code["busy"][numbers], cycles = cycles - 1, 1
        elif opcode.kind in (Kind.BRANCH, Kind.CALL):
            code["c_literal"][numbers] += code.ctypes.data
        code["latency"][numbers] = 2 * cycles + bool(assumed_cycles)
    return code


def _untimed(image: Image) -> _Untimed:
    code, by_opcode = np.zeros(len(image.instructions), state.INSTRUCTION), defaultdict(list)
    for side, numbers in image.sides.items():
        rows = []
        for number in numbers:
            instruction = image.instructions[number]
            _check_target(instruction, numbers)
            fields = _opcode_fields(instruction.opcode) | _operand_fields(instruction)
            _adapt(fields, instruction, number)
            rows.append(fields)
            by_opcode[side, instruction.opcode].append(number)
        for name in rows[0]:
            code[name][numbers.start : numbers.stop] = [row[name] for row in rows]
    return code, {key: np.array(numbers) for key, numbers in by_opcode.items()}


def _why_missing(opcode: Opcode, machine: Machine, side: Side) -> str:
    if opcode.is_vector and opcode.vector_bytes > max(machine[side].vector_bytes, VECTOR_BYTES):
        return f"needs {side}.vector_bytes of {WIDE_BYTES} or more"
    if side == "mpe" and opcode.name.startswith(("put", "get", "syn", "dma")):
        return "is an instruction of the CPEs, and this file is for the MPE"
    if opcode.name in ("putd", "getd") and not machine.regbus.diagonal_links:
        return "needs regbus.diagonal_links"
    return ""


def _check_target(instruction: Instruction, own: range) -> None:
    if instruction.opcode.kind in (Kind.BRANCH, Kind.CALL):
        target, rest = divmod(instruction.c.value.number - state.CODE_BASE, 4)
        if rest or target not in own:
            problem = f"{instruction.opcode.name} goes to a place where there is no code"
            raise CompileError.at(instruction.site, problem)


@cache
def _opcode_fields(opcode: Opcode) -> dict[str, int]:
    op = NUMBERS[opcode.name] if opcode.kind in (Kind.COMPUTE, Kind.BRANCH) else opcode.kind.value
    fields = dict.fromkeys(("size", "flags", "alignment_mask"), 0)
    if opcode.kind is Kind.DIVIDE:
        fields["size"] = {"w": 4, "l": 8}.get(opcode.view, 0)
    elif opcode.kind is Kind.ROUTINE:
        fields["flags"] = state.ASSUMED  # Whatever the parameter says: it is no instruction's.
    elif opcode.name == "updt":  # As a store, it takes its turn among the direct accesses.
        op = Kind.STORE.value
        fields |= {"size": 4, "flags": state.UPDATE | state.IN_ORDER}
    elif opcode.name in PARTIAL_ACCESSES:
        upper = state.UPPER if opcode.name.endswith("h") else 0
        fields |= {"size": VECTOR_BYTES, "flags": state.PARTIAL | state.IN_ORDER | upper}
    elif opcode.kind in (Kind.LOAD, Kind.STORE):
        size_bytes = fields["size"] = opcode.access_bytes
        fields["alignment_mask"] = min(size_bytes, VECTOR_BYTES) - 1 if size_bytes > 8 else 0
        fields["flags"] = state.ATOMIC | state.IN_ORDER if opcode.name in ATOMICS else 0
    return fields | {"op": op, "number": NUMBERS[opcode.name], "slots": timing.slots(opcode)}


def _operand_fields(instruction: Instruction) -> dict[str, int]:
    fields = {
        "d": (state.DISCARD if instruction.d == ZERO else instruction.d) * state.REGISTER_BYTES
    }
    for role, (register, (number, _)) in zip("abc", instruction.sources, strict=True):
        fields[role] = register * state.REGISTER_BYTES
        fields[f"{role}_literal"] = (number + 2**63) % 2**64 - 2**63
    return fields


def _adapt(fields: dict[str, int], instruction: Instruction, number: int) -> None:
    """Fill in what the interpreter expects of each kind."""
    opcode, notes = instruction.opcode, instruction.notes
    if "volatile" in notes:
        fields["flags"] |= state.IN_ORDER
    if "unaligned" in notes:
        fields["alignment_mask"] = 0
    if opcode.kind in (Kind.BRANCH, Kind.CALL):
        target = (fields["c_literal"] - state.CODE_BASE) // 4
        fields["c_literal"] = target * state.INSTRUCTION_BYTES
    if opcode.kind in (Kind.CALL, Kind.JUMP):
        fields["a_literal"] = state.CODE_BASE + 4 * (number + 1)
        fields["flags"] |= state.IN_USER_CODE if instruction.site and instruction.d != ZERO else 0
    if opcode.kind in (Kind.PUT, Kind.GET):
        fields["c_literal"] = _LANES[opcode.name[-1]]
        if opcode.name[-1] == "d":  # What comes from one side went towards the other.
            direction, fields["b_literal"] = fields["b_literal"], 0
            fields["c_literal"] += (
                direction if opcode.kind is Kind.PUT else _DIAGONALS - 1 - direction
            )
    if opcode.name == "dma":
        fields["flags"] |= state.TRANSFERS
    if opcode.name in BARRIER_SCOPES:
        fields["flags"] |= state.MEETS
        fields["c_literal"] = list(BARRIER_SCOPES).index(opcode.name)
    if opcode.kind is Kind.PUT:  # It sends `d`, and waits for `a`.
        if "fused" in notes:
            fields["slots"] = state.SHARED_SLOT
        else:
            fields["d"] = fields["a"]

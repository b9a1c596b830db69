"""An image as the interpreter's records, timed for one machine."""

from functools import cache, partial
from typing import Any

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


def load(image: Image, machine: Machine) -> NDArray[Any]:
    """The records. Raises `CompileError` for an instruction that its core does not have."""
    code = np.zeros(len(image.instructions), state.INSTRUCTION)
    for side, numbers in image.sides.items():
        fields_of = cache(partial(_timed_fields, machine, side))
        rows = []
        for number in numbers:
            instruction = image.instructions[number]
            _check(instruction, machine, side, numbers)
            fields = fields_of(instruction.opcode) | _operand_fields(instruction)
            _adapt(fields, instruction, number, code.ctypes.data)
            rows.append(fields)
        for name in rows[0]:
            code[name][numbers.start : numbers.stop] = [row[name] for row in rows]
    return code


def _check(instruction: Instruction, machine: Machine, side: Side, own: range) -> None:
    opcode, problem = instruction.opcode, ""
    if opcode.is_vector and opcode.vector_bytes > max(machine[side].vector_bytes, VECTOR_BYTES):
        problem = f"needs {side}.vector_bytes of {WIDE_BYTES} or more"
    elif side == "mpe" and opcode.name.startswith(("put", "get", "syn", "dma")):
        problem = "is an instruction of the CPEs, and this file is for the MPE"
    elif opcode.name in ("putd", "getd") and not machine.regbus.diagonal_links:
        problem = "needs regbus.diagonal_links"
    elif opcode.kind in (Kind.BRANCH, Kind.CALL):
        target, rest = divmod(instruction.c.value.number - state.CODE_BASE, 4)
        problem = "goes to a place where there is no code" if rest or target not in own else ""
    if problem:
        raise CompileError.at(instruction.site, f"{opcode.name} {problem}")


def _timed_fields(machine: Machine, side: Side, opcode: Opcode) -> dict[str, int]:
    cycles, assumed_cycles, _ = timing.latency(machine, side, opcode)
    op = NUMBERS[opcode.name] if opcode.kind in (Kind.COMPUTE, Kind.BRANCH) else opcode.kind.value
    fields = dict.fromkeys(("size", "flags", "busy", "alignment_mask"), 0)
    if opcode.kind is Kind.DIVIDE:
        key = f"{side}.divider_busy_cycles"
        fields["busy"] = min(cycles, whole_cycles(machine[key]))
        fields["flags"] = state.ASSUMED if machine.assumes(key) else 0
        fields["size"] = {"w": 4, "l": 8}.get(opcode.view, 0)
    elif opcode.kind is Kind.ROUTINE:
        fields["busy"], cycles = cycles - 1, 1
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
    return fields | {
        "op": op,
        "number": NUMBERS[opcode.name],
        "slots": timing.slots(opcode),
        "latency": 2 * cycles + bool(assumed_cycles),
    }


def _operand_fields(instruction: Instruction) -> dict[str, int]:
    fields = {
        "d": (state.DISCARD if instruction.d == ZERO else instruction.d) * state.REGISTER_BYTES
    }
    for role, (register, (number, _)) in zip("abc", instruction.sources, strict=True):
        fields[role] = register * state.REGISTER_BYTES
        fields[f"{role}_literal"] = (number + 2**63) % 2**64 - 2**63
    return fields


def _adapt(fields: dict[str, int], instruction: Instruction, number: int, code: int) -> None:
    """Fill in what the interpreter expects of each kind."""
    opcode, notes = instruction.opcode, instruction.notes
    if "volatile" in notes:
        fields["flags"] |= state.IN_ORDER
    if "unaligned" in notes:
        fields["alignment_mask"] = 0
    if opcode.kind in (Kind.BRANCH, Kind.CALL):
        target = (fields["c_literal"] - state.CODE_BASE) // 4
        fields["c_literal"] = code + target * state.INSTRUCTION_BYTES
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

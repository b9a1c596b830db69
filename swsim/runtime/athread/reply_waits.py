"""Telling a plain wait for a reply word from a poll, for an audited run.

The code after a load of the word is followed once for each value that the load might see. It is a
plain wait if the lower values lead back to the load with nothing changed, and all the higher ones
lead on to the same place with the same live registers.
"""

from collections.abc import Sequence
from functools import cache
from types import CodeType
from typing import Any, Final

import numpy as np

from swsim.isa.instructions import (
    ARGUMENTS,
    REGISTERS,
    RESULT,
    RETURN_ADDRESS,
    ZERO,
    Kind,
    Opcode,
)
from swsim.isa.state import CODE_BASE, MARK_SHIFT
from swsim.isa.units import Instruction
from swsim.runtime.athread.cpe_thread import CpeThread

_MOST_STEPS: Final = 24
_LAYOUTS: Final = {"ldw": "i", "ldl": "q"}
_NAMES: Final = {"below": lambda a, b: int(a) % 2**64 < int(b) % 2**64}

Registers = list[int]


def leaving_values(thread: CpeThread, values: Sequence[int]) -> list[bool] | None:
    """Whether each value would end the loop around the present load. None for a poll."""
    code, load = thread.code.image.instructions, thread.number
    if code[load].opcode.name not in _LAYOUTS:
        return None
    start, target = [thread[register] for register in range(REGISTERS)], code[load].d
    ends = [_follow(thread, [*start[:target], value, *start[target + 1 :]]) for value in values]
    leaving = [end for end in ends if end[0] != load]
    for place, registers in ends:
        other_place, others = (load, start) if place == load else leaving[0]
        changed = {n for n in range(REGISTERS) if registers[n] != others[n]}
        changed -= {target} if place == load else set()
        if place != other_place or any(_is_live(code, place, each) for each in changed):
            return None
    return [place != load for place, _ in ends]


def _follow(thread: CpeThread, registers: Registers) -> tuple[int, Registers]:
    """Up to the load again, or to the first instruction that is not plain integer work."""
    place = thread.number + 1
    for _ in range(_MOST_STEPS):
        instruction = thread.code.image.instructions[place]
        if place == thread.number or (value := _value(thread, instruction, registers)) is None:
            break
        if instruction.opcode.kind is Kind.BRANCH:
            place = _target(instruction) if value else place + 1
            continue
        if instruction.d != ZERO:
            registers[instruction.d] = value
        place += 1
    return place, registers


def _value(thread: CpeThread, instruction: Instruction, registers: Registers) -> int | None:
    if (opcode := instruction.opcode).name == "nop":
        return 0
    a, b, c = (registers[register] + value.number for register, value in instruction.sources)
    if layout := _LAYOUTS.get(opcode.name):
        is_local = thread.context.ldm_start <= b <= thread.context.ldm_end - 8
        is_settled = is_local and not thread.marks[b >> MARK_SHIFT]
        return int(thread.unpack(layout, b)[0]) if is_settled else None
    if (meaning := _meaning(opcode)) is None:
        return None
    kind = np.int32 if opcode.view == "w" else np.int64
    sources = np.array([each % 2**64 for each in (a, b, c)], np.uint64).astype(kind)
    names: dict[str, Any] = {**_NAMES, **dict(zip("abc", sources, strict=True))}
    with np.errstate(over="ignore"):
        return int(eval(meaning, names))


@cache
def _meaning(opcode: Opcode) -> CodeType | None:
    """The instruction table's own expression, for those that need no more than `_NAMES`."""
    if opcode.kind not in (Kind.COMPUTE, Kind.BRANCH) or opcode.view not in ("w", "l"):
        return None
    meaning = compile(opcode.meaning, opcode.name, "eval")
    is_plain = set(meaning.co_names) <= {*"abc", *_NAMES} and "63" not in opcode.meaning
    return meaning if is_plain else None


def _is_live(code: Sequence[Instruction], start: int, register: int) -> bool:
    """Whether some way on from here may read it before writing it."""
    waiting, seen = [start], {start}
    while waiting:
        instruction = code[place := waiting.pop()]
        kind, following = instruction.opcode.kind, {place + 1}
        if any(source == register for source, _ in instruction.sources):
            return True
        if kind is Kind.JUMP and instruction.d == ZERO:
            if register == RESULT or instruction.b.register != RETURN_ADDRESS:
                return True
            continue
        if kind is Kind.CALL:
            following.add(_target(instruction))
        elif kind is Kind.BRANCH:
            following = {
                _target(instruction),
                *(() if instruction.opcode.name == "br" else following),
            }
        elif (kind is Kind.JUMP or instruction.opcode.name == "library") and register in ARGUMENTS:
            return True
        if instruction.d != register:
            waiting += [each for each in following - seen if each < len(code)]
            seen |= following
    return False


def _target(instruction: Instruction) -> int:
    return (instruction.c.value.number - CODE_BASE) // 4

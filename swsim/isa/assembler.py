"""From assembly, as programmers, the vendor's compiler and ours write it, to a `LinkUnit`."""

import difflib
import re
import struct
from collections import Counter
from typing import Final

from swsim.isa.instructions import (
    ALIASES,
    BROADCAST_LOADS,
    CYCLES,
    OPCODES,
    REGISTERS,
    RETURN_ADDRESS,
    STACK_POINTER,
    STATUS_REGISTERS,
    ZERO,
    Kind,
    Opcode,
    opcode_of,
)
from swsim.isa.source import (
    STRING,
    SYMBOL,
    CompileError,
    Value,
    evaluate,
    statements,
    string_bytes,
)
from swsim.isa.units import DataSection, Instruction, Label, LinkUnit, Side, SourceOperand, Space
from swsim.records.events import Site

COMPILED: Final = ".compiled"
"""Opens our compiler's output, in which `.loc` gives the line of C, and `.scope` its function."""
SIGNATURE: Final = ".signature"
"""Gives a function's name, result and parameters, for a caller in Python."""

_REGISTERS: Final = {f"${number}": number for number in range(REGISTERS)} | {
    "$fp": 15, "$ra": 26, "$pv": 27, "$at": 28, "$gp": 29, "$sp": 30, "$zero": ZERO,
}  # fmt: skip
_LABEL: Final = re.compile(rf"({SYMBOL}|\d+)\s*:\s*")
_ASSIGNMENT: Final = re.compile(rf"({SYMBOL})\s*=(.*)")
_MEMORY: Final = re.compile(r"(.*)\(\s*(\$\w+)\s*\)")
_INTEGER_BYTES: Final = {
    ".byte": 1, ".word": 2, ".short": 2, ".2byte": 2, ".long": 4, ".int": 4, ".4byte": 4,
    ".quad": 8, ".8byte": 8,
}  # fmt: skip
_FLOAT_FORMATS: Final = {".float": "<f", ".s_floating": "<f", ".double": "<d", ".t_floating": "<d"}
_WITHOUT_EFFECT: Final = {
    ".arch", ".end", ".fmask", ".frame", ".hidden", ".ident", ".local", ".mask", ".prologue",
    ".size", ".type", ".usepv", ".eflag", ".extern", SIGNATURE,
}  # fmt: skip
_NOT_LOADED: Final = (".debug", ".eh_frame", ".note", ".comment", ".gcc_except")
_NOTES: Final = {
    "volatile", "spill", "unaligned", "header", "gpdisp", "literal", "tprelhi", "tprello", "tprel",
    "gprelhigh", "gprellow", "gprel", "samegp", "any_order", "lituse_jsr", "lituse_base",
}  # fmt: skip
_DIAGONALS: Final = range(4)
_MAX_ALIGNMENT_BYTES: Final = 2**20


def assemble(text: str, file: str, side: Side, *, is_library: bool = False) -> LinkUnit:
    """Raises `CompileError`, with the line, for anything that it does not know."""
    assembler = _Assembler(LinkUnit(file, side), is_library)
    for site, statement in statements(text, file):
        try:
            assembler.add(site, statement)
        except (ValueError, OverflowError) as error:
            raise CompileError.at(assembler.site or site, str(error)) from None
    return assembler.unit


class _Assembler:
    """Its methods raise `ValueError` with what is wrong."""

    def __init__(self, unit: LinkUnit, is_library: bool) -> None:
        self.unit, self._is_library = unit, is_library
        self.site: Site | None = None
        self._function = ""
        self._section: DataSection | None = None
        self._is_skipping = False
        self._constants: dict[str, int] = {}
        self._files: dict[str, str] = {}
        self._numbered: Counter[str] = Counter()
        """How often each numeric label has been defined."""

    def add(self, site: Site, statement: str) -> None:
        if not (self.unit.is_compiled or self._is_library):
            self.site = site
        while label := _LABEL.match(statement):
            self._define(label[1])
            statement = statement[label.end() :]
        if not statement:
            return
        word, *rest = statement.split(maxsplit=1)
        text = "".join(rest)
        if word in (".section", ".text", ".text1", ".data", ".bss", ".rodata", ".sdata", ".rdata"):
            self._enter(text.split(",")[0].strip('" ') if word == ".section" else word)
        elif self._is_skipping and word != ".file":
            pass
        elif "=" in statement and (assignment := _ASSIGNMENT.fullmatch(statement)):
            self._assign(*assignment.groups())
        elif word.startswith("."):
            self._direct(word, text)
        elif self._section:
            raise ValueError(f"{word} is in a section of data. Put .text before it.")
        else:
            self._instruct(word.lower(), text)

    def _define(self, name: str) -> None:
        if self._is_skipping:
            return
        if name.isdecimal():
            self._numbered[name] += 1
            name = f".L{name}.{self._numbered[name]}"
        if name in self.unit.labels:
            raise ValueError(f"the label {name} is defined twice")
        offset = self._section.size_bytes if self._section else len(self.unit.instructions)
        self.unit.labels[name] = Label(self._section, offset)
        if not self._section and name in self.unit.exported:
            self._function = name

    def _assign(self, name: str, text: str) -> None:
        number, symbol = self._value(text)
        if symbol is None:
            self._constants[name] = number
        elif label := self.unit.labels.get(symbol):
            self.unit.labels[name] = label._replace(offset=label.offset + number)
        else:
            raise ValueError(f"{symbol} must be defined before {name} is set to it")

    def _enter(self, name: str) -> None:
        self._is_skipping, self._section = name.startswith(_NOT_LOADED), None
        if self._is_skipping or name.startswith(".text"):
            return
        if name not in self.unit.sections:
            section = self.unit.sections[name] = DataSection(self._space_of(name), self.site)
            self.unit.labels[name] = Label(section, 0)
        self._section = self.unit.sections[name]

    def _space_of(self, section: str) -> Space:
        if section.startswith((".tdata", ".tbss", ".ldm")):
            return "ldm" if self.unit.side == "cpe" else "private"
        if section.startswith(".private"):
            return "private"
        return "constant" if section.startswith((".rodata", ".rdata")) else "main"

    def _direct(self, word: str, text: str) -> None:
        arguments = [argument.strip() for argument in text.split(",")]
        if word in (".globl", ".global", ".weak"):
            self.unit.exported.update(arguments)
            self.unit.weak.update(arguments if word == ".weak" else ())
        elif word in (".ent", ".scope"):
            self._function = "".join(arguments[0].split()[:1])
        elif word == COMPILED:
            self.unit.is_compiled, self.site = True, None
        elif word in (".file", ".loc"):
            self._locate(word, text)
        elif word in (".set", ".equ"):
            if len(arguments) == 2:  # With one, it chooses an option of the vendor's assembler.
                self._assign(*arguments)
        elif word in (".comm", ".lcomm") and len(arguments) > 1:
            before, name = self._section, arguments[0]
            self._enter(f".bss.{name}")
            self._define(name)
            self._reserve(".balign", arguments[2:] or ["8"])
            self._reserve(".skip", arguments[1:2])
            self.unit.exported.update([name] if word == ".comm" else ())
            self._section = before
        elif word in (".align", ".p2align", ".balign", ".skip", ".space", ".zero", ".org"):
            self._reserve(word, arguments)
        elif word in (".ascii", ".asciz", ".string"):
            for literal in re.findall(STRING, text):
                self._append(string_bytes(literal) + (b"" if word == ".ascii" else b"\0"))
        elif word in _INTEGER_BYTES:
            for argument in arguments:
                self._append_integer(self._value(argument), _INTEGER_BYTES[word])
        elif word in _FLOAT_FORMATS:
            self._append(b"".join(struct.pack(_FLOAT_FORMATS[word], float(x)) for x in arguments))
        elif word not in _WITHOUT_EFFECT and not word.startswith(".cfi_"):
            raise ValueError(f"the directive {word} is not supported")

    def _locate(self, word: str, text: str) -> None:
        """The lines that the vendor's compiler names are in files that we do not have."""
        if not self.unit.is_compiled or self._is_library:
            return
        number, rest = text.split(maxsplit=1)
        if word == ".file":
            self._files[number] = string_bytes(rest).decode(errors="surrogateescape")
        elif number in self._files:
            self.site = Site(self._files[number], int(rest.split()[0]))

    def _reserve(self, word: str, arguments: list[str]) -> None:
        amount, section = self._number(arguments[0]), self._section
        if section is None:
            if not word.endswith("align"):
                raise ValueError(f"{word} among instructions is not supported")
        elif word.endswith("align"):
            alignment = max(amount, 1) if word == ".balign" else 2 ** min(max(amount, 0), 64)
            if alignment > _MAX_ALIGNMENT_BYTES:
                raise ValueError(f"an alignment may be at most {_MAX_ALIGNMENT_BYTES:,} bytes")
            section.alignment_bytes = max(section.alignment_bytes, alignment)
            section.size_bytes += -section.size_bytes % alignment
        else:
            amount -= section.size_bytes if word == ".org" else 0
            if amount < 0 or any(map(self._number, arguments[1:])):
                raise ValueError(f"{word} can only go forwards, and fill with zeros")
            section.size_bytes += amount

    def _append_integer(self, value: Value, size_bytes: int) -> None:
        if value.symbol and self._section:
            self._section.addresses.append((self._section.size_bytes, size_bytes, value))
        self._append((value.number % 256**size_bytes).to_bytes(size_bytes, "little"))

    def _append(self, data: bytes) -> None:
        if self._section is None:
            raise ValueError("data among instructions is not supported. Put .data before it.")
        self._section.chunks.append((self._section.size_bytes, data))
        self._section.size_bytes += len(data)

    def _instruct(self, mnemonic: str, text: str) -> None:
        if (opcode := opcode_of(mnemonic)) is None:
            like = difflib.get_close_matches(mnemonic, [*OPCODES, *ALIASES], n=1, cutoff=0.8)
            hint = f". Did you mean {like[0]}?" if like else ""
            raise ValueError(f"the instruction {mnemonic} is not supported{hint}")
        text, *marks = text.split("!")
        notes = frozenset(mark.strip() for mark in marks if not mark.strip().isdecimal())
        if unknown := notes - _NOTES:
            raise ValueError(f"the relocation !{min(unknown)} is not supported")
        if "gpdisp" in notes:  # Nothing here needs $gp.
            return
        written = [operand.strip() for operand in text.split(",")] if text.strip() else []
        instruction = self._read(opcode, mnemonic, _usual_operands(mnemonic, written), notes)
        if "unaligned" in notes:  # The chip needs two accesses for it.
            self._emit(Instruction(OPCODES["ldlit"], self.site, self._function))
        self._emit(_relocated(instruction, mnemonic))
        if mnemonic in BROADCAST_LOADS:
            put, everyone = OPCODES[BROADCAST_LOADS[mnemonic]], SourceOperand(value=Value(-1))
            place, fused = (self.site, self._function), frozenset({"fused"})
            self._emit(Instruction(put, *place, b=everyone, d=instruction.d, notes=fused))
        if instruction.d == STACK_POINTER:
            self._emit(Instruction(OPCODES["check_stack"], self.site, self._function))

    def _read(
        self, opcode: Opcode, mnemonic: str, written: list[str], notes: frozenset[str]
    ) -> Instruction:
        roles = opcode.operands.split(", ") if opcode.operands else []
        if len(written) != len(roles):
            raise ValueError(f"{mnemonic} takes the operands `{opcode.operands}`")
        sources, result = {}, ZERO
        for role, text in zip(roles, written, strict=True):
            if role == "d":
                result = _register(text)
            elif role == "m":
                memory = _MEMORY.fullmatch(text)
                offset, base = (memory[1], _register(memory[2])) if memory else (text, ZERO)
                sources["b"] = SourceOperand(base, self._value(offset))
            elif role == "label":
                sources["c"] = SourceOperand(value=self._value(text))
                if sources["c"].value.number or not sources["c"].value.symbol:
                    raise ValueError(f"{mnemonic} needs a label, not {text!r}")
            elif text.startswith("$"):
                sources[role] = SourceOperand(_register(text))
            else:
                sources[role] = SourceOperand(value=self._value(text))
                if opcode.reads in "sdSD" and any(sources[role].value):
                    raise ValueError(f"{mnemonic} takes registers, not {text!r}")
        instruction = Instruction(
            opcode, self.site, self._function, **sources, d=result, notes=notes
        )
        _check_literals(instruction)
        return instruction

    def _emit(self, instruction: Instruction) -> None:
        self.unit.instructions.append(instruction)

    def _value(self, text: str) -> Value:
        value = evaluate(text, self._constants)
        if value.symbol and value.symbol[0].isdecimal():
            name, ahead = value.symbol[:-1], value.symbol.endswith("f")
            return value._replace(symbol=f".L{name}.{self._numbered[name] + ahead}")
        return value

    def _number(self, text: str) -> int:
        number, symbol = self._value(text)
        if symbol:
            raise ValueError(f"{symbol} is not a number")
        return number


def _register(text: str) -> int:
    if text in _REGISTERS:
        return _REGISTERS[text]
    if re.fullmatch(r"\$f\d+", text):
        raise ValueError(f"{text} is a float register of the MPE, and these are not supported")
    raise ValueError(f"{text!r} is not a register. They are $0 to $31.")


def _usual_operands(mnemonic: str, written: list[str]) -> list[str]:
    """The operands of the table's row, from an alias's or from a shorter or longer form."""
    match mnemonic, written:
        case "ret", [] | [_]:
            return ["$31", "".join(written) or f"(${RETURN_ADDRESS})"]
        case "call", [target] if "(" in target:
            return [f"${RETURN_ADDRESS}", target]
        case "ret" | "call" | "jmp", [link, target, _]:  # The third is a hint for the predictor.
            return [link, target]
        case "br", [link, label] if _register(link) == ZERO:
            return [label]
        case "rtc", [result] | [result, _]:
            return [result, str(CYCLES)]
        case _, [a, b, result] if mnemonic[:-1] == "vlog2x":  # It ends in its truth table.
            return [a, b, f"0x{mnemonic[-1]}", result]
        case "unop" | "memb" | "wcsr", _:
            return []
    return written


def _relocated(instruction: Instruction, mnemonic: str) -> Instruction:
    """An address is one literal here, so the first half of a pair that builds one adds nothing."""
    notes, (base, value) = instruction.notes, instruction.b
    if "literal" in notes:
        return instruction._replace(opcode=OPCODES["ldlit"], b=SourceOperand(ZERO, value))
    if "tprelhi" in notes:
        return instruction._replace(b=SourceOperand(base))
    if "gprelhigh" in notes:
        return instruction._replace(b=SourceOperand())
    if "gprel" in notes:
        return instruction._replace(b=SourceOperand(ZERO, value))
    if mnemonic == "ldih":
        if value.symbol:
            raise ValueError("ldih needs a number, or an address with a relocation")
        return instruction._replace(b=SourceOperand(base, Value(value.number << 16)))
    if mnemonic == "ldtls":
        return instruction._replace(notes=notes | {"private"})
    return instruction


def _check_literals(instruction: Instruction) -> None:
    opcode, (register, (number, symbol)) = instruction.opcode, instruction.b
    is_literal = register == ZERO and symbol is None
    if opcode.kind is Kind.STATUS and not (is_literal and number in STATUS_REGISTERS):
        known = ", ".join(map(hex, STATUS_REGISTERS))
        raise ValueError(f"this status register is not supported. These are: {known}.")
    if opcode.name in ("putd", "getd") and not (is_literal and number in _DIAGONALS):
        raise ValueError(f"{opcode.name} needs a direction from 0 to 3, as a literal")
    if opcode.name.startswith(("vext", "vins")):
        lane = (instruction.b if opcode.name.startswith("vext") else instruction.c).value.number
        if lane not in range(lanes := opcode.lanes(opcode.reads)):
            raise ValueError(f"{opcode.name} has lanes 0 to {lanes - 1}, and no lane {lane}")

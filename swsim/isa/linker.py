"""Joining units into an image: which definition each name means, and where everything lies.

Code has two name spaces and data one. The MPE's code knows a CPE's function `f` as `slave_f`.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from swsim.isa.assembler import assemble
from swsim.isa.instructions import OPCODES, Kind
from swsim.isa.source import CompileError, Value
from swsim.isa.state import CODE_BASE, PAGE_SHIFT, PRIVATE_BASE
from swsim.isa.units import DataSection, Instruction, Label, LinkUnit, Side, SourceOperand, Space
from swsim.machine.limits import MAX_INSTRUCTIONS
from swsim.records.events import Site

SLAVE_PREFIX: Final = "slave_"
RETURN, RAN_OFF = "__return", "__ran_off"
"""Library calls: what a thread's first function returns to, and what follows a file's code."""
LDM_VARIABLE: Final = 2**52
"""Added to the address that the MPE has for an LDM variable, which only `h2ldm` can use."""

_SIDES: Final[tuple[Side, ...]] = ("mpe", "cpe")
_SIDE_NAMES: Final = {"mpe": "the MPE", "cpe": "a CPE"}
_PAGE_BYTES: Final = 2**PAGE_SHIFT
_KEPT_BY_CALLEE: Final = (9, 10, 11, 12, 13, 14, 15, 26)


class LinkLibrary(NamedTuple):
    """What a program may call without defining it."""

    unit_with: Callable[[Side, str], LinkUnit | None]
    """Finds the compiled code or data that defines a name."""
    served: Mapping[Side, Collection[str]]
    """The calls that the simulator carries out itself."""


class Variable(NamedTuple):
    """A section of data, in its place."""

    name: str
    address: int
    section: DataSection


@dataclass(eq=False)
class Image:
    """A linked program. The operands of its instructions are numbers."""

    instructions: list[Instruction] = field(default_factory=list)
    sides: dict[Side, range] = field(default_factory=dict)
    """The numbers of the instructions that each kind of core may run."""
    functions: dict[tuple[Side, str], int] = field(default_factory=dict)
    """The address of each that is exported."""
    entries: dict[int, str] = field(default_factory=dict)
    """The name of every function, exported or not, by the number of its first instruction."""
    data: dict[str, int] = field(default_factory=dict)
    """The address of each variable that is exported."""
    variables: dict[Space, list[Variable]] = field(default_factory=dict)
    """By address."""
    spaces: dict[Space, range] = field(default_factory=dict)
    """The addresses of each. Those of private data count from 0."""
    chunks: dict[Space, list[tuple[int, bytes]]] = field(default_factory=dict)
    """The bytes that are not zero, each run with its address."""


_Definition = tuple[LinkUnit, Label]


class Linker:
    """Resolves the names of some units. Raises `CompileError` for one without one meaning."""

    def __init__(
        self, units: Sequence[LinkUnit], library: LinkLibrary, *, takes_first: bool = False
    ):
        self._library, self._takes_first = library, takes_first
        self._units: list[LinkUnit] = []
        self._code: dict[tuple[Side, str], _Definition] = {}
        self._data: dict[str, _Definition] = {}
        self._meanings: dict[tuple[LinkUnit, str], _Definition] = {}
        self._shields: dict[tuple[Side, str], _Definition] = {}
        for unit in units:
            self._add(unit)
        for side in _SIDES:
            self._add(_served(side, RETURN))
        for unit in self._units:  # The list grows as the library is drawn on.
            for name, site, is_call in _references(unit):
                if (unit, name) not in self._meanings:
                    self._meanings[unit, name] = self._resolve(unit, name, site, is_call)
        if sum(len(unit.instructions) for unit in self._units) > MAX_INSTRUCTIONS:
            raise CompileError(f"the program has more than {MAX_INSTRUCTIONS:,} instructions")

    def defines(self, side: Side, function: str) -> bool:
        """Whether such a function is exported."""
        return (side, function) in self._code

    def image(self, main_start: int, ldm_start: int) -> Image:
        """The program, with its data in main memory and in the LDM from these addresses."""
        image = Image()
        starts: dict[LinkUnit | DataSection, int] = {}
        self._place_data(image, starts, "constant", main_start)
        after = image.spaces["constant"].stop
        self._place_data(image, starts, "main", after + -after % _PAGE_BYTES + _PAGE_BYTES)
        self._place_data(image, starts, "ldm", ldm_start)
        self._place_data(image, starts, "private", 0)
        by_side = {side: [unit for unit in self._units if unit.side == side] for side in _SIDES}
        count = 0
        for side, units in by_side.items():
            first = count
            for unit in units:
                starts[unit], count = count, count + len(unit.instructions) + 1
            image.sides[side] = range(first, count)

        def address(definition: _Definition) -> int:
            unit, (section, offset) = definition
            return starts[section] + offset if section else CODE_BASE + 4 * (starts[unit] + offset)

        for unit in (*by_side["mpe"], *by_side["cpe"]):
            image.instructions += [self._bound(unit, each, address) for each in unit.instructions]
            image.entries |= {
                starts[unit] + label.offset: function.removeprefix(SLAVE_PREFIX)
                for function, label in unit.labels.items()
                if not label.section and not function.startswith(".L")
            }
            last = unit.instructions[-1:] or [Instruction(OPCODES["nop"], None, "")]
            end = SourceOperand(value=Value(0, RAN_OFF))
            image.instructions.append(Instruction(OPCODES["library"], *last[0][1:3], c=end))
            for section in unit.sections.values():
                for offset, size, (number, name) in section.addresses if section in starts else ():
                    whole = (address(self._meanings[unit, str(name)]) + number) % 256**size
                    chunk = starts[section] + offset, whole.to_bytes(size, "little")
                    image.chunks[section.space].append(chunk)
        image.functions = {key: address(definition) for key, definition in self._code.items()}
        image.data = {name: address(definition) for name, definition in self._data.items()}
        return image

    def _add(self, unit: LinkUnit, *, yields: bool = False) -> None:
        self._units.append(unit)
        for name in sorted(unit.exported & unit.labels.keys()):
            new = unit, unit.labels[name]
            if new[1].section:
                old = self._data.setdefault(name, new)
                self._data[name] = old if yields else self._stronger(name, old, new)
            elif not (yields and name in self._data):  # A program may have a variable `time`.
                key = unit.side, name.removeprefix(SLAVE_PREFIX) if unit.side == "cpe" else name
                if key[1] in unit.exported and key[1] != name:  # It has `f` and `slave_f`.
                    key = unit.side, name
                old = self._code.setdefault(key, new)
                self._code[key] = old if yields else self._stronger(name, old, new)

    def _stronger(self, name: str, old: _Definition, new: _Definition) -> _Definition:
        def strength(definition: _Definition) -> tuple[int, int]:
            unit, (section, _) = definition
            if name in unit.weak:
                return 0, 0
            return (1, section.size_bytes) if section and section.is_blank else (2, 0)

        if old is not new and strength(old) == strength(new) == (2, 0) and not self._takes_first:
            first, second = (_site_of(each) or each[0].name for each in (old, new))
            raise CompileError(f"{second}: {name} is defined twice, first at {first}")
        return max(old, new, key=strength)

    def _resolve(self, unit: LinkUnit, name: str, site: Site | None, is_call: bool) -> _Definition:
        if name in unit.labels and name not in unit.exported:
            definition: _Definition | None = unit, unit.labels[name]
        else:
            definition = self._find(unit.side, name) or self._from_library(unit.side, name)
        other: Side = "mpe" if unit.side == "cpe" else "cpe"
        definition = definition or self._find(other, name)
        if definition is None:
            raise CompileError.at(site, self._why_undefined(unit.side, other, name))
        owner, label = definition
        if is_call and label.section:
            raise CompileError.at(site, f"{name} is data, and cannot be called")
        if is_call and owner.side != unit.side:
            problem = f"{name} was compiled for {_SIDE_NAMES[other]}"
            raise CompileError.at(site, f"{problem}, so {_SIDE_NAMES[unit.side]} cannot call it")
        if owner.is_compiled and not unit.is_compiled and not label.section:
            return self._shield(definition, name)
        return definition

    def _find(self, side: Side, name: str) -> _Definition | None:
        found = self._code.get((side, name)) or self._data.get(name)
        if found is None and name.startswith(SLAVE_PREFIX):
            return self._code.get(("cpe", name.removeprefix(SLAVE_PREFIX)))
        return found

    def _from_library(self, side: Side, name: str) -> _Definition | None:
        plain = name.removeprefix(SLAVE_PREFIX) if side == "cpe" else name
        if plain in self._library.served[side]:
            self._add(_served(side, plain), yields=True)
        elif unit := self._library.unit_with(side, plain):
            self._add(unit, yields=True)
        return self._find(side, name)

    def _why_undefined(self, side: Side, other: Side, name: str) -> str:
        if name.startswith(".L"):
            return f"no label {name.split('.')[1][1:]} is there to go to"
        if name in self._library.served[other] or self._library.unit_with(other, name):
            return f"{name} is for {_SIDE_NAMES[other]}, and this file is for {_SIDE_NAMES[side]}"
        if name.startswith(SLAVE_PREFIX) and side == "mpe":
            return f"no file for the CPEs defines {name.removeprefix(SLAVE_PREFIX)}"
        return f"{name} is not defined by the program, and swsim's library does not have it"

    def _shield(self, callee: _Definition, name: str) -> _Definition:
        """Assembly may count on the chip's convention, in which a callee keeps $9 to $15."""
        side = callee[0].side
        if (side, name) not in self._shields:
            kept = [f"${n}, {64 + 8 * place}($sp)" for place, n in enumerate(_KEPT_BY_CALLEE)]
            copies = [f"ldl $9, {128 + at}($sp); stl $9, {at}($sp)" for at in range(0, 64, 8)]
            saves, restores = ([f"{verb} {each}" for each in kept] for verb in ("stl", "ldl"))
            lines = [f".ent {name}", "ldi $sp, -128($sp)", *saves, *copies, "bsr $26, callee"]
            text = "\n".join([*lines, *restores, "ldi $sp, 128($sp)", "ret"])
            unit = assemble(text, "", side, is_library=True)
            self._meanings[unit, "callee"] = callee
            self._add(unit)
            self._shields[side, name] = unit, Label(None, 0)
        return self._shields[side, name]

    def _place_data(
        self, image: Image, starts: dict[LinkUnit | DataSection, int], space: Space, start: int
    ) -> None:
        variables, chunks, end = [], [], start
        for unit in self._units:
            names: dict[DataSection | None, list[str]] = {}
            for name, label in unit.labels.items():
                names.setdefault(label.section, []).append(name)
            for section in unit.sections.values():
                *_, name = own = names[section]  # The section's own name comes first.
                is_overridden = len(own) == 2 and name in unit.exported
                if section.space != space or (is_overridden and self._data[name][0] is not unit):
                    continue
                address = starts[section] = end + -end % section.alignment_bytes
                variables.append(Variable(name, address, section))
                chunks += [(address + offset, data) for offset, data in section.chunks]
                end = address + section.size_bytes
        image.variables[space], image.chunks[space] = variables, chunks
        image.spaces[space] = range(start, end)

    def _bound(
        self, unit: LinkUnit, instruction: Instruction, address: Callable[[_Definition], int]
    ) -> Instruction:
        for role in "abc":
            register, (number, name) = getattr(instruction, role)
            if name is None or instruction.opcode.name == "library":
                continue
            definition = self._meanings[unit, name]
            space = section.space if (section := definition[1].section) else None
            if space == "ldm" and unit.side == "mpe":
                number += LDM_VARIABLE
            elif space == "private" and "private" in instruction.notes:
                register = PRIVATE_BASE
            elif space == "private":
                problem = f"{name} is defined as __thread, and used here as if it were not"
                raise CompileError.at(instruction.site, problem)
            operand = SourceOperand(register, Value(address(definition) + number))
            instruction = instruction._replace(**{role: operand})  # type: ignore[arg-type]
        return instruction


def _served(side: Side, name: str) -> LinkUnit:
    text = f".globl {name}\n{name}: library {name}\nret"
    return assemble(text, "", side, is_library=True)


def _references(unit: LinkUnit) -> Iterator[tuple[str, Site | None, bool]]:
    """Each use of a name: with its line, and whether control goes there. Those uses come first."""
    named = [each for each in unit.instructions if each.opcode.name != "library"]
    for instruction in named:
        if instruction.opcode.kind in (Kind.CALL, Kind.BRANCH):
            yield str(instruction.c.value.symbol), instruction.site, True
    for instruction in named:
        for _, (_, name) in instruction.sources:
            if name:
                yield name, instruction.site, False
    for section in unit.sections.values():
        yield from ((str(value.symbol), section.site, False) for *_, value in section.addresses)


def _site_of(definition: _Definition) -> Site | None:
    unit, (section, offset) = definition
    if section:
        return section.site
    return next((instruction.site for instruction in unit.instructions[offset:]), None)

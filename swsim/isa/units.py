"""What the assembler makes of one file, and the linker joins."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from swsim.isa.instructions import ZERO, Opcode
from swsim.isa.source import Value
from swsim.records.events import Site

Side = Literal["mpe", "cpe"]
Space = Literal["main", "constant", "ldm", "private"]
"""Where data lives. `constant` is read-only main memory. Each thread has its own `private` data."""


class SourceOperand(NamedTuple):
    """A source: a register plus a value. A literal is one added to $31."""

    register: int = ZERO
    value: Value = Value(0)


class Instruction(NamedTuple):
    """One instruction. A memory operand is in `b`, and a label in `c`."""

    opcode: Opcode
    site: Site | None
    """None in the library."""
    function: str
    """That of `site`, which may have been inlined."""
    a: SourceOperand = SourceOperand()
    b: SourceOperand = SourceOperand()
    c: SourceOperand = SourceOperand()
    d: int = ZERO
    notes: frozenset[str] = frozenset()
    """What followed it after a `!`, such as `volatile` or `spill`."""

    @property
    def sources(self) -> tuple[SourceOperand, SourceOperand, SourceOperand]:
        """a, b and c."""
        return self.a, self.b, self.c


@dataclass(eq=False)
class DataSection:
    """Data that stays together. What no chunk covers is zero."""

    space: Space
    site: Site | None
    size_bytes: int = 0
    alignment_bytes: int = 1
    chunks: list[tuple[int, bytes]] = field(default_factory=list)
    """Each with its offset."""
    addresses: list[tuple[int, int, Value]] = field(default_factory=list)
    """Where the linker writes one: the offset, and the size in bytes."""

    @property
    def is_blank(self) -> bool:
        """Several files may define one variable, if at most one of them gives it a value."""
        return not (self.addresses or any(any(chunk) for _, chunk in self.chunks))


class Label(NamedTuple):
    """A place in a section, or with none, the number of an instruction."""

    section: DataSection | None
    offset: int


@dataclass(eq=False)
class LinkUnit:
    """One assembled file."""

    name: str
    side: Side
    instructions: list[Instruction] = field(default_factory=list)
    sections: dict[str, DataSection] = field(default_factory=dict)
    labels: dict[str, Label] = field(default_factory=dict)
    exported: set[str] = field(default_factory=set)
    weak: set[str] = field(default_factory=set)
    is_compiled: bool = False
    """By our compiler, whose callers save every register."""

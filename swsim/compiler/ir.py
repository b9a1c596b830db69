"""The part of LLVM's intermediate representation (IR) that clang makes of C."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Final, Literal, NamedTuple

from swsim.isa.instructions import VECTOR_BYTES, WIDE_BYTES
from swsim.isa.units import Space
from swsim.records.events import Site


class Unsupported(Exception):
    """Something that the back end cannot compile. Whoever knows the line makes it an error."""


@dataclass(frozen=True)
class Type:
    """A pointer is an integer of 64 bits."""

    kind: Literal["void", "int", "float", "vector", "array", "struct"]
    bits: int = 0
    count: int = 0
    """Of a vector or an array, whose one member is the type of its elements."""
    members: tuple["Type", ...] = ()
    is_packed: bool = False

    @property
    def element(self) -> "Type":
        """Of a vector or an array; for a scalar, itself."""
        return self.members[0] if self.members else self

    @cached_property
    def alignment_bytes(self) -> int:
        """As the target lays it out."""
        if self.kind in ("array", "struct"):
            return max((m.alignment_bytes for m in self.members if not self.is_packed), default=1)
        bits = self.count * self.element.bits if self.kind == "vector" else min(self.bits, 128)
        return 1 << max((bits - 1) // 8, 0).bit_length()

    @cached_property
    def size_bytes(self) -> int:
        """With the padding that an array of them would have."""
        if self.kind == "struct":
            size = self._offsets[-1] + self.members[-1].size_bytes if self.members else 0
        else:
            size = self.count * self.element.size_bytes if self.members else -(-self.bits // 8)
        return size + -size % self.alignment_bytes

    def member(self, index: int) -> tuple[int, "Type"]:
        """The offset and type of a field or an element."""
        if self.kind == "struct":
            return self._offsets[index], self.members[index]
        return index * self.element.size_bytes, self.element

    @cached_property
    def view(self) -> str:
        """How an instruction sees it, in the table's letters. Empty if no register holds it."""
        if self.kind == "vector":
            view = self.element.view.upper() if self.element.bits >= 32 else ""
            # Eight floats come of a cast pointer to 32 bytes, and must not need a wide machine.
            widths = (VECTOR_BYTES,) if view == "S" else (VECTOR_BYTES, WIDE_BYTES)
            return view if self.register_bytes in widths else ""
        if self.kind == "float":
            return "s" if self.bits == 32 else "d"
        return "" if self.kind != "int" or self.bits > 64 else "w" if self.bits == 32 else "l"

    @property
    def register_bytes(self) -> int:
        """Of a scalar or a vector."""
        return self.count * (4 if self.element == I32 else 8) if self.kind == "vector" else 8

    @cached_property
    def pieces(self) -> tuple[tuple[int, "Type"], ...]:
        """The offset and type of each part that a register holds."""
        return tuple(self._pieces())

    def _pieces(self) -> Iterator[tuple[int, "Type"]]:
        if self.view:
            yield 0, self
        elif self.kind == "int":
            yield from (
                (at // 8, integer(min(64, self.bits - at))) for at in range(0, self.bits, 64)
            )
        for index in () if self.view else range(self.count or len(self.members)):
            offset, member = self.member(index)
            yield from ((offset + within, piece) for within, piece in member.pieces)

    @cached_property
    def _offsets(self) -> list[int]:
        offsets, end = [], 0
        for member in self.members:
            offsets.append(end if self.is_packed else end + -end % member.alignment_bytes)
            end = offsets[-1] + member.size_bytes
        return offsets


def integer(bits: int) -> Type:
    """The integer type of this width."""
    return Type("int", bits)


def vector(count: int, element: Type) -> Type:
    """The vector type of so many elements."""
    return Type("vector", count=count, members=(element,))


VOID: Final = Type("void")
I1, I32, I64 = integer(1), integer(32), integer(64)
FLOAT, DOUBLE = Type("float", 32), Type("float", 64)


class Term(NamedTuple):
    """An operand: a local value, or a constant. With no other field, any type of it is zero."""

    type: Type
    number: int = 0
    """An integer, the bits of a float as a double, or an offset from `symbol`."""
    name: str | None = None
    symbol: str | None = None
    items: "tuple[Term, ...] | bytes" = ()
    expression: "Statement | None" = None
    """What makes a constant that is no address plus a number."""


class Place(NamedTuple):
    """A line of the user's C, and the function that it is in."""

    site: Site
    function: str


@dataclass(eq=False, slots=True)
class Statement:
    """One instruction of the IR."""

    opcode: str
    type: Type = VOID
    operands: list[Term] = field(default_factory=list)
    result: str | None = None
    words: frozenset[str] = frozenset()
    """Its flags and its predicate, such as `volatile`, `nsw` or `slt`."""
    labels: list[str] = field(default_factory=list)
    """Where a branch goes, or where each operand of a phi comes from."""
    indices: list[int] = field(default_factory=list)
    source_type: Type = VOID
    """What an address is computed in, or what is allocated."""
    alignment_bytes: int = 1
    assembly: tuple[str, str] = ("", "")
    """The text and the constraints of inline assembly."""
    place: Place | None = None


@dataclass(eq=False)
class IrBlock:
    """Statements that run one after the other. The last says where to go."""

    label: str
    statements: list[Statement]
    origin: str
    """The label by which phis know it: its own, or that of the switch that it is part of."""


@dataclass(eq=False)
class Function:
    """A definition."""

    name: str
    linkage: "Linkage"
    parameters: list[Term]
    restricted: set[str]
    """The parameters that alias nothing else."""
    is_variadic: bool
    place: Place | None
    signature: list[str] = field(default_factory=list)
    """Its C types, as `DebugInfo.signature` gives them."""
    blocks: list[IrBlock] = field(default_factory=list)


Linkage = Literal["local", "global", "weak"]


class Global(NamedTuple):
    """A variable. One that is only declared has no value."""

    space: Space
    linkage: Linkage
    value: Term | None
    alignment_bytes: int
    site: Site | None


@dataclass
class Module:
    """One file of C."""

    globals: dict[str, Global] = field(default_factory=dict)
    functions: list[Function] = field(default_factory=list)
    aliases: dict[str, tuple[Linkage, Term]] = field(default_factory=dict)
    assembly: list[str] = field(default_factory=list)
    """Written outside any function."""

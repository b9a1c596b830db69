"""Instructions on virtual registers, and the builder that makes them.

A register is a number: those below 32 are the chip's. An integer in a register is sign-extended
if it has 32 bits, as the chip's instructions leave it, and zero-extended at any other width.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from swsim.compiler.flow import Loop
from swsim.compiler.ir import Place, Type
from swsim.isa.instructions import (
    ALIASES,
    OPCODES,
    REGISTERS,
    STACK_POINTER,
    WIDE_BYTES,
    WIDE_SUFFIX,
    ZERO,
    Opcode,
)

# Offsets into the frame that are known only once registers are allocated.
LOCALS, SPILLS, CALLER = "@locals", "@spills", "@caller"

MAX_LITERAL: Final = 255
_RUNS_ABOVE: Final = 2
"""How far back a result is taken again. From further, it would hold a register for too long."""
_DISPLACEMENTS: Final = range(-(2**15), 2**15)
_COMMUTATIVE: Final = frozenset("addl addw mull mulw and bis xor cmpeq".split())


class Held(NamedTuple):
    """A value in registers, one for each of its type's pieces."""

    type: Type
    registers: tuple[int, ...]

    @property
    def register(self) -> int:
        """The only one."""
        (register,) = self.registers
        return register


class Access(NamedTuple):
    """The bytes that a load or store touches, so that the scheduler can tell two apart."""

    variable: object
    """None if it is not known."""
    base: object
    offset: int
    size_bytes: int


@dataclass(eq=False, slots=True)
class Op:
    """An instruction, or a statement of inline assembly."""

    opcode: Opcode
    text: str
    """With `{n}` for the nth of `results` followed by `sources`."""
    results: list[int]
    sources: list[int]
    place: Place | None
    access: Access | None = None
    is_ordered: bool = False
    """It has an effect: it is kept, and stays in order with all that are so."""
    touches_memory: bool = False
    """It stays in order with every access."""
    is_barrier: bool = False
    """Nothing at all moves across it."""
    is_call: bool = False
    """No register survives it."""
    writes_early: bool = False
    """Its results may not share a register with its sources."""

    @property
    def is_copy(self) -> bool:
        """Whether it only copies one register to another."""
        return self.text in _COPIES


_COPIES: Final = {f"{name} {{1}}, {{0}}" for name in ("mov", "vfmov", "vfmov" + WIDE_SUFFIX)}


@dataclass(eq=False)
class Run:
    """A basic block. With a `condition` it ends in a branch on its last op's source."""

    label: str
    name: str
    """Of the block of the IR that it is, or follows."""
    loop: Loop | None
    place: Place | None = None
    """Of its end."""
    ops: list[Op] = field(default_factory=list)
    successors: list["Run"] = field(default_factory=list)
    """Where it goes if the condition holds, and then where it goes otherwise."""
    is_edge: bool = False
    """It only holds the copies for the phis of its successor."""
    condition: str = ""
    branch: Op | None = None
    above: "Run | None" = None
    """The only run that leads to it, if there is just one."""
    computed: dict[tuple[object, ...], int] = field(default_factory=dict)

    @property
    def frequency(self) -> float:
        """A guess at how often it runs."""
        return 8.0 ** min(self.loop.depth, 8) if self.loop else 1.0


def sized(mnemonic: str, width_bytes: int) -> str:
    """The form of a vector instruction for this width."""
    return mnemonic + WIDE_SUFFIX if width_bytes == WIDE_BYTES else mnemonic


def copy_op(target: int, source: int, width_bytes: int, place: Place | None) -> Op:
    """The instruction that copies a register of this width."""
    name = "mov" if width_bytes == 8 else sized("vfmov", width_bytes)
    return Op(OPCODES[name], f"{name} {{1}}, {{0}}", [target], [source], place)


class Builder:
    """Appends to `run`. What is pure is computed once in a run, and outside loops if it can be."""

    def __init__(self, runs: dict[str, Run], entry: Run) -> None:
        self.runs, self.run = runs, entry
        self.place: Place | None = None
        self.widths = [8] * REGISTERS
        """Of each register, in bytes."""
        self.homes: dict[int, Run] = {}
        """Where each virtual register is defined."""
        self.known: dict[int, int] = {ZERO: 0}
        """The registers that hold constants."""
        self.frame = STACK_POINTER
        """The register that fixed offsets into the frame count from."""

    def new(self, width_bytes: int = 8, home: Run | None = None) -> int:
        """A fresh virtual register."""
        self.homes[len(self.widths)] = home or self.run
        self.widths.append(width_bytes)
        return len(self.widths) - 1

    def emit(self, name: str, operands: str, results: Sequence[int], sources: Sequence[int]) -> Op:
        """Append an instruction where it stands."""
        op = Op(OPCODES[name], f"{name} {operands}", list(results), list(sources), self.place)
        self.run.ops.append(op)
        return op

    def copy(self, target: int, source: int, width_bytes: int = 8) -> None:
        """Append a copy. A real register, such as $31, has no width, so a vector's is given."""
        width_bytes = max(width_bytes, self.widths[target], self.widths[source])
        self.run.ops.append(copy_op(target, source, width_bytes, self.place))

    def constant(self, number: int) -> int:
        """A register with these 64 bits."""
        number = (number + 2**63) % 2**64 - 2**63
        if not number:
            return ZERO
        name = "ldi" if number in _DISPLACEMENTS else "ldlit"
        text = f"{number}($31)" if name == "ldi" else f"{number % 2**64:#x}"
        register = self.hoisted(name, f"{{0}}, {text}", ())
        self.known[register] = number
        return register

    def offset(self, base: int, number: int, symbol: str = "") -> int:
        """A register with the sum of these."""
        if not symbol and number not in _DISPLACEMENTS:
            return self.hoisted("addl", "{1}, {2}, {0}", (base, self.constant(number)))
        if not (number or symbol):
            return base
        return self.hoisted("ldi", f"{{0}}, {displacement(symbol, number)}({{1}})", (base,))

    def compute(self, name: str, *sources: int | str) -> int:
        """The result of an instruction whose last operand is that. Text is a literal."""
        opcode, operands = OPCODES[name], list(sources)
        if name in _COMMUTATIVE and operands[0] in self.known:
            operands.reverse()
        takes_literal = (
            opcode.view in "lw" and opcode.operands.startswith("a, b") and name[0] != "f"
        )
        if takes_literal and (number := self.known.get(operands[1])) is not None:  # type: ignore[arg-type]
            if name in ("addl", "subl") and abs(number) in _DISPLACEMENTS:
                return self.offset(int(operands[0]), number if name == "addl" else -number)
            if name == "addw" and 0 < -number <= MAX_LITERAL:
                name, number = "subw", -number
            operands[1] = str(number) if 0 <= number <= MAX_LITERAL else operands[1]
        registers = [each for each in operands if isinstance(each, int)]
        numbers = iter(range(1, 4))
        texts = [each if isinstance(each, str) else f"{{{next(numbers)}}}" for each in operands]
        width_bytes = opcode.vector_bytes if opcode.writes.isupper() else 8
        return self.hoisted(name, ", ".join([*texts, "{0}"]), registers, width_bytes)

    def hoisted(
        self, name: str, operands: str, sources: Sequence[int], width_bytes: int = 8
    ) -> int:
        """The result of a pure instruction, from the earliest place outside loops that has it."""
        run, homes = self.run, [self.homes[each].name for each in sources if each in self.homes]
        opcode = OPCODES[ALIASES.get(name, name)]
        may_fault = opcode.latency == "int_divide_cycles"
        while run.loop and run.loop.labels.isdisjoint(homes) and not may_fault:
            run = self.runs[run.loop.before]
        key = name, operands, *sources
        above = run.above
        for _ in range(_RUNS_ABOVE):
            if key in run.computed or not (above and sources and above.loop is run.loop):
                break
            if key in above.computed:
                return above.computed[key]
            above = above.above
        if key not in run.computed:
            result = run.computed[key] = self.new(width_bytes, run)
            run.ops.append(Op(opcode, f"{name} {operands}", [result], [*sources], self.place))
        return run.computed[key]


def displacement(symbol: str, number: int) -> str:
    """As a memory operand has it."""
    return str(number) if not symbol else f"{symbol}{number:+}" if number else symbol

"""Addresses as sums, so that constants fold into loads and stores, and invariants leave loops."""

from collections import Counter
from typing import Final, NamedTuple

from swsim.compiler import integers
from swsim.compiler.code import LOCALS, Access, Builder, Held, displacement, sized
from swsim.compiler.ir import Type, Unsupported
from swsim.isa.instructions import STACK_POINTER, VECTOR_BYTES, ZERO

_MAX_TERMS: Final = 4
_MAX_DEPTH: Final = 8
_LOADS: Final = {1: "ldbu", 2: "ldhu", 4: "ldw", 8: "ldl", "s": "flds", "d": "fldd", "S": "vlds"}
_STORES: Final = {1: "stb", 2: "sth", 4: "stw", 8: "stl", "s": "fsts", "d": "fstd", "S": "vsts"}


class Sum(NamedTuple):
    """Registers times their scales, plus a number, plus the address of a symbol."""

    terms: tuple[tuple[int, int], ...] = ()
    number: int = 0
    symbol: str = ""


class Addresses:
    """Knows which registers are sums of others, and which variable a pointer points into."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self.sums: dict[int, Sum] = {}
        self.variables: dict[int, object] = {}
        self.local_bytes = 0
        """Of the frame's variables."""

    def local(self, size_bytes: int, alignment_bytes: int) -> int:
        """The address of a new variable in the frame. The vendor aligns arrays for vectors."""
        builder, slack = self._builder, max(alignment_bytes - VECTOR_BYTES, 0)
        unit = VECTOR_BYTES if size_bytes >= VECTOR_BYTES or slack else max(alignment_bytes, 8)
        offset = self.local_bytes + -self.local_bytes % unit
        self.local_bytes = offset + size_bytes + slack
        register = self.register(Sum(((builder.frame, 1),), offset + slack, LOCALS))
        if slack:
            register = builder.compute("and", register, builder.constant(-alignment_bytes))
        self.variables[register] = LOCALS, offset
        return register

    def register(self, total: Sum) -> int:
        """A register with the sum."""
        base, number, symbol = self._operand(total)
        register = self._builder.offset(base, number, symbol)
        if total.terms != ((register, 1),) and register >= len(self._builder.widths) - 1:
            self.sums[register] = total
        return register

    def load(self, own_type: Type, pointer: int, notes: str = "", offset: int = 0) -> Held:
        """The value at `offset` from a pointer. `notes` follow each instruction."""
        builder, registers = self._builder, []
        for within, piece in own_type.pieces:
            if piece.kind != "int":
                registers.append(self._move(_LOADS, piece, pointer, offset + within, None, notes))
                continue
            parts, value = _parts(own_type, piece), ZERO
            for start, size in parts:
                part = self._move(_LOADS, size, pointer, offset + within + start, None, notes)
                part = integers.unsigned(builder, part, 8 * size) if piece.bits != 32 else part
                value = integers.scaled_sum(builder, part, 256**start, value)
            is_exact = piece.bits % 8 == 0
            registers.append(value if is_exact else integers.normalised(builder, value, piece.bits))
        return Held(own_type, tuple(registers))

    def store(self, value: Held, pointer: int, notes: str = "", offset: int = 0) -> None:
        """The reverse of `load`."""
        for (within, piece), register in zip(value.type.pieces, value.registers, strict=True):
            if piece.kind != "int":
                self._move(_STORES, piece, pointer, offset + within, register, notes)
                continue
            for start, size in _parts(value.type, piece):
                part = self._builder.compute("srl", register, str(8 * start)) if start else register
                self._move(_STORES, size, pointer, offset + within + start, part, notes)

    def _move(
        self,
        names: dict[object, str],
        what: Type | int,
        pointer: int,
        offset: int,
        stored: int | None,
        notes: str,
    ) -> int:
        builder = self._builder
        size_bytes, width_bytes = (what, 8) if isinstance(what, int) else _sizes(what)
        name = names.get(what if isinstance(what, int) else what.view)
        name = sized(name or ("vldd" if stored is None else "vstd"), width_bytes)
        base, number, symbol = self._operand(Sum(((pointer, 1),), offset))
        text = f"{{0}}, {displacement(symbol, number)}({{1}}){notes}"
        if stored is None:
            op = builder.emit(name, text, [builder.new(width_bytes)], [base])
        else:
            op = builder.emit(name, text, [], [stored, base])
        op.access = Access(self.variables.get(pointer), (base, symbol), number, size_bytes)
        op.is_ordered = op.touches_memory = "volatile" in notes
        return op.results[0] if op.results else ZERO

    def _operand(self, total: Sum) -> tuple[int, int, str]:
        """A base register, a number and a symbol. What changes least often is added first."""
        builder, scales = self._builder, Counter[int]()
        number, symbols = total.number, [total.symbol] if total.symbol else []
        waiting = [(register, scale, 0) for register, scale in total.terms]
        while waiting:
            register, scale, depth = waiting.pop()
            inner = self.sums.get(register)
            if register in builder.known:
                number += scale * builder.known[register]
            elif (
                inner
                and depth < _MAX_DEPTH
                and len(scales) + len(waiting) + len(inner.terms) <= _MAX_TERMS
                and not (inner.symbol and (symbols or scale != 1))
                and self._is_worth_opening(register, inner)
            ):
                number += scale * inner.number
                symbols += [inner.symbol] if inner.symbol else []
                waiting += [(each, scale * factor, depth + 1) for each, factor in inner.terms]
            else:
                scales[register] += scale
        base = ZERO
        for register in sorted(
            scales, key=lambda each: (self._depth(each), scales[each] != 1, each)
        ):
            base = integers.scaled_sum(builder, register, scales[register], base)
        number = (number + 2**63) % 2**64 - 2**63
        if not symbols and abs(number) >= 2**15:
            return builder.offset(base, number), 0, ""
        return base, number, "".join(symbols)

    def _is_worth_opening(self, register: int, inner: Sum) -> bool:
        run, home = self._builder.run, self._builder.homes[register]
        is_offset = [scale for _, scale in inner.terms] in ([], [1])
        return is_offset or home is run or (run.loop is not None and home.loop is run.loop)

    def _depth(self, register: int) -> int:
        home = self._builder.homes.get(register)
        if register == STACK_POINTER or home is None or home.loop is None:
            return 0
        return home.loop.depth


def _sizes(piece: Type) -> tuple[int, int]:
    return piece.size_bytes, piece.register_bytes


def _parts(whole: Type, piece: Type) -> list[tuple[int, int]]:
    """The offset and size of each access that an integer of any width needs."""
    if whole.kind == "vector" and piece.bits % 8:
        raise Unsupported("a vector of bits in memory")
    size_bytes, parts = -(-piece.bits // 8), []
    for size in (8, 4, 2, 1):
        if size_bytes & size:
            parts.append((size_bytes & -2 * size, size))
    return parts

"""Instruction selection: from a function of the IR to runs of ops on virtual registers.

Every statement is lowered where it stands. A branch, an address or a fused multiply-add may look
through its operands and do their work again; what that leaves unused is dropped afterwards.
"""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Final

from swsim.compiler import arithmetic, flow, inline_assembly, integers
from swsim.compiler.addresses import Addresses, Sum
from swsim.compiler.calls import Convention, stack_bytes
from swsim.compiler.code import Builder, Held, Op, Run
from swsim.compiler.induction import reduce_products
from swsim.compiler.integers import Condition
from swsim.compiler.intrinsics import Intrinsics
from swsim.compiler.ir import (
    I1,
    I64,
    VOID,
    Function,
    Global,
    IrBlock,
    Statement,
    Term,
    Type,
    Unsupported,
    integer,
)
from swsim.compiler.parser import CASTS
from swsim.isa.instructions import FRAME_POINTER, OPCODES, STACK_POINTER, VECTOR_BYTES, ZERO
from swsim.isa.source import CompileError
from swsim.isa.units import Side

_NOTHING: Final = Held(VOID, ())
_INLINE_COPY_BYTES: Final = 128
_TYPE_SUFFIXES: Final = re.compile(r"(\.(v\d+)?[fip]\d+)+$")
_HINTS: Final = ("lifetime", "assume", "experimental", "va_end", "prefetch", "invariant", "fake")
_ATOMIC_UPDATES: Final = ("xchg", "add", "sub", "and", "or", "xor", "nand")
_TRAPS: Final = {"trap": "__trap", "debugtrap": "__trap", "ubsantrap": "__zero_divisor"}


class Selector:
    """Makes the `runs` of one function, in the order of their layout. Raises `CompileError`."""

    def __init__(
        self, function: Function, prefix: str, variables: Mapping[str, Global], side: Side
    ):
        self._variables, self._side = variables, side
        self._default_result = Held(I64, (ZERO,)) if function.name == "main" else _NOTHING
        shape = flow.analyse(function)
        reduce_products(shape)
        self._blocks = {block.label: block for block in shape.blocks}
        self._runs = {
            label: Run(f"{prefix}{number}", label, shape.loops.get(label))
            for number, label in enumerate(self._blocks)
        }
        statements = [each for block in shape.blocks for each in block.statements]
        self._entries = Counter(x for block in shape.blocks for x in block.statements[-1].labels)
        self._makers = {each.result: each for each in statements}
        self._fixed = {each for each in shape.blocks[0].statements if _is_fixed_local(each)}
        self.builder = builder = Builder(self._runs, self._runs[shape.blocks[0].label])
        passed = [
            [x.type for x in each.operands[1:]] for each in statements if each.opcode == "call"
        ]
        outgoing_bytes = max(map(stack_bytes, passed), default=0)
        if any(each.opcode == "alloca" and each not in self._fixed for each in statements):
            builder.frame, outgoing_bytes = FRAME_POINTER, outgoing_bytes + 8
        self.addresses = Addresses(builder)
        self.calls = Convention(
            builder, self.addresses, outgoing_bytes + -outgoing_bytes % VECTOR_BYTES
        )
        self._intrinsics = Intrinsics(builder, self.calls)
        self._values: dict[str | None, Held] = {}
        self.runs: list[Run] = []
        try:
            self._lower_function(function)
        except Unsupported as what:
            site = builder.place and builder.place.site
            raise CompileError.at(site, f"{what} is not supported") from None

    def _lower_function(self, function: Function) -> None:
        builder = self.builder
        builder.place = function.place
        for parameter, value in zip(function.parameters, self.calls.enter(function), strict=True):
            self._values[parameter.name] = value
            if parameter.name in function.restricted:
                self.addresses.variables[value.register] = parameter.name
        for label, block in self._blocks.items():
            for phi in _phis(block):
                pieces = [piece for _, piece in phi.type.pieces]
                registers = (builder.new(x.register_bytes, self._runs[label]) for x in pieces)
                self._values[phi.result] = Held(phi.type, tuple(registers))
        for label, block in self._blocks.items():
            builder.run = self._runs[label]
            self.runs.append(builder.run)
            builder.place = next((x.place for x in block.statements if x.place), builder.place)
            for statement in block.statements:
                builder.place = statement.place or builder.place
                if statement.opcode == "br":
                    self._branch(block, statement)
                elif statement.opcode != "phi":
                    self._values[statement.result] = self._lower(statement)

    def _branch(self, block: IrBlock, statement: Statement) -> None:
        builder, run = self.builder, self.builder.run
        if statement.operands:
            run.condition, tested = self._condition(statement.operands[0])
            run.branch = Op(OPCODES["bne"], "", [], [tested], builder.place, is_ordered=True)
        run.place = builder.place
        for label in statement.labels:
            target, phis = self._runs[label], _phis(self._blocks[label])
            if not phis:
                target.above = run if self._entries[label] == 1 else None
                run.successors.append(target)
                continue
            # The copies for phis get a run of their own, which is mostly empty in the end.
            loop = run.loop
            while loop and label not in loop.labels:
                loop = loop.parent
            edge = Run(
                f"{run.label}_{len(run.successors)}", run.name, loop, builder.place, is_edge=True
            )
            builder.run, edge.above, edge.successors = edge, run, [target]
            sources = [self._value(phi.operands[phi.labels.index(block.origin)]) for phi in phis]
            pairs = [
                (own, builder.new(builder.widths[own]), source)
                for phi, value in zip(phis, sources, strict=True)
                for own, source in zip(
                    self._values[phi.result].registers, value.registers, strict=True
                )
            ]
            for _, between, source in pairs:
                builder.copy(between, source)
            for own, between, _ in pairs:
                builder.copy(own, between)
            run.successors.append(edge)
            self.runs.append(edge)

    def _value(self, term: Term) -> Held:
        builder, own_type = self.builder, term.type
        if term.name:
            return self._values[term.name]
        if term.expression:
            return self._lower(term.expression)
        if term.symbol:
            return Held(own_type, (self._address(term.symbol, term.number),))
        if isinstance(term.items, bytes):
            term = term._replace(items=tuple(Term(own_type.element, byte) for byte in term.items))
        if items := [self._value(item) for item in term.items if isinstance(item, Term)]:
            if own_type.kind == "vector":
                return arithmetic.from_lanes(builder, items)
            return Held(own_type, tuple(each for item in items for each in item.registers))
        if own_type.kind == "int":
            return integers.constant(builder, own_type, term.number)
        return Held(own_type, (builder.constant(term.number),) * len(own_type.pieces))

    def _address(self, symbol: str, offset: int) -> int:
        space = self._variables[symbol].space if symbol in self._variables else "main"
        if space == "ldm" and self._side == "cpe":
            total = Sum((), offset, symbol)
        else:
            name = "ldlit" if space in ("main", "constant") else "ldtls"
            base = self.builder.hoisted(name, f"{{0}}, {symbol}", ())
            total = Sum(((base, 1),), offset)
        register = self.addresses.register(total)
        self.addresses.variables[register] = symbol
        return register

    def _condition(self, term: Term) -> Condition:
        """A comparison in this run is made again, in the form that a branch or a select takes."""
        value, maker = self._value(term), self._makers.get(term.name) if term.name else None
        is_near = self.builder.homes.get(value.register) is self.builder.run
        if maker and is_near and maker.opcode in ("icmp", "fcmp"):
            return self._compare(maker, *map(self._value, maker.operands))
        return "ne", value.register

    def _compare(self, statement: Statement, a: Held, b: Held) -> Condition:
        (predicate,) = statement.words & _PREDICATES
        if statement.opcode == "icmp":
            return integers.compare(self.builder, predicate, a, b)
        return arithmetic.compare_floats(self.builder, predicate, a.register, b.register)

    def _lower(self, statement: Statement) -> Held:
        builder, opcode, own_type = self.builder, statement.opcode, statement.type
        if opcode == "call":
            return self._call(statement)
        if opcode in ("select", "shufflevector", "getelementptr", "alloca"):
            return getattr(self, f"_{opcode}")(statement)  # type: ignore[no-any-return]
        operands = [self._value(term) for term in statement.operands]
        match opcode, operands:
            case "load", [pointer]:
                return self.addresses.load(own_type, pointer.register, _notes(statement, own_type))
            case "store", [value, pointer]:
                self.addresses.store(value, pointer.register, _notes(statement, value.type))
            case "ret", _:
                self.calls.leave(operands[0] if operands else self._default_result)
            case "unreachable", _:
                builder.emit("library", "__unreachable", [], []).is_ordered = True
            case "fence", _:
                builder.emit("nop", "", [], []).touches_memory = True
            case "asm", _:
                return inline_assembly.lower(builder, statement, operands)
            case "freeze", [value]:
                return value
            case "bitcast", [value]:
                return arithmetic.bitcast(builder, value, own_type)
            case _, [value] if opcode in CASTS:
                cast = {"zext": "sext", "uitofp": "sitofp"}.get(opcode, opcode)
                is_same = "nneg" in statement.words and value.type.element.bits >= 32
                return arithmetic.convert(builder, cast if is_same else opcode, value, own_type)
            case "fneg", [value]:
                return arithmetic.floating(builder, "cpysn", value, value)
            case "icmp" | "fcmp", _:

                def holds(a: Held, b: Held) -> Held:
                    return integers.truth(builder, self._compare(statement, a, b))

                return arithmetic.by_lanes(builder, holds, *operands)
            case "extractvalue" | "insertvalue", [whole, *new]:
                return _with_member(whole, statement.indices, own_type, new)
            case "extractelement" | "insertelement", [whole, *new, index]:
                return self._lane(whole, index, new)
            case "atomicrmw" | "cmpxchg", _:
                return self._atomic(statement, *operands)
            case "frem", _:
                return self._intrinsics.lower("frem", own_type, operands)
            case _, [left, right]:
                return self._binary(statement, left, right)
            case _:
                raise Unsupported(f"the operation {opcode}")
        return _NOTHING

    def _binary(self, statement: Statement, left: Held, right: Held) -> Held:
        builder, operation, words = self.builder, statement.opcode, statement.words
        own_type, items = left.type, set(statement.operands[1].items)
        if own_type.bits > 64 and operation[1:] in ("div", "rem"):
            wide = [
                integers.resized(builder, x, integer(128), operation[0] == "s")
                for x in (left, right)
            ]
            return integers.resized(
                builder, self.calls.call(f"__{operation}128", integer(128), *wide), own_type
            )
        shared = items.pop() if len(items) == 1 else None
        count = shared.number if isinstance(shared, Term) else None
        result = arithmetic.binary(builder, operation, left, right, count)
        # A sum of 32 bits that cannot overflow is the same in 64.
        if own_type == I64 or (own_type.view == "w" and words & {"nsw", "disjoint"}):
            a, b, number = left.register, right.register, builder.known.get(right.register)
            terms: tuple[tuple[int, int], ...] = ()
            if operation in ("add", "sub") or "disjoint" in words:
                terms = (a, 1), (b, -1 if operation == "sub" else 1)
            elif operation in ("mul", "shl") and number is not None:
                terms = ((a, number if operation == "mul" else 1 << number % 64),)
            if terms and result.register not in (a, b, ZERO):
                constant = sum(builder.known.get(each, 0) * scale for each, scale in terms)
                unknown = tuple(term for term in terms if term[0] not in builder.known)
                self.addresses.sums.setdefault(result.register, Sum(unknown, constant))
        return result

    def _select(self, statement: Statement) -> Held:
        builder, (tested, *choices) = self.builder, statement.operands
        if tested.type == I1:
            return arithmetic.select(builder, self._condition(tested), *map(self._value, choices))

        def choose(bit: Held, yes: Held, no: Held) -> Held:
            return arithmetic.select(builder, ("ne", bit.register), yes, no)

        return arithmetic.by_lanes(builder, choose, *map(self._value, statement.operands))

    def _shufflevector(self, statement: Statement) -> Held:
        builder, (first, second, mask) = self.builder, statement.operands
        picks = [x.number for x in mask.items if isinstance(x, Term)] or [0] * mask.type.count
        maker = self._makers.get(first.name) if first.name else None
        if not any(picks) and maker and maker.opcode == "insertelement":
            _, scalar, index = maker.operands
            if index == Term(index.type):
                return arithmetic.from_lanes(builder, [self._value(scalar)] * len(picks))
        sources, count = (self._value(first), self._value(second)), first.type.count
        halves = [{pick // count for pick in picks[at : at + 2]} for at in (2, 0)]
        if count == len(picks) == 4 and first.type.view and all(len(x) == 1 for x in halves):
            selector = sum(pick % 4 << 2 * place for place, pick in enumerate(picks))
            registers = (sources[half.pop()].register for half in halves)
            return arithmetic.instruction(builder, "vshff", first.type, *registers, str(selector))
        lanes = [arithmetic.lane(builder, sources[pick // count], pick % count) for pick in picks]
        return arithmetic.from_lanes(builder, lanes)

    def _lane(self, whole: Held, index: Held, new: list[Held]) -> Held:
        builder, place = self.builder, integers.as_long(self.builder, index, False)
        if place in builder.known:
            number = builder.known[place] % whole.type.count
            if new:
                return arithmetic.with_lane(builder, whole, number, *new)
            return arithmetic.lane(builder, whole, number)
        lanes = arithmetic.lanes(builder, whole)
        chosen = lanes[0]
        for number, old in enumerate(lanes):
            is_it = "ne", builder.compute("cmpeq", place, builder.constant(number))
            lanes[number] = arithmetic.select(builder, is_it, new[0], old) if new else old
            chosen = arithmetic.select(builder, is_it, old, chosen)
        return arithmetic.from_lanes(builder, lanes) if new else chosen

    def _getelementptr(self, statement: Statement) -> Held:
        pointer, *indices = (self._value(term) for term in statement.operands)
        within = Type("array", members=(statement.source_type,))
        terms, number = [(pointer.register, 1)], 0
        for index in indices:
            register = integers.as_long(self.builder, index, True)
            if register in self.builder.known:
                offset, within = within.member(self.builder.known[register])
                number += offset
            else:
                within = within.element
                terms.append((register, within.size_bytes))
        register = self.addresses.register(Sum(tuple(terms), number))
        if variable := self.addresses.variables.get(pointer.register):
            self.addresses.variables.setdefault(register, variable)
        return Held(I64, (register,))

    def _alloca(self, statement: Statement) -> Held:
        builder, size_bytes = self.builder, statement.source_type.size_bytes
        count = statement.operands[0] if statement.operands else Term(I64, 1)
        if statement in self._fixed:
            address = self.addresses.local(size_bytes * count.number, statement.alignment_bytes)
            return Held(I64, (address,))
        length, outgoing_bytes = self._value(count), self.calls.outgoing_bytes
        size = integers.scaled_sum(
            builder, integers.as_long(builder, length, False), size_bytes, ZERO
        )
        start = builder.compute("subl", builder.offset(self._stack_pointer(), outgoing_bytes), size)
        mask = builder.constant(-max(statement.alignment_bytes, VECTOR_BYTES))
        start = builder.compute("and", start, mask)
        self._set_stack_pointer(builder.offset(start, -outgoing_bytes))
        return Held(I64, (start,))

    def _stack_pointer(self) -> int:
        op = self.builder.emit("ldi", "{0}, 0($30)", [self.builder.new()], [])
        op.is_barrier = True
        return op.results[0]

    def _set_stack_pointer(self, register: int) -> None:
        op = self.builder.emit("ldi", f"${STACK_POINTER}, 0({{0}})", [], [register])
        op.is_barrier = op.is_ordered = True

    def _atomic(self, statement: Statement, pointer: Held, *operands: Held) -> Held:
        builder, own_type = self.builder, operands[0].type
        update = [each for each in _ATOMIC_UPDATES if each in statement.words]
        if statement.opcode == "atomicrmw" and not update:
            raise Unsupported("this atomic operation")
        size = integers.constant(builder, I64, own_type.size_bytes)
        name = f"__atomic_{update[0]}" if update else "__atomic_swap_if"
        old = self.calls.call(name, I64, pointer, size, *operands)
        old = integers.resized(builder, old, own_type)
        if update:
            return old
        is_same = integers.truth(builder, integers.compare(builder, "eq", old, operands[0]))
        return Held(statement.type, (old.register, is_same.register))

    def _call(self, statement: Statement) -> Held:
        builder, (callee, *terms) = self.builder, statement.operands
        symbol = callee.symbol or ""
        name = _TYPE_SUFFIXES.sub("", symbol.removeprefix("llvm.")) if symbol[:5] == "llvm." else ""
        if name.startswith(_HINTS):
            return _NOTHING
        if name in ("fmuladd", "fma"):
            return self._fused(*terms)
        arguments = [self._value(term) for term in terms]
        match name, arguments:
            case "", _:
                target = symbol or self._value(callee).register
                return self.calls.call(target, statement.type, *arguments)
            case "threadlocal.address" | "expect" | "expect.with.probability", [value, *_]:
                return value
            case "memcpy" | "memmove" | "memset" | "memcpy.inline", [target, source, size, _]:
                self._fill(name.removesuffix(".inline"), target, source, size)
            case "va_start", [pointer]:
                self.addresses.store(
                    Held(I64, (self.calls.variadic_arguments(),)), pointer.register
                )
            case "va_copy", [target, source]:
                self.addresses.store(self.addresses.load(I64, source.register), target.register)
            case "stacksave", []:
                return Held(I64, (self._stack_pointer(),))
            case "stackrestore", [pointer]:
                self._set_stack_pointer(pointer.register)
            case _ if name in _TRAPS:
                builder.emit("library", _TRAPS[name], [], []).is_ordered = True
            case _, [_, *_]:
                return self._intrinsics.lower(name, statement.type, arguments)
            case _:
                raise Unsupported(f"the built-in function {name}")
        return _NOTHING

    def _fused(self, *terms: Term) -> Held:
        """A negated operand chooses another of the four multiply-adds."""
        makers = [self._makers.get(term.name) if term.name else None for term in terms]
        negations = [maker if maker and maker.opcode == "fneg" else None for maker in makers]
        pairs = zip(terms, negations, strict=True)
        values = [
            self._value(negation.operands[0] if negation else term) for term, negation in pairs
        ]
        a, b, c = map(bool, negations)
        stem = ("nm" if a != b else "m") + ("s" if c else "a")
        return arithmetic.floating(self.builder, stem, *values)

    def _fill(self, name: str, target: Held, source: Held, size: Held) -> None:
        builder, addresses = self.builder, self.addresses
        size = integers.resized(builder, size, I64)
        size_bytes = builder.known.get(size.register, -1)
        if not 0 <= size_bytes <= _INLINE_COPY_BYTES:
            self.calls.call(name, VOID, target, source, size)
            return
        own_type = integer(8 * size_bytes)
        if name != "memset":
            value = addresses.load(own_type, source.register)
        elif source.register in builder.known:
            pattern = builder.constant(builder.known[source.register] * (2**64 // 255))
            value = Held(own_type, (pattern,) * len(own_type.pieces))
        else:
            pattern = builder.compute("mull", source.register, builder.constant(2**64 // 255))
            value = Held(own_type, (pattern,) * len(own_type.pieces))
        addresses.store(value, target.register)


_PREDICATES: Final = frozenset(
    "eq ne sgt sge slt sle ugt uge ult ule oeq ogt oge olt ole one ord ueq une uno "
    "true false".split()
)


def _phis(block: IrBlock) -> list[Statement]:
    return [statement for statement in block.statements if statement.opcode == "phi"]


def _is_fixed_local(statement: Statement) -> bool:
    return statement.opcode == "alloca" and not any(term.name for term in statement.operands)


def _notes(access: Statement, own_type: Type) -> str:
    is_unaligned = own_type.view.isupper() and access.alignment_bytes < min(own_type.size_bytes, 32)
    is_shared = bool(access.words & {"volatile", "atomic"})
    return (" !volatile" if is_shared else "") + (" !unaligned" if is_unaligned else "")


def _with_member(whole: Held, indices: list[int], result_type: Type, new: list[Held]) -> Held:
    """One member of a structure or an array, or else the whole with that replaced."""
    start, within = 0, whole.type
    for index in indices:
        start += sum(len(within.member(before)[1].pieces) for before in range(index))
        _, within = within.member(index)
    registers, end = whole.registers, start + len(within.pieces)
    if new:
        return Held(result_type, (*registers[:start], *new[0].registers, *registers[end:]))
    return Held(result_type, registers[start:end])

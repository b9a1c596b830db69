"""The IR's built-in functions on numbers, in terms of simpler operations or of the library."""

from collections.abc import Sequence
from functools import reduce
from typing import Final

from swsim.compiler import arithmetic, integers
from swsim.compiler.calls import Convention
from swsim.compiler.code import Builder, Held
from swsim.compiler.ir import I1, I32, I64, Type, Unsupported, integer
from swsim.isa.instructions import ZERO

_EXTREMES: Final = {"smax": "sgt", "smin": "slt", "umax": "ugt", "umin": "ult"}
_COUNTS: Final = ("ctpop", "ctlz", "cttz")
_LIBRARY_NAMES: Final = {
    "minnum": "fmin", "maxnum": "fmax", "minimumnum": "fmin", "maximumnum": "fmax",
    "minimum": "fmin", "maximum": "fmax", "nearbyint": "rint", "roundeven": "rint",
    "frem": "fmod", "powi": "__powi", "frexp": "__frexp", "modf": "__modf", "sincos": "__sincos",
}  # fmt: skip


class Intrinsics:
    """Its methods work on scalars, and `lower` on vectors too."""

    def __init__(self, builder: Builder, calls: Convention) -> None:
        self._builder, self._calls = builder, calls

    def lower(self, name: str, result_type: Type, arguments: Sequence[Held]) -> Held:
        """`name` has neither "llvm." nor the types, as in "smax" or "uadd.sat"."""
        builder, first = self._builder, arguments[0]
        if name in ("sqrt", "copysign"):
            stem, order = ("sqrt", 1) if name == "sqrt" else ("cpys", -1)
            return arithmetic.floating(builder, stem, *arguments[::order])
        if name == "fabs":
            zero = Held(first.type, (ZERO,) * len(first.registers))
            return arithmetic.floating(builder, "cpys", zero, first)
        if name.startswith("vector.reduce."):
            operation = name.rpartition(".")[2]
            lanes = [*arguments[:-1], *arithmetic.lanes(builder, arguments[-1])]
            return reduce(lambda a, b: self._combined(operation, a, b), lanes)
        own_type = result_type.element if result_type.kind == "vector" else result_type
        return arithmetic.by_lanes(builder, lambda *x: self._scalar(name, own_type, *x), *arguments)

    def _combined(self, operation: str, a: Held, b: Held) -> Held:
        if operation in _EXTREMES:
            return self._scalar(operation, a.type, a, b)
        return arithmetic.binary(self._builder, operation, a, b, None)

    def _scalar(self, name: str, own_type: Type, a: Held, *rest: Held) -> Held:
        if name == "is.fpclass":
            mask = self._resized(rest[0], I64)
            least = self._number(I64, 1023 - 126 if a.type.bits == 32 else 1)
            found = self._calls.call("__fpclass", I32, Held(I64, a.registers), mask, least)
            return self._resized(found, I1)
        if a.type.kind == "float":
            suffix = "f" if a.type.bits == 32 else ""
            return self._calls.call(_LIBRARY_NAMES.get(name, name) + suffix, own_type, a, *rest)
        if name in _EXTREMES:
            return self._choose(_EXTREMES[name], a, rest[0], a, rest[0])
        if name == "abs":
            zero = self._number(a.type, 0)
            return self._choose("slt", a, zero, self._do("sub", zero, a), a)
        if name in ("scmp", "ucmp"):
            above, below = (self._holds(name[0] + way, a, rest[0]) for way in ("gt", "lt"))
            return self._do("sub", self._resized(above, own_type), self._resized(below, own_type))
        if name in ("fshl", "fshr"):
            return self._funnel(name == "fshl", a, *rest)
        if name in ("bswap", "bitreverse"):
            return self._reversed(a, 8 if name == "bswap" else 1)
        if name.endswith((".with.overflow", ".sat")):
            return self._checked(name, own_type, a, rest[0])
        if name in _COUNTS and a.type.bits <= 64:
            return self._count(name, a)
        raise Unsupported(f"the built-in function {name} on {a.type.bits} bits")

    def _count(self, name: str, value: Held) -> Held:
        builder, bits = self._builder, value.type.bits
        register = integers.as_long(builder, value, False)
        if name == "cttz" and bits < 64:
            register = builder.compute("bis", register, builder.constant(1 << bits))
        count = builder.compute(name, register)
        return Held(value.type, (builder.offset(count, bits - 64 if name == "ctlz" else 0),))

    def _funnel(self, is_left: bool, high: Held, low: Held, count: Held) -> Held:
        own_type, known = high.type, self._builder.known.get(count.registers[0])
        bits = self._number(own_type, own_type.bits)
        if known is not None and known % own_type.bits:
            left = known % own_type.bits if is_left else -known % own_type.bits
            counts = self._number(own_type, left), self._number(own_type, own_type.bits - left)
            return self._do(
                "or", self._do("shl", high, counts[0]), self._do("lshr", low, counts[1])
            )
        if own_type.bits & own_type.bits - 1:
            count = self._do("urem", count, bits)
        else:
            count = self._do("and", count, self._number(own_type, own_type.bits - 1))
        rest = self._do("sub", bits, count)
        left_count, right_count = (count, rest) if is_left else (rest, count)
        both = self._do("or", self._do("shl", high, left_count), self._do("lshr", low, right_count))
        return self._choose("eq", count, self._number(own_type, 0), high if is_left else low, both)

    def _reversed(self, value: Held, unit_bits: int) -> Held:
        own_type, result = value.type, self._number(value.type, 0)
        mask = self._number(own_type, 2**unit_bits - 1)
        for at in range(0, own_type.bits, unit_bits):
            unit = self._do("and", self._do("lshr", value, self._number(own_type, at)), mask)
            place = self._number(own_type, own_type.bits - unit_bits - at)
            result = self._do("or", result, self._do("shl", unit, place))
        return result

    def _checked(self, name: str, result_type: Type, a: Held, b: Held) -> Held:
        """Arithmetic that reports an overflow, or saturates. It is done at twice the width."""
        is_signed, operation, bits = name[0] == "s", name[1:4], a.type.bits
        wide = integer(64 if bits <= 32 else 2 * bits)
        exact = self._do(operation, *(self._resized(x, wide, is_signed) for x in (a, b)))
        result = self._resized(exact, a.type)
        again = self._resized(result, wide, is_signed)
        if name.endswith("overflow"):
            return Held(result_type, (*result.registers, self._holds("ne", exact, again).register))
        limits = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if is_signed else (0, -1)
        lowest, highest = (self._number(a.type, limit) for limit in limits)
        limit = self._choose("slt", exact, self._number(wide, 0), lowest, highest)
        return self._choose("eq", exact, again, result, limit)

    def _do(self, operation: str, a: Held, b: Held) -> Held:
        return integers.binary(self._builder, operation, a, b)

    def _number(self, own_type: Type, number: int) -> Held:
        return integers.constant(self._builder, own_type, number)

    def _resized(self, value: Held, wanted: Type, is_signed: bool = False) -> Held:
        return integers.resized(self._builder, value, wanted, is_signed)

    def _holds(self, predicate: str, a: Held, b: Held) -> Held:
        return integers.truth(self._builder, integers.compare(self._builder, predicate, a, b))

    def _choose(self, predicate: str, a: Held, b: Held, yes: Held, no: Held) -> Held:
        condition = integers.compare(self._builder, predicate, a, b)
        return arithmetic.select(self._builder, condition, yes, no)

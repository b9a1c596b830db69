"""`Lanes`: one float64 for each of `WIDTH` points, which compiled code treats as a number.

It is an LLVM vector, so nothing rests on the auto-vectoriser, and LLVM splits it to suit the host:
one AVX-512 register, two of AVX2 or four of NEON. A plain float may stand for `Lanes` as an
operand. `define` gives Numba each operation as a few LLVM instructions. The operations exist only
in compiled code, where they take no `builder`.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model

Emitter = Callable[..., Any]
"""Takes an LLVM builder and the operands' values, and returns the value of the result."""

WIDTH = 8

Operand: TypeAlias = "Lanes | float"


def define(function: Callable[..., Any], signature: Any, emit: Emitter) -> None:
    """Let compiled code call `function`, which may be an operator, with this signature."""

    def lower(context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        result = emit(builder, *operands)
        return context.get_dummy_value() if result is None else result

    @infer
    class Template(AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(function)

        def generic(self, given: tuple[Any, ...], _keywords: Any) -> Any:
            if len(given) != len(signature.args):
                return None
            # An operator on plain numbers must keep its usual meaning.
            if function is not emit and all(isinstance(kind, types.Number) for kind in given):
                return None
            convertible = all(map(self.context.can_convert, given, signature.args))
            return signature if convertible else None

    infer_global(function, types.Function(Template))
    lower_builtin(function, *signature.args)(lower)


class Mask(Protocol):
    """The outcome of a comparison in each lane. It is false where an operand is NaN."""


class Lanes(Protocol):
    """The operators that compiled code may use."""

    def __add__(self, other: Operand) -> "Lanes": ...
    def __sub__(self, other: Operand) -> "Lanes": ...
    def __mul__(self, other: Operand) -> "Lanes": ...
    def __truediv__(self, other: Operand) -> "Lanes": ...
    def __radd__(self, other: float) -> "Lanes": ...
    def __rsub__(self, other: float) -> "Lanes": ...
    def __rmul__(self, other: float) -> "Lanes": ...
    def __rtruediv__(self, other: float) -> "Lanes": ...
    def __neg__(self) -> "Lanes": ...
    def __abs__(self) -> "Lanes": ...
    def __lt__(self, other: Operand) -> Mask: ...
    def __gt__(self, other: Operand) -> Mask: ...


class LanesType(types.Type):  # type: ignore[misc]
    """Numba's type for `Lanes`."""

    def can_convert_from(self, _context: Any, other: Any) -> Any:
        """Tell Numba that a float64, and nothing else, may stand for `Lanes`."""
        return Conversion.safe if other == types.float64 else None


class MaskType(types.Type):  # type: ignore[misc]
    """Numba's type for `Mask`."""


LANES = LanesType("Lanes")
MASK = MaskType("Mask")
VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_FLAGS = ir.VectorType(ir.IntType(1), WIDTH)

register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))
register_model(MaskType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLAGS))


def _primitive(*operands: Any) -> Callable[[Emitter], Callable[..., Lanes]]:
    """Make an emitter of `Lanes` callable from compiled code, with operands of these types."""

    def register(emit: Emitter) -> Emitter:
        define(emit, LANES(*operands), emit)
        return emit

    return register


@_primitive(types.float64)
def splat(builder: Any, number: Any) -> Any:
    """The same number in every lane."""
    first = builder.insert_element(VECTOR(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


lower_cast(types.float64, LANES)(lambda _context, builder, _from, _to, x: splat(builder, x))


def _llvm_function(name: str) -> Emitter:
    def emit(builder: Any, *operands: Any) -> Any:
        kind = ir.FunctionType(VECTOR, [VECTOR] * len(operands))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, operands)

    return emit


def _comparison(symbol: str) -> Emitter:
    return lambda builder, left, right: builder.fcmp_ordered(symbol, left, right)


for _plain, _in_place, _instruction in (
    (operator.add, operator.iadd, ir.IRBuilder.fadd),
    (operator.sub, operator.isub, ir.IRBuilder.fsub),
    (operator.mul, operator.imul, ir.IRBuilder.fmul),
    (operator.truediv, operator.itruediv, ir.IRBuilder.fdiv),
):
    define(_plain, LANES(LANES, LANES), _instruction)
    define(_in_place, LANES(LANES, LANES), _instruction)
define(operator.neg, LANES(LANES), ir.IRBuilder.fneg)
define(abs, LANES(LANES), _llvm_function("fabs"))
define(operator.lt, MASK(LANES, LANES), _comparison("<"))
define(operator.gt, MASK(LANES, LANES), _comparison(">"))

fma = _primitive(LANES, LANES, LANES)(_llvm_function("fma"))
"""a * b + c, rounded once."""
sqrt = _primitive(LANES)(_llvm_function("sqrt"))
floor = _primitive(LANES)(_llvm_function("floor"))
rint = _primitive(LANES)(_llvm_function("rint"))
"""The nearest whole number; a tie goes to the even one."""


@_primitive(MASK, LANES, LANES)
def where(builder: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """In each lane, `if_true` where the mask holds and `if_false` elsewhere."""
    return builder.select(mask, if_true, if_false)


def _any_lane(builder: Any, mask: Any) -> Any:
    flags = builder.bitcast(mask, ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", flags, flags.type(0))


any_lane: Callable[..., bool] = _any_lane
"""For skipping work that no lane needs. It must not decide any lane's result."""
define(any_lane, types.boolean(MASK), _any_lane)


_FRACTION_BITS = 52
_EXPONENT_BIAS = 1023


@_primitive(LANES)
def exponent(builder: Any, x: Any) -> Any:
    """The e of x = m * 2^e with 1 <= m < 2, for a positive, normal x."""
    field = builder.lshr(builder.bitcast(x, _BITS), _BITS(_FRACTION_BITS))
    unbiased = builder.sub(builder.trunc(field, _INTEGERS), _INTEGERS(_EXPONENT_BIAS))
    return builder.sitofp(unbiased, VECTOR)


@_primitive(LANES)
def mantissa(builder: Any, x: Any) -> Any:
    """The m that goes with `exponent`."""
    fraction = builder.and_(builder.bitcast(x, _BITS), _BITS(2**_FRACTION_BITS - 1))
    return builder.bitcast(builder.or_(fraction, _BITS(_EXPONENT_BIAS << _FRACTION_BITS)), VECTOR)


@_primitive(LANES)
def power_of_two(builder: Any, e: Any) -> Any:
    """2^e, for a whole e from -1022 to 1023."""
    # Adding 2^52 leaves a small whole number in the low bits, with no conversion.
    biased = builder.fadd(e, VECTOR(2.0**_FRACTION_BITS + _EXPONENT_BIAS))
    field = builder.shl(builder.bitcast(biased, _BITS), _BITS(_FRACTION_BITS))
    return builder.bitcast(field, VECTOR)

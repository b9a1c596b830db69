"""Elementary functions of `Lanes`, as polynomials: a call to the C library would go lane by lane.

Each takes any float64, and gives NaN for NaN. The coefficients, lowest power first, are Taylor
series shortened by Chebyshev economisation over the interval named beside them.
"""

import math

from hpga.evolution.compiler import compiled, inlined
from hpga.problems.huge_angles import HUGE_ANGLE, PIECE_DIGITS, PIECE_SCALE, TURN_PIECES
from hpga.problems.simd.lanes import (
    Lanes,
    any_lane,
    exponent,
    fma,
    mantissa,
    power_of_two,
    rint,
    splat,
    where,
)

# fmt: off
_SIN_SQUARED = (  # sin²(πr) / r² in powers of r², for |r| <= 1/2
    9.869604401089358, -32.469697011333935, 42.72840860331856, -30.122320684487374,
    13.213128353891875, -3.9517676198423173, 0.8571901937854678, -0.1409737898673586,
    0.0180912904683608, -0.0016981312977267715,
)
_EXP = (  # exp(r), for |r| <= 0.347
    1.0, 1.0, 0.5000000000000001, 0.1666666666666667, 0.04166666666662374, 0.00833333333332607,
    0.0013888888917408333, 0.00019841269875050602, 2.4801520994318236e-05,
    2.7557255109098465e-06, 2.7620231608750013e-07, 2.5105337938760716e-08,
)
_LOG = (  # log((1 + s) / (1 - s)) / s in powers of s², for |s| <= 0.1717
    2.0, 0.666666666666667, 0.39999999999897684, 0.2857142862677037, 0.2222221100883431,
    0.18182898079840507, 0.15331430055741951, 0.1461998992141016,
)
# fmt: on

# A name that ends in _TAIL is what float64 rounds off the constant before it.
_LN2, _LN2_TAIL = 0.6931471805599453, 2.3190468138462996e-17
_TURNS_PER_RADIAN, _TURNS_PER_RADIAN_TAIL = 0.15915494309189535, -9.839338337591243e-18


@inlined
def _polynomial(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    """Of an even number of terms. Taking them in pairs halves the chain of dependent steps."""
    total = fma(coefficients[-1], x, coefficients[-2])
    for k in range(len(coefficients) - 4, -1, -2):
        total = fma(total, x * x, fma(coefficients[k + 1], x, coefficients[k]))
    return total


@inlined
def wrap(x: Lanes) -> Lanes:
    """x less the nearest whole number, exactly."""
    return x - rint(x)


@inlined
def sin_pi_squared(x: Lanes) -> Lanes:
    """sin²(πx), which is (1 - cos 2πx) / 2, to a relative error of 1.5e-15."""
    r = wrap(x)
    return r * r * _polynomial(r * r, _SIN_SQUARED)


@inlined
def cos(x: Lanes) -> Lanes:
    """The cosine of x radians, to an absolute error of 2e-15, however large x is."""
    return 1.0 - 2.0 * sin_pi_squared(_turns(x))


@inlined
def sin(x: Lanes) -> Lanes:
    """The sine of x radians, to an absolute error of 2e-15, however large x is."""
    return 1.0 - 2.0 * sin_pi_squared(_turns(x) - 0.25)


@inlined
def _turns(angle: Lanes) -> Lanes:
    """angle / 2π, less some whole number."""
    product = angle * _TURNS_PER_RADIAN
    lost = fma(angle, _TURNS_PER_RADIAN, -product)
    turns = wrap(product) + fma(angle, _TURNS_PER_RADIAN_TAIL, lost)
    huge = abs(angle) > HUGE_ANGLE
    if any_lane(huge):
        turns = where(huge, _turns_of_huge(angle), turns)
    return turns


@compiled
def _turns_of_huge(angle: Lanes) -> Lanes:
    """Payne and Hanek's reduction: multiply piece by piece, and drop the whole turns of each."""
    scaled = angle * (1 / PIECE_SCALE)
    turns = splat(0.0)
    remaining = abs(angle)  # A bound on what the later pieces can add.
    for k in range(len(TURN_PIECES)):
        matters = remaining > 2.0**-56
        if not any_lane(matters):
            break
        product = scaled * TURN_PIECES[k]
        lost = fma(scaled, TURN_PIECES[k], -product)
        turns = where(matters, wrap(turns + (wrap(product) + wrap(lost))), turns)
        remaining *= 1 / 16**PIECE_DIGITS
    return turns


@inlined
def exp(x: Lanes) -> Lanes:
    """e^x, to a relative error of 5e-16, with gradual underflow."""
    # The result is 0 or infinite well inside these limits.
    x = where(x > 800.0, 800.0, where(x < -800.0, -800.0, x))
    doublings = rint(x * (1 / _LN2))
    r = fma(doublings, -_LN2_TAIL, fma(doublings, -_LN2, x))
    # In two steps, since 2^doublings itself may be out of range.
    half = rint(0.5 * doublings)
    return _polynomial(r, _EXP) * power_of_two(half) * power_of_two(doublings - half)


@inlined
def log(x: Lanes) -> Lanes:
    """The natural logarithm, to a relative error of 5e-16. It is -inf at 0, and NaN below."""
    tiny = x < 2.0**-1000  # A subnormal number has no exponent to read.
    normal = where(tiny, x * 2.0**100, x)
    m, e = mantissa(normal), exponent(normal) - where(tiny, 100.0, 0.0)
    high = m > math.sqrt(2.0)
    m, e = where(high, 0.5 * m, m), where(high, e + 1.0, e)
    s = (m - 1.0) / (m + 1.0)
    regular = fma(e, _LN2, fma(s, _polynomial(s * s, _LOG), e * _LN2_TAIL))
    finite = where(x > 0.0, regular, where(x < 0.0, math.nan, -math.inf))
    return where(x < math.inf, finite, x)


@inlined
def power(x: Lanes, y: Lanes) -> Lanes:
    """x^y for x >= 0 and y > 0, to a relative error of 5e-16 * (1 + |y log x|).

    That is about what one rounding of y already costs.
    """
    return exp(y * log(x))

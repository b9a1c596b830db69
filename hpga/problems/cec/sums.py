"""The last step of each kernel: from a block of transformed points to their values."""

import math

from hpga.evolution.compiler import compiled, inlined
from hpga.problems.objective import Floats
from hpga.problems.simd.blocks import Block
from hpga.problems.simd.lanes import Lanes, floor, fma, splat, sqrt, where
from hpga.problems.simd.vector_math import cos, exp, power, sin, sin_pi_squared, wrap


@inlined
def _square(x: Lanes) -> Lanes:
    return x * x


@compiled
def squares(z: Block, start: int) -> Lanes:
    """The sum of z[i]² over the coordinates from `start` on."""
    total = splat(0.0)
    for i in range(start, len(z)):
        total = fma(z[i], z[i], total)
    return total


@compiled
def elliptic(z: Block, stretch_100: Floats) -> Lanes:
    """The sum of z[i]², weighted by the sixth power of `stretch_100[i]`."""
    total = splat(0.0)
    for i in range(len(z)):
        total += stretch_100[i] ** 6 * _square(z[i])  # The weights rise from 1 to a million.
    return total


@compiled
def different_powers(z: Block) -> Lanes:
    """The root of the sum of |z[i]|^p, where p rises from 2 to 6.

    It rises in whole steps, because the organisers' program divides integers.
    """
    total = splat(0.0)
    for i in range(len(z)):
        term = _square(z[i])
        for extra in range(1, 5):
            if 4 * i >= extra * (len(z) - 1):
                term *= abs(z[i])
        total += term
    return sqrt(total)


@inlined
def _valley(a: Lanes, b: Lanes) -> Lanes:
    """Rosenbrock's function of two variables, moved so that its minimum is at the origin."""
    return 100.0 * _square(_square(a + 1.0) - (b + 1.0)) + _square(a)


@compiled
def rosenbrock(z: Block) -> Lanes:
    """Rosenbrock's function, moved so that its minimum is at the origin."""
    total = splat(0.0)
    for i in range(len(z) - 1):
        total += _valley(z[i], z[i + 1])
    return total


@compiled
def schaffer_f7(z: Block) -> Lanes:
    """The squared mean of √r (1 + sin²(50 r^0.2)), where r is the length of (z[i], z[i + 1])."""
    total = splat(0.0)
    for i in range(len(z) - 1):
        radius = sqrt(_square(z[i]) + _square(z[i + 1]))
        total += sqrt(radius) * (1.0 + sin_pi_squared(50 / math.pi * power(radius, splat(0.2))))
    return _square(total / float(len(z) - 1))


@compiled
def ackley(z: Block) -> Lanes:
    """20 - 20 exp(-0.2 √(mean of z²)) + e - exp(mean of cos 2πz)."""
    dim = float(len(z))
    cosines = splat(0.0)
    for i in range(len(z)):
        # Not by sin_pi_squared: z often exceeds 2^53, where every float is whole, and the exact
        # cosine would be 1. The organisers' rounding of 2πz makes it noise instead.
        cosines += cos(2 * math.pi * z[i])
    funnel = exp(-0.2 * sqrt(squares(z, 0) / dim))
    return (20.0 - 20.0 * funnel) + (math.e - exp(cosines / dim))


@compiled
def weierstrass(z: Block) -> Lanes:
    """Weierstrass's function less its value at the origin.

    That is the sum of 2^(1-k) sin²(π 3^k z) over the coordinates, and over k from 0 to 20.
    """
    total = splat(0.0)
    for i in range(len(z)):
        # The triple-angle formula gives each term from the last. It magnifies rounding
        # errors, so three chains of seven terms start afresh.
        phase = wrap(z[i])
        low = sin_pi_squared(phase)
        middle = sin_pi_squared(3.0**7 * phase)
        high = sin_pi_squared(3.0**14 * phase)
        weight = 2.0
        for _ in range(7):
            total = fma(weight, fma(2.0**-7, fma(2.0**-7, high, middle), low), total)
            low, middle, high = _triple(low), _triple(middle), _triple(high)
            weight *= 0.5
    return total


@inlined
def _triple(sin_squared: Lanes) -> Lanes:
    """From sin²(a) to sin²(3a)."""
    return sin_squared * _square(fma(-4.0, sin_squared, 3.0))


@compiled
def griewank(z: Block) -> Lanes:
    """1 + the sum of z[i]² / 4000 - the product of cos(z[i] / √(i + 1))."""
    product = splat(1.0)
    for i in range(len(z)):
        product *= cos(z[i] * (1.0 / math.sqrt(i + 1.0)))
    return 1.0 + squares(z, 0) / 4000.0 - product


@compiled
def cosine_bumps(z: Block) -> Lanes:
    """The sum of 10 - 10 cos(2πz)."""
    total = splat(0.0)
    for i in range(len(z)):
        total += sin_pi_squared(z[i])
    return 20.0 * total


@inlined
def rastrigin(z: Block) -> Lanes:
    """The sum of z² + 10 - 10 cos(2πz)."""
    return squares(z, 0) + cosine_bumps(z)


@compiled
def schwefel(z: Block) -> Lanes:
    """The sum of 418.98 - a sin √|a|, where a = z + 420.97.

    Beyond a = ±500 the landscape is folded back, and a quadratic penalty is added.
    """
    penalty = 1.0 / (10000.0 * len(z))
    total = splat(0.0)
    for i in range(len(z)):
        a = z[i] + 420.9687462275036
        outside = abs(a) > 500.0
        next_fold = floor(abs(a) * (1 / 500)) + 1.0
        folded = where(outside, abs(fma(500.0, next_fold, -abs(a))), abs(a))
        wave = where(a < 0.0, -folded, folded) * sin(sqrt(folded))
        excess = where(outside, abs(a) - 500.0, 0.0)
        total += fma(penalty, _square(excess), 418.9828872724338 - wave)
    return total


@compiled
def katsuura(z: Block) -> Lanes:
    """Katsuura's function: a scaled power of the product of 1 + (i + 1) roughness(z[i]).

    With d the distance to a whole number, roughness is the sum of d(2^j z) / 2^j to j = 32.
    """
    dim = float(len(z))
    product = splat(1.0)
    for i in range(len(z)):
        roughness = splat(0.0)
        scale = 2.0
        for _ in range(16):
            # Two terms at once, since d(y) + d(2y) / 2 = 2 min(d(y), 1/4).
            distance = abs(wrap(scale * z[i]))
            roughness = fma(2.0 / scale, where(distance > 0.25, 0.25, distance), roughness)
            scale *= 4.0
        product *= fma(i + 1.0, roughness, 1.0)
    # One power serves for all the factors: their product stays below 1e130.
    return 10.0 / (dim * dim) * (power(product, splat(10.0 / dim**1.2)) - 1.0)


@compiled
def two_funnels(v: Block) -> Lanes:
    """The lower of Lunacek's two bowls: the true one at the origin, and a wider decoy."""
    dim = float(len(v))
    steepness = 1.0 - 1.0 / (2.0 * math.sqrt(dim + 20.0) - 8.2)
    separation = 2.5 + math.sqrt(5.25 / steepness)
    total = splat(0.0)
    for i in range(len(v)):
        total += _square(v[i] + separation)
    true, decoy = squares(v, 0), dim + steepness * total
    return where(true < decoy, true, decoy)


@inlined
def _next_in_ring(z: Block, i: int) -> Lanes:
    return z[i + 1 if i + 1 < len(z) else 0]


@compiled
def griewank_rosenbrock(z: Block) -> Lanes:
    """The sum of h² / 4000 + 1 - cos h, where h is Rosenbrock's function of a pair.

    Each coordinate pairs with the next, and the last with the first.
    """
    total = splat(0.0)
    for i in range(len(z)):
        height = _valley(z[i], _next_in_ring(z, i))
        total += fma(1 / 4000, _square(height), 1.0 - cos(height))
    return total


@compiled
def schaffer_f6(z: Block) -> Lanes:
    """The sum of 0.5 + (sin² r - 0.5) / (1 + 0.001 r²)², where r is the length of a pair.

    Each coordinate pairs with the next, and the last with the first.
    """
    total = splat(0.0)
    for i in range(len(z)):
        radius_squared = _square(z[i]) + _square(_next_in_ring(z, i))
        wave = sin_pi_squared(sqrt(radius_squared) * (1 / math.pi)) - 0.5
        total += 0.5 + wave / _square(1.0 + 0.001 * radius_squared)
    return total

"""What one evaluation would execute on a CPE, as plain C written from the definitions.

The host's shortcuts (`sums`) play no part. The rules:

- Whatever does not depend on the point is computed beforehand. A table of it takes LDM.
- A loop of simple elementwise arithmetic uses the vector unit. One with a branch, a library
  call or a running sum is scalar, and pays one integer operation an iteration for its control.
- A multiply and an add fuse. The step of a running sum or product is chained.
- A comparison with its branch is one integer operation, and the dearer side is taken.
- abs, negation and floor are one flop each. Division by a constant is a multiplication.
"""

from dataclasses import dataclass

from hpga.problems.cec.suite import CecFunction
from hpga.problems.objective import EvaluationCost
from swsim import Ops

_FLOAT_BYTES = 8
_A, _B = 0, 1


@dataclass(frozen=True)
class LoopCost:
    """The operations of one loop over a point's coordinates."""

    each: Ops = Ops()  # noqa: RUF009 (frozen)
    """The work of one iteration."""
    once: Ops = Ops()  # noqa: RUF009
    """The work before and after the loop."""
    skipped: int = 0
    """The loop has this many iterations fewer than there are coordinates."""
    table: str | None = None
    """The table that it reads, of one constant a coordinate. Components share tables."""

    def ops(self, dim: int) -> Ops:
        """The operations for a point of `dim` coordinates."""
        return self.each * (dim - self.skipped) + self.once


def _vector_loop(*, flops: int, arrays: int) -> Ops:
    return Ops(vector_flops=flops, vector_bytes=arrays * _FLOAT_BYTES)


_ITERATION = Ops(int_ops=1, accesses=1)  # Loop control, and the load of one coordinate.
TERM = _ITERATION + Ops(chained_flops=1)  # The same, and one step of a running sum.
_BRANCH = Ops(int_ops=1)

# Transformations.
_SHIFT = LoopCost(_vector_loop(flops=1, arrays=3))
_SHIFT_AND_SCALE = LoopCost(_vector_loop(flops=2, arrays=3))
_ADD_CONSTANT = LoopCost(_vector_loop(flops=1, arrays=2))
_STRETCH_10 = LoopCost(_vector_loop(flops=1, arrays=3), table="stretch 10")
_STRETCH_100 = LoopCost(_vector_loop(flops=1, arrays=3), table="stretch 100")
_MIRROR_AND_SCALE = LoopCost(_vector_loop(flops=1, arrays=3), table="signed scales")
# At each end: two sign tests; abs, two frequencies, a sum, an FMA and the sign.
_OSCILLATE = LoopCost(once=2 * (2 * _BRANCH + Ops(accesses=2, flops=6, logs=1, sins=2, exps=1)))
# pow(v, 1 + slope[i] * sqrt(v)), stored.
_SKEW_ITERATION = _ITERATION + _BRANCH + Ops(accesses=2, flops=1, sqrts=1, pows=1)
_SKEW_HALF = LoopCost(_SKEW_ITERATION, table="skew 0.5")
_SKEW_FIFTH = LoopCost(_SKEW_ITERATION, table="skew 0.2")
# abs, then floor(2v + 0.5) * 0.5, stored.
_QUANTISE = LoopCost(_ITERATION + _BRANCH + Ops(accesses=1, flops=4))

# Reductions.
_SQUARES = LoopCost(TERM)
# One coordinate stands apart: square it, and join it to the rest with the factor of a million.
_SQUARES_BUT_ONE = LoopCost(TERM, once=Ops(accesses=1, flops=2), skipped=1)
_ELLIPTIC = LoopCost(TERM + Ops(accesses=1, flops=1), table="elliptic weights")
# pow(abs(z), exponent[i]); the root of the sum.
_POWERS = LoopCost(TERM + Ops(accesses=1, flops=1, pows=1), once=Ops(sqrts=1), table="exponents")
# t = a * a - b; u = a - 1; (100 * t) * t + u * u.
_VALLEY = Ops(accesses=1, flops=5)
ROSENBROCK = LoopCost(TERM + _VALLEY, skipped=1)
# s = sqrt(a * a + b * b); w = sin(50 * pow(s, 0.2)); sum += sqrt(s) * (1 + w * w).
_SCHAFFER_F7 = LoopCost(
    TERM + Ops(accesses=1, flops=4, sqrts=2, pows=1, sins=1), once=Ops(flops=2), skipped=1
)
# sum += cos(2π * z).
_COSINES = LoopCost(TERM + Ops(flops=1, sins=1))
_ACKLEY_END = LoopCost(once=Ops(flops=5, sqrts=1, exps=2))
# z + 0.5, then 21 times: sum += weight[k] * cos(frequency[k] * that).
_WEIERSTRASS_TERMS = 21
_WEIERSTRASS = LoopCost(
    _ITERATION + Ops(flops=1) + _WEIERSTRASS_TERMS * (TERM + Ops(accesses=1, flops=1, sins=1)),
    once=Ops(flops=1),
)
# product *= cos(z * inverse_root[i]).
_GRIEWANK_PRODUCT = LoopCost(
    TERM + Ops(accesses=1, flops=1, sins=1), once=Ops(flops=2), table="inverse roots"
)
# sum += z * z - 10 * cos(2π * z); the tens are added once.
RASTRIGIN = LoopCost(TERM + Ops(flops=3, sins=1), once=Ops(flops=1))
# Outside ±500: abs, three flops for the remainder, m, m * sin(sqrt(m)), the excess and two more
# for its penalty.
_SCHWEFEL = LoopCost(TERM + 2 * _BRANCH + Ops(flops=9, sqrts=1, sins=1), once=Ops(flops=1))
# 32 times: y *= 2; weight *= 0.5; tau += weight * abs(y - floor(y + 0.5)).
# Then product *= pow(1 + (i + 1) * tau, constant), with a conversion of i.
_KATSUURA = LoopCost(
    TERM + 32 * Ops(int_ops=1, flops=6, chained_flops=1) + Ops(int_ops=1, flops=1, pows=1),
    once=Ops(flops=1),
)
# sum += (v + constant)²; then the lesser of the two bowls, and the cosines' share.
_DECOY_FUNNEL = LoopCost(TERM + Ops(flops=1), once=_BRANCH + Ops(flops=3))
# sum += (q / 4000) * q - cos(q); the ones are added once.
_GRIEWANK_ROSENBROCK = LoopCost(TERM + _VALLEY + Ops(flops=2, sins=1), once=Ops(flops=1))
# q = a * a + b * b; w = sin(sqrt(q)); t = 1 + 0.001 * q; sum += (w * w - 0.5) / (t * t).
_SCHAFFER_F6 = LoopCost(TERM + Ops(accesses=1, flops=5, sqrts=1, sins=1, divides=1), Ops(flops=1))

# For each component of a composition: the squared distance r from its centre; a test for r = 0;
# w = exp(constant * r) / sqrt(r); the sums of w and of w * (scale * value + bias).
_WEIGHT = LoopCost(
    TERM + Ops(accesses=1, flops=1),
    once=_BRANCH + Ops(flops=2, chained_flops=2, exps=1, sqrts=1, divides=1),
)
_NORMALISE = _BRANCH + Ops(divides=1)
_ADD_OPTIMUM = Ops(flops=1)

_RASTRIGIN_TAIL = (_OSCILLATE, _SKEW_FIFTH, _B, _STRETCH_10, _A, RASTRIGIN)
_SKEW_AND_STRETCH = (_A, _SKEW_HALF, _STRETCH_10, _B)

# Each kernel's passes in order, with _A or _B for a product with that matrix.
_KERNELS: dict[str, tuple[LoopCost | int, ...]] = {
    "sphere": (_SHIFT, _SQUARES),
    "elliptic": (_SHIFT, _A, _OSCILLATE, _ELLIPTIC),
    "bent_cigar": (_SHIFT, _A, _SKEW_HALF, _B, _SQUARES_BUT_ONE),
    "discus": (_SHIFT, _A, _OSCILLATE, _SQUARES_BUT_ONE),
    "different_powers": (_SHIFT, _A, _POWERS),
    "rosenbrock": (_SHIFT_AND_SCALE, _A, _ADD_CONSTANT, ROSENBROCK),
    "schaffer_f7": (_SHIFT, *_SKEW_AND_STRETCH, _SCHAFFER_F7),
    "ackley": (_SHIFT, *_SKEW_AND_STRETCH, _SQUARES, _COSINES, _ACKLEY_END),
    "weierstrass": (_SHIFT_AND_SCALE, *_SKEW_AND_STRETCH, _WEIERSTRASS),
    "griewank": (_SHIFT_AND_SCALE, _A, _STRETCH_100, _SQUARES, _GRIEWANK_PRODUCT),
    "rastrigin": (_SHIFT_AND_SCALE, _A, *_RASTRIGIN_TAIL),
    "step_rastrigin": (_SHIFT_AND_SCALE, _A, _QUANTISE, *_RASTRIGIN_TAIL),
    "schwefel": (_SHIFT_AND_SCALE, _A, _STRETCH_10, _ADD_CONSTANT, _SCHWEFEL),
    "katsuura": (_SHIFT_AND_SCALE, _A, _STRETCH_100, _B, _KATSUURA),
    "lunacek": (_SHIFT, _MIRROR_AND_SCALE, _SQUARES, _DECOY_FUNNEL, _A, _STRETCH_100, _B, _COSINES),
    "griewank_rosenbrock": (_SHIFT_AND_SCALE, _ADD_CONSTANT, _GRIEWANK_ROSENBROCK),
    "schaffer_f6": (_SHIFT, _A, _SKEW_HALF, _B, _SCHAFFER_F6),
}


def matrix_products(function: CecFunction) -> tuple[int, ...]:
    """For each matrix-vector product in turn, the number of its matrix."""
    if not function.rotated:
        return ()
    return tuple(
        c + step
        for c, component in enumerate(function.components)
        for step in _KERNELS[component.kernel]
        if isinstance(step, int)
    )


def evaluation_cost(function: CecFunction, dim: int) -> EvaluationCost:
    """The operations, matrix products and LDM that one evaluation in `dim` variables needs."""
    count = len(function.components)
    steps = [step for component in function.components for step in _KERNELS[component.kernel]]
    passes = [step for step in steps if isinstance(step, LoopCost)]
    ops = sum((each.ops(dim) for each in passes), _ADD_OPTIMUM)
    tables = {each.table for each in passes if each.table}
    constants = (count + len(tables)) * dim  # Each component has its own centre.
    if _WEIERSTRASS in passes:
        constants += 2 * _WEIERSTRASS_TERMS
    if count > 1:
        ops += count * _WEIGHT.ops(dim) + _NORMALISE
        constants += 3 * count  # Sigma, scale and bias.
    products = matrix_products(function)
    work_vectors = 2 if products else 1  # Only a product cannot be done in place.
    return EvaluationCost(
        ops, products, constants * _FLOAT_BYTES, work_vectors * dim * _FLOAT_BYTES
    )

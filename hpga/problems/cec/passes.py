"""The transformations that the kernels share. Each is one pass over a block of points."""

from hpga.evolution.compiler import compiled
from hpga.problems.objective import Floats
from hpga.problems.simd.blocks import Block, gather
from hpga.problems.simd.lanes import any_lane, floor, fma, splat, sqrt, where
from hpga.problems.simd.vector_math import exp, log, power, sin


@compiled
def shift(rows: Floats, first: int, centre: Floats, scale: float, out: Block) -> None:
    """out = scale * (x - centre), for the tile of points that starts at row `first`."""
    for i in range(len(out)):
        out[i] = (gather(rows, first, i) - centre[i]) * scale


@compiled
def rotate(matrix: Floats, v: Block, out: Block) -> None:
    """out = matrix @ v, where an empty matrix stands for the identity."""
    dim = len(v)
    if len(matrix) == 0:
        for i in range(dim):
            out[i] = v[i]
        return
    # Five sums at once hide the latency of an FMA and still fit AVX2's sixteen registers.
    blocked = dim - dim % 5
    for i in range(0, blocked, 5):
        sum0 = sum1 = sum2 = sum3 = sum4 = splat(0.0)
        for j in range(dim):
            sum0 = fma(matrix[i, j], v[j], sum0)
            sum1 = fma(matrix[i + 1, j], v[j], sum1)
            sum2 = fma(matrix[i + 2, j], v[j], sum2)
            sum3 = fma(matrix[i + 3, j], v[j], sum3)
            sum4 = fma(matrix[i + 4, j], v[j], sum4)
        out[i], out[i + 1], out[i + 2], out[i + 3], out[i + 4] = sum0, sum1, sum2, sum3, sum4
    for i in range(blocked, dim):
        total = splat(0.0)
        for j in range(dim):
            total = fma(matrix[i, j], v[j], total)
        out[i] = total


@compiled
def stretch(factors: Floats, v: Block) -> None:
    """Multiply each coordinate by its factor, in place: the report's diagonal matrix Lambda."""
    for i in range(len(v)):
        v[i] *= factors[i]


@compiled
def oscillate(v: Block, out: Block) -> None:
    """The report's T_osz, which changes only the two end coordinates. `out` may be `v`."""
    last = len(v) - 1
    for i in range(1, last):
        out[i] = v[i]
    for i in (0, last):
        positive, h = v[i] > 0.0, log(abs(v[i]))
        waves = sin(where(positive, 10.0, 5.5) * h) + sin(where(positive, 7.9, 3.1) * h)
        out[i] = where(abs(v[i]) > 0.0, v[i] * exp(0.049 * waves), v[i])


@compiled
def skew(beta: float, v: Block, out: Block) -> None:
    """The report's T_asy, written only where v is positive.

    Elsewhere `out` keeps what an earlier pass left in it. That is a slip in the organisers'
    program, but published results rest on it.
    """
    step = beta / (len(v) - 1)
    for i in range(len(v)):
        positive, size = v[i] > 0.0, abs(v[i])
        if any_lane(positive):  # The members of a population soon agree in sign.
            out[i] = where(positive, power(size, fma(step * i, sqrt(size), 1.0)), out[i])


@compiled
def quantise(v: Block) -> None:
    """Round to the nearest half, ties upwards, except within a half of zero."""
    for i in range(len(v)):
        v[i] = where(abs(v[i]) > 0.5, 0.5 * floor(2.0 * v[i] + 0.5), v[i])


@compiled
def mirror(centre: Floats, v: Block) -> None:
    """Negate the coordinates in which the centre is negative."""
    for i in range(len(v)):
        v[i] *= -1.0 if centre[i] < 0.0 else 1.0

"""The 17 basic functions, of which the 28 are made.

Each kernel fills `values` with the value at each point in `rows`. It takes the points a tile at a
time, transforms them by `passes` and reduces them by one of `sums`. Each is compiled apart, so a
run waits only for the kernels that it uses. "The report" is the suite's definition.
"""

from typing import NamedTuple

from hpga.evolution.compiler import compiled, inlined
from hpga.problems.cec import sums
from hpga.problems.cec.passes import mirror, oscillate, quantise, rotate, shift, skew, stretch
from hpga.problems.objective import Floats
from hpga.problems.simd.blocks import Block, new_block, scatter
from hpga.problems.simd.lanes import WIDTH


class Frame(NamedTuple):
    """The constants that place a kernel in space."""

    centre: Floats
    a: Floats
    """The first rotation. It is empty, like `b`, if the function is not rotated."""
    b: Floats
    stretch_10: Floats
    """Factors that rise from 1 to the square root of 10."""
    stretch_100: Floats
    bias: float
    """Added to every value."""


@inlined
def _workspace(frame: Frame) -> tuple[Block, Block]:
    return new_block(len(frame.centre)), new_block(len(frame.centre))


@inlined
def _skew_and_stretch(frame: Frame, y: Block, z: Block) -> None:
    """From y to z. The report stretches last; the organisers' program does so before B."""
    rotate(frame.a, y, z)
    skew(0.5, z, y)
    stretch(frame.stretch_10, y)
    rotate(frame.b, y, z)


@inlined
def _warp_rastrigin(frame: Frame, spare: Block, z: Block) -> None:
    """Change z in place. The last rotation is A again."""
    oscillate(z, spare)
    skew(0.2, spare, z)
    rotate(frame.b, z, spare)
    stretch(frame.stretch_10, spare)
    rotate(frame.a, spare, z)


@inlined
def _stretch_between_rotations(frame: Frame, y: Block, spare: Block) -> None:
    """Change y in place."""
    rotate(frame.a, y, spare)
    stretch(frame.stretch_100, spare)
    rotate(frame.b, spare, y)


@compiled
def sphere(frame: Frame, rows: Floats, values: Floats) -> None:
    """Function 1: the sum of squares. It is never rotated."""
    z = new_block(len(frame.centre))
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 1.0, z)
        scatter(values, first, sums.squares(z, 0) + frame.bias)


@compiled
def elliptic(frame: Frame, rows: Floats, values: Floats) -> None:
    """Function 2: a sum of squares whose weights rise from 1 to a million."""
    y, z = _workspace(frame)
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 1.0, y)
        rotate(frame.a, y, z)
        oscillate(z, z)
        scatter(values, first, sums.elliptic(z, frame.stretch_100) + frame.bias)


@compiled
def bent_cigar(frame: Frame, rows: Floats, values: Floats) -> None:
    """Function 3: a sum of squares in which all but the first weigh a million."""
    y, z = _workspace(frame)
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 1.0, y)
        rotate(frame.a, y, z)
        skew(0.5, z, y)
        rotate(frame.b, y, z)
        scatter(values, first, z[0] * z[0] + 1e6 * sums.squares(z, 1) + frame.bias)


@compiled
def discus(frame: Frame, rows: Floats, values: Floats) -> None:
    """Function 4: a sum of squares in which the first weighs a million."""
    y, z = _workspace(frame)
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 1.0, y)
        rotate(frame.a, y, z)
        oscillate(z, z)
        scatter(values, first, 1e6 * z[0] * z[0] + sums.squares(z, 1) + frame.bias)


@compiled
def different_powers(frame: Frame, rows: Floats, values: Floats) -> None:
    """Function 5: the root of a sum of powers that rise from 2 to 6."""
    y, z = _workspace(frame)
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 1.0, y)
        rotate(frame.a, y, z)
        scatter(values, first, sums.different_powers(z) + frame.bias)


@compiled
def rosenbrock(frame: Frame, rows: Floats, values: Floats) -> None:
    """Function 6: Rosenbrock's curved valley."""
    y, z = _workspace(frame)
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 0.02048, y)
        rotate(frame.a, y, z)
        scatter(values, first, sums.rosenbrock(z) + frame.bias)


@compiled
def schaffer_f7(frame: Frame, rows: Floats, values: Floats) -> None:
    """Function 7: Schaffer's F7, over neighbouring pairs of coordinates."""
    y, z = _workspace(frame)
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 1.0, y)
        _skew_and_stretch(frame, y, z)
        scatter(values, first, sums.schaffer_f7(z) + frame.bias)


@compiled
def ackley(frame: Frame, rows: Floats, values: Floats) -> None:
    """Function 8: Ackley's funnel in a rippled plain."""
    y, z = _workspace(frame)
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 1.0, y)
        _skew_and_stretch(frame, y, z)
        scatter(values, first, sums.ackley(z) + frame.bias)


@compiled
def weierstrass(frame: Frame, rows: Floats, values: Floats) -> None:
    """Function 9: Weierstrass's sum of ever finer waves."""
    y, z = _workspace(frame)
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 0.005, y)
        _skew_and_stretch(frame, y, z)
        scatter(values, first, sums.weierstrass(z) + frame.bias)


@compiled
def griewank(frame: Frame, rows: Floats, values: Floats) -> None:
    """Function 10: Griewank's bowl, less a product of cosines."""
    y, z = _workspace(frame)
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 6.0, y)
        rotate(frame.a, y, z)
        stretch(frame.stretch_100, z)
        scatter(values, first, sums.griewank(z) + frame.bias)


@compiled
def rastrigin(frame: Frame, rows: Floats, values: Floats) -> None:
    """Functions 11 and 12: Rastrigin's bowl with a cosine in each coordinate."""
    y, z = _workspace(frame)
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 0.0512, y)
        rotate(frame.a, y, z)
        _warp_rastrigin(frame, y, z)
        scatter(values, first, sums.rastrigin(z) + frame.bias)


@compiled
def step_rastrigin(frame: Frame, rows: Floats, values: Floats) -> None:
    """Function 13: Rastrigin's function of coordinates rounded to halves."""
    y, z = _workspace(frame)
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 0.0512, y)
        rotate(frame.a, y, z)
        quantise(z)
        _warp_rastrigin(frame, y, z)
        scatter(values, first, sums.rastrigin(z) + frame.bias)


@compiled
def schwefel(frame: Frame, rows: Floats, values: Floats) -> None:
    """Functions 14 and 15: Schwefel's function, whose second-best minimum is far from the best."""
    y, z = _workspace(frame)
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 10.0, y)
        rotate(frame.a, y, z)
        stretch(frame.stretch_10, z)
        scatter(values, first, sums.schwefel(z) + frame.bias)


@compiled
def katsuura(frame: Frame, rows: Floats, values: Floats) -> None:
    """Function 16: Katsuura's product of rough factors."""
    y, z = _workspace(frame)
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 0.05, y)
        _stretch_between_rotations(frame, y, z)
        scatter(values, first, sums.katsuura(y) + frame.bias)


@compiled
def lunacek(frame: Frame, rows: Floats, values: Floats) -> None:
    """Functions 17 and 18: the lower of two bowls, with Rastrigin's cosines."""
    y, z = _workspace(frame)
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 0.2, y)
        mirror(frame.centre, y)
        funnels = sums.two_funnels(y)
        _stretch_between_rotations(frame, y, z)
        scatter(values, first, funnels + sums.cosine_bumps(y) + frame.bias)


@compiled
def griewank_rosenbrock(frame: Frame, rows: Floats, values: Floats) -> None:
    """Function 19: Griewank's function of Rosenbrock's, over neighbouring pairs of coordinates.

    It is never rotated: the organisers' program computes a rotation and does not use it.
    """
    z = new_block(len(frame.centre))
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 0.05, z)
        scatter(values, first, sums.griewank_rosenbrock(z) + frame.bias)


@compiled
def schaffer_f6(frame: Frame, rows: Floats, values: Floats) -> None:
    """Function 20: Schaffer's F6, over neighbouring pairs of coordinates."""
    y, z = _workspace(frame)
    for first in range(0, len(rows), WIDTH):
        shift(rows, first, frame.centre, 1.0, y)
        rotate(frame.a, y, z)
        skew(0.5, z, y)
        rotate(frame.b, y, z)
        scatter(values, first, sums.schaffer_f6(z) + frame.bias)

"""The compiled functions. Each fills `values` from `rows`, which hold a point each."""

import math

from hpga.evolution.compiler import compiled
from hpga.problems.objective import Floats
from hpga.problems.simd.blocks import gather, scatter
from hpga.problems.simd.lanes import WIDTH, splat
from hpga.problems.simd.vector_math import sin_pi_squared


@compiled
def sphere(rows: Floats, values: Floats) -> None:
    """The sum of x[i]²."""
    for first in range(0, len(rows), WIDTH):
        total = splat(0.0)
        for i in range(rows.shape[1]):
            x = gather(rows, first, i)
            total += x * x
        scatter(values, first, total)


@compiled
def sum_squares(rows: Floats, values: Floats) -> None:
    """The sum of (i + 1) x[i]²."""
    for first in range(0, len(rows), WIDTH):
        total = splat(0.0)
        for i in range(rows.shape[1]):
            x = gather(rows, first, i)
            total += (i + 1.0) * x * x
        scatter(values, first, total)


@compiled
def easom(rows: Floats, values: Floats) -> None:
    """-cos x cos y exp(-(x - π)² - (y - π)²).

    It uses the C library, whose cosine never passes 1: no value may lie below the optimum.
    """
    for row in range(len(rows)):
        x, y = rows[row, 0], rows[row, 1]
        well = math.exp(-((x - math.pi) ** 2) - (y - math.pi) ** 2)
        values[row] = -math.cos(x) * math.cos(y) * well


@compiled
def matyas(rows: Floats, values: Floats) -> None:
    """0.26 (x² + y²) - 0.48 x y."""
    for row in range(len(rows)):
        x, y = rows[row, 0], rows[row, 1]
        values[row] = 0.26 * (x * x + y * y) - 0.48 * x * y


@compiled
def zakharov(rows: Floats, values: Floats) -> None:
    """The sum of x[i]², plus s² + s⁴, where s is the sum of (i + 1) x[i] / 2."""
    for first in range(0, len(rows), WIDTH):
        squares, weighted = splat(0.0), splat(0.0)
        for i in range(rows.shape[1]):
            x = gather(rows, first, i)
            squares += x * x
            weighted += 0.5 * (i + 1.0) * x
        square = weighted * weighted
        scatter(values, first, squares + square + square * square)


@compiled
def rosenbrock(rows: Floats, values: Floats) -> None:
    """The sum of 100 (x[i]² - x[i + 1])² + (x[i] - 1)²."""
    for first in range(0, len(rows), WIDTH):
        total, x = splat(0.0), gather(rows, first, 0)
        for i in range(1, rows.shape[1]):
            following = gather(rows, first, i)
            across, along = x * x - following, x - 1.0
            total += 100.0 * across * across + along * along
            x = following
        scatter(values, first, total)


@compiled
def rastrigin(rows: Floats, values: Floats) -> None:
    """The sum of x² + 10 - 10 cos 2πx.

    The last two terms are computed as 20 sin² πx, which loses no digits near the optimum.
    """
    for first in range(0, len(rows), WIDTH):
        total = splat(0.0)
        for i in range(rows.shape[1]):
            x = gather(rows, first, i)
            total += x * x + 20.0 * sin_pi_squared(x)
        scatter(values, first, total)

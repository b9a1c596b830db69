"""Bind the compiled kernels to their data, and blend the components of a composition."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hpga.evolution.compiler import compiled
from hpga.problems.cec import kernels
from hpga.problems.cec.data import load_matrices, load_shifts, stretch_factors
from hpga.problems.cec.suite import CecFunction
from hpga.problems.objective import Floats
from hpga.problems.simd.blocks import gather, new_block, scatter
from hpga.problems.simd.lanes import WIDTH, fma, splat, sqrt, where
from hpga.problems.simd.vector_math import exp

Evaluator = Callable[[Floats, Floats], None]

_IDENTITY = np.empty((0, 0))


def make_evaluator(function: CecFunction, dim: int) -> Evaluator:
    """A function that fills n values from (n, dim) points. It keeps no state between calls."""
    if len(function.components) == 1:
        return _bind_kernel(function, 0, dim, bias=function.optimum)

    count = len(function.components)
    components = [_bind_kernel(function, c, dim, bias=0.0) for c in range(count)]
    centres = load_shifts(dim)[:count]
    sigmas = np.array([component.sigma for component in function.components], np.float64)
    scales = np.array([component.scale for component in function.components], np.float64)

    def evaluate_composition(rows: Floats, values: Floats) -> None:
        parts = np.empty((count, len(rows)))
        for c, evaluate in enumerate(components):
            evaluate(rows, parts[c])
        _blend(centres, sigmas, scales, function.optimum, parts, rows, values)

    return evaluate_composition


def _bind_kernel(function: CecFunction, c: int, dim: int, *, bias: float) -> Evaluator:
    a, b = load_matrices(dim)[c : c + 2] if function.rotated else (_IDENTITY, _IDENTITY)
    frame = kernels.Frame(
        load_shifts(dim)[c], a, b, stretch_factors(10, dim), stretch_factors(100, dim), bias
    )
    return partial(getattr(kernels, function.components[c].kernel), frame)


@compiled
def _blend(
    centres: Floats,
    sigmas: Floats,
    scales: Floats,
    optimum: float,
    parts: Floats,
    rows: Floats,
    values: Floats,
) -> None:
    """Average the components' values, parts[c, point], favouring those with a centre nearby."""
    count, dim = centres.shape
    x, weights = new_block(dim), new_block(count)
    for first in range(0, len(rows), WIDTH):
        for i in range(dim):
            x[i] = gather(rows, first, i)
        total = splat(0.0)
        for c in range(count):
            r = splat(0.0)  # The squared distance from the centre.
            for i in range(dim):
                offset = x[i] - centres[c, i]
                r = fma(offset, offset, r)
            weight = exp(-r / (2.0 * dim * sigmas[c] * sigmas[c])) / sqrt(r)
            weights[c] = where(r > 0.0, weight, 1e99)
            total += weights[c]
        value = splat(0.0)
        for c in range(count):
            # Far outside the box every weight underflows, and the components count equally.
            share = where(total > 0.0, weights[c] / total, 1.0 / count)
            value += share * (scales[c] * gather(parts.T, first, c) + 100.0 * c)
        scatter(values, first, value + optimum)

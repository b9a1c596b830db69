"""The acoustic wave equation on one tile, second order in time, and what it costs a CPE."""

from collections.abc import Sequence
from functools import cache
from math import comb

import numpy as np
from numpy.typing import NDArray

from swsim.machine.ops import Ops

Field = NDArray[np.float32]

# Four floats fill a register as four doubles do, and `Ops` counts in doubles.
_LANE_BYTES = 8


def advance(window: Sequence[Field], previous: Field, courant2: Field) -> None:
    """Replace `previous` by the next time step of the window's middle plane.

    The window's planes have their halos. `courant2` is (velocity dt / dx)² at each point.
    """
    radius, (lines, width) = len(window) // 2, previous.shape

    def shifted(dz: int = 0, dy: int = 0, dx: int = 0) -> Field:
        y, x = radius + dy, radius + dx
        return window[radius + dz][y : y + lines, x : x + width]

    centre_weight, *weights = _second_derivative_weights(radius)
    laplacian = 3 * centre_weight * shifted()
    for step, weight in enumerate(weights, start=1):
        ahead = shifted(dz=step) + shifted(dy=step) + shifted(dx=step)
        behind = shifted(dz=-step) + shifted(dy=-step) + shifted(dx=-step)
        laplacian += weight * (ahead + behind)
    previous[...] = 2 * shifted() - previous + courant2 * laplacian


@cache
def tile_ops(radius: int, points: int) -> Ops:
    """Counted from `advance`, as one vector loop in which a multiply and an add fuse."""
    flops = 1 + 6 * radius + 2  # the centre; five adds and a fused one a step; the time step
    accesses = 1 + 6 * radius + 3  # the star; previous and courant2; the store
    return Ops(vector_flops=flops, vector_bytes=accesses * _LANE_BYTES) * points


@cache
def _second_derivative_weights(radius: int) -> tuple[float, ...]:
    """Of the central difference, from the centre outwards."""
    outer = [
        -2 * (-1) ** step * comb(2 * radius, radius - step) / (step**2 * comb(2 * radius, radius))
        for step in range(1, radius + 1)
    ]
    return -2 * sum(outer), *outer

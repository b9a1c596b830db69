"""How the mesh shares a block: its columns divide x, and its rows divide a band of y."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hpga.problems.rtm.settings import VECTOR_POINTS, Rtm
from swsim.machine.description import Machine

POINT_TYPE = np.dtype(np.float32)


class Shape(NamedTuple):
    """In grid points. Arrays are indexed the other way round, as [z, y, x]."""

    x: int
    y: int
    z: int


class Bands(NamedTuple):
    """Equal bands that cover a block's y. The last may reach into padding."""

    number: int
    tile_lines: int
    """Of each CPE. A band has that many for each row of the mesh."""


def column_spans(width: int, machine: Machine) -> list[range]:
    """Each mesh column's part of x, in whole vectors. In a narrow block some get none."""
    vectors, cols = width // VECTOR_POINTS, machine.mesh.cols
    edges = (vectors * col // cols * VECTOR_POINTS for col in range(cols + 1))
    return [range(start, stop) for start, stop in pairwise(edges)]


def max_tile_lines(width: int, rtm: Rtm, machine: Machine) -> int:
    """The tallest tile that the LDM holds in a block this wide; 0 if it holds none."""
    tile_width = max(map(len, column_spans(width, machine)))
    # The window has order + 1 planes with their halos. Two more tiles have no halo.
    window_line = (rtm.order + 1) * (tile_width + rtm.order)
    # Each of those three arrays may lose up to a vector to alignment, but for the last.
    free_points = (machine.cpe.ldm_bytes - 2 * machine.cpe.vector_bytes) // POINT_TYPE.itemsize
    lines = (free_points - window_line * rtm.order) // (window_line + 2 * tile_width)
    return max(0, min(lines, rtm.tile_lines))


def bands_of(block: Shape, rtm: Rtm, machine: Machine) -> Bands:
    lines_per_cpe = math.ceil(block.y / machine.mesh.rows)
    number = math.ceil(lines_per_cpe / max_tile_lines(block.x, rtm, machine))
    return Bands(number, math.ceil(lines_per_cpe / number))


def aligned_points(points: int, machine: Machine) -> int:
    """Round up to whole memory transactions, so that DMA costs the same on every line."""
    unit_bytes = math.lcm(
        machine.memory.transaction_bytes, machine.dma.write_word_bytes, POINT_TYPE.itemsize
    )
    unit_points = unit_bytes // POINT_TYPE.itemsize
    return math.ceil(points / unit_points) * unit_points

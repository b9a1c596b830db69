"""One time step of the acoustic wave equation on a core group, block by block.

Each block has arrays of its own, with a halo that the MPE fills. The CPEs then sweep it: the mesh's
columns divide x, and its rows divide a band of y, which gives each CPE a tile. It moves a window of
planes down z, so that it fetches each plane once. The CPEs meet at a barrier after every plane,
which is what lets `timing` add up pieces.
"""

import math
from collections import deque
from collections.abc import Sequence
from functools import cache
from itertools import pairwise, product
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpga.problems.rtm.settings import VECTOR_POINTS, Rtm
from swsim import Cpe, Machine, Mpe, Ops

POINT_TYPE = np.dtype(np.float32)

FILL_PHASE = "fill the window"
PLANE_PHASE = "planes"

Field = NDArray[np.float32]

# Four floats fill a register as four doubles do, and `Ops` counts in doubles.
_LANE_BYTES = 8


class Shape(NamedTuple):
    """The size of a block in grid points. Arrays are indexed the other way round, as [z, y, x]."""

    x: int
    y: int
    z: int


class Bands(NamedTuple):
    """Equal bands that cover a block's y. The last may reach into padding."""

    number: int
    tile_lines: int
    """Of each CPE. A band has that many for each row of the mesh."""


def _column_spans(width: int, machine: Machine) -> list[range]:
    """Each mesh column's part of x, in whole vectors. In a narrow block some get none."""
    vectors, cols = width // VECTOR_POINTS, machine.mesh.cols
    edges = (vectors * col // cols * VECTOR_POINTS for col in range(cols + 1))
    return [range(start, stop) for start, stop in pairwise(edges)]


def max_tile_lines(width: int, rtm: Rtm, machine: Machine) -> int:
    """The tallest tile that the LDM holds in a block this wide; 0 if it holds none."""
    tile_width = max(map(len, _column_spans(width, machine)))
    # The window has order + 1 planes with their halos. Two more tiles have no halo.
    window_line = (rtm.order + 1) * (tile_width + rtm.order)
    # Each of those three arrays may lose up to a vector to alignment, but for the last.
    free_points = (machine.cpe.ldm_bytes - 2 * machine.cpe.vector_bytes) // POINT_TYPE.itemsize
    lines = (free_points - window_line * rtm.order) // (window_line + 2 * tile_width)
    return max(0, min(lines, rtm.tile_lines))


def bands_of(block: Shape, rtm: Rtm, machine: Machine) -> Bands:
    """The fewest equal bands that cover a block's y. `max_tile_lines` must not be 0 for it."""
    lines_per_cpe = math.ceil(block.y / machine.mesh.rows)
    number = math.ceil(lines_per_cpe / max_tile_lines(block.x, rtm, machine))
    return Bands(number, math.ceil(lines_per_cpe / number))


def _aligned_points(points: int, machine: Machine) -> int:
    """Round up to whole memory transactions, so that DMA costs the same on every line."""
    unit_bytes = math.lcm(
        machine.memory.transaction_bytes, machine.dma.write_word_bytes, POINT_TYPE.itemsize
    )
    unit_points = unit_bytes // POINT_TYPE.itemsize
    return math.ceil(points / unit_points) * unit_points


class Wavefield(NamedTuple):
    """Three arrays of one shape, indexed [z, y, x]."""

    current: Field
    previous: Field
    courant2: Field
    """(velocity dt / dx)²."""


class GridBlock:
    """A block in main memory, with room for a halo. Every line of its interior is aligned."""

    def __init__(self, shape: Shape, rtm: Rtm, machine: Machine) -> None:
        self.shape, self.radius = shape, rtm.radius
        self.bands = bands_of(shape, rtm, machine)
        self.spans = _column_spans(shape.x, machine)
        self._margin_x = _aligned_points(self.radius, machine)
        lines = self.bands.number * self.bands.tile_lines * machine.mesh.rows
        pitch = self._margin_x + _aligned_points(shape.x + self.radius, machine)
        padded = (shape.z + rtm.order, lines + rtm.order, pitch)
        self.fields = Wavefield(*(np.zeros(padded, POINT_TYPE) for _ in Wavefield._fields))

    def view(self, field: Field, y: range, x: range, halo: int = 0) -> Field:
        """The lines `y` and columns `x` of one of its fields, over all z, with `halo` all round."""
        firsts = self.radius, self.radius + y.start, self._margin_x + x.start
        return _box(field, firsts, (self.shape.z, len(y), len(x)), halo)

    def whole(self, field: Field, halo: int = 0) -> Field:
        """The whole interior of one of its fields, with `halo` points all round."""
        return self.view(field, range(self.shape.y), range(self.shape.x), halo)


async def time_step(mpe: Mpe, volume: Wavefield, block_size: Shape, rtm: Rtm) -> Field:
    """The MPE's program: return the next wavefield, taking it to be zero outside the volume.

    Blocks at the volume's far edges are smaller than `block_size`. A migration keeps the blocks for
    thousands of steps, so cutting them out and pasting them back is not charged. Filling their
    halos is.
    """
    radius, lengths, strides = rtm.radius, volume.current.shape, block_size[::-1]
    bordered = np.pad(volume.current, radius)
    next_field = np.empty_like(volume.current)
    starts = (range(0, length, stride) for length, stride in zip(lengths, strides, strict=True))
    for corner in product(*starts):
        target = _box(next_field, corner, strides)
        block = GridBlock(Shape(*target.shape[::-1]), rtm, mpe.machine)
        current, previous, courant2 = block.fields
        shifted_corner = tuple(first + radius for first in corner)
        block.whole(current, radius)[...] = _box(bordered, shifted_corner, strides, radius)
        block.whole(previous)[...] = _box(volume.previous, corner, strides)
        block.whole(courant2)[...] = _box(volume.courant2, corner, strides)
        await mpe.compute(ops=halo_ops(block.shape, radius))
        await mpe.spawn(sweep, block)
        await mpe.join()
        target[...] = block.whole(previous)
    return next_field


def halo_ops(block: Shape, radius: int) -> Ops:
    """The operations of copying a block's six faces: all the halo that a star stencil reads."""
    points = 2 * radius * (block.x * block.y + block.y * block.z + block.z * block.x)
    return Ops(vector_bytes=2 * points * POINT_TYPE.itemsize)


async def sweep(cpe: Cpe, block: GridBlock, *, with_arithmetic: bool = True) -> None:
    """The CPEs' kernel: replace the block's `previous` by its next time step.

    Without the arithmetic the values are wrong, and the cycles are the same.
    """
    radius, lines, x = block.radius, block.bands.tile_lines, block.spans[cpe.col]
    ring = cpe.ldm.alloc((2 * radius + 1, lines + 2 * radius, len(x) + 2 * radius), POINT_TYPE)
    tile, courant2_tile = (cpe.ldm.alloc((lines, len(x)), POINT_TYPE) for _ in range(2))
    for band in range(block.bands.number):
        top = (band * cpe.rows + cpe.row) * lines
        y = range(top, top + lines)
        current = block.view(block.fields.current, y, x, halo=radius)
        previous = block.view(block.fields.previous, y, x)
        courant2 = block.view(block.fields.courant2, y, x)
        window = deque(ring)
        with cpe.phase(FILL_PHASE):
            if x:
                # A get for each plane. One for them all would be a single command in just those
                # blocks that are one tile tall, and `timing` needs it to cost the same in all.
                gets = [cpe.dma_get(current[z], ring[z]) for z in range(2 * radius)]
                await gets[-1]
            await cpe.sync()
        with cpe.phase(PLANE_PHASE):
            for z in range(block.shape.z):
                if x:
                    cpe.dma_get(current[z + 2 * radius], window[-1])
                    cpe.dma_get(previous[z], tile)
                    await cpe.dma_get(courant2[z], courant2_tile)  # They finish in order.
                    if with_arithmetic:
                        _advance(window, tile, courant2_tile)
                    await cpe.compute(ops=_tile_ops(radius, tile.size))
                    await cpe.dma_put(tile, previous[z])
                    window.rotate(-1)
                await cpe.sync()


def _box(field: Field, firsts: tuple[int, ...], lengths: tuple[int, ...], halo: int = 0) -> Field:
    axes = zip(firsts, lengths, strict=True)
    return field[tuple(slice(first - halo, first + length + halo) for first, length in axes)]


def _advance(window: Sequence[Field], previous: Field, courant2: Field) -> None:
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
def _tile_ops(radius: int, points: int) -> Ops:
    """Counted from `_advance`, as one vector loop in which a multiply and an add fuse."""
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

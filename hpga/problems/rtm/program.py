"""One time step of the acoustic wave equation on a core group, block by block.

Each block has arrays of its own, with a halo that the MPE fills. The CPEs then sweep it: the mesh's
columns divide x, and its rows divide a band of y, which gives each CPE a tile. It moves a window of
planes down z, so that it fetches each plane once. The CPEs meet at a barrier after every plane,
which is what lets `timing` add up pieces.
"""

import math
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from hpga.problems.rtm.halo import halo_rates
from hpga.problems.rtm.settings import VECTOR_POINTS, Rtm
from hpga.problems.rtm.tile import POINT_TYPE, Field, Tile, fitting_lines, laplacian_weights
from swsim import Cpe, Machine, Mpe
from swsim.internal import replay

FILL_PHASE = "fill the window"
PLANE_PHASE = "planes"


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
    return min(fitting_lines(tile_width, rtm.radius, machine), rtm.tile_lines)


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
    bordered, rates = np.pad(volume.current, radius), halo_rates(radius, mpe.machine)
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
        for copy in rates.copies(*block.shape):
            await replay(mpe, copy)
        await mpe.spawn(sweep, block)
        await mpe.join()
        target[...] = block.whole(previous)
    return next_field


async def sweep(cpe: Cpe, block: GridBlock) -> None:
    """The CPEs' kernel: replace the block's `previous` by its next time step."""
    radius, lines, x = block.radius, block.bands.tile_lines, block.spans[cpe.col]
    tile = Tile(cpe, lines, len(x), radius)
    await cpe.dma_get(laplacian_weights(radius), tile.weights, mode="broadcast")
    await cpe.sync()  # So that the first band starts as the others do.
    for band in range(block.bands.number):
        top = (band * cpe.rows + cpe.row) * lines
        y = range(top, top + lines)
        current = block.view(block.fields.current, y, x, halo=radius)
        previous = block.view(block.fields.previous, y, x)
        courant2 = block.view(block.fields.courant2, y, x)
        with cpe.phase(FILL_PHASE):
            if x:
                # A get for each plane. One for them all would be a single command in just those
                # blocks that are one tile tall, and `timing` needs it to cost the same in all.
                gets = [cpe.dma_get(current[z], tile.window[z]) for z in range(2 * radius)]
                await gets[-1]
            await cpe.sync()
        with cpe.phase(PLANE_PHASE):
            for z in range(block.shape.z):
                if x:
                    cpe.dma_get(current[z + 2 * radius], tile.window[-1])
                    cpe.dma_get(previous[z], tile.previous)
                    await cpe.dma_get(courant2[z], tile.courant2)  # They finish in order.
                    await tile.advance()
                    await cpe.dma_put(tile.previous, previous[z])
                await cpe.sync()


def _box(field: Field, firsts: tuple[int, ...], lengths: tuple[int, ...], halo: int = 0) -> Field:
    axes = zip(firsts, lengths, strict=True)
    return field[tuple(slice(first - halo, first + length + halo) for first, length in axes)]

"""One time step of the wave stencil on a core group, block by block.

Each block has arrays of its own, with a halo that the MPE fills. The CPEs then sweep it band by
band: each takes a tile of x and y, and moves a window of planes down z, so that it fetches each
plane once. They meet at a barrier after every plane, which is what lets `timing` add up pieces.
"""

from collections import deque
from itertools import product
from typing import NamedTuple

import numpy as np

from hpga.problems.rtm.settings import Rtm
from hpga.problems.rtm.stencil import Field, advance, tile_ops
from hpga.problems.rtm.tiling import POINT_TYPE, Shape, aligned_points, bands_of, column_spans
from swsim.machine.description import Machine
from swsim.machine.ops import Ops
from swsim.runtime.python.cpe import Cpe
from swsim.runtime.python.mpe import Mpe

FILL_PHASE = "fill the window"
PLANE_PHASE = "planes"


class Wavefield(NamedTuple):
    """Three arrays of one shape, indexed [z, y, x]."""

    current: Field
    previous: Field
    courant2: Field
    """(velocity dt / dx)²."""


class Block:
    """A block in main memory, with room for a halo. Every line of its interior is aligned."""

    def __init__(self, shape: Shape, rtm: Rtm, machine: Machine) -> None:
        self.shape, self.radius = shape, rtm.radius
        self.bands = bands_of(shape, rtm, machine)
        self.spans = column_spans(shape.x, machine)
        self._margin_x = aligned_points(self.radius, machine)
        lines = self.bands.number * self.bands.tile_lines * machine.mesh.rows
        pitch = self._margin_x + aligned_points(shape.x + self.radius, machine)
        padded = (shape.z + rtm.order, lines + rtm.order, pitch)
        self.fields = Wavefield(*(np.zeros(padded, POINT_TYPE) for _ in Wavefield._fields))

    def view(self, field: Field, y: range, x: range, halo: int = 0) -> Field:
        """Part of one of its fields, over all of z."""
        firsts = self.radius, self.radius + y.start, self._margin_x + x.start
        return _box(field, firsts, (self.shape.z, len(y), len(x)), halo)

    def whole(self, field: Field, halo: int = 0) -> Field:
        return self.view(field, range(self.shape.y), range(self.shape.x), halo)


async def time_step(mpe: Mpe, volume: Wavefield, largest: Shape, rtm: Rtm) -> Field:
    """The next wavefield, with zeros all round the volume. Blocks at its far edges are smaller.

    A migration keeps the blocks for thousands of steps, so cutting them out and pasting them
    back is not charged. Filling their halos is.
    """
    radius, lengths, strides = rtm.radius, volume.current.shape, largest[::-1]
    bordered = np.pad(volume.current, radius)
    following = np.empty_like(volume.current)
    starts = (range(0, length, stride) for length, stride in zip(lengths, strides, strict=True))
    for corner in product(*starts):
        target = _box(following, corner, strides)
        block = Block(Shape(*target.shape[::-1]), rtm, mpe.machine)
        current, previous, courant2 = block.fields
        shifted_corner = tuple(first + radius for first in corner)
        block.whole(current, radius)[...] = _box(bordered, shifted_corner, strides, radius)
        block.whole(previous)[...] = _box(volume.previous, corner, strides)
        block.whole(courant2)[...] = _box(volume.courant2, corner, strides)
        await mpe.compute(ops=halo_ops(block.shape, radius))
        await mpe.spawn(sweep, block)
        await mpe.join()
        target[...] = block.whole(previous)
    return following


def halo_ops(block: Shape, radius: int) -> Ops:
    """Copying the six faces, which are all of the halo that a star-shaped stencil reads."""
    points = 2 * radius * (block.x * block.y + block.y * block.z + block.z * block.x)
    return Ops(vector_bytes=2 * points * POINT_TYPE.itemsize)


async def sweep(cpe: Cpe, block: Block, *, with_arithmetic: bool = True) -> None:
    """Replace the block's `previous` by its next step. No cycle depends on the arithmetic."""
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
                await cpe.dma_get(current[: 2 * radius], ring[:-1])
            await cpe.sync()
        with cpe.phase(PLANE_PHASE):
            for z in range(block.shape.z):
                if x:
                    cpe.dma_get(current[z + 2 * radius], window[-1])
                    cpe.dma_get(previous[z], tile)
                    await cpe.dma_get(courant2[z], courant2_tile)  # They finish in order.
                    if with_arithmetic:
                        advance(window, tile, courant2_tile)
                    await cpe.compute(ops=tile_ops(radius, tile.size))
                    await cpe.dma_put(tile, previous[z])
                    window.rotate(-1)
                await cpe.sync()


def _box(field: Field, firsts: tuple[int, ...], lengths: tuple[int, ...], halo: int = 0) -> Field:
    axes = zip(firsts, lengths, strict=True)
    return field[tuple(slice(first - halo, first + length + halo) for first, length in axes)]

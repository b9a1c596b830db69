"""How items lie in memory: a row of bytes each, padded so that DMA can move any run of rows."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swsim.hardware.ldm import aligned
from swsim.machine.description import Machine
from swsim.machine.ops import Ops
from swsim.records.faults import BadCall

Rows = NDArray[np.uint8]


@dataclass(frozen=True)
class ItemPart:
    """What one CPE of a team takes of every item."""

    indices: slice
    """Along the item's first axis."""
    shape: tuple[int, ...]
    window: slice
    """The bytes of a row that DMA fetches: the part, widened to the alignment."""
    offset_bytes: int
    """Where the part starts in its window."""

    @property
    def window_bytes(self) -> int:
        """The size of the window."""
        return int(self.window.stop - self.window.start)


class Layout:
    """The rows of items of one shape and type. Raises `BadCall` for items that DMA cannot move."""

    def __init__(self, item_shape: tuple[int, ...], dtype: np.dtype[Any], machine: Machine) -> None:
        self.item_shape, self.dtype = item_shape, dtype
        self.alignment_bytes = machine.dma.alignment_bytes
        self.item_bytes = math.prod(item_shape) * dtype.itemsize
        self.row_bytes = aligned(self.item_bytes, self.alignment_bytes)
        self.length = item_shape[0] if item_shape else 1
        """Of an item's first axis, which a team of CPEs divides."""
        if dtype.hasobject or not self.item_bytes:
            problem = f"cannot offload items of shape {item_shape} and type {dtype}"
            raise BadCall(problem, "give each item at least one number, and no Python objects.")

    def blank(self, count: int) -> Rows:
        """Rows of zeros for so many items."""
        return np.zeros((count, self.row_bytes), np.uint8)

    def pack(self, items: NDArray[Any]) -> Rows:
        """A copy of the items, as padded rows."""
        rows = self.blank(len(items))
        self.view(rows)[...] = items
        return rows

    def packing_ops(self, count: int) -> Ops:
        """The MPE's work to add or strip the padding. Items that need none are used in place."""
        is_padded = self.row_bytes != self.item_bytes
        return Ops(vector_bytes=2 * count * self.item_bytes) if is_padded else Ops()

    def view(self, rows: Rows, part: ItemPart | None = None) -> NDArray[Any]:
        """The items in whole rows, or the parts in rows of their windows. Nothing is copied."""
        shape, start = (part.shape, part.offset_bytes) if part else (self.item_shape, 0)
        stop = start + math.prod(shape) * self.dtype.itemsize
        return rows[:, start:stop].view(self.dtype).reshape(len(rows), *shape)

    def part(self, place: int, ways: int) -> ItemPart:
        """What the CPE at `place` takes, in a team of `ways`."""
        first, end = (self.length * edge // ways for edge in (place, place + 1))
        step_bytes = self.item_bytes // self.length
        offset_bytes = first * step_bytes % self.alignment_bytes
        window = slice(
            first * step_bytes - offset_bytes, aligned(end * step_bytes, self.alignment_bytes)
        )
        shape = (end - first, *self.item_shape[1:]) if self.item_shape else ()
        return ItemPart(slice(first, end), shape, window, offset_bytes)

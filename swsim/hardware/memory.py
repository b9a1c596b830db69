"""A core group's main memory: its contents, by address."""

from dataclasses import dataclass
from itertools import count
from typing import Final, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from swsim.records.faults import BadDma

SEGMENT_SPAN: Final = 2**44
"""Segment n has the addresses from n times this. Each starts on a transaction."""

Bytes = NDArray[np.uint8]


class Extent(NamedTuple):
    """Some bytes of main memory, in blocks with gaps between them. The last block may be short."""

    address: int
    size_bytes: int
    """Without the gaps."""
    block_bytes: int
    gap_bytes: int

    @property
    def span_bytes(self) -> int:
        """From its first byte to its last, with the gaps."""
        return self.size_bytes + max(self.size_bytes - 1, 0) // self.block_bytes * self.gap_bytes


@dataclass(frozen=True, eq=False)
class Segment:
    """Bytes of the host that have addresses in main memory, for as long as this is kept."""

    address: int
    bytes: Bytes


class MainMemory:
    """The contents, by address. A front end maps its programs' data here."""

    def __init__(self) -> None:
        self._segments: WeakValueDictionary[int, Segment] = WeakValueDictionary()
        self._numbers = count(1)

    def map(self, contents: Bytes) -> Segment:
        """Give addresses to some bytes, without copying them."""
        number = next(self._numbers)
        segment = self._segments[number] = Segment(number * SEGMENT_SPAN, contents)
        return segment

    def view(self, address: int, size_bytes: int) -> Bytes:
        """The bytes themselves. Raises `BadDma` unless they all lie in one segment."""
        number, offset = divmod(address, SEGMENT_SPAN)
        segment = self._segments.get(number)
        if segment is None or not 0 <= size_bytes <= len(segment.bytes) - offset:
            raise _out_of_range(address, size_bytes)
        return segment.bytes[offset : offset + size_bytes]

    def read(self, extent: Extent) -> Bytes:
        """A copy of the bytes. Raises `BadDma` unless they all lie in one segment."""
        views = self.views(extent)
        return np.concatenate(views, axis=None) if len(views) > 1 else views[0].flatten()

    def write(self, extent: Extent, data: Bytes) -> None:
        """The reverse of `read`."""
        for blocks in self.views(extent):
            blocks[...], data = data[: blocks.size].reshape(blocks.shape), data[blocks.size :]

    def views(self, extent: tuple[int, int, int, int]) -> list[Bytes]:
        """The whole blocks as rows, and then the short one if there is any. Raises `BadDma`."""
        address, size_bytes, block_bytes, gap_bytes = extent
        number, offset = divmod(address, SEGMENT_SPAN)
        (blocks, rest), step = divmod(size_bytes, block_bytes), block_bytes + gap_bytes
        try:
            contents = self._segments[number].bytes
            views = [np.ndarray((blocks, block_bytes), np.uint8, contents, offset, (step, 1))]
            if rest:
                views.append(np.ndarray(rest, np.uint8, contents, offset + blocks * step))
        except (KeyError, TypeError, ValueError):
            raise _out_of_range(address, size_bytes) from None
        return views


def _out_of_range(address: int, size_bytes: int) -> BadDma:
    return BadDma(f"out of range: {size_bytes:,} bytes at {address:#x} are not in main memory")

"""The main memory of one process: its variables, its stacks and its heap.

All of it is reserved at once, and the host backs only the pages that are written. A map of the
pages in use lets the interpreter tell a wild pointer. Nothing of the allocator's lies within it.
"""

import mmap
import sys
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from operator import attrgetter
from typing import Final

import numpy as np

from swkit.errors import InputError
from swkit.inputs.units import format_bytes
from swsim.hardware.ldm import aligned
from swsim.hardware.memory import Bytes, MainMemory
from swsim.isa.linker import Image
from swsim.isa.state import PAGE_SHIFT, READABLE, WRITABLE
from swsim.records.events import Site
from swsim.runtime.athread.ranges import KnownRanges

PAGE_BYTES: Final = 2**PAGE_SHIFT
FIRST_OFFSET: Final = 16 * PAGE_BYTES
"""Of a program's data, from the start of its segment."""

_LARGE_BYTES: Final = 2**16
"""A block of this size has pages of its own, which are given back when it is freed."""
_SLACK_BYTES: Final = 32
"""After each small block. Real programs read a little past their arrays."""
_TRANSACTION_BYTES: Final = 256
_NO_RESERVE: Final = 0x4000 if sys.platform == "linux" else 0
"""Linux's MAP_NORESERVE, which Python 3.11 does not name."""


def reserve(size_bytes: int) -> Bytes:
    """Zeros that take none of the host's memory until written. Raises `InputError`."""
    try:
        return np.frombuffer(mmap.mmap(-1, size_bytes, mmap.MAP_PRIVATE | _NO_RESERVE), np.uint8)
    except (OSError, OverflowError):
        raise InputError(
            f"the host refuses to reserve {format_bytes(size_bytes)} of addresses. Lower "
            "machine.memory.bytes or the number of core groups, or raise `ulimit -v`."
        ) from None


def plain_name(label: str) -> str:
    """What C calls the data of a label. The compiler adds a static's function, and a number."""
    if label.startswith((".str", ".L", "__const", "__func__")):
        return "a string" if label.startswith(".str") else "a constant"
    return next((part for part in label.split(".")[::-1] if part and not part.isdecimal()), label)


@dataclass(slots=True)
class MainBlock:
    """A variable, a stack or a block from malloc."""

    address: int
    size_bytes: int
    name: str
    site: Site | None = None
    room_bytes: int = 0
    """What the allocator has set aside for it. It is 0 for a variable."""
    is_live: bool = True

    def __str__(self) -> str:
        made = f" from {self.site}" if self.site else ""
        return f"{self.name}{made} ({self.size_bytes:,} bytes)"


class AddressSpace:
    """`span_bytes` of addresses in a main memory, of which the heap may use `capacity_bytes`."""

    def __init__(self, memory: MainMemory, span_bytes: int, capacity_bytes: int) -> None:
        span_bytes = aligned(span_bytes, PAGE_BYTES)
        self.segment = memory.map(reserve(span_bytes))
        self.bytes, self.start = self.segment.bytes, self.segment.address
        self.pages = reserve(span_bytes >> PAGE_SHIFT)
        self.free_bytes = capacity_bytes
        self.fit_for_dma = KnownRanges(), KnownRanges()
        """Live blocks that a get, and that a put, has been found fit to use."""
        self._blocks: list[MainBlock] = []  # by address
        self._unused: defaultdict[int, list[MainBlock]] = defaultdict(list)
        self._end = self.start

    def load(self, image: Image) -> None:
        """Place a program's variables. Raises `InputError` if they do not fit."""
        spaces = image.spaces
        self._end = spaces["main"].stop + PAGE_BYTES
        self.free_bytes -= self._end - spaces["constant"].start
        if self.free_bytes < 0:
            size = format_bytes(self._end - spaces["constant"].start)
            raise InputError(f"the program's variables take {size}, more than main memory has")
        if not self.holds(self._end, PAGE_BYTES):  # The interpreter needs an unmapped last page.
            most = format_bytes(len(self.bytes))
            raise InputError(f"the program's variables do not fit in its {most} of addresses")
        self._permit(spaces["constant"].start, spaces["constant"].stop, READABLE)
        self._permit(spaces["main"].start - PAGE_BYTES, self._end, READABLE | WRITABLE)
        for space in ("constant", "main"):
            for address, data in image.chunks[space]:
                self.bytes[address - self.start :][: len(data)] = memoryview(data)
            self._blocks += [
                MainBlock(address, section.size_bytes, plain_name(name), section.site)
                for name, address, section in image.variables[space]
            ]

    def allocate(
        self, size_bytes: int, name: str, site: Site | None = None, alignment_bytes: int = 32
    ) -> int:
        """The address of a new block, or 0 if it does not fit. A large block holds zeros."""
        if not 0 <= size_bytes <= self.free_bytes:
            return 0
        # Few sizes, so that freed blocks are used again.
        room_bytes = aligned(size_bytes + 1, max(32, 1 << size_bytes.bit_length() >> 4))
        is_large = room_bytes >= _LARGE_BYTES
        alignment_bytes = max(alignment_bytes, _TRANSACTION_BYTES if size_bytes >= 1024 else 32)
        unused = self._unused[room_bytes]
        if unused and unused[-1].address % alignment_bytes == 0:
            block = unused.pop()
            block.size_bytes, block.name, block.site, block.is_live = size_bytes, name, site, True
        else:
            if is_large:  # An unmapped page, and one of slack, lie on each side.
                address = aligned(self._end + 2 * PAGE_BYTES, max(alignment_bytes, PAGE_BYTES))
                end = aligned(address + room_bytes, PAGE_BYTES) + 2 * PAGE_BYTES
            else:
                address = aligned(self._end, alignment_bytes)
                end = address + room_bytes + _SLACK_BYTES
            if end + 2 * PAGE_BYTES > self.start + len(self.bytes):
                return 0
            block, self._end = MainBlock(address, size_bytes, name, site, room_bytes), end
            self._blocks.append(block)
        slack_bytes = PAGE_BYTES if is_large else _SLACK_BYTES
        span = block.address - slack_bytes, block.address + size_bytes + slack_bytes
        self._permit(*span, READABLE | WRITABLE)
        self.free_bytes -= size_bytes
        return block.address

    def release(self, block: MainBlock) -> None:
        """Give back a live block of the heap."""
        block.is_live = False
        for ranges in self.fit_for_dma:
            ranges.discard(block.address)
        self.free_bytes += block.size_bytes
        self._unused[block.room_bytes].append(block)
        if block.room_bytes >= _LARGE_BYTES:
            length = aligned(block.room_bytes, PAGE_BYTES)
            self._permit(block.address - PAGE_BYTES, block.address + length + PAGE_BYTES, 0)
            self.discard(block.address, length)

    def discard(self, address: int, size_bytes: int) -> None:
        """Give whole pages back to the host. They then hold zeros."""
        mapping = self.bytes.base.obj  # type: ignore[union-attr]
        mapping.madvise(mmap.MADV_DONTNEED, address - self.start, size_bytes)

    def clear(self, address: int, size_bytes: int) -> None:
        """Make a new block zeros, without touching the pages of a large one."""
        if size_bytes < _LARGE_BYTES:
            self.bytes[address - self.start :][:size_bytes] = 0

    def block_at(self, address: int) -> MainBlock | None:
        """The last that starts at or before an address, live or not."""
        place = bisect_right(self._blocks, address, key=attrgetter("address"))
        return self._blocks[place - 1] if place and self.holds(address) else None

    def holds(self, address: int, size_bytes: int = 0) -> bool:
        """Whether these addresses are this space's, in use or not."""
        return 0 <= address - self.start <= len(self.bytes) - size_bytes

    def permits(self, address: int, size_bytes: int, writes: bool) -> bool:
        """Whether all these bytes may be read, or written."""
        if not self.holds(address, size_bytes):
            return False
        first = address - self.start
        pages = self.pages[first >> PAGE_SHIFT : (first + size_bytes - 1 >> PAGE_SHIFT) + 1]
        return not size_bytes or bool((pages & (WRITABLE if writes else READABLE)).all())

    def describe(self, address: int) -> str:
        """Where an address is, for a message."""
        if (block := self.block_at(address)) is None:
            return "in no variable and no block from malloc"
        past = address - block.address - block.size_bytes
        if past >= 0:
            return f"{past:,} bytes past the end of {block}"
        return f"in {block}" + ("" if block.is_live else ", which has been freed")

    def _permit(self, start: int, end: int, rights: int) -> None:
        first, last = start - self.start >> PAGE_SHIFT, end - 1 - self.start >> PAGE_SHIFT
        self.pages[first : last + 1] = rights

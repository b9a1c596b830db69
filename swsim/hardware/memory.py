"""A core group's main memory: its addresses, its controller, and what an access costs there."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from types import coroutine
from typing import Final, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from swsim.hardware.clock import Clock, Server, to_ticks
from swsim.hardware.core import Core, Operation, Wait
from swsim.machine.description import Machine
from swsim.machine.pricing import cycle_basis, fixed_cost
from swsim.records.counters import DIRECT_ACCESSES, TRANSACTIONS
from swsim.records.faults import BadDma
from swsim.records.ledger import DMA_WAIT

SEGMENT_SPAN: Final = 2**44
"""Segment n has the addresses from n times this. Each starts on a transaction."""

_LOADING: Final = Wait(DMA_WAIT, "load")
_STORING: Final = Wait(DMA_WAIT, "store")

Bytes = NDArray[np.uint8]


class Extent(NamedTuple):
    """Some bytes of main memory, in blocks with gaps between them. The last block may be short."""

    address: int
    size_bytes: int
    """Without the gaps."""
    block_bytes: int
    gap_bytes: int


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
        return self._views(Extent(address, size_bytes, size_bytes + 1, 0))[-1].ravel()

    def read(self, extent: Extent) -> Bytes:
        """A copy of the bytes. Raises `BadDma` unless they all lie in one segment."""
        views = self._views(extent)
        return np.concatenate(views, axis=None) if len(views) > 1 else views[0].flatten()

    def write(self, extent: Extent, data: Bytes) -> None:
        """The reverse of `read`."""
        for blocks in self._views(extent):
            blocks[...], data = data[: blocks.size].reshape(blocks.shape), data[blocks.size :]

    def _views(self, extent: Extent) -> list[Bytes]:
        """The whole blocks as rows, and then the short one if there is any."""
        address, size_bytes, block_bytes, gap_bytes = extent
        number, offset = divmod(address, SEGMENT_SPAN)
        (blocks, rest), step = divmod(size_bytes, block_bytes), block_bytes + gap_bytes
        try:
            contents = self._segments[number].bytes
            views = [np.ndarray((blocks, block_bytes), np.uint8, contents, offset, (step, 1))]
            if rest:
                views.append(np.ndarray(rest, np.uint8, contents, offset + blocks * step))
        except (KeyError, TypeError, ValueError):
            problem = f"{size_bytes:,} bytes at {address:#x} are not in main memory"
            raise BadDma(f"out of range: {problem}") from None
        return views


class MemoryController:
    """Serves one transaction at a time: direct accesses first, and then the bursts of DMA."""

    def __init__(self, machine: Machine, clock: Clock) -> None:
        self._machine, self._clock = machine, clock
        self._direct: list[tuple[Core, int]] = []
        """This cycle's direct accesses, each with its latency."""
        bytes_per_cycle = machine.bytes_per_cycle(machine.memory.gb_per_s)
        self._transaction_cycles = machine.memory.transaction_bytes / bytes_per_cycle
        self.transaction_ticks = to_ticks(self._transaction_cycles)
        self._cost = lru_cache(maxsize=4096)(self._work_out_cost)
        self.server = Server()

    @coroutine
    def access(self, core: Core, is_write: bool, doing: Wait | None = None) -> Operation[None]:
        """A direct load or store. However few its bytes, it takes a whole transaction."""
        if not self._direct:
            # Ahead of the DMA engine's arbiter, whichever of them asked first.
            self._clock[self._clock.now].arbiters.insert(0, self._serve_direct)
        key = "memory.store_cycles" if is_write else "memory.load_cycles"
        latency, start = fixed_cost(self._machine, key), self._clock.now
        self._direct.append((core, latency.cycles))
        core.counters[DIRECT_ACCESSES] += 1
        core.counters[TRANSACTIONS] += 1
        yield doing or (_STORING if is_write else _LOADING)
        queued_cycles = self._clock.now - start - latency.cycles
        core.basis += latency.basis + queued_cycles * cycle_basis(self._machine, "memory.gb_per_s")

    def dma_cost(self, extent: Extent, is_write: bool) -> tuple[float, int]:
        """The controller's cycles for a whole DMA command, and its transactions."""
        return self._cost(extent.address % SEGMENT_SPAN, *extent[1:], is_write)

    def _serve_direct(self) -> None:
        now, ticks = self._clock.now, self.transaction_ticks
        for core, latency_cycles in sorted(self._direct, key=lambda request: request[0].id):
            start = max(now, self.server.free_cycle)
            self.server.occupy(now, ticks)
            core.wake(start + latency_cycles)
        self._direct.clear()

    def _work_out_cost(
        self, offset: int, size_bytes: int, block_bytes: int, gap_bytes: int, is_write: bool
    ) -> tuple[float, int]:
        dma, unit = self._machine.dma, self._machine.memory.transaction_bytes
        bytes_before = np.arange(0, size_bytes, block_bytes)
        starts = offset + bytes_before + np.arange(len(bytes_before)) * gap_bytes
        ends = starts + np.minimum(block_bytes, size_bytes - bytes_before)
        transactions = (ends - 1) // unit - starts // unit + 1
        cycles = np.maximum(transactions * self._transaction_cycles, dma.block_cycles)
        if is_write:
            is_partial = (starts % dma.write_word_bytes != 0) | (ends % dma.write_word_bytes != 0)
            cycles[is_partial] += dma.partial_write_cycles
        return float(cycles.sum()), int(transactions.sum())

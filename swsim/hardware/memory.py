"""A core group's memory controller, and what an access pattern costs there."""

from dataclasses import dataclass
from functools import lru_cache
from types import coroutine
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swsim.hardware.clock import Clock, Server, to_ticks
from swsim.hardware.core import Core, Operation, Wait
from swsim.hardware.ldm import address
from swsim.machine.description import Machine
from swsim.machine.pricing import fixed_cost
from swsim.records.ledger import DMA_WAIT

_LOADING = Wait(DMA_WAIT, "load")
_STORING = Wait(DMA_WAIT, "store")


@dataclass(frozen=True)
class Pattern:
    """Where an array view lies in main memory: equal blocks at regular strides."""

    offset_bytes: int
    """From the start of the whole array, which is taken to start on a transaction."""
    block_bytes: int
    strides: tuple[tuple[int, int], ...] = ()
    """The count and the step in bytes of each outer dimension."""

    @classmethod
    def of(cls, view: NDArray[Any]) -> "Pattern":
        whole = view
        while isinstance(whole.base, np.ndarray):
            whole = whole.base
        offset_bytes = address(view) - address(whole)
        strides = [pair for pair in zip(view.shape, view.strides, strict=True) if pair[0] != 1]
        block_bytes = view.itemsize
        while strides and strides[-1][1] == block_bytes:
            block_bytes *= strides.pop()[0]
        return cls(offset_bytes, block_bytes, tuple(strides))

    def block_offsets(self) -> NDArray[np.int64]:
        offsets = np.array([self.offset_bytes])
        for count, step_bytes in self.strides:
            offsets = np.add.outer(offsets, np.arange(count) * step_bytes).ravel()
        return offsets


class MemoryController:
    def __init__(self, machine: Machine, clock: Clock) -> None:
        self._machine, self._clock = machine, clock
        self._direct: list[tuple[Core, int]] = []
        """This cycle's direct accesses, each with its latency."""
        bytes_per_cycle = machine.bytes_per_cycle(machine.memory.gb_per_s)
        self.transaction_cycles = machine.memory.transaction_bytes / bytes_per_cycle
        self.pattern_cycles = lru_cache(maxsize=4096)(self._pattern_cycles)
        self.server = Server()

    @coroutine
    def access(self, core: Core, is_write: bool) -> Operation[None]:
        """A direct load or store. However few its bytes, it takes a whole transaction."""
        if not self._direct:
            # Ahead of the DMA engine's arbiter, whichever of them asked first.
            self._clock[self._clock.now].arbiters.insert(0, self._serve_direct)
        key = "memory.store_cycles" if is_write else "memory.load_cycles"
        latency, start = fixed_cost(self._machine, key), self._clock.now
        self._direct.append((core, latency.cycles))
        yield _STORING if is_write else _LOADING
        queued = self._clock.now - start - latency.cycles
        core.assumed_cycles += latency.assumed_cycles
        core.assumed_cycles += queued * self._machine.assumes("memory.gb_per_s")

    def _serve_direct(self) -> None:
        now, ticks = self._clock.now, to_ticks(self.transaction_cycles)
        for core, latency_cycles in sorted(self._direct, key=lambda request: request[0].id):
            start = max(now, self.server.free_cycle)
            self.server.occupy(now, ticks)
            core.wake(start + latency_cycles)
        self._direct.clear()

    def _pattern_cycles(self, pattern: Pattern, is_write: bool) -> float:
        """The controller's time for a whole DMA transfer."""
        dma, unit = self._machine.dma, self._machine.memory.transaction_bytes
        starts = pattern.block_offsets()
        ends = starts + pattern.block_bytes
        transactions = (ends - 1) // unit - starts // unit + 1
        cycles = np.maximum(transactions * self.transaction_cycles, dma.block_cycles)
        if is_write:
            is_partial = (starts % dma.write_word_bytes != 0) | (ends % dma.write_word_bytes != 0)
            cycles += is_partial * dma.partial_write_cycles
        return float(cycles.sum())

"""A core group's memory controller: what a DMA command or a direct access costs there.

A *line* is an aligned run of `memory.transaction_bytes`, and a *word* one of
`dma.write_word_bytes`. A block's *pitch* is its size and the gap after it. A core group's
*rivals* are the others that share its memory and are running a kernel.
"""

from collections import defaultdict, deque
from collections.abc import MutableSequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from types import coroutine
from typing import Final, NamedTuple, Protocol

import numpy as np

from swsim.hardware.clock import TICKS_PER_CYCLE, Clock, to_ticks
from swsim.hardware.core import Core, Operation, Wait
from swsim.hardware.memory import Extent
from swsim.machine.description import Machine
from swsim.machine.pricing import cycle_basis, fixed_cost
from swsim.records.counters import DIRECT_ACCESSES, TRANSACTIONS
from swsim.records.ledger import DMA_WAIT

LOAD, WHOLE_STORE, PARTIAL_STORE = range(3)
"""The kinds of direct access. A partial store writes less than a word."""
DIRECT_KEYS: Final = ("memory.gb_per_s", "memory.turnaround_cycles", "dma.partial_write_cycles")
"""A direct access holds the controller for as many of these as its kind's number, plus one."""

_LOADING: Final = Wait(DMA_WAIT, "load")
_STORING: Final = Wait(DMA_WAIT, "store")


class CommandCost(NamedTuple):
    """What a DMA command costs whatever else is going on."""

    transactions: int
    ticks: dict[str, int]
    """By the parameter that prices them. None is zero."""


class Occupancy(Protocol):
    """What DMA and direct accesses share. Compiled code has its own record of this shape."""

    free_tick: int
    rivals: int
    accesses: MutableSequence[int]
    """The direct ones so far, by kind."""


@dataclass(slots=True)
class _Occupancy:
    free_tick: int = 0
    rivals: int = 0
    accesses: MutableSequence[int] = field(default_factory=lambda: [0, 0, 0])


class MemoryController:
    """Serves one request at a time: direct accesses first, and then the bursts of DMA."""

    def __init__(self, machine: Machine, clock: Clock) -> None:
        self._machine, self._clock = machine, clock
        self.occupancy: Occupancy = _Occupancy()
        self.dma_ticks: defaultdict[str, int] = defaultdict(int)
        """Spent on DMA so far, by the parameter that prices them."""
        self._direct: list[tuple[Core, int, int]] = []
        """This cycle's direct accesses, each with its kind and its latency."""
        self.command_cost = lru_cache(maxsize=4096)(self._command_cost)
        bytes_per_cycle = machine.bytes_per_cycle(machine.memory.gb_per_s)
        self._transaction_cycles = machine.memory.transaction_bytes / bytes_per_cycle

    @coroutine
    def access(
        self, core: Core, stored_bytes: int = 0, doing: Wait | None = None
    ) -> Operation[None]:
        """A direct store of so many bytes, or else a load. Either takes a whole transaction."""
        if not self._direct:
            # Ahead of the DMA engine's arbiter, whichever of them asked first.
            self._clock[self._clock.now].arbiters.insert(0, self._serve_direct)
        machine, start, kind, key = self._machine, self._clock.now, LOAD, "memory.load_cycles"
        if stored_bytes:
            kind = PARTIAL_STORE if stored_bytes < machine.dma.write_word_bytes else WHOLE_STORE
            key = "memory.store_cycles"
        latency = fixed_cost(machine, key)
        self._direct.append((core, kind, latency.cycles))
        core.counters[DIRECT_ACCESSES] += 1
        core.counters[TRANSACTIONS] += 1
        yield doing or (_STORING if stored_bytes else _LOADING)
        queued_cycles = self._clock.now - start - latency.cycles
        core.basis += latency.basis + queued_cycles * cycle_basis(machine, *DIRECT_KEYS)

    def direct_ticks(self, kind: int) -> int:
        """How long a direct access holds the controller."""
        return to_ticks(sum(self._direct_cycles(kind).values()))

    def _command_cost(self, extent: Extent, is_put: bool, rivals: int) -> CommandCost:
        """Only the alignment of the extent's address bears on it."""
        address, size_bytes, block_bytes, gap_bytes = extent
        dma, memory = self._machine.dma, self._machine.memory
        bytes_before = np.arange(0, size_bytes, block_bytes)
        starts = address + bytes_before + np.arange(len(bytes_before)) * gap_bytes
        ends = starts + np.minimum(block_bytes, size_bytes - bytes_before)
        first, last = starts // memory.transaction_bytes, (ends - 1) // memory.transaction_bytes
        lines = last - first + 1
        transactions = int(lines.sum())
        cycles = {"memory.gb_per_s": transactions * self._transaction_cycles}
        each = 0.0
        if revisits := int(np.count_nonzero(first[1:] == last[:-1])):
            each = dma.revisit_cycles * revisits / (transactions - revisits)
            cycles["dma.revisit_cycles"] = transactions * each
        each_block = lines * (self._transaction_cycles + each)
        if is_put:
            word = dma.write_word_bytes
            ragged_start, ragged_end = starts % word != 0, ends % word != 0
            is_one_word = starts // word == (ends - 1) // word
            words = ragged_start.astype(int) + (ragged_end & ~(ragged_start & is_one_word))
            cycles["dma.partial_write_cycles"] = int(words.sum()) * dma.partial_write_cycles
            each_block += words * dma.partial_write_cycles
        least: list[tuple[float, str]] = []
        if gap_bytes and block_bytes + gap_bytes >= memory.row_bytes:
            least.append((dma.block_cycles, "dma.block_cycles"))
        if rivals:
            least.append((rivals * memory.shared_block_cycles, "memory.shared_block_cycles"))
        if least:
            block_cycles, key = max(least)
            cycles[key] = float((block_cycles - each_block).clip(0).sum())
        return CommandCost(
            transactions, {key: to_ticks(part) for key, part in cycles.items() if part}
        )

    def open_for_put(self, line: int) -> bool:
        """Note the first line of a put. Gives whether it is among those that puts last opened."""
        if not (is_open := line in self._open_lines):
            self._open_lines.append(line)
        return is_open

    @property
    def busy_by_key(self) -> dict[str, float]:
        """The cycles for which it has been busy, by the parameter that prices them."""
        busy = {
            key: ticks / TICKS_PER_CYCLE for key, ticks in sorted(self.dma_ticks.items()) if ticks
        }
        for kind, count in enumerate(self.occupancy.accesses):
            for key, cycles in self._direct_cycles(kind).items() if count else ():
                busy[key] = busy.get(key, 0) + count * cycles
        return busy

    def reset(self) -> None:
        """Forget what it has done."""
        self.occupancy.free_tick = 0
        self.occupancy.accesses[:] = [0] * len(self.occupancy.accesses)
        self.dma_ticks.clear()
        vars(self).pop("_open_lines", None)

    @cached_property
    def _open_lines(self) -> deque[int]:
        return deque(maxlen=self._machine.memory.open_lines)

    def _direct_cycles(self, kind: int) -> dict[str, float]:
        penalties = {key: self._machine[key] for key in DIRECT_KEYS[1 : kind + 1]}
        return {DIRECT_KEYS[0]: self._transaction_cycles} | penalties

    def _serve_direct(self) -> None:
        occupancy, now_tick = self.occupancy, self._clock.now * TICKS_PER_CYCLE
        for core, kind, latency_cycles in sorted(self._direct, key=lambda request: request[0].id):
            start_tick = max(now_tick, occupancy.free_tick)
            occupancy.free_tick = start_tick + self.direct_ticks(kind)
            occupancy.accesses[kind] += 1
            core.wake(start_tick // TICKS_PER_CYCLE + latency_cycles)
        self._direct.clear()

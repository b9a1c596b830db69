"""The run loop: it goes on until every program has finished or paused, or explains why not."""

import math
from collections.abc import Awaitable
from functools import lru_cache
from types import coroutine
from typing import Any

from swsim.hardware.barriers import assumed_by_latest
from swsim.hardware.clock import Clock
from swsim.hardware.core import Core, Operation, Wait
from swsim.hardware.network import Network
from swsim.machine.description import Machine
from swsim.machine.pricing import price
from swsim.records.events import Observer
from swsim.records.ledger import IDLE
from swsim.runtime.core_group import CoreGroup
from swsim.runtime.diagnosis import check_nothing_left, deadlock, over_budget
from swsim.runtime.processor import Processor

_PAUSED = Wait(IDLE, "pause")


class Simulation:
    """One machine with its own clock. Simulations share nothing, so they may nest."""

    def __init__(
        self,
        machine: Machine,
        *,
        core_groups: int = 1,
        observer: Observer | None = None,
        max_cycles: float = math.inf,
    ) -> None:
        self.machine = machine
        self.core_groups = core_groups
        self.clock = Clock(observer)
        self.price = lru_cache(maxsize=4096)(lambda ops, core: price(ops, machine, core))
        self.groups: dict[int, CoreGroup] = {}
        self.network = Network(
            machine, self.clock, lambda: [group.mpe_core for group in self.groups.values()]
        )
        self.assumed_cycles = 0
        """Of the cycles up to the latest pause or the end, those that rest on assumptions."""
        self._max_cycles = max_cycles
        self._resumed_with: Any = None

    def group(self, number: int) -> CoreGroup:
        if number not in self.groups:
            self.groups[number] = CoreGroup(self, number)
        return self.groups[number]

    @property
    def cores(self) -> list[Core]:
        return [core for number in sorted(self.groups) for core in self.groups[number].cores]

    def advance(self) -> None:
        """Run until every core has finished or paused, with all buffers empty."""
        try:
            if not self.clock.run(self._max_cycles):
                raise over_budget(self.cores, self._max_cycles)
            running = [core for core in self.cores if core.program is not None]
            if any(core.wait is not _PAUSED for core in running):
                raise deadlock(self.cores, self.clock.now)
            check_nothing_left(list(self.groups.values()), self.network, self.clock.now)
        except BaseException:
            self.close()
            raise
        self.assumed_cycles = assumed_by_latest(self.cores)
        for core in self.cores:
            core.settle()

    def pause(self, processor: Processor) -> Awaitable[Any]:
        """Hold a core, at no cost, until the host calls `resume`. Gives the value passed."""
        return processor._core.issue(self._pause())

    def resume(self, value: Any) -> None:
        """Release all paused cores together, with every arbiter reset, and advance."""
        self._resumed_with = value
        for group in self.groups.values():
            if group.has_mesh:
                group.mesh.reset_arbiters()
        for core in self.cores:
            core.assumed_cycles = self.assumed_cycles
            if core.wait is _PAUSED:
                core.wake(self.clock.now)
        self.advance()

    def close(self) -> None:
        """Abandon the programs that have not finished."""
        self.clock.running = None
        for core in self.cores:
            core.abandon()

    @coroutine
    def _pause(self) -> Operation[Any]:
        yield _PAUSED
        return self._resumed_with

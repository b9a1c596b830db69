"""The run loop: it goes on until every program has finished or paused, or explains why not."""

import math
from collections.abc import Awaitable
from functools import lru_cache
from types import coroutine
from typing import Any

from swsim.hardware.blame import interrupted_at
from swsim.hardware.clock import MAX_RUN_CYCLES, Clock
from swsim.hardware.core import Core, Operation, Wait, latest
from swsim.hardware.footprint import Footprint
from swsim.hardware.network import Network
from swsim.machine.description import Machine
from swsim.machine.pricing import price
from swsim.records.events import CoreId, Moment, Observer
from swsim.records.faults import quote
from swsim.records.ledger import IDLE
from swsim.runtime.core_group import CoreGroup
from swsim.runtime.diagnosis import check_nothing_left, deadlock, over_budget
from swsim.runtime.halting import halt
from swsim.runtime.processor import Processor
from swsim.runtime.watchdog import Watchdog
from swsim.support.errors import ProgramFault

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
        free_host_bytes: float = math.inf,
    ) -> None:
        self.machine = machine
        self.core_groups = core_groups
        self.clock = Clock(observer)
        self.price = lru_cache(maxsize=4096)(lambda ops, core: price(ops, machine, core))
        self.groups: dict[int, CoreGroup] = {}
        self.network = Network(machine, self.clock)
        self.footprint = Footprint(machine.mesh.size, free_host_bytes)
        self.footprint.add_groups(core_groups)
        self.assumed_cycles = 0
        """Of the cycles up to the latest pause or the end, those that rest on assumptions."""
        self.last_stop = Moment(CoreId(0, None), 0)
        """The core that reached the latest pause or the end last, and when."""
        self._max_cycles = max_cycles
        self._resumed_with: Any = None

    def group(self, number: int) -> CoreGroup:
        if number not in self.groups:
            if number >= self.core_groups:  # An offload reaches it.
                self.footprint.add_groups(1)
            self.groups[number] = CoreGroup(self, number)
        return self.groups[number]

    @property
    def cores(self) -> list[Core]:
        return [core for number in sorted(self.groups) for core in self.groups[number].cores]

    def advance(self) -> None:
        """Run until every core has finished or paused, with all buffers empty."""
        run = self.clock.run if self._max_cycles == math.inf else Watchdog(self.clock).run
        last_cycle = min(self._max_cycles, MAX_RUN_CYCLES)
        try:
            if not run(last_cycle):
                raise over_budget(self.cores, last_cycle)
            running = [core for core in self.cores if core.program is not None]
            if any(core.wait is not _PAUSED for core in running):
                raise deadlock(self.cores, self.clock.now)
            check_nothing_left(list(self.groups.values()), self.network, self.clock.now)
        except BaseException as error:
            if self.clock.observer and isinstance(error, ProgramFault):
                self.clock.observer(halt(list(self.groups.values()), error, self.clock.now))
            if isinstance(error, KeyboardInterrupt) and isinstance(self.clock.running, Core):
                core = self.clock.running
                place = quote(interrupted_at(error) or core.site)
                error.add_note(f"Interrupted on {core.id} at cycle {self.clock.now:,}\n  {place}")
            self.close()
            raise
        last = latest(self.cores)
        self.assumed_cycles, self.last_stop = last.assumed_cycles, Moment(last.id, self.clock.now)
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

    def skip_to(self, cycle: int) -> None:
        """Let time pass while the cores stay paused."""
        self.clock[cycle]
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

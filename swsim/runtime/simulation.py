"""The run loop: it goes on until every program has finished or paused, or explains why not."""

import math
from types import coroutine
from typing import Any, Final, Generic

from swkit.errors import ProgramFault
from swsim.hardware.clock import MAX_RUN_CYCLES, Clock
from swsim.hardware.core import Operation, Wait, latest
from swsim.hardware.core_group import AnyCore, CoreGroup
from swsim.hardware.footprint import Footprint
from swsim.hardware.network import Network
from swsim.hardware.regbus import Port
from swsim.machine.description import Machine
from swsim.machine.pricing import Cost
from swsim.machine.recording import read_ahead
from swsim.records.events import CoreId, Moment
from swsim.records.ledger import IDLE
from swsim.runtime.diagnosis import check_nothing_left, deadlock, over_budget
from swsim.runtime.halting import halt

_PAUSED: Final = Wait(IDLE, "pause")


class Simulation(Generic[AnyCore]):
    """One machine with its own clock. Simulations share nothing, so they may nest.

    Its cores are of a front end's `core_type`. The first `core_groups` run the program.
    """

    def __init__(
        self,
        machine: Machine,
        core_type: type[AnyCore],
        *,
        core_groups: int = 1,
        max_cycles: float = math.inf,
        free_host_bytes: float = math.inf,
    ) -> None:
        self.machine, self.core_groups, self.max_cycles = machine, core_groups, max_cycles
        self.parts_machine = read_ahead(machine)
        """For whatever reads its prices before it is used. See `uses`."""
        self.clock = Clock()
        self.groups: dict[int, CoreGroup[AnyCore]] = {}
        self.network = Network(self.parts_machine, self.clock)
        self.footprint = Footprint(machine.mesh.size, free_host_bytes)
        self.footprint.add_groups(core_groups)
        self.elapsed = Cost(0)
        """The cycles up to the latest pause or the end, and what they rest on."""
        self.last_stop = Moment(CoreId(0, None), 0)
        """The core that reached the latest pause or the end last, and when."""
        self._core_type = core_type
        self._resumed_with: Any = None

    def group(self, number: int) -> CoreGroup[AnyCore]:
        """The core group of this number, which is built on first use."""
        if number not in self.groups:
            if number >= self.core_groups:  # It only serves another.
                self.footprint.add_groups(1)
            machine = self.parts_machine
            group = CoreGroup(machine, self.clock, number, self._core_type, self.footprint)
            self.groups[number] = group
            self.network.connect(group.mpe)
        return self.groups[number]

    @property
    def cores(self) -> list[AnyCore]:
        """All that have been built, by core group."""
        return [core for number in sorted(self.groups) for core in self.groups[number].cores]

    def advance(self) -> None:
        """Run until every core has finished or paused, with all buffers empty.

        Otherwise it closes the simulation, and raises the `ProgramFault` that explains why.
        """
        last_cycle, clock = min(self.max_cycles, MAX_RUN_CYCLES), self.clock
        try:
            if not self._run_clock(last_cycle):
                raise over_budget(self.cores, last_cycle)
            cores = self.cores
            if any(core.program is not None and core.wait is not _PAUSED for core in cores):
                raise deadlock(cores, clock.now)
            self._check_nothing_left()
        except BaseException as error:
            if clock.observers and isinstance(error, ProgramFault):
                clock.emit(halt(self.cores, self._ports(), error, clock.now))
            self.close()
            raise
        last = latest(cores)
        self.elapsed = Cost.resting_on(clock.now, last.basis)
        self.last_stop = Moment(last.id, clock.now)
        for core in cores:
            core.settle()

    @coroutine
    def pause(self) -> Operation[Any]:
        """Hold a core, at no cost, until the host calls `resume`. Gives the value passed."""
        yield _PAUSED
        return self._resumed_with

    def resume(self, value: Any) -> None:
        """Release all paused cores together, with every arbiter reset, and advance."""
        self._resumed_with, basis = value, self.elapsed.basis
        for group in self.groups.values():
            group.reset_arbiters()
        self.network.forget_load()
        for core in self.cores:
            core.basis = basis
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

    def _run_clock(self, last_cycle: float) -> bool:
        return self.clock.run(last_cycle)

    def _check_nothing_left(self) -> None:
        check_nothing_left(self._ports(), self.network, self.clock.now)

    def _ports(self) -> list[Port]:
        wired = (group for group in self.groups.values() if group.has("buses"))
        return [port for group in wired for port in group.buses.ports]

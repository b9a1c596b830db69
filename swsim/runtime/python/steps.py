"""Taking a program through one step at a time, to measure each step alone.

A step starts with all cores released together, buffers empty and arbiters reset. It ends when all
have paused again. So what it costs does not depend on the steps before it.
"""

import math
from collections.abc import Awaitable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swsim.hardware.network_load import network_tallies
from swsim.machine.description import Machine
from swsim.machine.pricing import Cost
from swsim.machine.recording import plain
from swsim.records.events import Moment, Observer
from swsim.records.ledger import NETWORK
from swsim.records.resources import TALLIES
from swsim.runtime.holdups import busiest, group_tallies
from swsim.runtime.measured import RoutineTotals
from swsim.runtime.python.cpe import Cpe
from swsim.runtime.python.mpe import Kernel, PythonSimulation
from swsim.runtime.python.processor import Processor
from swsim.runtime.uses import confirm_uses

if TYPE_CHECKING:
    from swsim.runtime.athread.routines import CRoutine
    from swsim.runtime.athread.stepped_callees import SteppedCallees


class StepCost(NamedTuple):
    """What one step took. The arrays are by core, the MPE first, and summed over core groups."""

    elapsed: Cost
    ledger: NDArray[np.int64]
    """By core and cause. Each core group adds all the elapsed cycles to each row."""
    counters: NDArray[np.int64]
    """By core and counter."""
    tallies: NDArray[np.int64]
    """Whole cycles in the order of `TALLIES`, each from the core group in which it is largest."""
    routines: RoutineTotals
    """Summed over the cores. Their instructions are among the MPE's `counters`."""


def call_with(cpe: Cpe, routine: "CRoutine", *registers: int) -> Awaitable[int]:
    """As `Cpe.call`, for addresses and integers that need no checking. It is much quicker."""
    return cpe._core.issue(cpe._routine_calls.call_with(routine, registers))


def address_of(cpe: Cpe, array: NDArray[Any]) -> int:
    """Of a contiguous array of the LDM or of main memory, as this CPE's routines know it."""
    return cpe._routine_calls._address(array, "", "the array")


class _SteppedSimulation(PythonSimulation):
    callees: "SteppedCallees | None"

    def routines(self) -> "SteppedCallees":
        if not self.callees:
            from swsim.runtime.athread.stepped_callees import SteppedCallees  # It loads Numba.

            self.callees = SteppedCallees(self)
        return self.callees


class Stepper:
    """Some core groups whose programs `pause` between steps. The first has the `mpe` that leads."""

    def __init__(self, machine: Machine, core_groups: range, max_cycles: float = math.inf) -> None:
        self._simulation = _SteppedSimulation(machine, max_cycles=max_cycles)
        self.mpe = self._simulation.mpe(core_groups.start)
        self._groups = [self._simulation.group(number) for number in core_groups]
        self._cores = [[group.mpe, *group.cpes] for group in self._groups]
        self._ledger, self._counters = self._totals()

    @property
    def last_stop(self) -> Moment:
        """The core that ended the latest step, and when."""
        return self._simulation.last_stop

    def start(self, main: Kernel) -> None:
        """Run the main program up to its first pause."""
        self._simulation.start(self.mpe.id, main)
        self._simulation.advance()
        self._ledger, self._counters = self._totals()

    def pause(self, processor: Processor) -> Awaitable[Any]:
        """For the programs: wait at no cost for the next step, which this gives."""
        return processor._core.issue(self._simulation.pause())

    def run(self, step: object, *observers: Observer) -> StepCost:
        """Hand `step` to every paused core, and run until all pause. Raises any `ProgramFault`."""
        simulation, ledger, counters = self._simulation, self._ledger, self._counters
        before, simulation.clock.observers = simulation.elapsed, list(observers)
        if simulation.callees:
            simulation.callees.begin_step()
        simulation.resume(step)
        simulation.clock.observers = []
        self._ledger, self._counters = self._totals()
        elapsed = Cost(
            *(end - start for start, end in zip(before, simulation.elapsed, strict=True))
        )
        ledger, counters = self._ledger - ledger, self._counters - counters
        self._confirm_uses()
        tallies, routines = self._tallies(ledger, counters), self._take_routines(counters[0, 0])
        return StepCost(elapsed, ledger.sum(axis=0), counters.sum(axis=0), tallies, routines)

    def skip_to(self, cycle: int) -> None:
        """Let time pass that belongs to no step."""
        self._simulation.skip_to(cycle)
        self._ledger, self._counters = self._totals()

    def close(self) -> None:
        """Abandon the programs."""
        self._simulation.close()

    def _confirm_uses(self) -> None:
        simulation = self._simulation
        if not simulation.callees:
            return confirm_uses(simulation)
        from swsim.runtime.athread.uses import idle_instruction_keys  # It loads Numba.

        return confirm_uses(simulation, idle_instruction_keys(simulation.callees.codes))

    def _take_routines(self, counters: NDArray[np.int64]) -> RoutineTotals:
        callees = self._simulation.callees
        totals = (
            callees.take_totals(counters) if callees and callees.were_called else RoutineTotals()
        )
        for core in (core for cores in self._cores for core in cores):
            while core.replayed:
                totals.update(core.replayed.pop())
        return totals

    def _tallies(self, ledger: NDArray[np.int64], counters: NDArray[np.int64]) -> NDArray[np.int64]:
        simulation = self._simulation
        tallies = busiest(map(group_tallies, self._groups, ledger[:, 1:], counters[:, 1:]))
        most_cycles = int(ledger[:, 0, NETWORK].max())
        tallies |= network_tallies(simulation.network.load, plain(simulation.machine), most_cycles)
        return np.array([round(tallies.get(tally, 0)) for tally in TALLIES], np.int64)

    def _totals(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """By core group and core."""
        ledgers = [[core.ledger.by_cause() for core in cores] for cores in self._cores]
        counters = [[core.counters for core in cores] for cores in self._cores]
        return np.array(ledgers, np.int64), np.array(counters, np.int64)

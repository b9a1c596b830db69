"""Taking a program through one step at a time, to measure each step alone.

A step starts with all cores released together, buffers empty and arbiters reset. It ends when all
have paused again. So what it costs does not depend on the steps before it.
"""

from collections.abc import Awaitable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swsim.machine.description import Machine
from swsim.machine.pricing import Cost
from swsim.records.events import Moment, Observer
from swsim.runtime.python.mpe import Kernel, PythonSimulation
from swsim.runtime.python.processor import Processor


class StepCost(NamedTuple):
    """What one step took. The arrays are by core, the MPE first, and summed over core groups."""

    elapsed: Cost
    ledger: NDArray[np.int64]
    """By core and cause. Each core group adds all the elapsed cycles to each row."""
    counters: NDArray[np.int64]
    """By core and counter."""


class Stepper:
    """Some core groups whose programs `pause` between steps. The first has the `mpe` that leads."""

    def __init__(self, machine: Machine, core_groups: range) -> None:
        self._simulation = PythonSimulation(machine)
        self.mpe = self._simulation.mpe(core_groups.start)
        groups = map(self._simulation.group, core_groups)
        self._cores = [[group.mpe, *group.cpes] for group in groups]
        self._ledger, self._counters = self._totals()

    @property
    def last_stop(self) -> Moment:
        """The core that ended the latest step, and when."""
        return self._simulation.last_stop

    def start(self, main: Kernel) -> None:
        """Run the main program up to its first pause."""
        self._simulation.start(self.mpe.id, main)
        self._simulation.advance()

    def pause(self, processor: Processor) -> Awaitable[Any]:
        """For the programs: wait at no cost for the next step, which this gives."""
        return processor._core.issue(self._simulation.pause())

    def run(self, step: object, *observers: Observer) -> StepCost:
        """Hand `step` to every paused core, and run until all pause. Raises any `ProgramFault`."""
        simulation, ledger, counters = self._simulation, self._ledger, self._counters
        before, simulation.clock.observers = simulation.elapsed, list(observers)
        simulation.resume(step)
        simulation.clock.observers = []
        self._ledger, self._counters = self._totals()
        elapsed = Cost(
            *(end - start for start, end in zip(before, simulation.elapsed, strict=True))
        )
        return StepCost(elapsed, self._ledger - ledger, self._counters - counters)

    def skip_to(self, cycle: int) -> None:
        """Let time pass that belongs to no step."""
        self._simulation.skip_to(cycle)
        self._ledger, self._counters = self._totals()

    def close(self) -> None:
        """Abandon the programs."""
        self._simulation.close()

    def _totals(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        ledgers = [[core.ledger.by_cause() for core in cores] for cores in self._cores]
        counters = [[core.counters for core in cores] for cores in self._cores]
        return np.sum(ledgers, axis=0, dtype=np.int64), np.sum(counters, axis=0, dtype=np.int64)

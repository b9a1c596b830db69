"""One island on the packet simulator, taken through one step at a time."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hpga.algorithms.state import CoreState, Integers
from hpga.algorithms.steps import Algorithm, Step
from hpga.problems.own.calling import ObjectiveError
from swsim import Cpe, Mpe, ProgramFault
from swsim.records.events import Moment, Observer
from swsim.runtime.processor import Processor, spend
from swsim.runtime.simulation import Simulation


@dataclass(frozen=True)
class StepCost:
    cycles: int
    assumed_cycles: int
    ledger: Integers
    """By core, the MPE first, and cause. Each core group adds `cycles` to each row."""
    packets_sent: Integers
    """By register bus and CPE."""
    exchange_packets: int


class SimulatedIsland:
    """Its cores pause between steps at no cost.

    With no `number`, the island is only timed: it calls no objective, and local steps count zero.
    """

    def __init__(
        self,
        algorithm: Algorithm,
        number: int | None,
        observer: Observer | None = None,
        core_group: int = 0,
    ) -> None:
        self._algorithm, self._pays_counts = algorithm, number is not None
        self._simulation = Simulation(algorithm.plan.machine, observer=observer)
        home = range(core_group, core_group + algorithm.plan.placement.width)
        group, *_ = groups = [self._simulation.group(each) for each in home]
        self.manager = algorithm.mpe_state(group.mpe, self._kernel, number)
        self._buses = [each.mesh.buses for each in groups]
        self.cells: list[CoreState] = []
        self.has_kernel = False
        self._cores = [each.cores for each in groups]
        self._ledger = self._read_ledger()
        group.start(self._main)
        self._simulation.advance()

    def fact(self, name: str) -> int:
        values = {cell.facts[name] for cell in self.cells}
        if len(values) > 1:
            raise ProgramFault(f"the CPEs disagree on {name}: {sorted(values)}")
        return values.pop()

    def run(
        self, step: Step, generation: int, turn: int = 0, facts: Mapping[str, int] | None = None
    ) -> StepCost:
        """`facts` replace what the CPEs worked out for themselves."""
        simulation, ledger_before = self._simulation, self._ledger
        start, assumed_before = simulation.clock.now, simulation.assumed_cycles
        sent_before = self._read_packets_sent()
        if step.starts_kernel:
            self.cells = []
        for core in (self.manager, *self.cells):
            core.generation, core.turn, core.exchange_packets = generation, turn, 0
            core.facts.update(facts or {})
        try:
            simulation.resume(step)
        except ProgramFault as fault:
            if error := _objective_error_behind(fault):
                raise error from error.__cause__
            raise
        self.has_kernel = step.starts_kernel or (self.has_kernel and not step.ends_kernel)
        self._ledger = self._read_ledger()
        return StepCost(
            simulation.clock.now - start,
            simulation.assumed_cycles - assumed_before,
            self._ledger - ledger_before,
            self._read_packets_sent() - sent_before,
            sum(cell.exchange_packets for cell in self.cells),
        )

    def run_observed(
        self, step: Step, generation: int, turn: int, start_cycle: int, observer: Observer
    ) -> tuple[StepCost, Moment]:
        """Run a step at its place on the run's clock. Also gives the core that ended it."""
        simulation = self._simulation
        simulation.skip_to(start_cycle)
        self._ledger, simulation.clock.observer = self._read_ledger(), observer
        cost = self.run(step, generation, turn)
        simulation.clock.observer = None
        return cost, simulation.last_stop

    def close(self) -> None:
        self._simulation.close()

    def _read_ledger(self) -> Integers:
        by_group = [[core.ledger.by_cause() for core in cores] for cores in self._cores]
        return np.asarray(np.sum(by_group, axis=0), np.int64)

    def _read_packets_sent(self) -> Integers:
        by_group = [buses.packets_sent() for buses in self._buses]
        return np.asarray(np.sum(by_group, axis=0), np.int64)

    async def _main(self, mpe: Mpe) -> None:
        while True:
            step: Step = await self._simulation.pause(mpe)
            if step.on_mpe:
                with mpe.phase(step.phase):
                    await self._pay(mpe, step, await step.on_mpe(self.manager))

    async def _kernel(self, cpe: Cpe) -> None:
        cell = self._algorithm.cpe_state(cpe, self.manager)
        self.cells.append(cell)
        while not (step := await self._simulation.pause(cpe)).ends_kernel:
            with cpe.phase(step.phase):
                await self._pay(cpe, step, await step.on_cpe(cell))
                await cpe.sync()

    async def _pay(self, core: Processor, step: Step, count: int | None) -> None:
        if step.count and count and self._pays_counts:
            await spend(core, step.cost_per_count(core.machine).times(count))


def _objective_error_behind(error: BaseException | None) -> ObjectiveError | None:
    """The user's function failing is the same error on both engines, and no fault of a core."""
    if error is None or isinstance(error, ObjectiveError):
        return error
    return _objective_error_behind(error.__cause__)

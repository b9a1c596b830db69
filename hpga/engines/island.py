"""One island on the packet simulator, taken through one step at a time."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hpga.algorithms.steps import Algorithm, CpeState, Integers, Step
from swsim import Cpe, Mpe, ProgramFault
from swsim.records.events import Moment, Observer
from swsim.runtime.simulation import Simulation


@dataclass(frozen=True)
class StepCost:
    cycles: int
    assumed_cycles: int
    ledger: Integers
    """By core, the MPE first, and cause. Each row sums to `cycles`."""
    packets_sent: Integers
    """By register bus and CPE."""
    exchange_packets: int


class SimulatedIsland:
    """The kernel is spawned once, and its CPEs pause between steps at no cost.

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
        self._simulation = Simulation(algorithm.machine, observer=observer)
        group = self._simulation.group(core_group)
        self.manager = algorithm.mpe_state(group.mpe, self._kernel, number)
        self._buses = group.mesh.buses
        self.cells: list[CpeState] = []
        self._cores = [group.mpe_core, *group.mesh.cores]
        self._ledger = self._read_ledger()
        group.start(self._main)
        self._simulation.advance()

    def fact(self, name: str) -> int:
        values = {cell.facts[name] for cell in self.cells}
        if len(values) > 1:
            raise ProgramFault(f"the CPEs disagree on {name}: {sorted(values)}")
        return values.pop()

    def run(self, step: Step, generation: int, facts: Mapping[str, int] | None = None) -> StepCost:
        """`facts` replace what the CPEs worked out for themselves."""
        simulation, ledger_before = self._simulation, self._ledger
        start, assumed_before = simulation.clock.now, simulation.assumed_cycles
        sent_before = self._buses.packets_sent()
        for cell in self.cells:
            cell.generation, cell.exchange_packets = generation, 0
            cell.facts.update(facts or {})
        simulation.resume(step)
        self._ledger = self._read_ledger()
        return StepCost(
            simulation.clock.now - start,
            simulation.assumed_cycles - assumed_before,
            self._ledger - ledger_before,
            np.subtract(self._buses.packets_sent(), sent_before),
            sum(cell.exchange_packets for cell in self.cells),
        )

    def run_observed(
        self, step: Step, generation: int, start_cycle: int, observer: Observer
    ) -> tuple[StepCost, Moment]:
        """Run a step at its place on the run's clock. Also gives the core that ended it."""
        simulation = self._simulation
        simulation.skip_to(start_cycle)
        self._ledger, simulation.clock.observer = self._read_ledger(), observer
        cost = self.run(step, generation)
        simulation.clock.observer = None
        return cost, simulation.last_stop

    def close(self) -> None:
        self._simulation.close()

    def _read_ledger(self) -> Integers:
        return np.array([core.ledger.by_cause() for core in self._cores], np.int64)

    async def _main(self, mpe: Mpe) -> None:
        while True:
            step: Step = await self._simulation.pause(mpe)
            if step.on_mpe:
                with mpe.phase(step.phase):
                    await step.on_mpe(self.manager)

    async def _kernel(self, cpe: Cpe) -> None:
        cell = self._algorithm.cpe_state(cpe, self.manager)
        self.cells.append(cell)
        while not (step := await self._simulation.pause(cpe)).ends_kernel:
            with cpe.phase(step.phase):
                count = await step.on_cpe(cell)
                if step.count and self._pays_counts:
                    for _ in range(count):
                        await cpe.compute(ops=step.count.each)
                await cpe.sync()

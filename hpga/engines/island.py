"""One island on the packet simulator, taken through one step at a time."""

from collections.abc import Callable, Mapping

import numpy as np

from hpga.algorithms.state import CoreState
from hpga.algorithms.steps import Algorithm, Step
from hpga.problems.own.calling import ObjectiveError
from swsim import Cpe, Mpe, ProgramFault
from swsim.internal import StepCost, Stepper

RunStep = Callable[[Stepper, Step], StepCost]


class SimulatedIsland:
    """Its cores pause between steps at no cost.

    With no `number`, the island is only timed: it calls no objective, and local steps count zero.
    """

    def __init__(self, algorithm: Algorithm, number: int | None, core_group: int = 0) -> None:
        self._algorithm, plan = algorithm, algorithm.plan
        self._stepper = Stepper(plan.machine, range(core_group, core_group + plan.placement.width))
        self.mpe_state = algorithm.mpe_state(self._stepper.mpe, self._kernel, number)
        self.cells: list[CoreState] = []
        self.has_kernel = False
        self._stepper.start(self._main)

    def fact(self, name: str) -> int:
        """What the CPEs have worked out. Raises `ProgramFault` unless they agree."""
        values = {cell.facts[name] for cell in self.cells}
        if len(values) > 1:
            raise ProgramFault(f"the CPEs disagree on {name}: {sorted(values)}")
        return values.pop()

    def run(
        self,
        step: Step,
        generation: int,
        turn: int = 0,
        facts: Mapping[str, int] | None = None,
        run_step: RunStep = Stepper.run,
    ) -> StepCost:
        """The step's cost, with the counters of `COUNTED`. `facts` replace those of the CPEs."""
        if step.starts_kernel:
            self.cells = []
        for core in (self.mpe_state, *self.cells):
            core.generation, core.turn, core.exchange_packets = generation, turn, 0
            core.facts.update(facts or {})
        try:
            cost = run_step(self._stepper, step)
        except ProgramFault as fault:
            if error := _objective_error_behind(fault):
                raise error from error.__cause__
            raise
        self.has_kernel = step.starts_kernel or (self.has_kernel and not step.ends_kernel)
        exchange_packets = np.zeros(len(cost.counters), np.int64)
        exchange_packets[1 : 1 + len(self.cells)] = [cell.exchange_packets for cell in self.cells]
        return cost._replace(counters=np.column_stack([cost.counters, exchange_packets]))

    def close(self) -> None:
        """Abandon its programs."""
        self._stepper.close()

    async def _main(self, mpe: Mpe) -> None:
        while True:
            step: Step = await self._stepper.pause(mpe)
            if step.on_mpe:
                with mpe.phase(step.phase):
                    await step.on_mpe(self.mpe_state)

    async def _kernel(self, cpe: Cpe) -> None:
        cell = self._algorithm.cpe_state(cpe, self.mpe_state)
        self.cells.append(cell)
        while not (step := await self._stepper.pause(cpe)).ends_kernel:
            with cpe.phase(step.phase):
                await step.on_cpe(cell)
                if step.ends_at_barrier:
                    await cpe.sync()


def _objective_error_behind(error: BaseException | None) -> ObjectiveError | None:
    """The user's function failing is the same error on both engines, and no fault of a core."""
    if error is None or isinstance(error, ObjectiveError):
        return error
    return _objective_error_behind(error.__cause__)

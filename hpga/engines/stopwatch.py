"""Timing steps on the packet simulator, each at most once for what its cost depends on."""

from functools import cached_property, lru_cache

from hpga.algorithms.steps import JOIN, SPAWN, Algorithm, Step
from hpga.engines.island import SimulatedIsland, StepCost
from swsim.machine.description import PARAMETERS


@lru_cache(maxsize=512)
def known_costs(_step_and_all_it_depends_on: object) -> dict[int, StepCost]:
    """By key. The points of a sweep share these, and so do later runs in this process."""
    return {}


class Stopwatch:
    def __init__(self, algorithm: Algorithm, core_group: int) -> None:
        self._core_group = core_group
        self._algorithm, machine, form = algorithm, algorithm.plan.machine, algorithm.plan.form
        used = tuple((machine[key], machine.assumes(key)) for key in PARAMETERS)
        evaluation = algorithm.plan.objective.cost
        self._costs: dict[Step, dict[int, StepCost]] = {}
        for steps in algorithm.steps.values():
            for step in steps:
                programs = step.on_cpe, step.on_mpe
                self._costs[step] = known_costs((form, evaluation, programs, used, core_group))

    def cost(self, step: Step, key: int) -> StepCost:
        costs = self._costs[step]
        if key not in costs:
            island = self._island
            if step.starts_kernel and island.has_kernel:
                island.run(JOIN, 0)
            elif (step.on_cpe or step.ends_kernel) and not island.has_kernel:
                island.run(SPAWN, 0)
            costs[key] = island.run(step, 0, facts={step.key: key} if step.key else {})
        return costs[key]

    def close(self) -> None:
        if "_island" in vars(self):
            self._island.close()

    @cached_property
    def _island(self) -> SimulatedIsland:
        return SimulatedIsland(self._algorithm, number=None, core_group=self._core_group)

"""Timing a step on the packet simulator, at most once for all that its cost depends on."""

from functools import cached_property, partial

from hpga.algorithms.catalog import make_algorithm, make_plan
from hpga.algorithms.plan import Plan
from hpga.algorithms.steps import SPAWN, Step
from hpga.engines.island import SimulatedIsland
from swsim.internal import StepCost, TimingCache


class StepTimer:
    """Times one step of a plan, for the islands that cost the same as one on `core_group`.

    The step has an island of its own, so that it depends on no parameter that only others read.
    """

    def __init__(self, plan: Plan, step: Step, core_group: int) -> None:
        self._plan, self._step, self._core_group = plan, step, core_group
        self._cache = TimingCache(plan.machine)
        self._name = plan.cost_key, plan.objective.cost, step.on_cpe, step.on_mpe, core_group
        self._costs: dict[int, StepCost] = {}

    def cost(self, key: int) -> StepCost:
        """For this value of the step's key; 0 if it has none. Raises any `ProgramFault`."""
        if key not in self._costs:
            self._costs[key] = self._cache.once((self._name, key), partial(self._measure, key))
        return self._costs[key]

    def close(self) -> None:
        """Let go of the island, if there is one."""
        if island := vars(self).pop("_island", None):
            island.close()

    def _measure(self, key: int) -> StepCost:
        step = self._step
        cost = self._island.run(step, 0, facts={step.key: key} if step.key else {})
        if not step.key:
            self.close()
        return cost

    @cached_property
    def _island(self) -> SimulatedIsland:
        settings = self._plan.settings.model_copy(update={"machine": self._cache.machine})
        algorithm = make_algorithm(make_plan(settings, self._plan.objective))
        island = SimulatedIsland(algorithm, number=None, core_group=self._core_group)
        if self._step.on_cpe or self._step.ends_kernel:
            island.run(SPAWN, 0)
        return island

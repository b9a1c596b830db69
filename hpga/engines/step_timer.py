"""Timing steps on the packet simulator, each at most once for all that its cost depends on."""

from collections import defaultdict
from functools import partial
from typing import Literal

from hpga.algorithms.catalog import make_algorithm, make_plan
from hpga.algorithms.plan import Plan
from hpga.algorithms.steps import JOIN, SPAWN, Step
from hpga.engines.island import SimulatedIsland
from swsim.internal import StepCost, TimingCache

_Owner = Step | Literal["all", "routines"]
"""Who has an island, and its record of the parameters that were read."""


class StepTimer:
    """Times the steps of a plan, for the islands that cost the same as one on `core_group`.

    At first all steps share one island, which is quickest, and so depend on all that it reads. A
    step that is wanted for a second machine gets an island, and parameters, of its own. Those that
    run routines on the CPEs go on sharing one, since loading the routines reads most of theirs.
    """

    def __init__(self, plan: Plan, core_group: int) -> None:
        self._plan, self._core_group, self._cost_key = plan, core_group, plan.cost_key
        self._costs: dict[tuple[Step, int], StepCost] = {}
        self._caches = defaultdict[_Owner, TimingCache](partial(TimingCache, plan.machine))
        self._islands: dict[_Owner, SimulatedIsland] = {}

    def cost(self, step: Step, key: int) -> StepCost:
        """For this value of the step's key; 0 if it has none. Raises any `ProgramFault`."""
        if (step, key) not in self._costs:
            piece = self._cost_key, step.on_cpe, step.on_mpe, key, self._core_group
            owner: _Owner = "all"
            if known := TimingCache.on_any_machine(piece):
                owner = "routines" if step.on_cpe and known.routines else step
            measure = partial(self._measure, step, key, owner)
            self._costs[step, key] = self._caches[owner].once(piece, measure)
        return self._costs[step, key]

    def close(self) -> None:
        """Let go of the islands. Others are made if more steps need timing."""
        while self._islands:
            self._islands.popitem()[1].close()

    def _measure(self, step: Step, key: int, owner: _Owner) -> StepCost:
        if owner not in self._islands:
            machine = self._caches[owner].machine
            settings = self._plan.settings.model_copy(update={"machine": machine})
            algorithm = make_algorithm(make_plan(settings, self._plan.objective))
            self._islands[owner] = SimulatedIsland(algorithm, None, self._core_group)
        island = self._islands[owner]
        if step.starts_kernel and island.has_kernel:
            island.run(JOIN, 0)
        elif (step.on_cpe or step.ends_kernel) and not island.has_kernel:
            island.run(SPAWN, 0)
        if step.after:
            island.run(step.after, 0)
        cost = island.run(step, 0, facts={step.key: key} if step.key else {})
        if owner is step and not step.key:
            self._islands.pop(owner).close()
        return cost

"""Algorithm 1's steps on a batch of islands. The simulated MPE runs these too, on its one."""

import numpy as np

from hpga.algorithms.arrays import Batch, Islands
from hpga.algorithms.generational.plan import FLIPS, TIMED_CYCLES, GenerationalPlan
from hpga.algorithms.loops import Trials, initialise, mutate_children
from hpga.algorithms.state import Snapshot
from hpga.evolution import operators, selection
from hpga.evolution.compiler import lean
from hpga.evolution.rules import Floats, Rules


class GenerationalIslands(Islands):
    def __init__(self, plan: GenerationalPlan, islands: range, capacity: int) -> None:
        super().__init__(plan, islands, capacity)
        self._plan = plan
        self.facts |= {fact: np.zeros(len(islands), np.int64) for fact in (FLIPS, TIMED_CYCLES)}

    def batch(self, max_islands: int) -> "GenerationalBatch":
        return GenerationalBatch(self._plan, self, max_islands)


class GenerationalBatch(Batch):
    def __init__(self, plan: GenerationalPlan, islands: Islands, max_islands: int) -> None:
        super().__init__(plan, islands, max_islands)
        self._context = plan.rules, plan.grid, self._state, self.trials, islands.first
        self._cycles_per_value = plan.objective.cost.cycles_per_value or 0.0
        self._wheel = np.zeros(plan.cells)
        self._flips = np.zeros((max_islands, plan.cells), np.int64)

    def initialise(self) -> None:
        self._trial_count = initialise(*self._context, *self._span)

    def breed(self) -> None:
        where = self._islands.first, *self._span, self._generation
        self._trial_count = _breed(self._rules, self._state, self.trials, *where, self._wheel)

    def mutate(self) -> None:
        """The children then take their parents' place."""
        start, stop = self._span
        flips, genes = self._flips[: stop - start], self._state.genes[start:stop]
        mutate_children(*self._context, start, stop, self._generation, flips.reshape(-1))
        self._facts[FLIPS][start:stop] = flips.sum(axis=1)
        genes[...] = self.trials.genes[: flips.size].reshape(genes.shape)

    def time_programs(self) -> None:
        self.evaluate()
        start, stop = self._span
        values = self.trials.values[: self._trial_count].reshape(stop - start, -1)
        cycles = np.where(np.isfinite(values), values * self._cycles_per_value, 0).round()
        self._facts[TIMED_CYCLES][start:stop] = cycles.astype(np.int64).sum(axis=1)

    def judge(self) -> None:
        self.adopt_values()
        self.find_best_and_worst()


@lean
def _breed(
    rules: Rules,
    state: Snapshot,
    trials: Trials,
    first_island: int,
    start: int,
    stop: int,
    generation: int,
    wheel: Floats,
) -> int:
    """Each pair of parents has two children, which share out their bits."""
    row = 0
    for island in range(start, stop):
        genes, number = state.genes[island], first_island + island
        for cell in range(len(wheel)):
            wheel[cell] = state.fitness[island, cell]
        selection.accumulate_weights(wheel, rules.lower_bound)
        first = second = 0
        for cell in range(len(wheel)):
            pair = cell - cell % 2
            if cell == pair:
                first, second = selection.choose_parents(rules, number, pair, generation, wheel)
            child = trials.genes[row]
            operators.cross(rules, number, pair, generation, genes[first], genes[second], child)
            first, second, row = second, first, row + 1
    return row

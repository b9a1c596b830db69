"""Algorithm 2's steps on a batch of islands."""

import numpy as np

from hpga.algorithms.arrays import Batch, Islands
from hpga.algorithms.cellular import loops
from hpga.algorithms.cellular.plan import HAS_MUTANT, MAX_FLIPS, CellularPlan
from hpga.algorithms.loops import initialise, mutate_children
from hpga.algorithms.resident.arrays import ResidentIslands


class CellularIslands(ResidentIslands):
    def __init__(self, plan: CellularPlan, islands: range, capacity: int) -> None:
        super().__init__(plan, islands, capacity)
        self._plan = plan
        self.facts |= {
            MAX_FLIPS: np.zeros(len(islands), np.int32),
            HAS_MUTANT: np.zeros(len(islands), np.int32),
        }

    def batch(self, max_islands: int) -> "CellularBatch":
        return CellularBatch(self._plan, self, max_islands)


class CellularBatch(Batch):
    def __init__(self, plan: CellularPlan, islands: Islands, max_islands: int) -> None:
        super().__init__(plan, islands, max_islands)
        self._context = plan.rules, plan.grid, self._state, self.trials, islands.first
        neighbors = np.zeros((plan.cells, 1 + len(plan.neighborhood.offsets)), np.int32)
        for cell, row in enumerate(neighbors):
            others = plan.neighborhood.neighbors(cell).values()
            row[: 1 + len(others)] = len(others), *others
        wheel, parents = np.zeros(neighbors.shape[1]), np.zeros((plan.cells, 2), np.int64)
        self._breeding = neighbors, wheel, parents, plan.settings.mutation.when == "after"
        self._flips = np.zeros((max_islands, plan.cells), np.int64)
        self.cell_counts[MAX_FLIPS] = np.zeros(plan.cells, np.int64)

    def initialise(self) -> None:
        self._trial_count = initialise(*self._context, *self._span)
        self.evaluate_in_place()

    def breed(self) -> None:
        arguments = *self._context, *self._span, self._generation, *self._breeding
        self._trial_count = loops.breed(*arguments)

    def mutate_children(self) -> None:
        start, stop = self._span
        flips = self._flips[: stop - start]
        mutate_children(*self._context, start, stop, self._generation, flips.reshape(-1))
        self._facts[MAX_FLIPS][start:stop] = flips.max(axis=1)
        self.cell_counts[MAX_FLIPS] += flips.sum(axis=0)

    def mutate(self) -> None:
        self._trial_count = loops.mutate(
            *self._context,
            *self._span,
            self._generation,
            self._facts[MAX_FLIPS],
            self._facts[HAS_MUTANT],
            self.cell_counts[MAX_FLIPS],
        )

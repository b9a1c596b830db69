"""Many islands as plain arrays, and each step on a batch of them. Time plays no part."""

import numpy as np

from hpga.algorithms.cellular import loops
from hpga.algorithms.cellular.plan import (
    BEST_CELL,
    CHAMPION_CELL,
    FACTS,
    HAS_MUTANT,
    MOST_FLIPS,
    WORST_CELL,
    Plan,
)
from hpga.algorithms.steps import Snapshot, Standing


class Islands:
    def __init__(self, plan: Plan, islands: range) -> None:
        count, cells, dim = len(islands), plan.cells, plan.objective.dim
        self.plan, self.first = plan, islands.start
        self.facts = {fact: np.zeros(count, np.int32) for fact in FACTS}
        self.state = Snapshot.blank(count, cells, dim)
        self.facts[CHAMPION_CELL] = self.state.best_cell
        migrant = np.dtype([("fitness", np.float64), ("genes", np.uint32, (dim,))], align=True)
        self.emigrants, self.immigrants = np.zeros((2, count, migrant.itemsize), np.uint8)
        leaving, arriving = self.emigrants.view(migrant)[:, 0], self.immigrants.view(migrant)[:, 0]
        self.leaving = leaving["genes"], leaving["fitness"]
        self.arriving = arriving["genes"], arriving["fitness"]
        self.neighbors = np.zeros((cells, 1 + len(plan.neighborhood.offsets)), np.int32)
        for cell, row in enumerate(self.neighbors):
            others = plan.neighborhood.neighbors(cell).values()
            row[: 1 + len(others)] = len(others), *others

    def batch(self, most_islands: int) -> "Batch":
        return Batch(self, most_islands)

    def standing(self) -> Standing:
        return Standing(self.state.best_value, self.state.fitness, self.state.evaluations)

    def snapshot(self) -> Snapshot:
        return self.state


class Batch:
    def __init__(self, islands: Islands, most_islands: int) -> None:
        plan = islands.plan
        rows, dim = most_islands * plan.cells, plan.objective.dim
        self._islands, self._state, self._facts = islands, islands.state, islands.facts
        self._trials = loops.Trials(
            np.zeros((rows, dim), np.uint32),
            np.zeros((rows, dim)),
            np.zeros(rows),
            np.zeros(rows, np.int64),
        )
        self._context = plan.rules, plan.grid, self._state, self._trials, islands.first
        self._evaluate_into = plan.objective.evaluate_into
        self._wheel = np.zeros(len(plan.neighborhood.offsets))
        self._matings = np.zeros((plan.cells, 3), np.int64)
        self.cell_counts = {MOST_FLIPS: np.zeros(plan.cells, np.int64)}
        self._trial_count = 0
        self.aim(0, 0, 0)

    def aim(self, start: int, stop: int, generation: int) -> None:
        self._span, self._generation = (start, stop), generation

    def initialise(self) -> None:
        self._trial_count = loops.initialise(*self._context, *self._span)
        self.evaluate_in_place()

    def breed(self) -> None:
        self._trial_count = loops.breed(
            *self._context,
            *self._span,
            self._generation,
            self._islands.neighbors,
            self._wheel,
            self._matings,
        )

    def keep_the_better(self) -> None:
        self._evaluate()
        loops.keep_the_better(self._state, self._trials, *self._span)

    def mutate(self) -> None:
        self._trial_count = loops.mutate(
            *self._context,
            *self._span,
            self._generation,
            self._facts[MOST_FLIPS],
            self._facts[HAS_MUTANT],
            self.cell_counts[MOST_FLIPS],
        )

    def evaluate_in_place(self) -> None:
        if self._trial_count:
            self._evaluate()
            loops.adopt_values(self._state, self._trials, self._trial_count)

    def find_best_and_worst(self) -> None:
        best, worst = self._facts[BEST_CELL], self._facts[WORST_CELL]
        loops.find_best_and_worst(self._state.fitness, *self._span, best, worst)

    def hand_up_best(self) -> None:
        loops.copy_out(self._state, *self._span, self._facts[BEST_CELL], *self._islands.leaving)

    def replace_worst(self) -> None:
        loops.copy_in(self._state, *self._span, self._facts[WORST_CELL], *self._islands.arriving)

    def _evaluate(self) -> None:
        count = self._trial_count
        self._evaluate_into(self._trials.points[:count], self._trials.values[:count])

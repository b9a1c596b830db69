"""Many islands as plain arrays, and the steps on them that all algorithms share.

Time plays no part.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms import loops
from hpga.algorithms.plan import Plan
from hpga.algorithms.state import Integers, MigrantBuffers
from hpga.evolution.rules import EXTREME
from hpga.evolution.streams import EMIGRATE, MAKE_ROOM


class Islands(ABC):
    def __init__(self, plan: Plan, islands: range, capacity: int) -> None:
        count, self.first = len(islands), islands.start
        self.state = plan.blank_snapshot(count)
        self.facts: dict[str, NDArray[Any]] = {}
        """By island. They are logged after every superstep."""
        fields = [("genes", plan.gene_type, (plan.objective.dim,)), ("fitness", np.float64)]
        record = np.dtype(fields, align=True)
        self.buffers = buffers = MigrantBuffers.blank(
            count, plan.settings.migration.size, capacity, record.itemsize
        )
        self.leaving = _migrants(buffers.emigrants.view(record)[..., 0], buffers.departures)
        self.arriving = _migrants(buffers.immigrants.view(record)[..., 0], buffers.arrivals)
        self.extremes = np.zeros((count, 2))
        """The best and the worst value, as the latest generation left them."""

    @abstractmethod
    def batch(self, max_islands: int) -> "Batch": ...


class Batch:
    """One thread's window on the islands, with its work space."""

    def __init__(self, plan: Plan, islands: Islands, max_islands: int) -> None:
        rows, dim = max_islands * plan.cells, plan.objective.dim
        self._islands, self._state, self._facts = islands, islands.state, islands.facts
        self._rules, self._evaluate_into = plan.rules, plan.objective.evaluate_into
        self.trials = loops.Trials(
            np.zeros((rows, dim), plan.gene_type),
            np.zeros((rows, dim)),
            np.zeros(rows),
            np.zeros(rows, np.int64),
        )
        self.cell_counts: dict[str, Integers] = {}
        """For each local step of the CPEs, every cell's counts, summed since they were cleared."""
        self._scores = np.zeros(plan.cells)
        self._trial_count = 0
        self.aim(0, 0, 0)

    def aim(self, start: int, stop: int, generation: int) -> None:
        self._span, self._generation = (start, stop), generation

    def evaluate(self) -> None:
        if count := self._trial_count:
            self._evaluate_into(self.trials.points[:count], self.trials.values[:count])

    def adopt_values(self) -> None:
        loops.adopt_values(self._state, self.trials, self._trial_count)

    def evaluate_in_place(self) -> None:
        self.evaluate()
        self.adopt_values()

    def keep_the_better(self) -> None:
        self.evaluate()
        loops.keep_the_better(self._state, self.trials, *self._span)

    def find_best_and_worst(self) -> None:
        islands = self._islands
        best, worst = islands.leaving.cells, islands.arriving.cells
        loops.find_best_and_worst(self._state.fitness, *self._span, best, worst, islands.extremes)

    def emigrate(self) -> None:
        self._choose(EMIGRATE, self._rules.emigrants, self._islands.leaving)
        loops.copy_out(self._state, *self._span, self._islands.leaving)

    def make_room(self) -> None:
        self._choose(MAKE_ROOM, self._rules.replaced, self._islands.arriving)

    def immigrate(self) -> None:
        self.make_room()
        loops.copy_in(self._state, *self._span, self._islands.arriving)

    def _choose(self, purpose: int, choice: int, migrants: loops.Migrants) -> None:
        if choice != EXTREME or migrants.cells.shape[1] > 1:
            loops.choose_migrants(
                self._rules,
                purpose,
                self._state.fitness,
                self._islands.extremes,
                migrants,
                self._islands.first,
                *self._span,
                self._generation,
                self._scores,
            )


def _migrants(records: NDArray[np.void], counts: loops.Facts) -> loops.Migrants:
    cells = np.zeros(records.shape, np.int32)
    return loops.Migrants(records["genes"], records["fitness"], cells, counts)

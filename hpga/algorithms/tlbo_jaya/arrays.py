"""The steps of TLBO and Jaya on a batch of islands."""

import numpy as np

from hpga.algorithms.arrays import Batch, Islands
from hpga.algorithms.loops import find_best_and_worst
from hpga.algorithms.resident.arrays import ResidentIslands
from hpga.algorithms.tlbo_jaya import loops
from hpga.algorithms.tlbo_jaya.partners import pairing_of
from hpga.algorithms.tlbo_jaya.plan import BEST_CELL, FACTS, PAIRING, WORST_CELL, TlboJayaPlan


class TlboJayaIslands(ResidentIslands):
    def __init__(self, plan: TlboJayaPlan, islands: range, capacity: int) -> None:
        super().__init__(plan, islands, capacity)
        self._plan = plan
        self.facts |= {fact: np.zeros((len(islands), 1), np.int32) for fact in FACTS}

    def batch(self, max_islands: int) -> "TlboJayaBatch":
        return TlboJayaBatch(self._plan, self, max_islands)


class TlboJayaBatch(Batch):
    def __init__(self, plan: TlboJayaPlan, islands: Islands, max_islands: int) -> None:
        super().__init__(plan, islands, max_islands)
        self.trials = self.trials._replace(genes=self.trials.points)  # There is nothing to decode.
        self._cells, self._cols = plan.cells, plan.machine.mesh.cols
        self._box = np.array([plan.objective.lower, plan.objective.upper])
        self._sums = np.zeros((2, plan.objective.dim))
        self._best, self._worst = self._facts[BEST_CELL], self._facts[WORST_CELL]

    def aim(self, start: int, stop: int, generation: int) -> None:
        super().aim(start, stop, generation)
        self._where = loops.Span(self._rules.seed, self._islands.first, start, stop, generation)
        self._trial_count = (stop - start) * self._state.genes.shape[1]

    def initialise(self) -> None:
        loops.initialise(self._where, self._box, self._state, self.trials)
        self.evaluate_in_place()

    def find_keys(self) -> None:
        extremes = self._islands.extremes
        find_best_and_worst(self._state.fitness, *self._span, self._best, self._worst, extremes)
        self._facts[PAIRING][slice(*self._span)] = pairing_of(self._generation, self._cells)

    def teach(self) -> None:
        genes, new = self._state.genes, self.trials.points
        loops.teach(self._where, self._box, genes, self._best, self._cols, self._sums, new)

    def learn(self) -> None:
        state, pairing = self._state, pairing_of(self._generation, self._cells)
        loops.learn(self._where, self._box, state.genes, state.fitness, pairing, self.trials.points)

    def jaya(self) -> None:
        genes, new = self._state.genes, self.trials.points
        loops.jaya(self._where, self._box, genes, self._best, self._worst, new)

"""The same steps on whole islands, for the fast engine."""

from hpga.algorithms.arrays import Batch, Islands, Trials, Window
from hpga.algorithms.real.plan import RealPlan
from hpga.algorithms.state import Snapshot
from hpga.algorithms.tlbo_jaya.loops import clipped, random_point
from hpga.evolution.compiler import lean
from hpga.evolution.rules import Floats
from hpga.evolution.streams import INITIALISE, open_stream
from hpga.operators.breeding import Brood


class RealBatch(Batch):
    """Each method leaves the genes as the CPEs' program of the same step does."""

    plan: RealPlan

    def __init__(self, islands: Islands, max_islands: int) -> None:
        super().__init__(islands, max_islands)
        self._neighbors, self._breeder = self.plan.neighborhood.table, self.plan.sampling.breeder

    def initialise(self) -> None:
        """Draw a random point for every cell, and evaluate it."""
        self.state.genes[slice(*self.span), :, self.plan.objective.dim :] = self.plan.traits
        _initialise(self.window, self.plan.box, self.state, self.trials)
        self.evaluate_in_place()

    def breed(self) -> None:
        """Make a trial for every cell."""
        (rules, first_island, start, _, generation), span = self.window, slice(*self.span)
        arrays = self.state.genes[span], self.state.fitness[span], self._neighbors
        brood = Brood(*arrays, first_island + start, 0, rules.seed, generation)
        self._breeder.breed(brood, self.trials.genes)
        _clip(self.plan.box, self.trials, self.trial_count)


@lean
def _initialise(window: Window, box: Floats, state: Snapshot, trials: Trials) -> None:
    cells, row = state.genes.shape[1], 0
    for island in range(window.start, window.stop):
        for cell in range(cells):
            stream = open_stream(
                window.rules.seed, window.first_island + island, cell, 0, INITIALISE
            )
            random_point(stream, box, trials.points[row])
            for j in range(box.shape[1]):
                state.genes[island, cell, j] = trials.points[row, j]
            trials.homes[row] = island * cells + cell
            row += 1


@lean
def _clip(box: Floats, trials: Trials, count: int) -> None:
    for row in range(count):
        for j in range(box.shape[1]):
            trials.points[row, j] = trials.genes[row, j] = clipped(trials.genes[row, j], box, j)

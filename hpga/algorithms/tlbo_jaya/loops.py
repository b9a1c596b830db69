"""The equations of TLBO and Jaya, and the compiled loops that apply them to whole islands.

Each equation writes one individual's next point to `new`, clipped to
`box`, whose two rows are the lower and the upper bounds. As in the paper's Algorithms 2 to 4,
where a thread holds one variable, each variable has its own draws from the `stream`.
"""

import numpy as np

from hpga.algorithms.arrays import Batch, Islands, Trials, Window, find_best_and_worst
from hpga.algorithms.state import Integers, Snapshot
from hpga.algorithms.tlbo_jaya.plan import BEST_CELL, PAIRING, WORST_CELL, pairing_of
from hpga.evolution.compiler import inlined, lean
from hpga.evolution.rules import Floats
from hpga.evolution.selection import is_better
from hpga.evolution.streams import BREED, INITIALISE, MUTATE, open_stream, uniform


@inlined
def random_point(stream: np.uint64, box: Floats, new: Floats) -> None:
    """A point drawn uniformly from the box."""
    for j in range(len(new)):
        new[j] = clipped(box[0, j] + uniform(stream, j) * (box[1, j] - box[0, j]), box, j)


@inlined
def teacher_move(
    stream: np.uint64, box: Floats, x: Floats, teacher: Floats, mean: Floats, new: Floats
) -> None:
    """Equations 1 and 2: towards the teacher, and away from once or twice the mean."""
    for j in range(len(new)):
        factor = 2.0 if uniform(stream, 2 * j + 1) >= 0.5 else 1.0
        new[j] = clipped(x[j] + uniform(stream, 2 * j) * (teacher[j] - factor * mean[j]), box, j)


@inlined
def learner_move(
    stream: np.uint64, box: Floats, x: Floats, partner: Floats, is_ahead: bool, new: Floats
) -> None:
    """Equation 3: towards the partner, or away from it if `x` `is_ahead` with a better value."""
    sign = -1.0 if is_ahead else 1.0
    for j in range(len(new)):
        new[j] = clipped(x[j] + uniform(stream, j) * (sign * (partner[j] - x[j])), box, j)


@inlined
def jaya_move(
    stream: np.uint64, box: Floats, x: Floats, best: Floats, worst: Floats, new: Floats
) -> None:
    """Equation 4: towards the best point, and away from the worst."""
    for j in range(len(new)):
        towards = uniform(stream, 2 * j) * (best[j] - abs(x[j]))
        away = uniform(stream, 2 * j + 1) * (worst[j] - abs(x[j]))
        new[j] = clipped(x[j] + towards - away, box, j)


@inlined
def clipped(value: float, box: Floats, j: int) -> float:
    """A NaN, which an overflow can leave, goes to the lower bound."""
    return min(value, box[1, j]) if value > box[0, j] else float(box[0, j])


class TlboJayaBatch(Batch):
    """Each method leaves the genes as the CPEs' program of the same step does."""

    def __init__(self, islands: Islands, max_islands: int) -> None:
        super().__init__(islands, max_islands)
        self.trials = self.trials._replace(genes=self.trials.points)  # There is nothing to decode.
        objective = self.plan.objective
        self._box = np.array([objective.lower, objective.upper])
        self._sums = np.zeros((2, objective.dim))
        self._best, self._worst = self.facts[BEST_CELL], self.facts[WORST_CELL]

    def initialise(self) -> None:
        """Draw a random point for every cell, and evaluate it."""
        _initialise(self.window, self._box, self.state, self.trials)
        self.evaluate_in_place()

    def find_keys(self) -> None:
        """Find each island's best and worst cells, and the generation's pairing."""
        best, worst = self._best[:, None], self._worst[:, None]
        find_best_and_worst(*self.span, self.state.fitness, best, worst, self.islands.extremes)
        self.facts[PAIRING][slice(*self.span)] = pairing_of(self.window.generation, self.plan.cells)

    def teach(self) -> None:
        """Make a trial for every cell, by the teacher's equation."""
        genes, cols, new = self.state.genes, self.plan.machine.mesh.cols, self.trials.points
        _teach(self.window, self._box, genes, self._best, cols, self._sums, new)

    def learn(self) -> None:
        """Make a trial for every cell, by the learner's equation."""
        state, new = self.state, self.trials.points
        pairing = pairing_of(self.window.generation, self.plan.cells)
        _learn(self.window, self._box, state.genes, state.fitness, pairing, new)

    def move(self) -> None:
        """Make a trial for every cell, by Jaya's equation."""
        genes, new = self.state.genes, self.trials.points
        _jaya(self.window, self._box, genes, self._best, self._worst, new)


@lean
def _initialise(window: Window, box: Floats, state: Snapshot, trials: Trials) -> None:
    cells = state.genes.shape[1]
    for island in range(window.start, window.stop):
        for cell in range(cells):
            row = (island - window.start) * cells + cell
            stream = _stream(window, island, cell, INITIALISE)
            random_point(stream, box, state.genes[island, cell])
            for j in range(box.shape[1]):
                trials.points[row, j] = state.genes[island, cell, j]
            trials.homes[row] = island * cells + cell


@lean
def _teach(
    window: Window, box: Floats, genes: Floats, best: Integers, cols: int, sums: Floats, new: Floats
) -> None:
    cells = genes.shape[1]
    for island in range(window.start, window.stop):
        _average(genes[island], cols, sums[0], sums[1])
        teacher = genes[island, best[island]]
        for cell in range(cells):
            stream = _stream(window, island, cell, BREED)
            row = (island - window.start) * cells + cell
            teacher_move(stream, box, genes[island, cell], teacher, sums[0], new[row])


@lean
def _learn(
    window: Window, box: Floats, genes: Floats, fitness: Floats, pairing: int, new: Floats
) -> None:
    cells = genes.shape[1]
    for island in range(window.start, window.stop):
        x, values = genes[island], fitness[island]
        for cell in range(cells):
            stream = _stream(window, island, cell, MUTATE)
            row = (island - window.start) * cells + cell
            other = (cell + pairing + 1) % cells
            is_ahead = is_better(values[cell], values[other])
            learner_move(stream, box, x[cell], x[other], is_ahead, new[row])


@lean
def _jaya(
    window: Window, box: Floats, genes: Floats, best: Integers, worst: Integers, new: Floats
) -> None:
    cells = genes.shape[1]
    for island in range(window.start, window.stop):
        best_x, worst_x = genes[island, best[island]], genes[island, worst[island]]
        for cell in range(cells):
            stream = _stream(window, island, cell, BREED)
            row = (island - window.start) * cells + cell
            jaya_move(stream, box, genes[island, cell], best_x, worst_x, new[row])


@inlined
def _average(points: Floats, cols: int, mean: Floats, row_sum: Floats) -> None:
    """Add as the CPEs do: along each row of the mesh, and then down the rows."""
    cells, dim = points.shape
    share = 1 / cells
    for j in range(dim):
        mean[j] = 0.0
    for first in range(0, cells, cols):
        for j in range(dim):
            row_sum[j] = 0.0
        for cell in range(first, min(first + cols, cells)):
            for j in range(dim):
                row_sum[j] += points[cell, j] * share
        for j in range(dim):
            mean[j] += row_sum[j]


@inlined
def _stream(window: Window, island: int, cell: int, purpose: int) -> np.uint64:
    number = window.first_island + island
    return open_stream(window.rules.seed, number, cell, window.generation, purpose)

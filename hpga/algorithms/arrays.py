"""Many islands as plain arrays, and the compiled steps on them that the algorithms share.

This is what the fast engine evolves. Time plays no part.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.plan import BEST_EVER_CELL, EMIGRANT_CELL, REPLACED_CELL, BinaryPlan, Plan
from hpga.algorithms.state import Integers, MigrantBuffers, Snapshot
from hpga.evolution import operators, selection
from hpga.evolution.compiler import inlined, lean
from hpga.evolution.rules import EXTREME, Floats, Grid, Rules
from hpga.evolution.streams import EMIGRATE, MAKE_ROOM

Int32s = NDArray[np.int32]


class Window(NamedTuple):
    """What a loop works on: the islands at indices `start` to `stop`, in one generation."""

    rules: Rules
    first_island: int
    """The number in the whole run of the island at index 0. Random streams go by that."""
    start: int
    stop: int
    generation: int


class Trials(NamedTuple):
    """Individuals that await their values, one a row."""

    genes: NDArray[Any]
    points: Floats
    values: Floats
    homes: Integers
    """The cell that each belongs to, counted across the islands of the `Snapshot`."""


class Migrants(NamedTuple):
    """One side of a `MigrantBuffers`, by island and turn."""

    genes: NDArray[Any]
    fitness: Floats
    cells: Int32s
    """Where each comes from, or goes."""
    counts: Int32s
    """By island."""


class Islands:
    """The populations, migrants and facts of some `islands`, which all threads share.

    `capacity` is the most migrants that can arrive on one island at once.
    """

    def __init__(
        self, plan: Plan, batch_type: "type[Batch]", islands: range, capacity: int
    ) -> None:
        count, size = len(islands), plan.settings.migration.size
        self.plan, self._batch_type, self.first = plan, batch_type, islands.start
        self.state = plan.blank_snapshot(count)
        fields = [("genes", plan.gene_type, (plan.gene_count,)), ("fitness", np.float64)]
        record = np.dtype(fields, align=True)
        self.buffers = buffers = MigrantBuffers.blank(count, size, capacity, record.itemsize)
        self.leaving = _migrants(buffers.emigrants.view(record)[..., 0], buffers.departures)
        self.arriving = _migrants(buffers.immigrants.view(record)[..., 0], buffers.arrivals)
        self.extremes = np.zeros((count, 2))
        """The best and the worst value, as the latest generation left them."""
        shared: dict[str, NDArray[Any]] = {
            EMIGRANT_CELL: self.leaving.cells,
            REPLACED_CELL: self.arriving.cells,
            BEST_EVER_CELL: self.state.best_cell,
        }
        self.facts = {fact: shared.get(fact, np.zeros(count, np.int64)) for fact in plan.facts}
        """By island. The algorithm's steps write them, and the engine logs them."""

    def batch(self, max_islands: int) -> "Batch":
        """A work space in which one thread can take up to `max_islands` at a time."""
        return self._batch_type(self, max_islands)


class Batch:
    """One thread's work space. Each method is a step on the islands of its `window`.

    An algorithm's subclass adds the steps that make trials.
    """

    def __init__(self, islands: Islands, max_islands: int) -> None:
        self.islands, self.state, self.facts = islands, islands.state, islands.facts
        self.plan = plan = islands.plan
        rows, dim = max_islands * plan.cells, plan.objective.dim
        genes, points = np.zeros((rows, plan.gene_count), plan.gene_type), np.zeros((rows, dim))
        self.trials = Trials(genes, points, np.zeros(rows), np.zeros(rows, np.int64))
        self.cell_counts: dict[str, Integers] = {}
        """For each `Count` of the CPEs, every cell's counts, summed since they were cleared."""
        self._scores = np.zeros(plan.cells)
        self.aim(0, 0, 0)

    def aim(self, start: int, stop: int, generation: int) -> None:
        """Set the window for the steps that follow."""
        self.window = Window(self.plan.rules, self.islands.first, start, stop, generation)
        self.span = start, stop
        """For loops that draw no random numbers: Numba is slower to pass a whole window."""
        self.trial_count = (stop - start) * self.plan.cells
        """One for each cell, unless a step that makes fewer lowers it."""

    def evaluate(self) -> None:
        """Give the trials their values."""
        trials, count = self.trials, self.trial_count
        if count:
            self.plan.objective.evaluate_into(trials.points[:count], trials.values[:count])

    def adopt_values(self) -> None:
        """Make each trial's value the fitness of its home, which has its genes already."""
        _adopt_values(self.state, self.trials, self.trial_count)

    def evaluate_in_place(self) -> None:
        """Evaluate trials that are already in the population."""
        self.evaluate()
        self.adopt_values()

    def keep_the_better(self) -> None:
        """Evaluate a trial for every cell. It replaces the cell's own if it is strictly better."""
        self.evaluate()
        _keep_the_better(*self.span, self.state, self.trials)

    def find_best_and_worst(self) -> None:
        """Note each island's extremes. By default they are the first to leave and be replaced."""
        best, worst = self.islands.leaving.cells, self.islands.arriving.cells
        find_best_and_worst(*self.span, self.state.fitness, best, worst, self.islands.extremes)

    def emigrate(self) -> None:
        """Choose the emigrants, and copy them to the buffers."""
        self._choose(EMIGRATE, self.plan.rules.emigrants, self.islands.leaving)
        _copy_out(*self.span, self.state, self.islands.leaving)

    def make_room(self) -> None:
        """Choose the cells that immigrants will replace."""
        self._choose(MAKE_ROOM, self.plan.rules.replaced, self.islands.arriving)

    def immigrate(self) -> None:
        """Make room, and copy the immigrants in from the buffers."""
        self.make_room()
        _copy_in(*self.span, self.state, self.islands.arriving)

    def _choose(self, purpose: int, choice: int, migrants: Migrants) -> None:
        if choice != EXTREME or migrants.cells.shape[1] > 1:
            fitness, extremes = self.state.fitness, self.islands.extremes
            _choose_migrants(self.window, purpose, fitness, extremes, migrants, self._scores)


class BinaryBatch(Batch):
    """A batch whose chromosomes are bits."""

    plan: BinaryPlan

    def randomise(self) -> None:
        """Give every cell random genes, and make them the trials."""
        _randomise(self.window, self.plan.grid, self.state, self.trials)

    def mutate_trials(self) -> Integers:
        """Mutate and decode a trial for every cell. Returns the flips, by island and cell."""
        flips = np.empty((self.window.stop - self.window.start, self.plan.cells), np.int64)
        _mutate_trials(self.window, self.plan.grid, self.trials, flips)
        return flips


def _migrants(records: NDArray[np.void], counts: Int32s) -> Migrants:
    return Migrants(records["genes"], records["fitness"], np.zeros(records.shape, np.int32), counts)


@lean
def _randomise(window: Window, grid: Grid, state: Snapshot, trials: Trials) -> None:
    cells, row = state.genes.shape[1], 0
    for island in range(window.start, window.stop):
        for cell in range(cells):
            genes = state.genes[island, cell]
            operators.initialise(window.rules, window.first_island + island, cell, genes)
            operators.decode(grid, genes, trials.points[row])
            trials.homes[row] = island * cells + cell
            row += 1


@lean
def _mutate_trials(window: Window, grid: Grid, trials: Trials, flips: Integers) -> None:
    rules, first_island, start, stop, generation = window
    cells, row = flips.shape[1], 0
    for island in range(start, stop):
        for cell in range(cells):
            genes, number = trials.genes[row], first_island + island
            flips[island - start, cell] = operators.mutate(rules, number, cell, generation, genes)
            operators.decode(grid, genes, trials.points[row])
            trials.homes[row] = island * cells + cell
            row += 1


@lean
def _adopt_values(state: Snapshot, trials: Trials, count: int) -> None:
    for row in range(count):
        island, cell = divmod(trials.homes[row], state.genes.shape[1])
        state.fitness[island, cell] = trials.values[row]
        _note_evaluation(state, island, cell, trials, row)


@lean
def _keep_the_better(start: int, stop: int, state: Snapshot, trials: Trials) -> None:
    row = 0
    for island in range(start, stop):
        for cell in range(state.genes.shape[1]):
            _note_evaluation(state, island, cell, trials, row)
            if selection.is_better(trials.values[row], state.fitness[island, cell]):
                state.fitness[island, cell] = trials.values[row]
                _copy(trials.genes[row], state.genes[island, cell])
            row += 1


@lean
def find_best_and_worst(
    start: int,
    stop: int,
    fitness: Floats,
    best: NDArray[Any],
    worst: NDArray[Any],
    extremes: Floats,
) -> None:
    """For each island, set column 0 of `best` and `worst` to cells, and `extremes` to values."""
    for island in range(start, stop):
        values = fitness[island]
        lowest = highest = 0
        for cell in range(1, len(values)):
            if selection.is_better(values[cell], values[lowest]):
                lowest = cell
            if selection.is_better(values[highest], values[cell]):
                highest = cell
        best[island, 0], worst[island, 0] = lowest, highest
        extremes[island, 0], extremes[island, 1] = values[lowest], values[highest]


@lean
def _choose_migrants(
    window: Window,
    purpose: int,
    fitness: Floats,
    extremes: Floats,
    migrants: Migrants,
    scores: Floats,
) -> None:
    rules, first_island, start, stop, generation = window
    choice = rules.emigrants if purpose == EMIGRATE else rules.replaced
    for island in range(start, stop):
        cells, ends = migrants.cells[island], (extremes[island, 0], extremes[island, 1])
        for cell in range(len(scores)):
            scores[cell] = selection.migration_score(
                rules, purpose, first_island + island, cell, generation, fitness[island, cell], ends
            )
        for turn in range(migrants.counts[island]):
            if turn > 0 or choice != EXTREME:
                lowest = 0
                for cell in range(1, len(scores)):
                    if selection.is_better(scores[cell], scores[lowest]):
                        lowest = cell
                cells[turn] = lowest
            scores[cells[turn]] = np.nan


@lean
def _copy_out(start: int, stop: int, state: Snapshot, migrants: Migrants) -> None:
    for island in range(start, stop):
        for turn in range(migrants.counts[island]):
            cell = migrants.cells[island, turn]
            _copy(state.genes[island, cell], migrants.genes[island, turn])
            migrants.fitness[island, turn] = state.fitness[island, cell]


@lean
def _copy_in(start: int, stop: int, state: Snapshot, migrants: Migrants) -> None:
    for island in range(start, stop):
        for turn in range(migrants.counts[island]):
            cell = migrants.cells[island, turn]
            _copy(migrants.genes[island, turn], state.genes[island, cell])
            state.fitness[island, cell] = migrants.fitness[island, turn]


@inlined
def _note_evaluation(state: Snapshot, island: int, cell: int, trials: Trials, row: int) -> None:
    """Keep what a reduction over the cells' own bests would give."""
    value = trials.values[row]
    state.evaluations[island] += 1
    if math.isnan(value):
        state.nan_evaluations[island] += 1
    if selection.outranks(value, cell, state.best_value[island], state.best_cell[island]):
        state.best_value[island], state.best_cell[island] = value, cell
        _copy(trials.points[row], state.best_x[island])


@inlined
def _copy(source: NDArray[np.generic], target: NDArray[np.generic]) -> None:
    # A slice assignment takes Numba seconds to compile.
    for place in range(len(source)):
        target[place] = source[place]

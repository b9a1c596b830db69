"""Algorithm 2's steps on whole islands, as compiled loops for the fast engine."""

import math

import numpy as np

from hpga.algorithms.arrays import BinaryBatch, Int32s, Islands, Trials, Window
from hpga.algorithms.cellular.plan import HAS_MUTANT, MAX_FLIPS, CellularPlan
from hpga.algorithms.state import Integers, Snapshot
from hpga.evolution import operators, selection
from hpga.evolution.compiler import lean
from hpga.evolution.prefetching import prefetch
from hpga.evolution.rules import Floats, Grid


class CellularBatch(BinaryBatch):
    """Each method leaves the genes as the CPEs' program of the same step does."""

    plan: CellularPlan

    def __init__(self, islands: Islands, max_islands: int) -> None:
        super().__init__(islands, max_islands)
        plan = self.plan
        neighbors = plan.neighborhood.table
        wheel, parents = np.zeros(neighbors.shape[1]), np.zeros((plan.cells, 2), np.int64)
        # A child that is yet to mutate is decoded after that.
        decodes = plan.settings.mutation.when == "after"
        self._breeding = neighbors, wheel, np.zeros(plan.cells), parents, decodes
        # The user's objective must see every call. Ours give a clone the value of its parent.
        self._skips_clones = decodes and plan.objective.code is not None
        self._clone_values = np.zeros(len(self.trials.values))
        self.cell_counts[MAX_FLIPS] = np.zeros(plan.cells, np.int64)

    def initialise(self) -> None:
        """Draw a random individual for every cell, and evaluate it."""
        self.randomise()
        self.evaluate_in_place()

    def breed(self) -> None:
        """Make a trial for every cell, from two of its neighbours."""
        arrays = self.window, self.plan.grid, self.state, self.trials, *self._breeding
        self.trial_count = _breed(*arrays, self._skips_clones, self._clone_values)

    def keep_the_better(self) -> None:
        """The CPEs evaluate every child. The host need not, and still counts them all."""
        if self._skips_clones:
            self.evaluate()
            grid, clone_values = self.plan.grid, self._clone_values
            _keep_the_better(*self.span, grid, self.state, self.trials, clone_values)
        else:
            super().keep_the_better()

    def mutate(self) -> None:
        """Mutate the population. The mutants alone become the trials."""
        counts = self.facts[MAX_FLIPS], self.facts[HAS_MUTANT], self.cell_counts[MAX_FLIPS]
        self.trial_count = _mutate(self.window, self.plan.grid, self.state, self.trials, *counts)

    def mutate_children(self) -> None:
        """Mutate the trials that `breed` made."""
        flips = self.mutate_trials()
        self.facts[MAX_FLIPS][slice(*self.span)] = flips.max(axis=1)
        self.cell_counts[MAX_FLIPS] += flips.sum(axis=0)


@lean
def _breed(
    window: Window,
    grid: Grid,
    state: Snapshot,
    trials: Trials,
    neighbors: Int32s,
    wheel: Floats,
    weights: Floats,
    parents: Integers,
    decodes: bool,
    skips_clones: bool,
    clone_values: Floats,
) -> int:
    """`neighbors` has a row for each cell: how many it has, then who they are.

    Returns how many points there are to evaluate. A child that equals a parent may have none: its
    value is then in `clone_values`, and its place in `trials.homes` is -1. Any other child has the
    row of its point there.

    Each stage has a loop of its own, so that the processor can overlap the cells' work.
    """
    rules, first_island, start, stop, generation = window
    cells, row, points = state.genes.shape[1], 0, 0
    for island in range(start, stop):
        genes, fitness, number = state.genes[island], state.fitness[island], first_island + island
        for cell in range(cells):
            weights[cell] = selection.weight_of(fitness[cell], rules.lower_bound, 0.0)
        for cell in range(cells):
            prefetch(genes[cell])
            count, total = np.uint32(neighbors[cell, 0]), 0.0
            if math.isnan(rules.lower_bound):  # Then a weight depends on whose neighbour it is.
                for slot in range(count):
                    wheel[slot] = fitness[np.uint32(neighbors[cell, 1 + slot])]
                selection.accumulate_weights(wheel[:count], rules.lower_bound)
            else:
                for slot in range(count):
                    total += weights[np.uint32(neighbors[cell, 1 + slot])]
                    wheel[slot] = total
            one, other = selection.choose_parents(rules, number, cell, generation, wheel[:count])
            parents[cell, 0] = neighbors[cell, 1 + one]
            parents[cell, 1] = neighbors[cell, 1 + other]
        for cell in range(cells):
            first, second = genes[parents[cell, 0]], genes[parents[cell, 1]]
            child = trials.genes[row + cell]
            operators.cross(rules, number, cell, generation, first, second, child)
            unlike_first = unlike_second = np.uint32(not skips_clones)
            for gene in range(len(child)):
                unlike_first = np.uint32(unlike_first | child[gene] ^ first[gene])
                unlike_second = np.uint32(unlike_second | child[gene] ^ second[gene])
            is_new = (unlike_first != 0) & (unlike_second != 0)
            clone_values[row + cell] = fitness[parents[cell, 1 if unlike_first else 0]]
            trials.homes[row + cell] = points if is_new else -1
            points += is_new
        if decodes:
            for place in range(row, row + cells):
                if trials.homes[place] >= 0:
                    operators.decode(grid, trials.genes[place], trials.points[trials.homes[place]])
        row += cells
    return points


@lean
def _keep_the_better(
    start: int, stop: int, grid: Grid, state: Snapshot, trials: Trials, clone_values: Floats
) -> None:
    cells, row = state.genes.shape[1], 0
    for island in range(start, stop):
        best, best_cell, best_row = state.best_value[island], state.best_cell[island], -1
        for cell in range(cells):
            point = trials.homes[row]
            value = trials.values[point] if point >= 0 else clone_values[row]
            if math.isnan(value):
                state.nan_evaluations[island] += 1
            if selection.outranks(value, cell, best, best_cell):
                best, best_cell, best_row = value, cell, row
            if selection.is_better(value, state.fitness[island, cell]):
                state.fitness[island, cell] = value
                for gene in range(state.genes.shape[2]):
                    state.genes[island, cell, gene] = trials.genes[row, gene]
            row += 1
        state.evaluations[island] += cells
        if best_row >= 0:
            state.best_value[island], state.best_cell[island] = best, best_cell
            operators.decode(grid, trials.genes[best_row], state.best_x[island])


@lean
def _mutate(
    window: Window,
    grid: Grid,
    state: Snapshot,
    trials: Trials,
    max_flips: Integers,
    has_mutant: Integers,
    flips_by_cell: Integers,
) -> int:
    """Leaves the mutants as trials, and returns how many there are."""
    rules, first_island, start, stop, generation = window
    cells, row = state.genes.shape[1], 0
    for island in range(start, stop):
        most = 0
        for cell in range(cells):
            genes = state.genes[island, cell]
            flips = operators.mutate(rules, first_island + island, cell, generation, genes)
            if flips:
                most = max(most, flips)
                flips_by_cell[cell] += flips
                operators.decode(grid, genes, trials.points[row])
                trials.homes[row] = island * cells + cell
                row += 1
        max_flips[island], has_mutant[island] = most, most > 0
    return row

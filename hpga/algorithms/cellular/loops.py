"""The steps as compiled loops over whole islands: those from `start` to `stop` of a `Snapshot`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.steps import Integers, Snapshot
from hpga.evolution import operators
from hpga.evolution.compiler import inlined, lean
from hpga.evolution.prefetching import prefetch
from hpga.evolution.rules import Floats, Genes, Grid, Rules

Facts = NDArray[np.int32]


class Trials(NamedTuple):
    """Individuals that await their values, one a row."""

    genes: Genes
    points: Floats
    values: Floats
    homes: Integers
    """The cell that each belongs to, counted across the islands of the `Snapshot`."""


@lean
def initialise(
    rules: Rules,
    grid: Grid,
    state: Snapshot,
    trials: Trials,
    first_island: int,
    start: int,
    stop: int,
) -> int:
    cells, row = state.genes.shape[1], 0
    for island in range(start, stop):
        for cell in range(cells):
            genes = state.genes[island, cell]
            operators.initialise(rules, first_island + island, cell, genes)
            operators.decode(grid, genes, trials.points[row])
            trials.homes[row] = island * cells + cell
            row += 1
    return row


@lean
def breed(
    rules: Rules,
    grid: Grid,
    state: Snapshot,
    trials: Trials,
    first_island: int,
    start: int,
    stop: int,
    generation: int,
    neighbors: Facts,
    wheel: Floats,
    matings: Integers,
) -> int:
    """`neighbors` has a row for each cell: how many it has, then who they are.

    Each stage has a loop of its own, so that the processor can overlap the cells' work.
    """
    _, cells, dim = state.genes.shape
    width, row = rules.bits_per_gene, 0
    for island in range(start, stop):
        genes, fitness = state.genes[island], state.fitness[island]
        for cell in range(cells):
            prefetch(genes[cell])
            count = np.uint32(neighbors[cell, 0])
            for slot in range(count):
                wheel[slot] = fitness[np.uint32(neighbors[cell, 1 + slot])]
            first, second, matings[cell, 2] = operators.plan_child(
                rules, first_island + island, cell, generation, wheel[:count], dim * width
            )
            matings[cell, 0] = neighbors[cell, 1 + first]
            matings[cell, 1] = neighbors[cell, 1 + second]
        for cell in range(cells):
            first, second, cut_bit = matings[cell, 0], matings[cell, 1], matings[cell, 2]
            operators.cross(genes[first], genes[second], cut_bit, width, trials.genes[row + cell])
        for cell in range(cells):
            operators.decode(grid, trials.genes[row + cell], trials.points[row + cell])
        row += cells
    return row


@lean
def keep_the_better(state: Snapshot, trials: Trials, start: int, stop: int) -> None:
    row = 0
    for island in range(start, stop):
        for cell in range(state.genes.shape[1]):
            _note_evaluation(state, island, cell, trials, row)
            if operators.is_better(trials.values[row], state.fitness[island, cell]):
                state.fitness[island, cell] = trials.values[row]
                _copy(trials.genes[row], state.genes[island, cell])
            row += 1


@lean
def mutate(
    rules: Rules,
    grid: Grid,
    state: Snapshot,
    trials: Trials,
    first_island: int,
    start: int,
    stop: int,
    generation: int,
    most_flips: Facts,
    has_mutant: Facts,
    flips_by_cell: Integers,
) -> int:
    """Leaves the mutants as trials, and returns how many there are."""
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
        most_flips[island], has_mutant[island] = most, most > 0
    return row


@lean
def adopt_values(state: Snapshot, trials: Trials, count: int) -> None:
    for row in range(count):
        island, cell = divmod(trials.homes[row], state.genes.shape[1])
        state.fitness[island, cell] = trials.values[row]
        _note_evaluation(state, island, cell, trials, row)


@lean
def find_best_and_worst(fitness: Floats, start: int, stop: int, best: Facts, worst: Facts) -> None:
    for island in range(start, stop):
        values = fitness[island]
        lowest = highest = 0
        for cell in range(1, len(values)):
            if operators.is_better(values[cell], values[lowest]):
                lowest = cell
            if operators.is_better(values[highest], values[cell]):
                highest = cell
        best[island], worst[island] = lowest, highest


@lean
def copy_out(
    state: Snapshot, start: int, stop: int, cells: Facts, genes: Genes, fitness: Floats
) -> None:
    for island in range(start, stop):
        _copy(state.genes[island, cells[island]], genes[island])
        fitness[island] = state.fitness[island, cells[island]]


@lean
def copy_in(
    state: Snapshot, start: int, stop: int, cells: Facts, genes: Genes, fitness: Floats
) -> None:
    for island in range(start, stop):
        _copy(genes[island], state.genes[island, cells[island]])
        state.fitness[island, cells[island]] = fitness[island]


@inlined
def _note_evaluation(state: Snapshot, island: int, cell: int, trials: Trials, row: int) -> None:
    """Keep what a reduction over the cells' own bests would give."""
    value = trials.values[row]
    state.evaluations[island] += 1
    if operators.outranks(value, cell, state.best_value[island], state.best_cell[island]):
        state.best_value[island], state.best_cell[island] = value, cell
        _copy(trials.points[row], state.best_x[island])


@inlined
def _copy(source: NDArray[np.generic], target: NDArray[np.generic]) -> None:
    # A slice assignment takes Numba seconds to compile.
    for place in range(len(source)):
        target[place] = source[place]

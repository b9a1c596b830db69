"""The steps as compiled loops over whole islands: those from `start` to `stop` of a `Snapshot`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.steps import Integers, Snapshot
from hpga.evolution import operators
from hpga.evolution.compiler import compiled, inlined
from hpga.evolution.rules import Floats, Genes, Grid, Rules

Facts = NDArray[np.int32]


class Trials(NamedTuple):
    """Individuals that await their values, one a row."""

    genes: Genes
    points: Floats
    values: Floats
    homes: Integers
    """The cell that each belongs to, counted across the islands of the `Snapshot`."""


@compiled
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


@compiled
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
) -> int:
    """`neighbors` has a row for each cell: how many it has, then who they are."""
    _, cells, dim = state.genes.shape
    width, row = rules.bits_per_gene, 0
    for island in range(start, stop):
        genes, fitness = state.genes[island], state.fitness[island]
        for cell in range(cells):
            count, candidates = neighbors[cell, 0], neighbors[cell, 1:]
            for slot in range(count):
                wheel[slot] = fitness[candidates[slot]]
            first, second, cut_bit = operators.plan_child(
                rules, first_island + island, cell, generation, wheel[:count], dim * width
            )
            child = trials.genes[row]
            operators.cross(
                genes[candidates[first]], genes[candidates[second]], cut_bit, width, child
            )
            operators.decode(grid, child, trials.points[row])
            row += 1
    return row


@compiled
def keep_the_better(state: Snapshot, trials: Trials, start: int, stop: int) -> None:
    row = 0
    for island in range(start, stop):
        for cell in range(state.genes.shape[1]):
            _note_evaluation(state, island, cell, trials, row)
            if operators.is_better(trials.values[row], state.fitness[island, cell]):
                state.fitness[island, cell] = trials.values[row]
                _copy(trials.genes[row], state.genes[island, cell])
            row += 1


@compiled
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


@compiled
def adopt_values(state: Snapshot, trials: Trials, count: int) -> None:
    for row in range(count):
        island, cell = divmod(trials.homes[row], state.genes.shape[1])
        state.fitness[island, cell] = trials.values[row]
        _note_evaluation(state, island, cell, trials, row)


@compiled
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


@compiled
def copy_out(
    state: Snapshot, start: int, stop: int, cells: Facts, genes: Genes, fitness: Floats
) -> None:
    for island in range(start, stop):
        _copy(state.genes[island, cells[island]], genes[island])
        fitness[island] = state.fitness[island, cells[island]]


@compiled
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

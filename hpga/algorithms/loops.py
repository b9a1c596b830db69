"""Compiled loops that the algorithms share, over the islands from `start` to `stop`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.state import Integers, Snapshot
from hpga.evolution import operators, selection
from hpga.evolution.compiler import inlined, lean
from hpga.evolution.rules import EXTREME, Floats, Grid, Rules
from hpga.evolution.streams import EMIGRATE

Facts = NDArray[np.int32]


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
    cells: Facts
    """Where each comes from, or goes."""
    counts: Facts
    """By island."""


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
def mutate_children(
    rules: Rules,
    grid: Grid,
    state: Snapshot,
    trials: Trials,
    first_island: int,
    start: int,
    stop: int,
    generation: int,
    flips: Integers,
) -> None:
    """Mutate and decode a trial for every cell. `flips` is by trial."""
    cells, row = state.genes.shape[1], 0
    for island in range(start, stop):
        for cell in range(cells):
            genes = trials.genes[row]
            flips[row] = operators.mutate(rules, first_island + island, cell, generation, genes)
            operators.decode(grid, genes, trials.points[row])
            trials.homes[row] = island * cells + cell
            row += 1


@lean
def adopt_values(state: Snapshot, trials: Trials, count: int) -> None:
    for row in range(count):
        island, cell = divmod(trials.homes[row], state.genes.shape[1])
        state.fitness[island, cell] = trials.values[row]
        note_evaluation(state, island, cell, trials, row)


@lean
def keep_the_better(state: Snapshot, trials: Trials, start: int, stop: int) -> None:
    row = 0
    for island in range(start, stop):
        for cell in range(state.genes.shape[1]):
            note_evaluation(state, island, cell, trials, row)
            if selection.is_better(trials.values[row], state.fitness[island, cell]):
                state.fitness[island, cell] = trials.values[row]
                _copy(trials.genes[row], state.genes[island, cell])
            row += 1


@lean
def find_best_and_worst(
    fitness: Floats, start: int, stop: int, best: Facts, worst: Facts, extremes: Floats
) -> None:
    """The two cells are the choices of a migration's first turn."""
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
def choose_migrants(
    rules: Rules,
    purpose: int,
    fitness: Floats,
    extremes: Floats,
    migrants: Migrants,
    first_island: int,
    start: int,
    stop: int,
    generation: int,
    scores: Floats,
) -> None:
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
def copy_out(state: Snapshot, start: int, stop: int, migrants: Migrants) -> None:
    for island in range(start, stop):
        for turn in range(migrants.counts[island]):
            cell = migrants.cells[island, turn]
            _copy(state.genes[island, cell], migrants.genes[island, turn])
            migrants.fitness[island, turn] = state.fitness[island, cell]


@lean
def copy_in(state: Snapshot, start: int, stop: int, migrants: Migrants) -> None:
    for island in range(start, stop):
        for turn in range(migrants.counts[island]):
            cell = migrants.cells[island, turn]
            _copy(migrants.genes[island, turn], state.genes[island, cell])
            state.fitness[island, cell] = migrants.fitness[island, turn]


@inlined
def note_evaluation(state: Snapshot, island: int, cell: int, trials: Trials, row: int) -> None:
    """Keep what a reduction over the cells' own bests would give."""
    value = trials.values[row]
    state.evaluations[island] += 1
    if value != value:
        state.nan_evaluations[island] += 1
    if selection.outranks(value, cell, state.best_value[island], state.best_cell[island]):
        state.best_value[island], state.best_cell[island] = value, cell
        _copy(trials.points[row], state.best_x[island])


@inlined
def _copy(source: NDArray[np.generic], target: NDArray[np.generic]) -> None:
    # A slice assignment takes Numba seconds to compile.
    for place in range(len(source)):
        target[place] = source[place]

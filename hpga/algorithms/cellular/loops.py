"""Algorithm 2's own steps as compiled loops, over the islands from `start` to `stop`."""

import numpy as np

from hpga.algorithms.loops import Facts, Trials
from hpga.algorithms.state import Integers, Snapshot
from hpga.evolution import operators, selection
from hpga.evolution.compiler import lean
from hpga.evolution.prefetching import prefetch
from hpga.evolution.rules import Floats, Grid, Rules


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
    parents: Integers,
    decodes: bool,
) -> int:
    """`neighbors` has a row for each cell: how many it has, then who they are.

    Each stage has a loop of its own, so that the processor can overlap the cells' work.
    """
    cells, row = state.genes.shape[1], 0
    for island in range(start, stop):
        genes, fitness, number = state.genes[island], state.fitness[island], first_island + island
        for cell in range(cells):
            prefetch(genes[cell])
            count = np.uint32(neighbors[cell, 0])
            for slot in range(count):
                wheel[slot] = fitness[np.uint32(neighbors[cell, 1 + slot])]
            selection.accumulate_weights(wheel[:count], rules.lower_bound)
            one, other = selection.choose_parents(rules, number, cell, generation, wheel[:count])
            parents[cell, 0] = neighbors[cell, 1 + one]
            parents[cell, 1] = neighbors[cell, 1 + other]
        for cell in range(cells):
            first, second = genes[parents[cell, 0]], genes[parents[cell, 1]]
            operators.cross(
                rules, number, cell, generation, first, second, trials.genes[row + cell]
            )
        for cell in range(cells * decodes):
            operators.decode(grid, trials.genes[row + cell], trials.points[row + cell])
        row += cells
    return row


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
    max_flips: Facts,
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
        max_flips[island], has_mutant[island] = most, most > 0
    return row

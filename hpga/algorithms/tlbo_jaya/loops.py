"""The equations over the islands from `start` to `stop`. Each loop makes a trial for every cell."""

from typing import NamedTuple

from hpga.algorithms.loops import Facts, Trials
from hpga.algorithms.state import Snapshot
from hpga.algorithms.tlbo_jaya import equations
from hpga.algorithms.tlbo_jaya.equations import Turn
from hpga.evolution.compiler import inlined, lean
from hpga.evolution.rules import Floats


class Span(NamedTuple):
    seed: int
    first_island: int
    start: int
    stop: int
    generation: int


@lean
def initialise(span: Span, box: Floats, state: Snapshot, trials: Trials) -> None:
    cells = state.genes.shape[1]
    for island in range(span.start, span.stop):
        for cell in range(cells):
            row = (island - span.start) * cells + cell
            equations.initialise(_turn(span, island, cell), box, state.genes[island, cell])
            for j in range(box.shape[1]):
                trials.points[row, j] = state.genes[island, cell, j]
            trials.homes[row] = island * cells + cell


@lean
def teach(
    span: Span, box: Floats, genes: Floats, best: Facts, cols: int, sums: Floats, new: Floats
) -> None:
    cells = genes.shape[1]
    for island in range(span.start, span.stop):
        _average(genes[island], cols, sums[0], sums[1])
        teacher = genes[island, best[island, 0]]
        for cell in range(cells):
            turn, row = _turn(span, island, cell), (island - span.start) * cells + cell
            equations.teach(turn, box, genes[island, cell], teacher, sums[0], new[row])


@lean
def learn(
    span: Span, box: Floats, genes: Floats, fitness: Floats, pairing: int, new: Floats
) -> None:
    cells = genes.shape[1]
    for island in range(span.start, span.stop):
        x, values = genes[island], fitness[island]
        for cell in range(cells):
            turn, row = _turn(span, island, cell), (island - span.start) * cells + cell
            other = (cell + pairing + 1) % cells
            equations.learn(turn, box, x[cell], values[cell], x[other], values[other], new[row])


@lean
def jaya(span: Span, box: Floats, genes: Floats, best: Facts, worst: Facts, new: Floats) -> None:
    cells = genes.shape[1]
    for island in range(span.start, span.stop):
        leader, laggard = genes[island, best[island, 0]], genes[island, worst[island, 0]]
        for cell in range(cells):
            turn, row = _turn(span, island, cell), (island - span.start) * cells + cell
            equations.jaya(turn, box, genes[island, cell], leader, laggard, new[row])


@inlined
def _average(points: Floats, cols: int, mean: Floats, row_sum: Floats) -> None:
    """Add as `swsim.reduce` does: along each row of the mesh, and then down the rows."""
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
def _turn(span: Span, island: int, cell: int) -> Turn:
    return Turn(span.seed, span.first_island + island, cell, span.generation)

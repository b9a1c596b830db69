"""The operators of `de`, and the defaults of `real`. They use only what a user's own can."""

from typing import Any, Final

import numpy as np

from hpga.evolution.rules import Floats
from hpga.operators.operator import Operator


def differential(x: Floats, neighbors: Floats, values: Floats, cell: Any) -> Floats:
    """DE/rand/1/bin among the neighbours, with jDE's self-adaptation (Brest et al., 2006).

    The traits are the weight F and the crossover rate. A variable that leaves the box goes half way
    from `x` to the bound.
    """
    if cell.random() < 0.1:
        cell.traits[0] = 0.1 + 0.9 * cell.random()
    if cell.random() < 0.1:
        cell.traits[1] = cell.random()
    weight, rate, count = cell.traits[0], cell.traits[1], len(values)
    # Three different neighbours, by skipping those that are taken. A corner may have too few.
    a = cell.integers(count)
    b = (a + 1 + cell.integers(count - 1)) % count
    c = cell.integers(count - 2)
    c += c >= min(a, b)
    c += c >= max(a, b)
    base = neighbors[c] if count > 2 else x
    child, surely = np.empty(len(x)), cell.integers(len(x))
    for j in range(len(x)):
        moved = base[j] + weight * (neighbors[a, j] - neighbors[b, j])
        bound = min(max(moved, cell.lower[j]), cell.upper[j])
        moved = moved if moved == bound else 0.5 * (x[j] + bound)
        child[j] = moved if (cell.random() < rate) | (j == surely) else x[j]
    return child


def tournament(values: Floats, cell: Any) -> int:
    """The better of two neighbours."""
    one, other = cell.integers(len(values)), cell.integers(len(values))
    return other if values[other] < values[one] else one  # type: ignore[no-any-return]


def blend(first: Floats, second: Floats, cell: Any) -> Floats:
    """BLX-0.5 (Eshelman and Schaffer, 1993): each variable near or between the parents'."""
    for j in range(len(first)):
        first[j] += (2 * cell.random() - 0.5) * (second[j] - first[j])
    return first


def nudge(x: Floats, cell: Any) -> Floats:
    """One variable moves, by up to half its range over a random power of two below 2^20."""
    j, scale = cell.integers(len(x)), 1 << cell.integers(20)
    x[j] += (cell.random() - 0.5) * (cell.upper[j] - cell.lower[j]) / scale
    return x


DE: Final = {"update": Operator(differential, routine="built_in.c:differential", traits=(0.5, 0.9))}
DEFAULTS: Final = {
    "selection": Operator(tournament, routine="built_in.c:tournament"),
    "crossover": Operator(blend, routine="built_in.c:blend"),
    "mutation": Operator(nudge, routine="built_in.c:nudge"),
}

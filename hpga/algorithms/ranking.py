"""The best and the worst of the CPEs' values, by a reduction over the register buses."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import swsim
from hpga.algorithms.costs import COMPARE_RANKS
from hpga.evolution.selection import outranks

# The 24 data bytes of one packet.
_RANKS = np.dtype([("best", "f8"), ("worst", "f8"), ("best_cell", "i4"), ("worst_cell", "i4")])


class Ranking(NamedTuple):
    best: float
    worst: float
    best_cell: int
    worst_cell: int


async def rank(cpe: swsim.Cpe, value: float | None) -> Ranking:
    """Ties go to the lowest id. The last CPEs may give None, and then only help."""
    ranks = cpe.ldm.alloc(1, _RANKS)
    best, worst = (np.nan, -np.inf) if value is None else (value, value)
    ranks[0] = best, worst, cpe.id, cpe.id
    await swsim.reduce(cpe, ranks, _merge, ops=COMPARE_RANKS)
    found = Ranking(*ranks.item())
    cpe.ldm.free(ranks)
    return found


def _merge(one: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
    best, worst, best_cell, worst_cell = one.item()
    rival_best, rival_worst, rival_best_cell, rival_worst_cell = other.item()
    if outranks(rival_best, rival_best_cell, best, best_cell):
        best, best_cell = rival_best, rival_best_cell
    # With the ids crossed over, a tie for worst also goes to the lowest.
    if outranks(worst, rival_worst_cell, rival_worst, worst_cell):
        worst, worst_cell = rival_worst, rival_worst_cell
    return np.array([(best, worst, best_cell, worst_cell)], _RANKS)

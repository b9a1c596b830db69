"""The operations that a plain C version of each part would execute.

Every part has one count, whichever branches it takes.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Final

from hpga.algorithms.ldm import FLOAT_BYTES
from hpga.evolution.rules import PER_INDIVIDUAL, TWO_POINT, UNIFORM, Grid, Rules
from hpga.evolution.wire import Wire
from swsim import Ops

# A hash of three multiplies and seven shifts, adds and xors; and its scaling to a range.
_HASH: Final = Ops(int_multiplies=3, int_ops=7)
DRAW: Final = _HASH + Ops(int_ops=2, chained_flops=1)
# The generation, the purpose and the cell are hashed in.
OPEN_STREAM: Final = _HASH * 3

# Two values and their ids, each compared and selected.
COMPARE_RANKS: Final = Ops(accesses=4, flops=2, int_ops=6)
COMPARE_VALUES: Final = Ops(accesses=1, flops=1, int_ops=3)
COMBINE_FLAGS: Final = Ops(accesses=1, int_ops=1)


@dataclass(frozen=True)
class OperatorCosts:
    """The operations of each genetic operator, on one individual of bits."""

    initialise: Ops
    copy_record: Ops
    weigh_neighbor: Ops
    breed: Ops
    decode: Ops
    mutate: Ops
    """Without its flips, each of which adds `flip`."""
    flip: Ops


def operator_costs(wire: Wire, rules: Rules, grid: Grid) -> OperatorCosts:
    """Count the operators for this layout of a chromosome, these rules and this encoding."""
    # Packed, a gene is two words, shifted and masked. Otherwise each bit is a byte to move.
    gene = Ops(accesses=2, int_ops=4)
    if not wire.is_packed:
        gene = Ops(accesses=1, int_ops=2) * wire.bits_per_gene
    gap, flip = DRAW, DRAW + Ops(accesses=2, int_ops=3)
    if rules.mutation_unit != PER_INDIVIDUAL:
        # The distance to the first flip is drawn, and after each flip that to the next.
        gap += Ops(logs=1, flops=3)
        flip += gap
    # A copy of the chromosome, with one vector masked at each cut.
    cut, copy = DRAW + Ops(int_ops=8), Ops(vector_bytes=2 * wire.chromosome_bytes)
    crossover = copy + cut * (2 if rules.crossover == TWO_POINT else 1)
    if rules.crossover == UNIFORM:
        # Each word is blended under a mask, which a multiply spreads over bytes if need be.
        word = Ops(accesses=3, int_ops=5, int_multiplies=0 if wire.is_packed else 1)
        crossover = _HASH * (wire.length_bits / 64) + word * (wire.chromosome_bytes / 8)
    # Gray code takes an exclusive or for each byte, or five shifts and five of those for a word.
    gray = Ops(int_ops=10 if wire.is_packed else wire.bits_per_gene) if grid.is_gray else Ops()
    rounding = Ops(int_ops=2, flops=1) * int((grid.steps > 0).sum())
    return OperatorCosts(
        initialise=OPEN_STREAM + (_HASH + gene) * wire.genes,
        copy_record=Ops(vector_bytes=2 * wire.record_bytes),
        # The weight joins the running sum, which each of the two spins then scans.
        weigh_neighbor=_weighing_ops(rules) + Ops(accesses=4, chained_flops=1, flops=2, int_ops=5),
        # Two spins, and the chance of a crossover.
        breed=OPEN_STREAM + DRAW * 3 + crossover,
        decode=(gene + gray + Ops(int_ops=2, flops=2, accesses=1)) * wire.genes + rounding,
        mutate=OPEN_STREAM + gap + Ops(int_ops=1),
        flip=flip,
    )


@cache
def comparison_ops(dim: int) -> Ops:
    """Judging a new value: two comparisons, a swap of pointers, and a copy of the best point."""
    return Ops(flops=2, int_ops=4, accesses=4, vector_bytes=2 * dim * FLOAT_BYTES)


def scoring_ops(rules: Rules) -> Ops:
    """Scoring one individual, where migrants are chosen at random or by weight."""
    return OPEN_STREAM + DRAW + _weighing_ops(rules) + Ops(logs=1, divides=1)


def _weighing_ops(rules: Rules) -> Ops:
    is_window = math.isnan(rules.lower_bound)
    return Ops(flops=2, accesses=1) if is_window else Ops(flops=3, divides=1)

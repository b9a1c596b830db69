"""The genetic operators, each on one individual. Both engines call these and no others.

A chromosome is an array of genes. Bit j of gene g has weight 2^j and is bit g * L + j of the
chromosome, where L is the number of bits in a gene.
"""

import math
from typing import Final

import numpy as np

from hpga.evolution.compiler import inlined
from hpga.evolution.rules import PER_BIT, PER_INDIVIDUAL, Floats, Genes, Grid, Rules
from hpga.evolution.streams import BREED, INITIALISE, MUTATE, below, draw, open_stream, uniform

# Keeps the weight of an individual at the optimum finite.
_LEAST_ERROR: Final = 1e-12


@inlined
def initialise(rules: Rules, island: int, cell: int, genes: Genes) -> None:
    stream = open_stream(rules.seed, island, cell, 0, INITIALISE)
    for gene in range(len(genes)):
        genes[gene] = draw(stream, gene) >> np.uint64(64 - rules.bits_per_gene)


@inlined
def decode(grid: Grid, genes: Genes, point: Floats) -> None:
    lower, spacing, upper = grid
    for gene in range(len(genes)):
        coordinate = lower[gene] + genes[gene] * spacing[gene]
        # Rounding may put the last grid point just outside the box.
        point[gene] = coordinate if coordinate < upper[gene] else upper[gene]


@inlined
def is_better(value: float, other: float) -> bool:
    """Strictly lower, with NaN ranked last."""
    return value < other or (other != other and value == value)


@inlined
def outranks(value: float, place: int, other: float, other_place: int) -> bool:
    """Better, or else no worse and earlier."""
    return is_better(value, other) or (place < other_place and not is_better(other, value))


@inlined
def plan_child(
    rules: Rules, island: int, cell: int, generation: int, fitness: Floats, length_bits: int
) -> tuple[int, int, int]:
    """Spin the roulette twice over the candidates' `fitness`, which is overwritten.

    Returns the two parents' places among the candidates, and the bit where the second takes
    over. Without crossover that is `length_bits`: the child is a copy of the first.
    """
    stream = open_stream(rules.seed, island, cell, generation, BREED)
    accumulate_weights(fitness, rules.lower_bound)
    first, second = spin(fitness, uniform(stream, 0)), spin(fitness, uniform(stream, 1))
    crosses = uniform(stream, 2) < rules.crossover_rate
    return first, second, 1 + below(stream, 3, length_bits - 1) if crosses else length_bits


@inlined
def accumulate_weights(values: Floats, lower_bound: float) -> None:
    """Replace fitness values, lower being better, by the running sum of roulette weights."""
    worst = -math.inf
    if lower_bound != lower_bound:
        for value in values:
            if worst < value < math.inf:
                worst = value
    total = 0.0
    for place in range(len(values)):
        value = values[place]
        if not math.isfinite(value):
            weight = 0.0
        elif lower_bound == lower_bound:
            weight = 1.0 / (max(value - lower_bound, 0.0) + _LEAST_ERROR)
        else:
            weight = worst - value
        total += weight
        values[place] = total


@inlined
def spin(running_weights: Floats, fraction: float) -> int:
    """The slot that lies `fraction` of the way round the wheel. No weight means equal slots."""
    slots = len(running_weights)
    total = running_weights[slots - 1]
    if not 0 < total < math.inf:
        return int(fraction * slots)
    mark, slot = fraction * total, 0
    for place in range(slots - 1):  # Counting has no branch to mispredict.
        slot += running_weights[place] <= mark
    return slot


@inlined
def cross(first: Genes, second: Genes, cut_bit: int, bits_per_gene: int, child: Genes) -> None:
    """One-point crossover: the bits before `cut_bit` from `first`, the rest from `second`."""
    cut_gene = cut_bit // bits_per_gene
    for gene in range(len(child)):
        head, tail = first[gene], second[gene]
        child[gene] = head if gene < cut_gene else tail
    if cut_gene < len(child):
        low_bits = (1 << (cut_bit - cut_gene * bits_per_gene)) - 1
        child[cut_gene] = (first[cut_gene] & low_bits) | (second[cut_gene] & ~low_bits)


@inlined
def mutate(rules: Rules, island: int, cell: int, generation: int, genes: Genes) -> int:
    """Give each unit (the individual, a gene or a bit) its chance of one flip. Counts the flips."""
    stream = open_stream(rules.seed, island, cell, generation, MUTATE)
    rate, width = rules.mutation_rate, rules.bits_per_gene
    length_bits = len(genes) * width
    if rules.mutation_unit == PER_INDIVIDUAL:
        if uniform(stream, 0) >= rate:
            return 0
        _flip(genes, below(stream, 1, length_bits), width)
        return 1
    unit_bits = 1 if rules.mutation_unit == PER_BIT else width
    units, unit, flips = length_bits // unit_bits, 0.0, 0
    while rate > 0:
        # The gaps between flips are geometric, so the cost follows the flips and not the bits.
        unit += np.floor(math.log(1.0 - uniform(stream, 2 * flips)) / math.log1p(-rate))
        if not unit < units:
            break
        _flip(genes, int(unit) * unit_bits + below(stream, 2 * flips + 1, unit_bits), width)
        unit += 1
        flips += 1
    return flips


@inlined
def _flip(genes: Genes, bit: int, bits_per_gene: int) -> None:
    genes[bit // bits_per_gene] ^= 1 << (bit % bits_per_gene)

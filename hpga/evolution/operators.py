"""The operators on chromosomes, for the fast engine. hpga/routines/bits.c has the same in C.

A chromosome is an array of genes. Bit j of gene g has weight 2^j and is bit g * L + j of the
chromosome, where L is the number of bits in a gene. The arguments `island`, `cell` and
`generation` only choose the random numbers.
"""

import math

import numpy as np

from hpga.evolution.compiler import inlined
from hpga.evolution.rules import (
    PER_BIT,
    PER_INDIVIDUAL,
    TWO_POINT,
    UNIFORM,
    Floats,
    Genes,
    Grid,
    Rules,
)
from hpga.evolution.streams import BREED, INITIALISE, MUTATE, below, draw, open_stream, uniform


@inlined
def initialise(rules: Rules, island: int, cell: int, genes: Genes) -> None:
    """Fill `genes` with random bits."""
    stream = open_stream(rules.seed, island, cell, 0, INITIALISE)
    for gene in range(len(genes)):
        genes[gene] = draw(stream, gene) >> np.uint64(64 - rules.bits_per_gene)


@inlined
def decode(grid: Grid, genes: Genes, point: Floats) -> None:
    """Write the point of `grid` that `genes` stand for to `point`."""
    lower, spacing, upper, steps, is_gray, is_plain = grid
    if is_plain:
        for gene in range(len(genes)):
            coordinate = lower[gene] + genes[gene] * spacing[gene]
            # Rounding may put the last grid point just outside the box.
            point[gene] = coordinate if coordinate < upper[gene] else upper[gene]
        return
    for gene in range(len(genes)):
        distance = (_from_gray(genes[gene]) if is_gray else genes[gene]) * spacing[gene]
        step = steps[gene]
        coordinate = lower[gene] + (np.floor(distance) * step if step > 0 else distance)
        point[gene] = coordinate if coordinate < upper[gene] else upper[gene]


@inlined
def cross(
    rules: Rules, island: int, cell: int, generation: int, first: Genes, second: Genes, child: Genes
) -> None:
    """Write a child of two parents to `child`. Swapping the parents gives its complement.

    Where the crossover rate decides against crossing, the child is a copy of `first`.
    """
    stream, width = open_stream(rules.seed, island, cell, generation, BREED), rules.bits_per_gene
    length_bits = len(child) * width
    # Draws 0 and 1 chose the parents.
    if uniform(stream, 2) >= rules.crossover_rate:
        splice(first, second, length_bits, width, child)
    elif rules.crossover == UNIFORM:
        for gene in range(len(child)):
            mask = np.uint32(draw(stream, 3 + gene) >> np.uint64(32))
            child[gene] = (first[gene] & ~mask) | (second[gene] & mask)
    else:
        cut_bit = end_bit = 1 + below(stream, 3, length_bits - 1)
        is_two_point = rules.crossover == TWO_POINT and length_bits > 2
        if is_two_point:
            other = 1 + below(stream, 4, length_bits - 2)
            if other >= cut_bit:  # The two cuts differ.
                other += 1
            cut_bit, end_bit = min(cut_bit, other), max(cut_bit, other)
        splice(first, second, cut_bit, width, child)
        if is_two_point:
            splice(child, first, end_bit, width, child)


@inlined
def splice(first: Genes, second: Genes, cut_bit: int, bits_per_gene: int, child: Genes) -> None:
    """Fill `child` from `first`, which may be itself, and from `cut_bit` on from `second`."""
    cut_gene = cut_bit // bits_per_gene
    low_bits = (1 << (cut_bit - cut_gene * bits_per_gene)) - 1
    last = min(cut_gene, len(child) - 1)
    mixed = (first[last] & low_bits) | (second[last] & ~low_bits)
    for gene in range(len(child)):
        head, tail = first[gene], second[gene]
        child[gene] = head if gene < cut_gene else tail
    if cut_gene < len(child):
        child[cut_gene] = mixed


@inlined
def mutate(rules: Rules, island: int, cell: int, generation: int, genes: Genes) -> int:
    """Mutate `genes` in place, and return the number of bits flipped.

    Each unit (the individual, a gene or a bit) has the mutation rate's chance of one flip.
    """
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
def _from_gray(code: np.uint32) -> np.uint32:
    for shift in (1, 2, 4, 8, 16):
        code = np.uint32(code ^ (code >> np.uint32(shift)))
    return code


@inlined
def _flip(genes: Genes, bit: int, bits_per_gene: int) -> None:
    genes[bit // bits_per_gene] ^= 1 << (bit % bits_per_gene)

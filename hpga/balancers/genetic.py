"""The GA that both balancers schedule with: HPGA's operators on one population, on the master."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Final

import numpy as np

from hpga.balancers.settings import GaSettings
from hpga.evolution.compiler import compiled
from hpga.evolution.operators import cross, initialise, mutate
from hpga.evolution.rules import ONE_POINT, PER_GENE, Floats, Genes, Rules
from hpga.evolution.selection import accumulate_weights, choose_parents
from swsim import Ops

# Both are assumed: neither paper gives its rates.
_CROSSOVER_RATE: Final = 0.8
_FLIPS_PER_CHILD: Final = 1.5

# The balancers' scores are Python, so their whole search is priced by counts.
_HASH: Final = Ops(int_multiplies=3, int_ops=7)
_DRAW: Final = _HASH + Ops(int_ops=2, chained_flops=1)
_COMPARISON: Final = Ops(accesses=1, flops=1, int_ops=3)


@dataclass(frozen=True)
class Breeder:
    """Roulette selection, one-point crossover and bit flips, on rows of genes."""

    seed: int
    stream: int
    """Takes the island's place in the random streams, so that each use of a seed has its own."""
    genes: int
    bits_per_gene: int
    flips_per_child: float = _FLIPS_PER_CHILD

    @cached_property
    def rules(self) -> Rules:
        """The seed, encoding and rates, in the form that HPGA's operators take."""
        # At a rate of 1, a child could never keep a gene.
        rate = min(self.flips_per_child / self.genes, 0.5)
        return Rules(
            self.seed, self.bits_per_gene, math.nan, _CROSSOVER_RATE, rate, PER_GENE, ONE_POINT
        )

    def random_population(self, count: int) -> Genes:
        """`count` chromosomes of uniformly random genes, a row each. Every call gives the same."""
        population = np.empty((count, self.genes), np.uint32)
        _initialise_all(self.rules, self.stream, population)
        return population

    def children_of(self, parents: Genes, values: Floats, generation: int) -> Genes:
        """Breed as many children as there are parents. A lower value makes a parent likelier."""
        children = np.empty_like(parents)
        _breed_all(self.rules, self.stream, generation, parents, values.copy(), children)
        return children


def evolve(
    breeder: Breeder, ga: GaSettings, score: Callable[[Genes], Floats], score_ops: Ops
) -> tuple[Genes, Ops]:
    """Minimise `score`, and return the best chromosome and the operations spent in finding it.

    `score` takes a population and returns a value for each row. `score_ops` is what scoring one
    chromosome costs. Parents and children compete to survive.
    """
    population = breeder.random_population(ga.population)
    values = score(population)
    for generation in range(1, ga.generations + 1):
        children = breeder.children_of(population, values, generation)
        values = np.concatenate([score(children), values])
        # One survivor for each value, or copies of the best would crowd out the rest. Children
        # come first and so win ties: a makespan has wide plateaus to drift across.
        survivors = np.resize(np.unique(values, return_index=True)[1], ga.population)
        population, values = np.concatenate([children, population])[survivors], values[survivors]
    return population[np.argmin(values)], _search_ops(breeder, ga, score_ops)


def sorting_ops(count: int) -> Ops:
    """The operations of sorting `count` values, taken as n log2 n comparisons."""
    return _COMPARISON * (count * math.log2(max(count, 2)))


def _search_ops(breeder: Breeder, ga: GaSettings, score_ops: Ops) -> Ops:
    stream, genes = _HASH * 3, breeder.genes
    packed_gene, gap = Ops(accesses=2, int_ops=4), _DRAW + Ops(logs=1, flops=3)
    judging = (packed_gene + Ops(int_ops=2, flops=2, accesses=1)) * genes + score_ops
    roulette = Ops(accesses=5, chained_flops=1, flops=4, int_ops=5) + _DRAW * 2
    copy = Ops(vector_bytes=2 * math.ceil(genes * breeder.bits_per_gene / 8))
    crossover = stream + _DRAW * 2 + Ops(int_ops=8) + copy
    flip = _DRAW + Ops(accesses=2, int_ops=3) + gap
    mutation = stream + gap + Ops(int_ops=1) + flip * (breeder.rules.mutation_rate * genes)
    child = roulette + crossover + mutation + judging
    generation = child * ga.population + sorting_ops(2 * ga.population)
    first = stream + (_HASH + packed_gene) * genes + judging
    return first * ga.population + generation * ga.generations


@compiled
def _initialise_all(rules: Rules, stream: int, population: Genes) -> None:
    for place in range(len(population)):
        initialise(rules, stream, place, population[place])


@compiled
def _breed_all(
    rules: Rules, stream: int, generation: int, parents: Genes, weights: Floats, children: Genes
) -> None:
    accumulate_weights(weights, rules.lower_bound)
    for place in range(len(children)):
        first, second = choose_parents(rules, stream, place, generation, weights)
        cross(rules, stream, place, generation, parents[first], parents[second], children[place])
        mutate(rules, stream, place, generation, children[place])

"""The GA that both balancers schedule with: HPGA's operators on one population, on the master."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Final

import numpy as np

from hpga.algorithms.costs import COMPARE_VALUES, operator_costs
from hpga.balancers.settings import GaSettings
from hpga.evolution.compiler import compiled
from hpga.evolution.operators import cross, initialise, mutate
from hpga.evolution.rules import ONE_POINT, PER_GENE, Floats, Genes, Grid, Rules
from hpga.evolution.selection import accumulate_weights, choose_parents
from hpga.evolution.wire import Wire
from swsim import Ops

# Both are assumed: neither paper gives its rates.
_CROSSOVER_RATE: Final = 0.8
_FLIPS_PER_CHILD: Final = 1.5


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
    return COMPARE_VALUES * (count * math.log2(max(count, 2)))


def _search_ops(breeder: Breeder, ga: GaSettings, score_ops: Ops) -> Ops:
    wire = Wire(breeder.genes, breeder.bits_per_gene, is_packed=True, alignment_bytes=1)
    grid = Grid.spanning(np.zeros(breeder.genes), np.ones(breeder.genes), breeder.bits_per_gene)
    costs = operator_costs(wire, breeder.rules, grid)
    flips = costs.flip * (breeder.rules.mutation_rate * breeder.genes)
    judging = costs.decode + score_ops
    child = costs.weigh_neighbor + costs.breed + costs.mutate + flips + judging
    generation = child * ga.population + sorting_ops(2 * ga.population)
    return (costs.initialise + judging) * ga.population + generation * ga.generations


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

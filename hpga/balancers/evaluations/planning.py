"""Choosing each individual's cores and its turn.

`seconds` has a row for each individual, and a column for each number of cores from 1.
"""

from bisect import bisect_left
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpga.balancers.genetic import Breeder, evolve, sorting_ops
from hpga.balancers.settings import Search
from hpga.evolution.compiler import compiled
from hpga.evolution.rules import Floats, Genes
from swsim import Ops

Numbers = NDArray[np.int64]

_MIN_GENE_BITS: Final = 6


class Plan(NamedTuple):
    """Individuals start in `order`, each as soon as enough cores are free."""

    order: Numbers
    widths: Numbers
    """The cores of each individual."""
    ops: Ops
    """The work of making the plan."""


def standard_plan(individuals: int, group_cores: int) -> Plan:
    return Plan(np.arange(individuals), np.full(individuals, group_cores), Ops())


def probing_plan(individuals: int, group_cores: int, max_cores: int) -> Plan:
    """With nothing learned yet, try three numbers of cores: one would teach no speed-up."""
    widths = np.resize([group_cores, max(group_cores // 2, 1), max_cores], individuals)
    return Plan(np.argsort(widths, kind="stable"), widths, sorting_ops(individuals))


def greedy_plan(seconds: Floats, cores: int) -> Plan:
    """From one core each, keep giving the longest individual more. Keep the best step."""
    everyone, widths = np.arange(len(seconds)), np.ones(len(seconds), np.int64)
    best, least_seconds, steps = (everyone, widths), np.inf, 0
    while True:
        durations = seconds[everyone, widths - 1]
        order = np.argsort(-durations, kind="stable")
        [makespan] = makespans(seconds, cores, order[None], widths[None])
        steps += 1
        if makespan < least_seconds:
            best, least_seconds = (order, widths.copy()), makespan
        longest = order[0]
        faster = np.flatnonzero(seconds[longest, widths[longest] :] < durations[longest])
        if not len(faster):
            return Plan(*best, _makespan_ops(len(seconds), cores) * steps)
        widths[longest] += 1 + faster[0]


def genetic_plan(seconds: Floats, cores: int, search: Search, seed: int, stream: int) -> Plan:
    """Two genes an individual: its cores, and a key by which all are sorted."""
    individuals, max_cores = seconds.shape
    bits = max(_MIN_GENE_BITS, max_cores.bit_length(), individuals.bit_length())

    def decode(population: Genes) -> tuple[Numbers, Numbers]:
        widths = 1 + (population[:, ::2].astype(np.int64) * max_cores >> bits)
        return np.argsort(population[:, 1::2], axis=1, kind="stable"), widths

    best, ops = evolve(
        Breeder(seed, stream, 2 * individuals, bits),
        search,
        lambda population: makespans(seconds, cores, *decode(population)),
        _makespan_ops(individuals, cores),
    )
    [order], [widths] = decode(best[None])
    return Plan(order, widths, ops)


def lower_bound_seconds(seconds: Floats, cores: int) -> float:
    """To end by a deadline, each individual must meet it, and their core-seconds must fit in it."""
    core_seconds = seconds * np.arange(1, seconds.shape[1] + 1)
    deadlines: list[float] = np.unique(seconds[seconds >= seconds.min(axis=1).max()]).tolist()

    def shared_seconds(deadline: float) -> float:
        return float(np.where(seconds <= deadline, core_seconds, np.inf).min(axis=1).sum() / cores)

    # A later deadline allows cheaper choices, so the least of the two lies where they cross.
    crossing = bisect_left(deadlines, True, key=lambda end: end >= shared_seconds(end))
    return min(max(end, shared_seconds(end)) for end in deadlines[max(crossing - 1, 0) :][:2])


def makespans(seconds: Floats, cores: int, orders: Numbers, widths: Numbers) -> Floats:
    """When the last individual ends, for each row of `orders` and `widths`."""
    free_at = np.zeros((len(orders), cores))
    _occupy(seconds, orders, widths, free_at)
    return free_at[:, -1]


@compiled
def _occupy(seconds: Floats, orders: Numbers, widths: Numbers, free_at: Floats) -> None:
    """Each row of `free_at` stays sorted, so an individual takes the cores at its front."""
    plans, cores = free_at.shape
    for plan in range(plans):
        for turn in range(orders.shape[1]):
            individual = orders[plan, turn]
            width = widths[plan, individual]
            end = free_at[plan, width - 1] + seconds[individual, width - 1]
            place = 0
            while place + width < cores and free_at[plan, place + width] < end:
                free_at[plan, place] = free_at[plan, place + width]
                place += 1
            for core in range(place, place + width):
                free_at[plan, core] = end


def _makespan_ops(individuals: int, cores: int) -> Ops:
    """Each individual is charged a move of every core's time, which is the most that it needs."""
    placing = Ops(accesses=4, flops=1, int_ops=4) + Ops(accesses=2, flops=1, int_ops=3) * cores
    return sorting_ops(individuals) + placing * individuals

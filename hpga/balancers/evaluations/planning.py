"""Choosing each individual's cores and its turn.

`seconds` has a row for each individual, and a column for each number of cores from 1.
"""

from bisect import bisect_left
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpga.balancers.genetic import Breeder, evolve, sorting_ops
from hpga.balancers.settings import GaSettings
from hpga.evolution.compiler import compiled
from hpga.evolution.rules import Floats, Genes
from swsim import Ops

Integers = NDArray[np.int64]

_MIN_GENE_BITS: Final = 6


class DispatchPlan(NamedTuple):
    """The order in which individuals start, and how many cores each gets.

    Each starts as soon as those before it have started and enough cores are free.
    """

    order: Integers
    team_sizes: Integers
    """The number of cores that evaluate each individual."""
    ops: Ops
    """The work of making the plan."""


def standard_plan(individuals: int, group_cores: int) -> DispatchPlan:
    """The plan without balancing: individuals in their own order, on `group_cores` cores each."""
    return DispatchPlan(np.arange(individuals), np.full(individuals, group_cores), Ops())


def probing_plan(individuals: int, group_cores: int, max_cores: int) -> DispatchPlan:
    """A plan for when no time is known yet. It tries three team sizes, to learn the speed-up."""
    team_sizes = np.resize([group_cores, max(group_cores // 2, 1), max_cores], individuals)
    return DispatchPlan(np.argsort(team_sizes, kind="stable"), team_sizes, sorting_ops(individuals))


def greedy_plan(seconds: Floats, cores: int) -> DispatchPlan:
    """Start with one core each, and give the slowest individual more for as long as that helps it.

    Individuals go longest first. Returns the plan of least makespan that was met on the way.
    """
    everyone, team_sizes = np.arange(len(seconds)), np.ones(len(seconds), np.int64)
    best, least_seconds, steps = (everyone, team_sizes), np.inf, 0
    while True:
        durations = seconds[everyone, team_sizes - 1]
        order = np.argsort(-durations, kind="stable")
        [makespan] = makespans(seconds, cores, order[None], team_sizes[None])
        steps += 1
        if makespan < least_seconds:
            best, least_seconds = (order, team_sizes.copy()), makespan
        longest = order[0]
        faster = np.flatnonzero(seconds[longest, team_sizes[longest] :] < durations[longest])
        if not len(faster):
            return DispatchPlan(*best, _makespan_ops(len(seconds), cores) * steps)
        team_sizes[longest] += 1 + faster[0]


def genetic_plan(
    seconds: Floats, cores: int, ga: GaSettings, seed: int, stream: int
) -> DispatchPlan:
    """The plan of least makespan that a GA finds, with random numbers from `seed` and `stream`.

    Each individual has two genes: its team size, and a key by which the order is sorted.
    """
    individuals, max_cores = seconds.shape
    bits = max(_MIN_GENE_BITS, max_cores.bit_length(), individuals.bit_length())

    def decode(population: Genes) -> tuple[Integers, Integers]:
        team_sizes = 1 + (population[:, ::2].astype(np.int64) * max_cores >> bits)
        return np.argsort(population[:, 1::2], axis=1, kind="stable"), team_sizes

    best, ops = evolve(
        Breeder(seed, stream, 2 * individuals, bits),
        ga,
        lambda population: makespans(seconds, cores, *decode(population)),
        _makespan_ops(individuals, cores),
    )
    [order], [team_sizes] = decode(best[None])
    return DispatchPlan(order, team_sizes, ops)


def lower_bound_seconds(seconds: Floats, cores: int) -> float:
    """A time that no plan on `cores` cores can beat.

    It is the earliest deadline that each individual can meet, with team sizes whose core-seconds
    all fit before it.
    """
    core_seconds = seconds * np.arange(1, seconds.shape[1] + 1)
    deadlines: list[float] = np.unique(seconds[seconds >= seconds.min(axis=1).max()]).tolist()

    def shared_seconds(deadline: float) -> float:
        return float(np.where(seconds <= deadline, core_seconds, np.inf).min(axis=1).sum() / cores)

    # A later deadline allows cheaper choices, so the least of the two lies where they cross.
    crossing = bisect_left(deadlines, True, key=lambda end: end >= shared_seconds(end))
    return min(max(end, shared_seconds(end)) for end in deadlines[max(crossing - 1, 0) :][:2])


def makespans(seconds: Floats, cores: int, orders: Integers, team_sizes: Integers) -> Floats:
    """The second at which the last individual ends, for each row of `orders` and `team_sizes`."""
    free_at = np.zeros((len(orders), cores))
    _place_individuals(seconds, orders, team_sizes, free_at)
    return free_at[:, -1]


@compiled
def _place_individuals(
    seconds: Floats, orders: Integers, team_sizes: Integers, free_at: Floats
) -> None:
    """Each row of `free_at` stays sorted, so an individual takes the cores at its front."""
    plans, cores = free_at.shape
    for plan in range(plans):
        for turn in range(orders.shape[1]):
            individual = orders[plan, turn]
            team_size = team_sizes[plan, individual]
            end = free_at[plan, team_size - 1] + seconds[individual, team_size - 1]
            place = 0
            while place + team_size < cores and free_at[plan, place + team_size] < end:
                free_at[plan, place] = free_at[plan, place + team_size]
                place += 1
            for core in range(place, place + team_size):
                free_at[plan, core] = end


def _makespan_ops(individuals: int, cores: int) -> Ops:
    """Each individual is charged a move of every core's time, which is the most that it needs."""
    placing = Ops(accesses=4, flops=1, int_ops=4) + Ops(accesses=2, flops=1, int_ops=3) * cores
    return sorting_ops(individuals) + placing * individuals

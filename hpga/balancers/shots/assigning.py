"""Sharing tasks among the servers that are up, from their speeds and their present loads."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpga.balancers.genetic import Breeder, evolve, sorting_ops
from hpga.balancers.settings import Search
from hpga.evolution.compiler import compiled
from hpga.evolution.rules import Floats, Genes
from swsim import Ops

Assignment = tuple[NDArray[np.int64], Ops]
"""Each task's server, by its place in the load; and the work of choosing."""

# So that an average server has at least 16 values of a gene.
_SPARE_GENE_BITS: Final = 4


class Load(NamedTuple):
    task_shots: Floats
    shot_cycles: Floats
    """Of each server: 1 / p, in the paper."""
    busy_cycles: Floats
    """What each server still has of the task in hand: the paper's current load, CL."""


def assign_greedily(load: Load) -> Assignment:
    """Largest task first, each to the server that would finish it soonest."""
    ends, chosen = load.busy_cycles.copy(), np.empty(len(load.task_shots), np.int64)
    for task in np.argsort(-load.task_shots, kind="stable"):
        with_task = ends + load.task_shots[task] * load.shot_cycles
        server = chosen[task] = np.argmin(with_task)
        ends[server] = with_task[server]
    trying = Ops(accesses=2, flops=2, int_ops=3) * (len(chosen) * len(ends))
    return chosen, sorting_ops(len(chosen)) + trying


def assign_genetically(load: Load, search: Search, seed: int, stream: int) -> Assignment:
    """The paper's gene <n, l, p>: task n, of l shots, on a server of matching degree p.

    The first two follow from a gene's place, so only the server is stored. Servers share a
    gene's values in proportion to p.
    """
    tasks, servers = len(load.task_shots), len(load.shot_cycles)
    bits = servers.bit_length() + _SPARE_GENE_BITS
    wheel = np.cumsum(1 / load.shot_cycles)
    server_of_gene = np.searchsorted(wheel / wheel[-1], (np.arange(2**bits) + 0.5) / 2**bits)

    def score(population: Genes) -> Floats:
        shots = np.zeros((len(population), servers))
        _add_up(population, server_of_gene, load.task_shots, shots)
        return -fitness(load.busy_cycles + shots * load.shot_cycles)

    adding = Ops(accesses=4, flops=1, int_ops=2) * tasks
    judging = Ops(accesses=5, flops=5, chained_flops=2, int_ops=4) * servers
    score_ops = adding + judging + Ops(divides=3, sqrts=1)
    best, ops = evolve(Breeder(seed, stream, tasks, bits), search, score, score_ops)
    return server_of_gene[best], ops


def fitness(times: Floats) -> Floats:
    """The paper's Eq. 2 to 6, for each row of servers' times. 1 is a perfect balance.

    Eq. 6 leaves the index of GP free. It is read as a root mean square over the servers.
    """
    longest = times.max(axis=1)
    closeness = 1 - (longest - times.min(axis=1)) / times.mean(axis=1)
    evenness = 1 - times.std(axis=1) / longest
    values: Floats = closeness * evenness
    return values


@compiled
def _add_up(
    population: Genes, server_of_gene: NDArray[np.int64], task_shots: Floats, shots: Floats
) -> None:
    for place in range(len(population)):
        for task in range(len(task_shots)):
            shots[place, server_of_gene[population[place, task]]] += task_shots[task]

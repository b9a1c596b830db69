"""Which task a free server gets next, and what becomes of a failed server's tasks.

A task is a range of shots that is handed out in one message.
"""

from collections import deque
from collections.abc import Callable, Mapping
from itertools import count
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpga.balancers.genetic import Breeder, evolve, sorting_ops
from hpga.balancers.settings import GaSettings
from hpga.balancers.shots.settings import ShotServer, ShotSettings
from hpga.evolution.compiler import compiled
from hpga.evolution.rules import Floats, Genes
from swsim import Ops

Assignment = tuple[NDArray[np.int64], Ops]
"""Each task's server, by its place in the load; and the work of choosing."""

# So that an average server has at least 16 values of a gene.
_SPARE_GENE_BITS: Final = 4


class ShotLoad(NamedTuple):
    """The tasks that wait, as the shots in each, and the servers that are up to take them."""

    task_shots: Floats
    shot_cycles: Floats
    """Of each server: 1 / p, in the paper."""
    busy_cycles: Floats
    """What each server still has of the task in hand: the paper's current load, CL."""


def assign_greedily(load: ShotLoad) -> Assignment:
    """Assign the largest task first, each to the server that would finish it soonest."""
    ends, chosen = load.busy_cycles.copy(), np.empty(len(load.task_shots), np.int64)
    for task in np.argsort(-load.task_shots, kind="stable"):
        with_task = ends + load.task_shots[task] * load.shot_cycles
        server = chosen[task] = np.argmin(with_task)
        ends[server] = with_task[server]
    trying = Ops(accesses=2, flops=2, int_ops=3) * (len(chosen) * len(ends))
    return chosen, sorting_ops(len(chosen)) + trying


def assign_genetically(load: ShotLoad, ga: GaSettings, seed: int, stream: int) -> Assignment:
    """Assign each task to a server by a GA that maximises `fitness`.

    The paper's gene is <n, l, p>: task n, of l shots, on a server of matching degree (speed) p. The
    first two follow from a gene's place, so only the server is stored. Servers share a gene's
    values in proportion to p.
    """
    tasks, servers = len(load.task_shots), len(load.shot_cycles)
    bits = servers.bit_length() + _SPARE_GENE_BITS
    wheel = np.cumsum(1 / load.shot_cycles)
    server_of_gene = np.searchsorted(wheel / wheel[-1], (np.arange(2**bits) + 0.5) / 2**bits)

    def score(population: Genes) -> Floats:
        shots = np.zeros((len(population), servers))
        _sum_shots_by_server(population, server_of_gene, load.task_shots, shots)
        return -fitness(load.busy_cycles + shots * load.shot_cycles)

    adding = Ops(accesses=4, flops=1, int_ops=2) * tasks
    judging = Ops(accesses=5, flops=5, chained_flops=2, int_ops=4) * servers
    score_ops = adding + judging + Ops(divides=3, sqrts=1)
    best, ops = evolve(Breeder(seed, stream, tasks, bits), ga, score, score_ops)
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
def _sum_shots_by_server(
    population: Genes, server_of_gene: NDArray[np.int64], task_shots: Floats, shots: Floats
) -> None:
    for place in range(len(population)):
        for task in range(len(task_shots)):
            shots[place, server_of_gene[population[place, task]]] += task_shots[task]


class Strategy:
    """A queue of tasks for each server, by its number. This base class never moves a task."""

    def __init__(self, queues: dict[int, deque[range]]) -> None:
        self.queues = queues

    def replan(self, busy_cycles: Mapping[int, int]) -> Ops:
        """Move tasks between the queues, and return the operations that this took.

        The master calls it at the start, and when a server fails or returns. `busy_cycles` has, for
        each server that is up, the cycles left of its present task.
        """
        return Ops()


class Replanning(Strategy):
    """A strategy that uses `assign` to share out afresh every task that has not begun."""

    def __init__(
        self,
        tasks: deque[range],
        servers: Mapping[int, ShotServer],
        assign: Callable[[ShotLoad], Assignment],
    ) -> None:
        super().__init__({number: deque() for number in servers} | {1: tasks})
        self._servers, self._assign = servers, assign

    def replan(self, busy_cycles: Mapping[int, int]) -> Ops:
        """Share all waiting tasks among the servers in `busy_cycles`. With none up, they stay."""
        tasks = [task for queue in self.queues.values() for task in queue]
        if not (tasks and busy_cycles):
            return Ops()
        tasks.sort(key=lambda task: task.start)
        numbers = list(busy_cycles)
        load = ShotLoad(
            task_shots=np.array([len(task) for task in tasks], np.float64),
            shot_cycles=np.array([self._servers[n].shot_cycles for n in numbers], np.float64),
            busy_cycles=np.array(list(busy_cycles.values()), np.float64),
        )
        places, ops = self._assign(load)
        self.queues = {number: deque() for number in self._servers}
        for task, place in zip(tasks, places, strict=True):
            self.queues[numbers[place]].append(task)
        return ops


def strategies_for(
    settings: ShotSettings, servers: Mapping[int, ShotServer]
) -> dict[str, Strategy]:
    """The strategies "static", "polling", "greedy" and "ga", each with all shots still to do."""

    def tasks(first: int = 0, end: int = settings.shots) -> deque[range]:
        size = settings.shots_per_task
        return deque(range(shot, min(shot + size, end)) for shot in range(first, end, size))

    def by_ga(load: ShotLoad) -> Assignment:
        return assign_genetically(load, settings.ga, settings.seed, next(streams))

    streams = count()
    cuts = [settings.shots * number // len(servers) for number in range(len(servers) + 1)]
    return {
        # Equal shares, which wait for their server whatever befalls it.
        "static": Strategy({number: tasks(cuts[number - 1], cuts[number]) for number in servers}),
        # One queue, which all servers share.
        "polling": Strategy(dict.fromkeys(servers, tasks())),
        "greedy": Replanning(tasks(), servers, assign_greedily),
        "ga": Replanning(tasks(), servers, by_ga),
    }

"""Which task a free server gets next, and what becomes of a failed server's tasks."""

from collections import deque
from collections.abc import Callable, Mapping
from itertools import count

import numpy as np

from hpga.balancers.shots.assigning import Assignment, Load, assign_genetically, assign_greedily
from hpga.balancers.shots.servers import Server
from hpga.balancers.shots.settings import ShotSettings
from swsim import Ops


class Strategy:
    """A queue of tasks for each server. A task is a range of shots."""

    def __init__(self, queues: dict[int, deque[range]]) -> None:
        self.queues = queues

    def rearrange(self, busy_cycles: Mapping[int, int]) -> Ops:
        """At the start, and when a server fails or returns. Only servers that are up are listed."""
        return Ops()


class Replanning(Strategy):
    """Shares out afresh every task that has not begun."""

    def __init__(
        self,
        tasks: deque[range],
        servers: Mapping[int, Server],
        assign: Callable[[Load], Assignment],
    ) -> None:
        super().__init__({number: deque() for number in servers} | {1: tasks})
        self._servers, self._assign = servers, assign

    def rearrange(self, busy_cycles: Mapping[int, int]) -> Ops:
        tasks = [task for queue in self.queues.values() for task in queue]
        if not (tasks and busy_cycles):
            return Ops()
        tasks.sort(key=lambda task: task.start)
        numbers = list(busy_cycles)
        load = Load(
            task_shots=np.array([len(task) for task in tasks], np.float64),
            shot_cycles=np.array([self._servers[n].shot_cycles for n in numbers], np.float64),
            busy_cycles=np.array(list(busy_cycles.values()), np.float64),
        )
        places, ops = self._assign(load)
        self.queues = {number: deque() for number in self._servers}
        for task, place in zip(tasks, places, strict=True):
            self.queues[numbers[place]].append(task)
        return ops


def strategies_for(settings: ShotSettings, servers: Mapping[int, Server]) -> dict[str, Strategy]:
    def tasks(first: int = 0, end: int = settings.shots) -> deque[range]:
        size = settings.shots_per_task
        return deque(range(shot, min(shot + size, end)) for shot in range(first, end, size))

    def by_ga(load: Load) -> Assignment:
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

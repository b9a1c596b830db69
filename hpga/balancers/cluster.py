"""A master and its workers as one swsim program, and the record of what each of them did.

Each is the MPE of a core group of its own. They exchange messages over the simulated network.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import Final, Literal, NamedTuple

import numpy as np
from pydantic import Field, InstanceOf

from swkit.storage.results import Record
from swsim import Machine, Mpe, Ops, run

Activity = Literal["schedule", "work", "lost", "down"]

MASTER: Final = 0


class GanttBar(NamedTuple):
    """A span of simulated time that one core group spent on one activity.

    The activity is "schedule" (the master plans), "work" (a worker produces results), "lost" (work
    that an outage destroyed) or "down" (the outage itself).
    """

    core_group: int
    """0 is the master, and workers count from 1."""
    activity: Activity
    start_seconds: float
    end_seconds: float
    items: range = range(0)
    """The individual or the shots that were worked on."""


class Outcome(Record):
    """How one strategy did on one batch of work.

    `schedule` holds every bar of its Gantt chart, and is left out of JSON. `scheduling_seconds` is
    the part of `seconds` in which the master was planning.
    """

    seconds: float
    """Until the master has the last result, scheduling included. Infinite if it never does."""
    scheduling_seconds: float
    utilization: float
    """The share of the workers' time that went into results."""
    schedule: list[InstanceOf[GanttBar]] = Field(exclude=True, repr=False)


class StrategyComparison(Record):
    """The outcome of each strategy, by its name, on the same batch of work."""

    lower_bound_seconds: float
    """No schedule is shorter, even one made for free with full knowledge."""
    strategies: Mapping[str, Outcome]


class Node:
    """The MPE of the master or of a worker. It appends what it does to a shared `schedule`."""

    def __init__(self, mpe: Mpe, schedule: list[GanttBar]) -> None:
        self.mpe, self._schedule = mpe, schedule

    @property
    def now_seconds(self) -> float:
        """The simulated time since the program began."""
        return self.mpe.now / self.mpe.machine.clock_hz

    async def send(self, to: int, *numbers: int) -> None:
        """Send `numbers` as one message to the node of core group `to`."""
        await self.mpe.send(np.array(numbers, np.int64), to)

    async def receive(self) -> list[int]:
        """Wait for the next message from any node, and return its numbers."""
        numbers: list[int] = (await self.mpe.receive()).tolist()
        return numbers

    async def spend(self, work: float | Ops, activity: Activity, items: range = range(0)) -> None:
        """Compute for `work`, given as cycles or operations, and record that as a Gantt bar."""
        start_seconds = self.now_seconds
        await (self.mpe.compute(ops=work) if isinstance(work, Ops) else self.mpe.compute(work))
        if self.now_seconds > start_seconds:
            bar = GanttBar(self.mpe.id, activity, start_seconds, self.now_seconds, items)
            self._schedule.append(bar)


def simulate(
    master: Callable[[Node], Awaitable[float]],
    worker: Callable[[Node], Awaitable[None]],
    workers: int,
    machine: Machine,
) -> Outcome:
    """Run `master` on core group 0, and `worker` on each of the next `workers` core groups.

    `master` must return the simulated second at which it received the last result, or infinity if
    it never did. That becomes the outcome's `seconds`.
    """
    schedule: list[GanttBar] = []

    async def main(mpe: Mpe) -> float | None:
        node = Node(mpe, schedule)
        return await (master(node) if mpe.id == MASTER else worker(node))

    def seconds_spent(on: Activity) -> float:
        return sum(bar.end_seconds - bar.start_seconds for bar in schedule if bar.activity == on)

    seconds = run(main, machine=machine, core_groups=1 + workers).value
    return Outcome(
        seconds=seconds,
        scheduling_seconds=seconds_spent("schedule"),
        utilization=seconds_spent("work") / (workers * seconds),
        schedule=schedule,
    )

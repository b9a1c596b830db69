"""A master and its workers as one swsim program: a core group each, joined by the network."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Final

import numpy as np

import swsim
from hpga.balancers.records import Activity, Outcome, Stretch, seconds_spent

MASTER: Final = 0


class Node:
    """An MPE that notes what it does, and whose messages are a few whole numbers."""

    def __init__(self, mpe: swsim.Mpe, schedule: list[Stretch]) -> None:
        self.mpe, self._schedule = mpe, schedule

    @property
    def now_seconds(self) -> float:
        return self.mpe.now / self.mpe.machine.clock_hz

    async def send(self, to: int, *numbers: int) -> None:
        await self.mpe.send(np.array(numbers, np.int64), to)

    async def receive(self) -> list[int]:
        numbers: list[int] = (await self.mpe.receive()).tolist()
        return numbers

    async def spend(self, cycles: float, activity: Activity, items: range = range(0)) -> None:
        with self._noting(activity, items):
            await self.mpe.compute(cycles)

    async def pay_for_scheduling(self, ops: swsim.Ops) -> None:
        with self._noting("schedule", range(0)):
            await self.mpe.compute(ops=ops)

    @contextmanager
    def _noting(self, activity: Activity, items: range) -> Iterator[None]:
        start_seconds = self.now_seconds
        yield
        if self.now_seconds > start_seconds:
            stretch = Stretch(self.mpe.id, activity, start_seconds, self.now_seconds, items)
            self._schedule.append(stretch)


def simulate(
    master: Callable[[Node], Awaitable[float]],
    worker: Callable[[Node], Awaitable[None]],
    workers: int,
    machine: swsim.Machine,
) -> Outcome:
    """`master` returns the second at which it had the last result."""
    schedule: list[Stretch] = []

    async def main(mpe: swsim.Mpe) -> float | None:
        node = Node(mpe, schedule)
        return await (master(node) if mpe.id == MASTER else worker(node))

    seconds = swsim.run(main, machine=machine, core_groups=1 + workers).value
    return Outcome(
        seconds=seconds,
        scheduling_seconds=seconds_spent(schedule, "schedule"),
        utilization=seconds_spent(schedule, "work") / (workers * seconds),
        schedule=schedule,
    )

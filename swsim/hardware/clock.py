"""Simulated time: one SimPy timeout for each busy cycle, holding all the work then due."""

from collections.abc import Callable
from typing import Final, Protocol

import simpy

from swsim.hardware.audit import Auditor
from swsim.records.events import Event, Observer

# Rates such as 2.33 cycles a packet are kept in ticks, so that remainders carry exactly.
TICKS_PER_CYCLE: Final = 1000
MAX_RUN_CYCLES: Final = 9 * 10**18
"""Of a whole run, so that every count in a result or a trace fits 64 bits."""


class Resumable(Protocol):
    """What takes a turn in the second stage of a cycle: a core."""

    def resume(self, now: int) -> None:
        """Go on, in cycle `now`."""


class Cycle:
    """The work of one cycle, in its three stages.

    Arbiters run last and see every request of the cycle, so no outcome depends on the order
    in which the cores were resumed.
    """

    __slots__ = ("arbiters", "arrivals", "cores")

    def __init__(self) -> None:
        self.arrivals: list[Callable[[], None]] = []
        self.cores: list[Resumable] = []
        self.arbiters: list[Callable[[], None]] = []


class Clock(dict[int, Cycle]):
    """The agenda. `clock[n]` is the work due at cycle n, and asking for it schedules it."""

    __slots__ = (
        "_arbiters",
        "_environment",
        "auditor",
        "extra_passes",
        "now",
        "observers",
        "running",
    )

    def __init__(self) -> None:
        self.now = 0
        self.observers: list[Observer] = []
        """Each is told of every event. With none, no event is even made."""
        self.auditor: Auditor | None = None
        self.running: Resumable | None = None
        """The core whose program is executing, if any is."""
        self.extra_passes = 0
        """How often arbiters have made more work for the cycle in which they ran."""
        self._environment = simpy.Environment()
        self._arbiters: list[Callable[[], None]] = []

    def __missing__(self, cycle: int) -> Cycle:
        work = self[cycle] = Cycle()
        self._environment.timeout(cycle - self.now).callbacks.append(self._run_cycle)
        return work

    @property
    def next_cycle(self) -> float:
        """The first in which work is due that has not begun. It is infinite if there is none."""
        return self._environment.peek()

    def quiet_until(self, arbiter: Callable[[], None]) -> float:
        """For the arbiter that is running: the first later cycle in which anything else may act.

        It may do its own work of the cycles before that at once.
        """
        if self._arbiters[-1] != arbiter:
            return self.now + 1
        return max(self._environment.peek(), self.now + 1)

    def emit(self, event: Event) -> None:
        """Tell every observer, in the order in which they were added."""
        for observer in self.observers:
            observer(event)

    def run(self, last_cycle: float) -> bool:
        """Run until no work is left (True), or until more is due only after `last_cycle`."""
        environment = self._environment
        while self:
            if environment.peek() > last_cycle:
                return False
            environment.step()
        return True

    def _run_cycle(self, timeout: simpy.Event) -> None:
        now = self.now = int(self._environment.now)
        work = self[now]
        for arrive in work.arrivals:
            arrive()
        # The list grows as it is walked, when a core wakes another with no delay.
        for core in work.cores:
            self.running = core
            core.resume(now)
        self.running = None
        # What an arbiter schedules for this same cycle gets a further pass.
        del self[now]
        if work.arbiters:
            self._arbiters = work.arbiters
            for arbitrate in work.arbiters:
                arbitrate()
            if now in self:
                self.extra_passes += 1


class Server:
    """A resource that does one thing at a time, at a rate that need not be whole cycles."""

    __slots__ = ("busy_ticks", "free_tick")

    def __init__(self) -> None:
        self.free_tick = self.busy_ticks = 0

    def reset(self) -> None:
        """Forget its work."""
        self.free_tick = self.busy_ticks = 0

    def occupy(self, now: int, ticks: int) -> int:
        """Queue `ticks` of work. Returns the first cycle at which it is wholly done."""
        self.free_tick = max(self.free_tick, now * TICKS_PER_CYCLE) + ticks
        self.busy_ticks += ticks
        return -(-self.free_tick // TICKS_PER_CYCLE)


def to_ticks(cycles: float) -> int:
    """The nearest whole number of ticks."""
    return round(cycles * TICKS_PER_CYCLE)

"""Counters in main memory, by which the MPE and its CPEs tell each other to go on."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Sequence
from types import coroutine

from swsim.hardware.core import Core, Obstacle, Operation, Wait
from swsim.machine.pricing import Cost
from swsim.records.ledger import COMPUTE, IDLE

_SIGNALLING = Wait(COMPUTE, "signal")
_READING = Wait(IDLE, "wait")


class Flags:
    """Every core sees every signal, and each keeps its own count of those it has waited for."""

    def __init__(self, cores: Sequence[Core]) -> None:
        self._cores = cores
        self._signals: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        """The cycle of each signal of a flag, and the assumed cycles behind it."""
        self._wanted: Counter[tuple[str, Core]] = Counter()
        self._waiters: defaultdict[str, list[Core]] = defaultdict(list)
        self._waiting = Wait(IDLE, "wait", self)

    @coroutine
    def signal(self, core: Core, flag: str, cost: Cost) -> Operation[None]:
        yield from core.spend(cost, _SIGNALLING)
        insort(self._signals[flag], (core.since, core.assumed_cycles))
        waiters, self._waiters[flag] = self._waiters[flag], []
        for waiter in waiters:
            if len(self._signals[flag]) >= self._wanted[flag, waiter]:
                waiter.note_waker(core)
                waiter.wake(core.since)
            else:
                self._waiters[flag].append(waiter)

    @coroutine
    def wait(self, core: Core, flag: str, count: int, cost: Cost) -> Operation[None]:
        """Ends one read of the flag after the last of `count` further signals."""
        start = core.since
        self._wanted[flag, core] += count
        if len(self._signals[flag]) < self._wanted[flag, core]:
            self._waiters[flag].append(core)
            yield self._waiting
        yield from core.spend(cost, _READING)
        signal_cycle, assumed_cycles = self._signals[flag][self._wanted[flag, core] - 1]
        if signal_cycle > start:
            core.assumed_cycles = assumed_cycles + cost.assumed_cycles

    def obstacle(self, core: Core) -> Obstacle:
        flag = next(flag for flag, waiters in self._waiters.items() if core in waiters)
        had, wanted = len(self._signals[flag]), self._wanted[flag, core]
        state = f"flag {flag!r} has had {had} of {wanted} signals"
        # Flags mostly pass between the MPE and its CPEs, so look there for the culprit.
        is_mpe = core.id.cpe is None
        others = [other for other in self._cores if (other.id.cpe is None) != is_mpe]
        fix = f"another core of this core group must signal({flag!r})."
        return Obstacle(state, others, needs_all=False, fix=fix, deed="signalling")

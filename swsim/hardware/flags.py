"""Counters in main memory, by which the MPE and its CPEs tell each other to go on."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import itemgetter
from types import coroutine

from swsim.hardware.core import Core, Obstacle, Operation, Origin, Wait
from swsim.machine.pricing import Cost
from swsim.records.ledger import COMPUTE, IDLE

_SIGNALLING = Wait(COMPUTE, "signal")
_READING = Wait(IDLE, "wait")


class Flags:
    """Every core sees every signal, and each keeps its own count of those it has waited for."""

    def __init__(self, cores: Sequence[Core]) -> None:
        self._cores = cores
        self._signals: defaultdict[str, list[Origin]] = defaultdict(list)
        self._wanted: Counter[tuple[str, Core]] = Counter()
        self._waiters: defaultdict[str, list[Core]] = defaultdict(list)
        self._waiting = Wait(IDLE, "wait", self)

    @coroutine
    def signal(self, core: Core, flag: str, cost: Cost) -> Operation[None]:
        """Add one to a flag, once `cost` is spent."""
        yield from core.be_late("signal")
        yield from core.spend(cost, _SIGNALLING)
        if core.clock.auditor:
            core.clock.auditor.signal(core, flag)
        signals, now = self._signals[flag], core.since
        # Sorted, so that the order in which the cores of one cycle ran plays no part.
        insort(signals, core.origin(), key=itemgetter(1, 2))
        for waiter in self._waiters[flag]:
            wanted = self._wanted[flag, waiter]
            if len(signals) == wanted:
                waiter.wake(now)
            if len(signals) >= wanted and now > waiter.since:
                waiter.follow(signals[wanted - 1])

    @coroutine
    def wait(self, core: Core, flag: str, count: int, cost: Cost) -> Operation[None]:
        """Ends one read of the flag after the last of `count` further signals."""
        self._wanted[flag, core] += count
        if len(self._signals[flag]) < self._wanted[flag, core]:
            self._waiters[flag].append(core)
            yield self._waiting
            self._waiters[flag].remove(core)
        if core.clock.auditor:
            core.clock.auditor.wait(core, flag, self._wanted[flag, core])
        yield from core.spend(cost, _READING)

    def obstacle(self, core: Core) -> Obstacle:
        """The signals that a core still lacks."""
        flag = next(flag for flag, waiters in self._waiters.items() if core in waiters)
        had, wanted = len(self._signals[flag]), self._wanted[flag, core]
        state = f"flag {flag!r} has had {had} of {wanted} signals"
        # Flags mostly pass between the MPE and its CPEs, so look there for the culprit.
        is_mpe = core.id.cpe is None
        others = [other for other in self._cores if (other.id.cpe is None) != is_mpe]
        return Obstacle("flag", state, others, {"flag": flag}, False, "signalling")

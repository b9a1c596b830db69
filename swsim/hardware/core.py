"""One core: it drives a program from wait to wait, and charges each cycle to a cause.

A program is any generator or coroutine that yields `Wait`s. A front end subclasses `Core` to
resolve its own source locations, and to explain errors in its own language's terms.
"""

from collections.abc import Callable, Coroutine, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import add, sub
from types import coroutine
from typing import Any, Final, NoReturn, Protocol, TypeVar

from swsim.hardware.clock import Clock
from swsim.machine.pricing import Basis, Cost
from swsim.records.checks import Holdable
from swsim.records.counters import COUNTERS
from swsim.records.events import CoreId, Moment, Site, Span
from swsim.records.faults import CoreFault
from swsim.records.ledger import CAUSES, COMPUTE, IDLE, Ledger

UNNAMED_PHASE: Final = "unnamed"
NO_PROGRAM_PHASE: Final = "not running"

Location = Any
"""A place in a program, as a token that only the front end of its core can read."""

Origin = tuple["Core", int, Basis]
"""Where a chain of events last left a core: the core, the cycle, and the chain's basis so far.

Packets, transfers, signals and messages each carry one, and a core that waited for them `follow`s
it. That is the only way from core to core, for the critical path and for both shares.
"""


@dataclass(frozen=True)
class Obstacle:
    """Why a core cannot go on."""

    kind: str
    """With `terms`, it chooses the front end's advice."""
    state: str
    cores: Sequence["Core"]
    """Those that could end the wait. Waiters may share one list, in which none counts itself."""
    terms: Mapping[str, object] = field(default_factory=dict)
    needs_all: bool = True
    missing_action: str = "taking part"
    """What those cores would have to be doing, such as "sending"."""


class Resource(Protocol):
    """A part of the hardware that a core can wait on."""

    def obstacle(self, core: "Core") -> Obstacle:
        """Why `core` still waits, once nothing is left that could wake it."""


@dataclass(frozen=True, slots=True)
class Wait:
    """What an operation yields to its core. Whatever it waits on schedules the wake-up."""

    cause: int
    action: str
    on: Resource | None = None
    """None where the end is already scheduled."""
    issue_cycles: int = 0
    """The last cycles of the wait are the instruction itself, and count as compute."""
    split: Callable[[int, int], Iterable[Span]] | None = None
    """Gives the spans from one cycle to another, if the wait is a run of many instructions."""


Value = TypeVar("Value")
Operation = Generator[Wait, None, Value]
"""Something that takes simulated time, and then gives a value."""
CoreProgram = Operation[Any] | Coroutine[Any, None, Any]

STOPPED: Final = Wait(IDLE, "stopped")
COMPUTING: Final = Wait(COMPUTE, "compute")
_HELD_BACK: Final = Wait(IDLE, "held back")


class Core:
    """An MPE or a CPE, with its ledger and its counters."""

    __slots__ = (
        "_booked",
        "_counted_phase",
        "_counters_by_phase",
        "_on_finish",
        "_send",
        "basis",
        "clock",
        "counters",
        "cycles_by_cause",
        "id",
        "ledger",
        "location",
        "phase",
        "program",
        "since",
        "wait",
        "waited_for",
    )

    def __init__(self, core_id: CoreId, clock: Clock) -> None:
        self.id, self.clock = core_id, clock
        self.ledger, self.counters = Ledger(), [0] * len(COUNTERS)
        self._counters_by_phase: dict[str, list[int]] = {}
        self._booked, self._counted_phase = [0] * len(COUNTERS), UNNAMED_PHASE
        self.enter_phase(NO_PROGRAM_PHASE)
        self.program: CoreProgram | None = None
        self.wait, self.since = STOPPED, 0
        self.location: Location = None
        """Of the program's latest operation."""
        self.basis: Basis = 0
        """Of the chain of events that leads up to the end of the present wait."""
        self.waited_for: Origin | None = None

    @property
    def site(self) -> Site | None:
        """The line of the program's latest operation."""
        return self.resolve(self.location)

    def resolve(self, location: Location) -> Site | None:
        """The line that a token of this core's front end stands for."""
        return location if isinstance(location, Site) else None

    def advice(self, kind: str, terms: Mapping[str, object]) -> str:
        """How to mend a program that is stuck in this way, in the front end's words."""
        return ""

    def enter_phase(self, name: str) -> None:
        """Book the cycles from now on under `name`."""
        self.phase, self.cycles_by_cause = name, self.ledger[name]
        # What ends after a program, such as its last packet, is still that program's.
        if name != self._counted_phase and name is not NO_PROGRAM_PHASE:
            self.counters_by_phase()
            self._counted_phase = name

    def counters_by_phase(self) -> Mapping[str, Sequence[int]]:
        """Each count under the phase in which it was made. A transfer counts as it ends."""
        if self.counters != self._booked:
            before = self._counters_by_phase.get(self._counted_phase, [0] * len(COUNTERS))
            more = map(sub, self.counters, self._booked)
            self._counters_by_phase[self._counted_phase] = list(map(add, before, more))
            self._booked = list(self.counters)
        return self._counters_by_phase

    def start(self, program: CoreProgram, on_finish: Callable[[Any], None]) -> None:
        """Begin a program in the present cycle. `on_finish` gets what it returns."""
        self.settle()
        self.enter_phase(UNNAMED_PHASE)
        self.program, self._send, self._on_finish = program, program.send, on_finish
        self.location, late = None, 0
        if auditor := self.clock.auditor:
            late = auditor.lateness(self, "start")
            auditor.start(self)
        self.wake(self.clock.now + late)

    def wake(self, cycle: int) -> None:
        """End the present wait at `cycle`."""
        self.clock[cycle].cores.append(self)

    def origin(self) -> Origin:
        """For whatever waits on the last thing that this core did."""
        return self, self.since, self.basis

    def follow(self, origin: Origin, since_then: Basis = 0) -> None:
        """The present wait ends because of `origin`, so this core's chain of events is that one."""
        self.waited_for, self.basis = origin, origin[2] + since_then

    @coroutine
    def spend(self, cost: Cost, doing: Wait = COMPUTING) -> Operation[None]:
        """Pass a time that depends on no other core."""
        self.clock[self.clock.now + cost.cycles].cores.append(self)
        self.basis += cost.basis
        yield doing

    @coroutine
    def be_late(self, what: Holdable) -> Operation[None]:
        """Pass any time by which an auditor holds back this core's next such thing."""
        if self.clock.auditor and (cycles := self.clock.auditor.lateness(self, what)):
            yield from self.spend(Cost(cycles), _HELD_BACK)

    def resume(self, now: int) -> None:
        """Charge the wait that has just ended, and run the program up to its next."""
        wait, cycles_by_cause = self.wait, self.cycles_by_cause
        cycles_by_cause[wait.cause] += now - self.since - wait.issue_cycles
        cycles_by_cause[COMPUTE] += wait.issue_cycles
        if self.clock.observers:
            self._report_spans(now, wait.issue_cycles)
        self.since = now
        try:
            wait = self._send(None)
        except StopIteration as end:
            self._finish(end.value)
            return
        except (Exception, SystemExit) as error:
            self._fail(error)
        if wait.__class__ is not Wait:
            self._reject(wait)
        self.wait = wait

    def settle(self) -> None:
        """Charge the present wait up to now, as when the run ends or pauses."""
        now = self.clock.now
        self.cycles_by_cause[self.wait.cause] += now - self.since
        if self.clock.observers:
            self._report_spans(now, issue_cycles=0)
        self.since, self.waited_for = now, None

    def abandon(self) -> None:
        """Close a program that will never be resumed."""
        if self.program is not None:
            self.program.close()

    def _fail(self, error: BaseException) -> NoReturn:
        raise error.at(self.id, self.since, self.site) if isinstance(error, CoreFault) else error

    def _reject(self, yielded: object) -> NoReturn:
        raise TypeError(f"the program of {self.id} yielded {yielded!r}, which is no Wait")

    def _finish(self, value: Any) -> None:
        self.program, self.wait = None, STOPPED
        self.enter_phase(NO_PROGRAM_PHASE)
        if self.clock.auditor:
            self.clock.auditor.finish(self, value)
        try:
            self._on_finish(value)
        except CoreFault as fault:
            raise fault.at(self.id, self.since) from None

    def _report_spans(self, now: int, issue_cycles: int) -> None:
        wait, issued, emit = self.wait, now - issue_cycles, self.clock.emit
        doing = wait.action, self.phase, None if wait is STOPPED else self.site
        origin, self.waited_for = self.waited_for, None
        moment = Moment(origin[0].id, origin[1]) if origin else None
        if wait.split:
            for span in wait.split(self.since, now):
                emit(span)
        elif issued > self.since:
            emit(Span(self.id, self.since, issued, CAUSES[wait.cause], *doing, moment))
        if issue_cycles:
            # A packet that flies faster than a get issues may be put during that get.
            late = moment if moment and moment.cycle > issued else None
            emit(Span(self.id, issued, now, CAUSES[COMPUTE], *doing, late))


def latest(cores: Sequence[Core]) -> Core:
    """The core that stopped last, for which the others waited."""
    return max(cores, key=lambda core: (core.since, core.basis))

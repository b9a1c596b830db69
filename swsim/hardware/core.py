"""One core: it drives a program's coroutine, and charges each cycle of it to a cause."""

import inspect
import sys
from collections.abc import Awaitable, Callable, Coroutine, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from types import coroutine
from typing import Any, Protocol, TypeVar

from swsim.hardware.blame import Call, discard, fault_behind, foreign_await, is_unstarted, locate
from swsim.hardware.clock import Clock
from swsim.machine.pricing import Cost
from swsim.records.events import CoreId, Moment, Site, Span
from swsim.records.faults import BadCall, CoreFault, ForgottenAwait
from swsim.records.ledger import CAUSES, COMPUTE, IDLE, Ledger
from swsim.support.errors import Terminated

Result = TypeVar("Result")

UNNAMED_PHASE = "unnamed"
NO_PROGRAM_PHASE = "not running"


@dataclass(frozen=True)
class Obstacle:
    """Why a core cannot go on."""

    state: str
    cores: Sequence["Core"]
    """Those that could end the wait. Waiters may share one list, in which none counts itself."""
    needs_all: bool = True
    fix: str = ""
    deed: str = "taking part"
    """What they would have to do, to follow "finished without"."""


class Resource(Protocol):
    def obstacle(self, core: "Core") -> Obstacle: ...


@dataclass(frozen=True, slots=True)
class Wait:
    """What an operation yields to its core. Whatever it waits on schedules the wake-up."""

    cause: int
    action: str
    on: Resource | None = None
    """None where the end is already scheduled."""
    issue_cycles: int = 0
    """The last cycles of the wait are the instruction itself, and count as compute."""


Operation = Generator[Wait, None, Result]

STOPPED = Wait(IDLE, "stopped")
COMPUTING = Wait(COMPUTE, "compute")


class Core:
    __slots__ = (
        "_on_finish",
        "_send",
        "assumed_cycles",
        "call",
        "clock",
        "counts",
        "id",
        "ledger",
        "owed",
        "phase",
        "program",
        "since",
        "unstarted",
        "wait",
        "waited_for",
    )

    def __init__(self, core_id: CoreId, clock: Clock) -> None:
        self.id = core_id
        self.clock = clock
        self.ledger = Ledger()
        self.enter_phase(NO_PROGRAM_PHASE)
        self.program: Coroutine[Any, None, Any] | None = None
        self.wait = STOPPED
        self.waited_for: Moment | None = None
        """What ends the present wait. It is noted only for an observer."""
        self.since = 0
        self.call: Call | None = None
        """Where the program made its latest operation."""
        self.unstarted: Any = None
        """That operation, until it is known to have been awaited."""
        self.owed: Callable[[], Operation[None]] | None = None
        """A stall caused by a call that is not awaited. It is served before the next one."""
        self.assumed_cycles = 0
        """On the chain of events that led here, the cycles priced by assumed parameters."""

    def enter_phase(self, name: str) -> None:
        self.phase = name
        self.counts = self.ledger[name]

    def start(self, program: Coroutine[Any, None, Any], on_finish: Callable[[Any], None]) -> None:
        """Begin a program in the present cycle."""
        self.settle()
        self.enter_phase(UNNAMED_PHASE)
        self.program, self._send, self._on_finish = program, program.send, on_finish
        self.call = None
        self.wake(self.clock.now)

    def wake(self, cycle: int) -> None:
        self.clock[cycle].cores.append(self)

    def note_waker(self, waker: "Core") -> None:
        """The present wait ends because of what `waker` has just done."""
        if self.clock.observer:
            self.waited_for = Moment(waker.id, waker.since)

    def resume(self, now: int) -> None:
        wait, counts = self.wait, self.counts
        counts[wait.cause] += now - self.since - wait.issue_cycles
        counts[COMPUTE] += wait.issue_cycles
        if self.clock.observer:
            self._report_spans(now, wait.issue_cycles)
        self.since = now
        try:
            self.wait = wait = self._send(None)
        except StopIteration as end:
            self._finish(end.value)
            return
        except Terminated:
            raise
        except (Exception, SystemExit) as error:
            # Using the result of a dropped operation raises an error that hides the real one.
            self.check_awaited()
            fault = fault_behind(error).at(self.id, now)
            raise fault from error.__cause__ if fault is error else error
        if wait.__class__ is not Wait:
            self.check_awaited()
            raise foreign_await(self.program).at(self.id, now)
        self.unstarted = None

    def settle(self) -> None:
        """Charge the present wait up to now, as when the run ends or pauses."""
        now = self.clock.now
        self.counts[self.wait.cause] += now - self.since
        self._report_spans(now, issue_cycles=0)
        self.since = now

    def abandon(self) -> None:
        if self.program is None:
            return
        # Were its calls refused, a loop with a bare `except:` would spin. So it reaches an await.
        self.clock.running = self
        # A `finally` block that awaits or raises must not hide the fault that led here.
        with suppress(Exception):
            self.program.close()
        if getattr(self.program, "cr_frame", None):
            # Python closes it again as it is dropped, and would print that it refuses to end.
            report, sys.unraisablehook = sys.unraisablehook, lambda _: None
            try:
                self.program = None
                del self._send
            finally:
                sys.unraisablehook = report
        self.clock.running = None

    def issue(self, operation: Awaitable[Result]) -> Awaitable[Result]:
        """Register an operation for the caller's caller: Python would let it drop unseen."""
        if self.unstarted is not None or self.clock.running is not self:
            self._check_call(operation)
        frame = sys._getframe(2)
        self.call = (frame.f_code, frame.f_lasti)
        self.unstarted = operation
        return operation if self.owed is None else self._after(self.owed, operation)

    def note_call(self, depth: int) -> None:
        """As `issue`, for a call `depth` frames up that takes effect without being awaited."""
        self._check_call(None)
        frame = sys._getframe(depth + 1)
        self.call = (frame.f_code, frame.f_lasti)

    def check_awaited(self) -> None:
        if is_unstarted(self.unstarted):
            self.unstarted.close()
            self.unstarted = None
            problem = "this operation was never awaited, so it never happened"
            fix = "put `await` before it. Only a DMA may be started now and awaited later."
            raise ForgottenAwait(problem, fix, self.site).at(self.id, self.clock.now)

    @property
    def site(self) -> Site | None:
        return locate(self.call)

    @coroutine
    def spend(self, cost: Cost, doing: Wait = COMPUTING) -> Operation[None]:
        self.clock[self.clock.now + cost.cycles].cores.append(self)
        yield doing
        self.assumed_cycles += cost.assumed_cycles

    @coroutine
    def _after(self, stall: Callable[[], Operation[None]], operation: Any) -> Operation[Any]:
        self.owed = None
        with closing(operation):
            yield from stall()
            return (yield from operation)

    def _check_call(self, operation: Any) -> None:
        try:
            if self.clock.running is not self:
                problem = f"only the program of {self.id} can make its calls"
                raise BadCall(problem, "use the cpe or mpe that this function was given.")
            self.check_awaited()
        except CoreFault:
            if operation is not None:
                operation.close()
            raise

    def _finish(self, value: Any) -> None:
        self.check_awaited()
        if inspect.iscoroutine(value):
            raise discard(value).at(self.id, self.since)
        self.program, self.wait = None, STOPPED
        self.enter_phase(NO_PROGRAM_PHASE)
        self._on_finish(value)

    def _report_spans(self, now: int, issue_cycles: int) -> None:
        if (observer := self.clock.observer) is None:
            return
        wait, issued = self.wait, now - issue_cycles
        doing = wait.action, self.phase, None if wait is STOPPED else self.site
        moment, self.waited_for = self.waited_for, None
        if issued > self.since:
            observer(Span(self.id, self.since, issued, CAUSES[wait.cause], *doing, moment))
        if issue_cycles:
            # A packet that flies faster than a get issues may be put during that get.
            late = moment if moment and moment.cycle > issued else None
            observer(Span(self.id, issued, now, CAUSES[COMPUTE], *doing, late))


def latest(cores: Sequence[Core]) -> Core:
    """The core that stopped last, for which the others waited."""
    return max(cores, key=lambda core: (core.since, core.assumed_cycles))

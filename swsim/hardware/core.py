"""One core: it drives a program's coroutine, and charges each cycle of it to a cause."""

import inspect
import sys
import traceback
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, coroutine
from typing import Any, Protocol, TypeVar

from swsim.hardware.clock import Clock
from swsim.machine.pricing import Cost
from swsim.records.events import CoreId, Site, Span
from swsim.records.faults import BadCall, CoreFault, ForgottenAwait, ProgramError
from swsim.records.ledger import CAUSES, COMPUTE, IDLE, Ledger

Result = TypeVar("Result")

UNNAMED_PHASE = "unnamed"
NO_PROGRAM_PHASE = "not running"

_SIMULATOR = Path(__file__).parent.parent

# A place in a program, in the form that is cheapest to note: code and bytecode offset.
Call = tuple[CodeType, int]


@dataclass(frozen=True)
class Obstacle:
    """Why a core cannot go on."""

    state: str
    cores: Sequence["Core"]
    """Those that could end the wait."""
    needs_all: bool = True
    fix: str = ""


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
    )

    def __init__(self, core_id: CoreId, clock: Clock) -> None:
        self.id = core_id
        self.clock = clock
        self.ledger = Ledger()
        self.enter_phase(NO_PROGRAM_PHASE)
        self.program: Coroutine[Any, None, Any] | None = None
        self.wait = STOPPED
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
        except (Exception, SystemExit) as error:
            raise self._as_fault(error) from None if isinstance(error, CoreFault) else error
        if wait.__class__ is not Wait:
            problem = "the program awaited something that is not a swsim operation"
            fix = "simulated cores do not run asyncio. To pass time, await compute(cycles=...)."
            raise BadCall(problem, fix).at(self.id, now, self._suspended_at())
        self.unstarted = None

    def settle(self) -> None:
        """Charge the present wait up to now, as when the run ends or pauses."""
        now = self.clock.now
        self.counts[self.wait.cause] += now - self.since
        self._report_spans(now, issue_cycles=0)
        self.since = now

    def abandon(self) -> None:
        if self.program is not None:
            # A `finally` block that awaits or raises must not hide the fault that led here.
            with suppress(Exception):
                self.program.close()

    def issue(self, operation: Awaitable[Result]) -> Awaitable[Result]:
        """Register an operation for the caller's caller: Python would let it drop unseen."""
        if self.unstarted is not None:
            self.check_awaited(abandoning=operation)
        frame = sys._getframe(2)
        self.call = (frame.f_code, frame.f_lasti)
        if self.owed is not None:
            operation = self._after(self.owed, operation)
        self.unstarted = operation
        return operation

    def note_call(self, depth: int) -> None:
        """As `issue`, for a call `depth` frames up that takes effect without being awaited."""
        self.check_awaited()
        frame = sys._getframe(depth + 1)
        self.call = (frame.f_code, frame.f_lasti)

    def check_awaited(self, abandoning: Any = None) -> None:
        if self._was_dropped():
            if abandoning is not None:
                abandoning.close()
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
        yield from stall()
        return (yield from operation)

    def _was_dropped(self) -> bool:
        if inspect.isgenerator(self.unstarted):
            return inspect.getgeneratorstate(self.unstarted) == inspect.GEN_CREATED
        if inspect.iscoroutine(self.unstarted):
            return inspect.getcoroutinestate(self.unstarted) == inspect.CORO_CREATED
        return False

    def _finish(self, value: Any) -> None:
        self.check_awaited()
        self.program, self.wait = None, STOPPED
        self.enter_phase(NO_PROGRAM_PHASE)
        self._on_finish(value)

    def _as_fault(self, error: BaseException) -> CoreFault:
        # Using the result of a dropped operation raises an error that hides the real one.
        self.check_awaited()
        frames = traceback.extract_tb(error.__traceback__)
        site = _innermost(Site(frame.filename, frame.lineno or 0) for frame in frames)
        if not isinstance(error, CoreFault):
            error = ProgramError(traceback.format_exception_only(error)[-1].strip())
        return error.at(self.id, self.clock.now, site)

    def _suspended_at(self) -> Site | None:
        frame = getattr(self.program, "cr_frame", None)
        return Site(frame.f_code.co_filename, frame.f_lineno) if frame else None

    def _report_spans(self, now: int, issue_cycles: int) -> None:
        if (observer := self.clock.observer) is None:
            return
        issued = now - issue_cycles
        site = None if self.wait is STOPPED else self.site
        for start, end, cause in ((self.since, issued, self.wait.cause), (issued, now, COMPUTE)):
            if end > start:
                action = self.wait.action
                observer(Span(self.id, start, end, CAUSES[cause], action, self.phase, site))


def locate(call: Call | None) -> Site | None:
    if call is None:
        return None
    code, offset = call
    lines = (line for start, end, line in code.co_lines() if start <= offset < end)
    return Site(code.co_filename, next(lines, None) or code.co_firstlineno)


def _innermost(sites: Iterable[Site]) -> Site | None:
    """The deepest line that is the program's own, and neither ours nor a library's."""
    theirs = [site for site in sites if not Path(site.file).is_relative_to(_SIMULATOR)]
    home = theirs[0].file if theirs else None
    own = [site for site in theirs if site.file == home or not _is_library(site.file)]
    return own[-1] if own else None


def _is_library(file: str) -> bool:
    in_standard_library = Path(file).is_relative_to(Path(inspect.__file__).parent)
    return in_standard_library or file.startswith("<frozen") or "-packages" in file

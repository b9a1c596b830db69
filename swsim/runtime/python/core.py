"""A core that runs Python: it notes the line of each call, and checks that each is awaited."""

import inspect
import sys
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing, suppress
from types import coroutine
from typing import Any, Final, NoReturn

from swkit.errors import Terminated
from swsim.hardware.clock import Clock
from swsim.hardware.core import Core, Location, Operation, Value, Wait
from swsim.records.events import CoreId, Site
from swsim.records.faults import BadCall, CoreFault, ForgottenAwait
from swsim.records.ledger import COMPUTE
from swsim.runtime.measured import RoutineTotals
from swsim.runtime.python.tracebacks import (
    discard,
    fault_behind,
    foreign_await,
    is_unstarted,
    locate,
)

_NO_PACKET: Final = "each get_{axis} needs a put or a broadcast from another CPE of that {line}."
_ADVICE: Final = {
    "barrier": "every CPE of the {scope} must call the same sync, the same number of times.",
    "flag": "another core of this core group must signal({flag!r}).",
    "message": "each receive needs a send to this core group, with the same tag.",
    "shared transfer": "every CPE that a {mode} transfer spans must start it, in the same order.",
    "unequal transfers": "give them all the same slice of one main memory array.",
    "full buffers": "only {slots} packets fit between two CPEs. Have the target get_{axis} before "
    "it waits for anything else, or alternate puts with gets.",
    "held packet": "packets leave in order, each once all its targets have room. "
    "Have {holder} get_{axis} from its full receive buffer.",
    "no packet": _NO_PACKET,
    "wrong bus": _NO_PACKET + " What put_{other} sends, only get_{other} receives.",
    "reply": "a reply word rises by 1 for each transfer that names it. Wait for their number.",
    "unread packet": "match every put, and every broadcast, with a get_{axis} in its targets.",
}
# A core's `wait`, from a call until the program next yields.
_CALLING: Final = Wait(COMPUTE, "call")


class PythonCore(Core):
    """Its locations are a code object and a bytecode offset, which are the cheapest to note."""

    __slots__ = ("_latest_operation", "deferred", "replayed")

    def __init__(self, core_id: CoreId, clock: Clock) -> None:
        super().__init__(core_id, clock)
        self.deferred: Callable[[], Operation[None]] | None = None
        """A stall caused by a call that is not awaited. It is served before the next one."""
        self._latest_operation: Any = None
        self.replayed: list[RoutineTotals] = []
        """Of the measured work that it has been charged for."""

    def resolve(self, location: Location) -> Site | None:
        """The file and line of a call. A routine of C or assembly gives its own."""
        return location if isinstance(location, Site) else locate(location)

    def advice(self, kind: str, terms: Mapping[str, object]) -> str:
        """The fix for this kind of obstacle, in terms of the Python calls."""
        return _ADVICE.get(kind, "").format_map(terms)

    def issue(self, operation: Awaitable[Value]) -> Awaitable[Value]:
        """Register an operation for the caller's caller: Python would let it drop unseen."""
        if self.wait is _CALLING or self.clock.running is not self:
            self._check_call(operation)
        frame = sys._getframe(2)
        self.location = (frame.f_code, frame.f_lasti)
        self.wait, self._latest_operation = _CALLING, operation
        return operation if self.deferred is None else self._after(self.deferred, operation)

    def note_call(self, depth: int) -> None:
        """As `issue`, for a call `depth` frames up that takes effect without being awaited."""
        if self.wait is _CALLING or self.clock.running is not self:
            self._check_call(None)
        frame = sys._getframe(depth + 1)
        self.location = (frame.f_code, frame.f_lasti)

    def note_place(self, depth: int) -> None:
        """For an auditor: the line `depth` frames up, unless a call is still to be awaited."""
        if self.wait is not _CALLING:
            frame = sys._getframe(depth + 1)
            self.location = (frame.f_code, frame.f_lasti)

    def check_awaited(self) -> None:
        """Raises `ForgottenAwait` if the latest operation has not been."""
        if self.wait is _CALLING and is_unstarted(self._latest_operation):
            self._latest_operation.close()
            problem = "this operation was never awaited, so it never happened"
            fix = "put `await` before it. Only a DMA may be started now and awaited later."
            raise ForgottenAwait(problem, fix, self.site).at(self.id, self.clock.now)

    def abandon(self) -> None:
        """Close the program, even if it catches that or awaits in a `finally` block."""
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

    @coroutine
    def _after(self, stall: Callable[[], Operation[None]], operation: Any) -> Operation[Any]:
        self.deferred = None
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

    def _fail(self, error: BaseException) -> NoReturn:
        if isinstance(error, Terminated):
            raise error
        # Using the result of a dropped operation raises an error that hides the real one.
        self.check_awaited()
        fault = fault_behind(error).at(self.id, self.since)
        raise fault from error.__cause__ if fault is error else error

    def _reject(self, yielded: object) -> NoReturn:
        self.check_awaited()
        raise foreign_await(self.program).at(self.id, self.since)

    def _finish(self, value: Any) -> None:
        self.check_awaited()
        if inspect.iscoroutine(value):
            raise discard(value).at(self.id, self.since)
        super()._finish(value)

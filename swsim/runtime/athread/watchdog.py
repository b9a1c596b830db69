"""Finding that a run will never end, although some cores still execute.

A core may spin on a word that nobody will write, or be in a loop with no way out. If every core
that is not blocked is so at two looks in a row, and nothing is on its way, nothing can change.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from swsim.hardware.core import Core, Obstacle, Wait
from swsim.isa.instructions import Kind
from swsim.isa.state import CODE_BASE, Stop
from swsim.records.faults import ProgramCrash
from swsim.records.ledger import IDLE
from swsim.runtime.athread.code import Code
from swsim.runtime.athread.thread import Thread

_WAYS_OUT = (Kind.JUMP, Kind.CALL, Kind.HOST, Kind.PUT, Kind.GET)


@dataclass(frozen=True)
class _Polling:
    state: str

    def obstacle(self, core: Core) -> Obstacle:
        return Obstacle("polling", self.state, [], needs_all=False)


class Watchdog:
    """Looks at the threads that have a core, from time to time."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._last: dict[Thread, tuple[object, int]] = {}
        self._is_trapped: dict[int, bool] = {}

    def is_stuck(self, threads: Sequence[Thread]) -> bool:
        """Whether none has got anywhere since the last look. The spinning ones then seem to wait.

        Raises `ProgramCrash` if one is in an endless loop that reads nothing of another's.
        """
        before, self._last = self._last, {thread: self._progress(thread) for thread in threads}
        if before.keys() != self._last.keys():
            return False
        busy = []
        for thread, (mark, laps) in self._last.items():
            if mark != before[thread][0]:
                return False
            if not _is_blocked(thread):
                if mark != "trapped" and laps <= before[thread][1] + 1:
                    self._last[thread] = before[thread]
                    return False
                busy.append(thread)
        for thread in busy:
            self._halt(thread)
        return True

    def _progress(self, thread: Thread) -> tuple[object, int]:
        context = thread.context
        if _is_blocked(thread):
            return ("blocked", thread.core.since, context.cycle), 0
        if thread.core.wait is thread.running and self._has_no_way_out(
            self._code.number_at(context.pc)
        ):
            return "trapped", 0
        return (context.effects, context.spin_pc, context.spin_digest), context.spin_laps

    def _halt(self, thread: Thread) -> None:
        context, core = thread.context, thread.core
        is_trapped = self._last[thread][0] == "trapped"
        pc = context.pc if is_trapped else context.spin_pc
        opcode, core.location = self._code.instruction(pc).opcode, thread.site_at(pc)
        if is_trapped or opcode.kind not in (Kind.LOAD, Kind.STATUS):
            fix = "give it a way out. A variable that another core changes must be volatile."
            fault = ProgramCrash("an endless loop: nothing can make this loop end", fix)
            raise fault.at(core.id, core.clock.now, core.location)
        what = "a register buffer" if opcode.kind is Kind.STATUS else "a word"
        thread.settle()
        core.settle()
        core.wait = Wait(
            IDLE, "a loop", _Polling(f"it polls {what} that no other core will change")
        )

    def _has_no_way_out(self, start: int) -> bool:
        """Whether no call, return or transfer can be reached from an instruction."""
        if start not in self._is_trapped:
            instructions, waiting, seen = self._code.image.instructions, [start], {start}
            while waiting:
                number = waiting.pop()
                opcode, *_, (_, (target, _)) = instructions[number][:6]
                if opcode.kind in _WAYS_OUT:
                    waiting.append(number)
                    break
                following = set() if opcode.name == "br" else {number + 1}
                following |= {(target - CODE_BASE) // 4} if opcode.kind is Kind.BRANCH else set()
                waiting += following - seen
                seen |= following
            self._is_trapped[start] = not waiting
        return self._is_trapped[start]


def _is_blocked(thread: Thread) -> bool:
    wait = thread.core.wait
    return thread.context.stop == Stop.BLOCKED if wait is thread.running else wait.on is not None

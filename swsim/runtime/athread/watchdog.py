"""Finding that a run will never end, although some cores still execute.

A core may spin on a word that nobody will write, or be in a loop with no way out. If every core
that is not blocked is so at two looks in a row, and nothing is on its way, nothing can change.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from swsim.hardware.core import Core, Obstacle, Wait
from swsim.isa.instructions import Kind
from swsim.isa.state import Stop
from swsim.records.faults import CoreFault, ProgramCrash
from swsim.records.ledger import IDLE
from swsim.runtime.athread.thread import Thread

_POLLS: Final = {Kind.LOAD: "a word", Kind.STATUS: "a register buffer"}
_WITHIN_A_RUN: Final = (Stop.WAITING, Stop.DIRECT, Stop.ACCESS, Stop.PREEMPTED)
_TRAPPED: Final = "trapped"


@dataclass(frozen=True)
class _Polling:
    state: str

    def obstacle(self, core: Core) -> Obstacle:
        return Obstacle("polling", self.state, [], needs_all=False)


class ProgressWatch:
    """Looks at the threads that have a core, from time to time."""

    def __init__(self) -> None:
        self._last: dict[Thread, tuple[object, int]] = {}

    def is_stuck(self, threads: Sequence[Thread]) -> bool:
        """Whether none has got anywhere since an earlier look. Those that poll then seem to wait.

        Raises `ProgramCrash` if one is in an endless loop that reads nothing of another's.
        """
        busy = [thread for thread in threads if not _is_blocked(thread)]
        # A kernel may serve for ever, and what it stores may yet let another core end the run.
        is_heard = not all(map(_is_trapped, busy))
        now = {thread: _progress(thread, is_heard) for thread in threads}
        if _marks(now) != _marks(self._last):
            self._last = now
            return False
        spinning = (thread for thread in busy if now[thread][0] != _TRAPPED)
        if not threads or any(now[each][1] <= self._last[each][1] + 1 for each in spinning):
            return False
        for thread in busy:
            check_can_end(thread, is_heard)
        for thread in busy:
            core, pc = thread.core, thread.context.spin_polled
            polled = _POLLS[thread.code.instruction(pc).opcode.kind]
            state = f"it polls {polled} that no core will change"
            core.location = thread.site_at(pc)
            core.settle()
            core.wait = Wait(IDLE, "a loop", _Polling(state))
        return True


def check_can_end(thread: Thread, is_heard: bool = False) -> None:
    """Raises `ProgramCrash` for a loop with no way out, or one that repeats itself unprompted.

    If the thread `is_heard` by another, a store counts as a way out.
    """
    context = thread.context
    if _is_trapped(thread, is_heard):
        raise _endless(thread, context.pc)
    is_idle = context.spin_laps > 1 and context.spin_effects == context.effects
    if is_idle and not context.spin_polled:
        raise _endless(thread, context.spin_pc)


def _endless(thread: Thread, pc: int) -> CoreFault:
    fix = "give it a way out. A variable that another core or a DMA changes must be volatile."
    fault = ProgramCrash("an endless loop: nothing can make it end", fix)
    return fault.at(thread.core.id, thread.core.clock.now, thread.site_at(pc))


def _marks(progress: dict[Thread, tuple[object, int]]) -> dict[Thread, object]:
    return {thread: mark for thread, (mark, _) in progress.items()}


def _progress(thread: Thread, is_heard: bool) -> tuple[object, int]:
    """What changes if it gets anywhere, and its idle laps."""
    context = thread.context
    if _is_blocked(thread):
        return (thread.core.since, context.cycle), 0
    if _is_trapped(thread, is_heard):
        return _TRAPPED, 0
    return (context.effects, context.spin_pc, context.spin_digest), context.spin_laps


def _is_trapped(thread: Thread, is_heard: bool = False) -> bool:
    """An instruction that has stopped for the front end is still its way out."""
    context = thread.context
    if context.stop not in _WITHIN_A_RUN:
        return False
    return thread.code.has_no_way_out(thread.code.number_at(context.pc), is_heard)


def _is_blocked(thread: Thread) -> bool:
    wait = thread.core.wait
    return thread.context.stop == Stop.BLOCKED if wait is thread.running else wait.on is not None

"""Stopping a program under which simulated time stands still, so that no cycle budget runs out.

A thread looks at the clock now and then, and the run itself pays nothing. Counting lines, as the
lessons' marking does, would give the same verdict on every host but slow the program severalfold.
"""

import ctypes
import sys
import threading
import traceback
from collections import Counter
from typing import Final

from swsim.hardware.clock import Clock, Resumable
from swsim.hardware.core import Core
from swsim.records.faults import CoreFault, OverBudget
from swsim.runtime.python.tracebacks import innermost, locate

MAX_STANDSTILL_SECONDS: Final = 10
"""Of the host's time, in one simulated cycle."""
MAX_TURNS_IN_A_CYCLE: Final = 1000
"""Of one core. Up to this, awaits that take no cycles show that it is getting somewhere."""

# Time is counted in looks, so a process that was suspended or starved is not blamed for it.
_LOOKS: Final = 20
_RETRY_SECONDS: Final = 0.01
_EXCUSED: Final = ("bdb.", "pydevd.", "numba.core.", "swkit.compiling.", "swsim.compiler.")
"""Debuggers and compilers, whose time is not the program's."""
_FIX: Final = (
    "end the loop, or have it await something that takes cycles. "
    "If the work does end, run it without --max-cycles (max_cycles= in Python)."
)


class Standstill(CoreFault, OverBudget):
    """A core keeps the host busy, and lets no simulated time pass."""

    title = "Endless loop"


class _Stop(BaseException):
    """Not an `Exception`, so that neither the program nor the simulator handles it."""


class _StopInTurn:
    """Takes a turn among the cores, so that the run stops between two operations."""

    def resume(self, now: int) -> None:
        raise _Stop


class StandstillWatch:
    """Runs a clock, and watches it from another thread."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._simulating_thread = threading.get_ident()
        self._is_running = True
        self._ended = threading.Event()
        self._fault: CoreFault | None = None

    def run(self, last_cycle: float) -> bool:
        """As `Clock.run`, but raises `Standstill` if the clock stops advancing."""
        watcher = threading.Thread(target=self._watch, name="swsim watchdog", daemon=True)
        watcher.start()
        try:
            try:
                return self._clock.run(last_cycle)
            finally:
                # First, and no call: a stop that is already on its way then lands in this block.
                self._is_running = False
                self._ended.set()
                watcher.join()
        except _Stop:
            self._ended.set()
            if self._fault is None:  # It is meant for a simulation around this one.
                raise
            raise self._fault from None

    def _watch(self) -> None:
        clock = self._clock
        cycle, turn = -1, None
        looks_in_cycle = looks_in_turn = first_pass = 0
        while not self._ended.wait(MAX_STANDSTILL_SECONDS / _LOOKS):
            if clock.now != cycle or self._is_excused():
                cycle, turn, looks_in_cycle, first_pass = clock.now, None, 0, clock.extra_passes
            else:
                looks_in_cycle += 1
            core, earlier = clock.running, turn
            turn = core, len(self._turns()), clock.extra_passes
            looks_in_turn = looks_in_turn + 1 if turn == earlier else 0
            if looks_in_turn >= _LOOKS and isinstance(core, Core):
                self._stop_computing(core, cycle)
            elif looks_in_cycle >= _LOOKS:
                self._stop_spinning(cycle, clock.extra_passes - first_pass)

    def _stop_computing(self, core: Core, cycle: int) -> None:
        stack = traceback.walk_stack(sys._current_frames()[self._simulating_thread])
        frames = [frame for frame, _ in stack][::-1]
        outermost = getattr(core.program, "cr_frame", None)
        if outermost not in frames:  # The time goes to an observer.
            return
        sites = (locate((each.f_code, each.f_lasti)) for each in frames[frames.index(outermost) :])
        problem = f"the program has run for {MAX_STANDSTILL_SECONDS} s without an await"
        site = innermost(filter(None, sites)) or core.site
        self._fault = Standstill(problem, _FIX, site).at(core.id, cycle)
        # Unlike a signal, this reaches any thread, on any system.
        raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
        thread, stop = ctypes.c_ulong(self._simulating_thread), ctypes.py_object(_Stop)
        while self._is_running:  # Again and again, since a bare `except:` may swallow it.
            raise_in(thread, stop)
            self._ended.wait(_RETRY_SECONDS)

    def _stop_spinning(self, cycle: int, passes: int) -> None:
        turns = self._turns()
        for core, count in Counter(turns.copy()).most_common(1):
            is_spinning = count + passes > MAX_TURNS_IN_A_CYCLE and self._clock.now == cycle
            if is_spinning and isinstance(core, Core):
                problem = (
                    f"for {MAX_STANDSTILL_SECONDS} s the program has awaited only "
                    "operations that take no cycles"
                )
                self._fault = Standstill(problem, _FIX, core.site).at(core.id, cycle)
                turns.append(_StopInTurn())

    def _turns(self) -> list[Resumable]:
        """Those of the present pass over the present cycle, taken or due."""
        work = self._clock.get(self._clock.now)
        return work.cores if work else []

    def _is_excused(self) -> bool:
        stack = traceback.walk_stack(sys._current_frames()[self._simulating_thread])
        return any(f"{x.f_globals.get('__name__')}.".startswith(_EXCUSED) for x, _ in stack)

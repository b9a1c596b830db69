"""The compiled run loop as one more party on the clock.

It has an agenda of its own, and works through it up to the clock's next event. So it always waits
on that event: to finish that cycle before the arbiters, and to run on after them.
"""

import ctypes
from functools import cache, partial
from typing import Final

import numpy as np

from swkit.compiling import compile_for_integers, compiling_beside, is_missing_from_cache
from swsim.hardware.clock import Clock, Cycle
from swsim.hardware.core import Core
from swsim.hardware.memory import Bytes
from swsim.isa import pipeline, scheduler, transfers
from swsim.isa.raw import entry_of
from swsim.isa.state import Agenda, Context

STRIDE_CYCLES: Final = 2**17
"""The most that it runs at once, so that an interrupt is soon heard."""


@cache
def _interpreter() -> int:
    """Its address. It takes as long to compile as the loop around it, so each gets a core."""
    if is_missing_from_cache(pipeline.run):
        with compiling_beside(pipeline.run):
            for function in (scheduler.start, scheduler.run_until, scheduler.finish_cycle):
                compile_for_integers(function)
    return entry_of(pipeline.run)


class CompiledLoop:
    """Runs contexts, and wakes the core of each when it stops for the front end."""

    def __init__(self, clock: Clock, last_cycle: int) -> None:
        self._clock, self._last_cycle = clock, last_cycle
        self.agenda, self._interpreter = Agenda(), _interpreter()
        self.address = ctypes.addressof(self.agenda)
        self._cores: dict[int, tuple[Context, Core]] = {}
        self._parties, self._lists = 0, np.zeros((3, 0), np.int64)
        self._awaited: Cycle | None = None
        self._moves: list[tuple[Context, Bytes]] = []

    def add(self, context: Context, core: Core) -> None:
        """Make a context known. The order of these calls ranks direct accesses of one cycle."""
        context.agenda, context.number = self.address, len(self._cores)
        context.interpreter = self._interpreter
        self._cores[ctypes.addressof(context)] = context, core
        self.make_room(1)

    def make_room(self, parties: int) -> None:
        """Let the agenda hold so many more contexts, ports or DMA channels."""
        self._parties += parties
        if self._parties > self._lists.shape[1]:
            heap = self._lists.ravel()[: 2 * self.agenda.far_count]
            self._lists = np.zeros((3, 2 * self._parties), np.int64)
            self._lists.ravel()[: len(heap)] = heap
            self.agenda.far, self.agenda.scratch = (self._lists[n].ctypes.data for n in (0, 2))

    def start(self, address: int) -> int:
        """Run a context from now. Gives its stop, or 0 if its core will be woken at one."""
        stop = scheduler.start(address, self._clock.now)
        if not stop or self._is_busy:  # It may have put packets on its way to a stop.
            self._wait_on(self._clock.now)
        return stop

    def notice(self, address: int, assumed_cycles: int) -> None:
        """End a spin that waits in compiled code, by a chain of events with so many assumed."""
        if not self._is_busy:
            self.agenda.now = self._clock.now
        transfers.notice(address, self._clock.now, assumed_cycles)
        self._wait_on(self._clock.now)

    def move_in_order(self, context: Context, place: Bytes) -> None:
        """Carry out the direct access at which a context stopped, among those of this cycle."""
        if not self._moves:
            self._clock[self._clock.now].arbiters.append(self._move_all)
        self._moves.append((context, place))

    @property
    def _is_busy(self) -> bool:
        return bool(self.agenda.near or self.agenda.far_count)

    def _move_all(self) -> None:
        moves, self._moves = self._moves, []
        for context, place in sorted(moves, key=lambda each: each[0].number):
            scheduler.finish_access(ctypes.addressof(context), place.ctypes.data)

    def _wait_on(self, cycle: int) -> None:
        if (work := self._clock[cycle]) is not self._awaited:
            self._awaited = work
            work.arbiters.insert(0, partial(self._finish_cycle, work))

    def _finish_cycle(self, work: Cycle) -> None:
        self._wake(scheduler.finish_cycle(self.address))
        work.arbiters.append(self._run_on)

    def _run_on(self) -> None:
        clock, agenda = self._clock, self.agenda
        if self._is_busy:
            horizon = min(clock.next_cycle, clock.now + STRIDE_CYCLES, self._last_cycle + 1)
            self._wake(scheduler.run_until(self.address, int(horizon)))
        if self._is_busy:
            self._wait_on(agenda.now)
        elif agenda.last_busy > clock.now:
            clock[agenda.last_busy]

    def _wake(self, address: int) -> None:
        while address:
            context, core = self._cores[address]
            core.wake(context.cycle)
            address = context.next

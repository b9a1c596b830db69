"""Routines within a simulation that goes step by step, and so can use the compiled buses.

A step begins with every buffer empty. So each can choose for itself: the compiled buses and
barriers, or those of `hardware` if it is observed. Within a step, the Python code around the
routines must not meet them on a bus or at a barrier. A core group can use only one set of routines.
"""

from typing import Any

import numpy as np

from swsim.hardware.core_group import CoreGroup
from swsim.isa.state import TALLIED
from swsim.runtime.athread.callees import Callees
from swsim.runtime.athread.compiled_parts import CompiledBuses
from swsim.runtime.athread.cpe_thread import CpeThread
from swsim.runtime.athread.profile import take_totals
from swsim.runtime.athread.routines import Routines
from swsim.runtime.measured import RoutineTotals
from swsim.runtime.simulation import Simulation


class SteppedCallees(Callees):
    """Each call starts with a drained pipeline, so its time owes nothing to the one before."""

    def __init__(self, simulation: Simulation[Any]) -> None:
        super().__init__(simulation)
        self._clock, self._is_observed = simulation.clock, bool(simulation.clock.observers)
        self._buses: dict[int, CompiledBuses] = {}
        self.were_called = False
        """In this step."""

    def begin_step(self) -> None:
        """To be called once the step's observers are on the clock."""
        self.were_called, is_observed = False, bool(self._clock.observers)
        for buses in self._buses.values():
            buses.reset()
        if is_observed != self._is_observed:
            self._is_observed = is_observed
            for buses in self._buses.values():
                buses.connect(not is_observed)
            for thread in self._threads.values():
                thread.watch(is_observed)
        for code in self.codes if is_observed else ():
            code.records["tallied"] = code.records["cycles"][:, TALLIED]

    def hand_back(self) -> None:
        """Count the packets, and leave any that are stuck where a fault's report finds them."""
        for buses in self._buses.values() if self.were_called else ():
            buses.hand_back()

    def take_totals(self, counters: np.ndarray) -> RoutineTotals:
        """What has run since the last call. Its instructions are added to `counters`."""
        totals = RoutineTotals()
        for code in self.codes:
            totals.update(take_totals(code, counters))
        return totals

    def _thread(self, group: CoreGroup[Any], cpe: int, routines: Routines) -> CpeThread:
        if group.number not in self._buses:
            make = super()._thread
            threads = [make(group, number, routines) for number in range(len(group.cpes))]
            self._buses[group.number] = CompiledBuses(group, threads, self._engine)
            self._buses[group.number].connect(not self._is_observed)
        thread, self.were_called = self._threads[routines, group.number, cpe], True
        thread.drain()
        return thread

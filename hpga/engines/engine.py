"""What the generation loop asks of an engine, and the charges that it gets back."""

from dataclasses import dataclass
from typing import Final, Protocol

import numpy as np

from hpga.algorithms.state import Integers, MigrantBuffers, Snapshot
from hpga.algorithms.steps import PHASES, Superstep
from swsim.internal import CAUSES, COUNTERS, TALLIES, Cost, RoutineTotals

COUNTED: Final = (*COUNTERS, "exchange_packets")
"""The machine's counters, and then the packets that a CPE got from its neighbours."""
TALLIED: Final = tuple(map(" ".join, TALLIES))
"""The machine's `TALLIES`, as labels."""


@dataclass
class Charges:
    """What some supersteps, each of which is one call of `follow`, cost one rank's islands."""

    supersteps: Integers
    """By superstep, field of a `Cost` and island."""
    by_phase: Integers
    """By phase and island."""
    ledger: Integers
    """By phase, core (the MPE first) and cause, summed over the islands."""
    counters: Integers
    """By core and name in `COUNTED`, summed over the islands."""
    phase_counters: Integers
    """The same, by phase in place of core."""
    tallies: Integers
    """By name in `TALLIED`, summed over the islands."""
    routines: RoutineTotals

    @classmethod
    def blank(cls, supersteps: int, islands: int, cpes: int) -> "Charges":
        """All zeros."""
        return cls(
            np.zeros((supersteps, len(Cost._fields), islands), np.int64),
            np.zeros((len(PHASES), islands), np.int64),
            np.zeros((len(PHASES), 1 + cpes, len(CAUSES)), np.int64),
            np.zeros((1 + cpes, len(COUNTED)), np.int64),
            np.zeros((len(PHASES), len(COUNTED)), np.int64),
            np.zeros(len(TALLIED), np.int64),
            RoutineTotals(),
        )

    def add_counters(self, phase: str, counters: Integers) -> None:
        """They are by core and counter."""
        self.counters += counters
        self.phase_counters[PHASES.index(phase)] += counters.sum(axis=0)

    def add_routines(self, routines: RoutineTotals, times: int) -> None:
        """They have run so many more times."""
        if times:
            self.routines.update({key: count * times for key, count in routines.items()})


class Engine(Protocol):
    """Hosts some of the islands. Time spent on messages is the timeline's business."""

    buffers: MigrantBuffers
    threads: int

    def follow(self, superstep: Superstep, generation: int) -> None:
        """Take every island through the steps of these stages."""

    def charges(self) -> list[Charges]:
        """The cost of everything since the last call, on each machine that is being priced."""

    def snapshot(self) -> Snapshot:
        """Read from outside, at no simulated cost. After Stage.STOP, it is what was handed in."""

    def restore(self, snapshot: Snapshot) -> None:
        """Take the place of Stage.SETUP."""

    def close(self) -> None:
        """End its threads and simulations."""

"""What the generation loop asks of an engine, and the bill that it gets back."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hpga.algorithms.state import Integers, MigrantBuffers, Snapshot
from hpga.algorithms.steps import PHASES, Superstep
from swsim.records.ledger import BUSES, CAUSES


@dataclass
class Bill:
    """The cost of some supersteps, each of which is one call of `follow`, on one rank's islands."""

    supersteps: Integers
    """By superstep; then cycles, and the assumed part of them; then island."""
    by_phase: Integers
    """By phase and island."""
    ledger: Integers
    """By phase, core (the MPE first) and cause, summed over the islands."""
    packets_sent: Integers
    """By register bus and CPE, summed over the islands."""
    exchange_packets: int = 0

    @classmethod
    def blank(cls, supersteps: int, islands: int, cpes: int) -> "Bill":
        return cls(
            np.zeros((supersteps, 2, islands), np.int64),
            np.zeros((len(PHASES), islands), np.int64),
            np.zeros((len(PHASES), 1 + cpes, len(CAUSES)), np.int64),
            np.zeros((len(BUSES), cpes), np.int64),
        )


class Engine(Protocol):
    """Hosts some of the islands. Time spent on messages is the timeline's business."""

    buffers: MigrantBuffers
    threads: int

    def follow(self, superstep: Superstep, generation: int) -> None: ...

    def bills(self) -> list[Bill]:
        """The cost of everything since the last bills, on each machine that is being priced."""

    def snapshot(self) -> Snapshot:
        """Read from outside, at no simulated cost. After Stage.STOP, it is what was handed in."""

    def restore(self, snapshot: Snapshot) -> None:
        """Take the place of Stage.SETUP."""

    def close(self) -> None: ...

"""What the generation loop asks of an engine, and the bill that it gets back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hpga.algorithms.steps import PHASES, Integers, Outcome, Standing, Step
from hpga.evolution.wire import Record
from swsim.records.ledger import CAUSES


@dataclass
class Bill:
    """The cost of some legs, each of which is one call of `follow`, on one rank's islands."""

    legs: Integers
    """By leg; then cycles, and the assumed part of them; then island."""
    by_phase: Integers
    """By phase and island."""
    ledger: Integers
    """By phase, core (the MPE first) and cause, summed over the islands."""
    exchange_packets: int = 0

    @classmethod
    def blank(cls, legs: int, islands: int, cpes: int) -> "Bill":
        return cls(
            np.zeros((legs, 2, islands), np.int64),
            np.zeros((len(PHASES), islands), np.int64),
            np.zeros((len(PHASES), 1 + cpes, len(CAUSES)), np.int64),
        )


class Engine(Protocol):
    """Hosts some of the islands. Time spent on messages is the timeline's business."""

    emigrants: Record
    immigrants: Record
    threads: int

    def follow(self, steps: Sequence[Step], generation: int) -> None: ...

    def bill(self) -> Bill:
        """The cost of everything since the last bill."""

    def standing(self) -> Standing: ...

    def outcomes(self) -> list[Outcome]:
        """In island order, and in as many parts as suits the engine."""

    def close(self) -> None: ...

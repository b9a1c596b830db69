"""From work records to cycles. Each step is run once for each key on the packet simulator.

So the fast engine has no timing model of its own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.steps import PHASES, Algorithm, Count, Integers, Leg, Part, Step
from hpga.engines.engine import Bill
from hpga.engines.stopwatch import Stopwatch, Timings
from swsim.machine.pricing import price
from swsim.records.ledger import BARRIER, COMPUTE, IDLE


@dataclass(frozen=True)
class WorkRecords:
    """What some islands did in some legs. Nothing here depends on the machine's costs."""

    legs: Sequence[Leg]
    facts: Mapping[str, NDArray[np.int32]]
    """By leg and island."""
    cell_counts: Mapping[str, Integers]


class Pricer:
    def __init__(self, algorithm: Algorithm, islands: range, timings: Timings) -> None:
        self._steps, self._machine = algorithm.steps, algorithm.machine
        self._is_first = algorithm.placement.is_first(islands)
        self._stopwatch = Stopwatch(algorithm, timings)
        # Now, so that a program that faults does so before any evolving.
        for step in self._steps[Part.GENERATION]:
            self._stopwatch.cost(step, key=0)

    def time_migration(self) -> None:
        """Time every key now, for a run that would meet them all anyway."""
        for step in self._steps[Part.EMIGRATE] + self._steps[Part.IMMIGRATE]:
            for key in range(self._machine.mesh.size):
                self._stopwatch.cost(step, key)

    def price(self, work: WorkRecords) -> Bill:
        bill = Bill.blank(len(work.legs), len(self._is_first), self._machine.mesh.size)
        for part in Part:
            legs = [place for place, leg in enumerate(work.legs) if part in leg]
            pays = self._is_first | (not part.is_per_core_group)
            for step in self._steps[part] if legs else ():
                phase = PHASES.index(step.phase)
                costs = self._price_keys(step, work, legs, pays, bill)
                if step.count:
                    costs += self._price_counts(step.count, work, legs, bill.ledger[phase])
                bill.legs[legs] += costs.transpose(1, 0, 2)
                bill.by_phase[phase] += costs[0].sum(axis=0)
        return bill

    def close(self) -> None:
        self._stopwatch.close()

    def _price_keys(
        self, step: Step, work: WorkRecords, legs: list[int], pays: NDArray[np.bool_], bill: Bill
    ) -> Integers:
        """Cycles and their assumed part, by leg and island. Adds the rest to the bill."""
        # Column 0 of the table is for a step that is skipped, and column 1 + n for key n.
        columns = np.tile(pays.astype(np.int32), (len(legs), 1))
        if step.key:
            columns *= 1 + work.facts[step.key][legs]
        if step.only_if:
            columns *= work.facts[step.only_if][legs] != 0
        uses = np.bincount(columns.ravel(), minlength=1)
        table = np.zeros((2, len(uses)), np.int64)
        for key in np.flatnonzero(uses[1:]).tolist():
            cost, times = self._stopwatch.cost(step, key), int(uses[1 + key])
            table[:, 1 + key] = cost.cycles, cost.assumed_cycles
            bill.ledger[PHASES.index(step.phase)] += cost.ledger * times
            bill.packets_sent += cost.packets_sent * times
            bill.exchange_packets += cost.exchange_packets * times
        return table.take(columns, axis=1)

    def _price_counts(
        self, count: Count, work: WorkRecords, legs: list[int], ledger: Integers
    ) -> Integers:
        """What counts add to a local step, which lasts as long as its slowest cell."""
        each = price(count.each, self._machine, "cpe")
        most = work.facts[count.fact][legs].astype(np.int64)
        added_cycles, busy_cycles = (
            each.cycles * most.sum(),
            each.cycles * work.cell_counts[count.fact],
        )
        ledger[0, IDLE] += added_cycles
        ledger[1:, COMPUTE] += busy_cycles
        ledger[1:, BARRIER] += added_cycles - busy_cycles
        return np.stack([each.cycles * most, each.assumed_cycles * most])

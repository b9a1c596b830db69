"""From work records to cycles. Each step is run once for each key on the packet simulator.

So the fast engine has no timing model of its own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.state import Integers
from hpga.algorithms.steps import PHASES, Algorithm, Count, Stage, Step, Superstep
from hpga.engines.engine import Bill
from hpga.engines.stopwatch import Stopwatch
from swsim.machine.pricing import Cost
from swsim.records.ledger import BARRIER, COMPUTE, IDLE

DEPARTURES: Final = "departures"
ARRIVALS: Final = "arrivals"
_TURNS: Final = {Stage.EMIGRATE: DEPARTURES, Stage.IMMIGRATE: ARRIVALS}


@dataclass(frozen=True)
class WorkRecords:
    """What some islands did in some supersteps. Nothing here depends on the machine's costs."""

    supersteps: Sequence[Superstep]
    facts: Mapping[str, NDArray[Any]]
    """By superstep and island, and for a migration's keys by turn."""
    cell_counts: Mapping[str, Integers]


class Pricer:
    def __init__(self, algorithm: Algorithm, islands: range) -> None:
        self._steps, self._cpes = algorithm.steps, algorithm.plan.machine.mesh.size
        placement, self._machine = algorithm.plan.placement, algorithm.plan.machine
        self._is_first, self._helpers = placement.is_first(islands), placement.width - 1
        representatives = placement.representatives(islands, algorithm.plan.machine)
        self._stopwatches = {
            Stopwatch(algorithm, group): representatives == group
            for group in np.union1d(representatives, [0]).tolist()
        }
        """Each, with the islands that it times. A rank with no island must meet faults too."""
        # Now, so that a program that faults does so before any evolving.
        for step in self._steps[Stage.START] + self._steps[Stage.GENERATION]:
            for stopwatch in self._stopwatches:
                stopwatch.cost(step, key=0)

    def time_migration(self) -> None:
        """Time every key now, for a run that would meet them all anyway."""
        for step in self._steps[Stage.EMIGRATE] + self._steps[Stage.IMMIGRATE]:
            for stopwatch, key in product(self._stopwatches, range(self._cpes if step.key else 0)):
                stopwatch.cost(step, key)

    def price(self, work: WorkRecords) -> Bill:
        bill = Bill.blank(len(work.supersteps), len(self._is_first), self._cpes)
        for part in Stage:
            supersteps = [
                place for place, superstep in enumerate(work.supersteps) if part in superstep
            ]
            turns = np.tile(self._is_first | (not part.is_per_core_group), (len(supersteps), 1))
            if part in _TURNS and supersteps:
                turns = work.facts[_TURNS[part]][supersteps]
            for step in self._steps[part]:
                phase = PHASES.index(step.phase)
                for turn in range(step.first_turn, int(turns.max(initial=0))):
                    costs, *elsewhere = (
                        _price_keys(
                            watch, step, work, supersteps, turn, (turns > turn) & timed, bill
                        )
                        for watch, timed in self._stopwatches.items()
                    )
                    costs = sum(elsewhere, costs)
                    if step.count:
                        added = _price_counts(
                            step,
                            step.count,
                            step.cost_per_count(self._machine),
                            work,
                            supersteps,
                            bill.ledger[phase],
                        )
                        bill.ledger[phase, :, IDLE] += self._helpers * added[0].sum()
                        costs += added
                    bill.supersteps[supersteps] += costs.transpose(1, 0, 2)
                    bill.by_phase[phase] += costs[0].sum(axis=0)
        return bill

    def close(self) -> None:
        for stopwatch in self._stopwatches:
            stopwatch.close()


def _price_keys(
    stopwatch: Stopwatch,
    step: Step,
    work: WorkRecords,
    supersteps: list[int],
    turn: int,
    pays: NDArray[np.bool_],
    bill: Bill,
) -> Integers:
    """Cycles and their assumed part, by superstep and island. Adds the rest to the bill."""
    # Column 0 of the table is for a step that is skipped, and column 1 + n for key n.
    columns = pays.astype(np.int32)
    if step.key:
        columns *= 1 + np.atleast_3d(work.facts[step.key])[supersteps, :, turn]
    if step.only_if:
        columns *= work.facts[step.only_if][supersteps] != 0
    uses = np.bincount(columns.ravel(), minlength=1)
    table = np.zeros((2, len(uses)), np.int64)
    for key in np.flatnonzero(uses[1:]).tolist():
        cost, times = stopwatch.cost(step, key), int(uses[1 + key])
        table[:, 1 + key] = cost.cycles, cost.assumed_cycles
        bill.ledger[PHASES.index(step.phase)] += cost.ledger * times
        bill.packets_sent += cost.packets_sent * times
        bill.exchange_packets += cost.exchange_packets * times
    return table.take(columns, axis=1)


def _price_counts(
    step: Step, count: Count, each: Cost, work: WorkRecords, supersteps: list[int], ledger: Integers
) -> Integers:
    """What counts add to a local step, which lasts as long as its slowest core."""
    most = work.facts[count.fact][supersteps].astype(np.int64)
    added_cycles = each.cycles * most.sum()
    if step.on_cpe:
        busy_cycles = each.cycles * work.cell_counts[count.fact]
        ledger[0, IDLE] += added_cycles
        ledger[1:, COMPUTE] += busy_cycles
        ledger[1:, BARRIER] += added_cycles - busy_cycles
    else:
        ledger[0, COMPUTE] += added_cycles
        ledger[1:, IDLE] += added_cycles
    return np.stack([each.cycles * most, each.assumed_cycles * most])

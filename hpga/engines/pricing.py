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
from hpga.engines.engine import Charges
from hpga.engines.step_timer import StepTimer
from swsim.internal import BARRIER, IDLE, Cost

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
    """Prices the work records of some islands on one machine."""

    def __init__(self, algorithm: Algorithm, islands: range) -> None:
        plan, self._steps = algorithm.plan, algorithm.steps
        self._cpes = plan.machine.mesh.size
        self._is_first = plan.placement.is_first(islands)
        representatives = plan.placement.representatives(islands, plan.machine)
        self._timers = {
            StepTimer(plan, group): representatives == group
            for group in np.union1d(representatives, [0]).tolist()
        }
        """Each, with the islands that it times. Group 0 has one, so that all ranks see faults."""
        # Now, so that a program that faults does so before any evolving.
        starting = self._steps[Stage.START] + self._steps[Stage.GENERATION]
        for timer, step in product(self._timers, starting):
            timer.cost(step, key=0)

    def time_migration(self) -> None:
        """Time every key now, for a run that would meet them all anyway."""
        for step in self._steps[Stage.EMIGRATE] + self._steps[Stage.IMMIGRATE]:
            for timer, key in product(self._timers, range(self._cpes if step.key else 0)):
                timer.cost(step, key)

    def price(self, work: WorkRecords) -> Charges:
        """What the packet engine would have charged for the same work."""
        charges = Charges.blank(len(work.supersteps), len(self._is_first), self._cpes)
        for stage in Stage:
            rows = [place for place, each in enumerate(work.supersteps) if stage in each]
            turns = np.tile(self._is_first | (not stage.is_per_core_group), (len(rows), 1))
            if stage in _TURNS and rows:
                turns = work.facts[_TURNS[stage]][rows]
            for step in self._steps[stage]:
                for turn in range(step.first_turn, int(turns.max(initial=0))):
                    costs, *elsewhere = (
                        _price_keys(timer, step, work, rows, turn, (turns > turn) & timed, charges)
                        for timer, timed in self._timers.items()
                    )
                    costs = sum(elsewhere, costs)
                    if step.count:
                        costs += self._price_counts(step.phase, step.count, work, rows, charges)
                    charges.supersteps[rows] += costs.transpose(1, 0, 2)
                    charges.by_phase[PHASES.index(step.phase)] += costs[0].sum(axis=0)
        return charges

    def close(self) -> None:
        """Let go of the islands that were timed."""
        for timer in self._timers:
            timer.close()

    def _price_counts(
        self, phase: str, count: Count, work: WorkRecords, rows: list[int], charges: Charges
    ) -> Integers:
        """What counts add to a local step, which lasts as long as its slowest core."""
        each, largest = next(iter(self._timers)).cost(count.each, 0), work.facts[count.fact][rows]
        total = int(largest.sum(dtype=np.int64))
        ledger, added_cycles = charges.ledger[PHASES.index(phase)], each.elapsed.cycles * total
        if count.each.on_cpe:
            counts = work.cell_counts[count.fact]
            ledger[0, IDLE] += added_cycles
            ledger[1:] += np.outer(counts, each.ledger[1])
            ledger[1:, BARRIER] += added_cycles - counts * each.elapsed.cycles
            total = int(counts.sum())
        else:
            ledger += each.ledger * total
        charges.add_counters(phase, each.counters * total)
        charges.add_routines(each.routines, total)
        return np.multiply.outer(each.elapsed, largest.astype(np.int64))


def _price_keys(
    timer: StepTimer,
    step: Step,
    work: WorkRecords,
    rows: list[int],
    turn: int,
    pays: NDArray[np.bool_],
    charges: Charges,
) -> Integers:
    """By field of a `Cost`, superstep and island. Adds the other sums to `charges`."""
    if step.only_if:
        pays = pays & (work.facts[step.only_if][rows] != 0)
    keys = np.atleast_3d(work.facts[step.key])[rows, :, turn] if step.key else 0
    # Column 0 of the table is for a step that is skipped, and column 1 + n for key n.
    columns = np.where(pays, 1 + keys, 0)
    uses = np.bincount(columns.ravel(), minlength=1)
    table = np.zeros((len(Cost._fields), len(uses)), np.int64)
    for key in np.flatnonzero(uses[1:]).tolist():
        cost, times = timer.cost(step, key), int(uses[1 + key])
        table[:, 1 + key] = cost.elapsed
        charges.ledger[PHASES.index(step.phase)] += cost.ledger * times
        charges.add_counters(step.phase, cost.counters * times)
        charges.tallies += cost.tallies * times
        charges.add_routines(cost.routines, times)
    return table.take(columns, axis=1)

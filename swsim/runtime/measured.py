"""Work whose cost is known from running it once, and can be charged again without running it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from operator import sub
from typing import Final, NamedTuple

from swsim.machine.pricing import Cost
from swsim.records.counters import COUNTERS
from swsim.records.ledger import BARRIER, CAUSES, COMPUTE, IDLE

INSTRUCTIONS: Final = "instructions"

RoutineTotals = Counter[tuple[str, str, str]]
"""By kind of core, function, and then a cause or `INSTRUCTIONS`."""


class Measured(NamedTuple):
    """What some work took one core that waited for no other."""

    cost: Cost
    by_cause: Sequence[int]
    """They add up to the cost's cycles."""
    counters: Sequence[int]
    routines: RoutineTotals

    @classmethod
    def of_computing(cls, cost: Cost, counts: Mapping[str, int]) -> "Measured":
        """For work that no instruction stands behind. `counts` are by the counters' names."""
        by_cause = [cost.cycles if cause == COMPUTE else 0 for cause in range(len(CAUSES))]
        return cls(cost, by_cause, [counts.get(name, 0) for name in COUNTERS], RoutineTotals())

    @classmethod
    def sum_of(cls, parts: Sequence["Measured"]) -> "Measured":
        """One after the other. There must be at least one."""
        costs, by_causes, counters, routines = zip(*parts, strict=True)
        cost, by_cause, counts = (
            [sum(column) for column in zip(*rows, strict=True)]
            for rows in (costs, by_causes, counters)
        )
        return cls(Cost(*cost), by_cause, counts, sum(routines, RoutineTotals()))

    @property
    def instructions(self) -> int:
        """Of all its routines."""
        return sum(count for key, count in self.routines.items() if key[2] == INSTRUCTIONS)

    def then_waiting(self, cycles: int) -> "Measured":
        """With a wait for other cores that do such work, so it rests on what the work does."""
        by_cause = list(self.by_cause)
        by_cause[BARRIER] += cycles
        total, work_cycles = sum(by_cause), max(self.cost.cycles, 1)
        cost = Cost(total, *(part * total // work_cycles for part in self.cost[1:]))
        return self._replace(cost=cost, by_cause=by_cause)

    def idle_at_a_barrier(self) -> "Measured":
        """With its idle cycles as a wait for the others, as they are within a step."""
        by_cause = list(self.by_cause)
        by_cause[BARRIER], by_cause[IDLE] = by_cause[BARRIER] + by_cause[IDLE], 0
        return self._replace(by_cause=by_cause)

    def times(self, factor: float) -> "Measured":
        """Each count is rounded, unless the factor is whole."""
        by_cause = [round(cycles * factor) for cycles in self.by_cause]
        cycles = sum(by_cause)
        return Measured(
            Cost(cycles, *(min(round(part * factor), cycles) for part in self.cost[1:])),
            by_cause,
            [round(count * factor) for count in self.counters],
            RoutineTotals({key: round(count * factor) for key, count in self.routines.items()}),
        )

    def split(self, weights: Sequence[int]) -> list["Measured"]:
        """Parts in these proportions, which add up to the whole."""
        ends = [self.times(end / sum(weights)) for end in accumulate(weights, initial=0)]
        return [
            Measured(
                Cost(*map(sub, end.cost, start.cost)),
                list(map(sub, end.by_cause, start.by_cause)),
                list(map(sub, end.counters, start.counters)),
                end.routines - start.routines,
            )
            for start, end in pairwise(ends)
        ]

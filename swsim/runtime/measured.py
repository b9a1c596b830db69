"""Work whose cost is known from running it once, and can be charged again without running it."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise
from operator import sub
from typing import Final, NamedTuple

from swsim.machine.pricing import Cost
from swsim.records.counters import COUNTERS
from swsim.records.ledger import CAUSES, COMPUTE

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
    def of_computing(cls, cost: Cost) -> "Measured":
        """For work that no instruction stands behind."""
        by_cause = [cost.cycles if cause == COMPUTE else 0 for cause in range(len(CAUSES))]
        return cls(cost, by_cause, [0] * len(COUNTERS), RoutineTotals())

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

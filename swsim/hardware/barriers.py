"""Barriers over a row, a column or the whole mesh."""

import math
from collections.abc import Sequence
from types import coroutine

from swsim.hardware.core import Core, Obstacle, Operation, Wait, latest
from swsim.machine.description import Machine
from swsim.machine.pricing import Cost, fixed_cost
from swsim.records.ledger import BARRIER


class Barrier:
    """Releases its members together, a fixed time after the last one arrives."""

    def __init__(self, scope: str, members: Sequence[Core], cost: Cost) -> None:
        self.members = members
        self.cost = cost
        self._scope = scope
        self._arrived: list[Core] = []
        self._assumed_at_release = 0
        self._waiting = Wait(BARRIER, "sync", self)

    @coroutine
    def arrive(self, core: Core) -> Operation[None]:
        self._arrived.append(core)
        if len(self._arrived) == len(self.members):
            last = latest(self.members)
            self._assumed_at_release = last.assumed_cycles + self.cost.assumed_cycles
            if core.clock.observer:
                for member in self.members:
                    member.note_waker(last)
            release = core.clock[core.clock.now + self.cost.cycles]
            release.cores.extend(self.members)
            self._arrived = []
        yield self._waiting
        core.assumed_cycles = self._assumed_at_release

    def obstacle(self, core: Core) -> Obstacle:
        state = f"{len(self._arrived)} of {len(self.members)} at the {self._scope} barrier"
        absent = [member for member in self.members if member not in self._arrived]
        fix = f"every CPE of the {self._scope} must call the same sync, the same number of times."
        return Obstacle(state, absent, fix=fix)


def mesh_barriers(machine: Machine, cores: Sequence[Core]) -> list[dict[str, Barrier]]:
    """For each CPE, the barrier that each scope means."""
    rows, cols = machine.mesh.rows, machine.mesh.cols
    row_cost, col_cost = _line_cost(machine, cols), _line_cost(machine, rows)
    both = Cost(*(sum(pair) for pair in zip(row_cost, col_cost, strict=True)))
    array = Barrier("array", cores, both)
    by_row = [Barrier("row", cores[row * cols : (row + 1) * cols], row_cost) for row in range(rows)]
    by_col = [Barrier("column", cores[col::cols], col_cost) for col in range(cols)]
    return [
        {"array": array, "row": by_row[row], "col": by_col[col], "column": by_col[col]}
        for row in range(rows)
        for col in range(cols)
    ]


def _line_cost(machine: Machine, length: int) -> Cost:
    first = fixed_cost(machine, "barrier.cycles")
    further = first.cycles * (math.ceil(length / machine.barrier.span_cpes) - 1)
    further_assumed = further * machine.assumes("barrier.cycles", "barrier.span_cpes")
    return Cost(first.cycles + further, first.assumed_cycles + further_assumed)

"""Barriers over a row, a column or the whole mesh."""

import math
from collections.abc import Sequence
from types import coroutine

from swsim.hardware.core import Core, Obstacle, Operation, Wait, latest
from swsim.machine.description import Machine
from swsim.machine.pricing import Cost
from swsim.records.counters import BARRIER_ARRIVALS
from swsim.records.ledger import BARRIER


class Barrier:
    """Releases its members together, a fixed time after the last one arrives."""

    def __init__(self, scope: str, members: Sequence[Core], cost: Cost) -> None:
        self._scope, self._members, self._cost = scope, members, cost
        self._arrived: list[Core] = []
        self._waiting = Wait(BARRIER, "sync", self)

    @coroutine
    def arrive(self, core: Core) -> Operation[None]:
        """Wait for all the other members."""
        core.counters[BARRIER_ARRIVALS] += 1
        self._arrived.append(core)
        if len(self._arrived) == len(self._members):
            origin, basis = latest(self._members).origin(), self._cost.basis
            for member in self._members:
                member.follow(origin, basis)
            core.clock[core.clock.now + self._cost.cycles].cores.extend(self._members)
            self._arrived = []
        yield self._waiting

    def obstacle(self, core: Core) -> Obstacle:
        """The members that have not arrived."""
        state = f"{len(self._arrived)} of {len(self._members)} at the {self._scope} barrier"
        absent = [member for member in self._members if member not in self._arrived]
        return Obstacle("barrier", state, absent, {"scope": self._scope})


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
    first = machine.barrier.cycles
    cycles = first * math.ceil(length / machine.barrier.span_cpes)
    if machine.assumes("barrier.cycles"):
        return Cost(cycles, cycles)
    return Cost(cycles, cycles - first if machine.assumes("barrier.span_cpes") else 0)

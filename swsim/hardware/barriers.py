"""Barriers over a row, a column or the whole mesh, or the part of one that a mask chooses."""

import math
from collections.abc import Sequence
from types import coroutine

from swsim.hardware.core import Core, Obstacle, Operation, Wait, latest
from swsim.machine.description import Machine
from swsim.machine.pricing import Cost
from swsim.records.counters import BARRIER_ARRIVALS
from swsim.records.faults import BadCall
from swsim.records.ledger import BARRIER


class Barrier:
    """Releases its members together, a fixed time after the last one arrives.

    `masks` says in words who takes part, and is empty if the whole scope does.
    """

    def __init__(self, scope: str, members: Sequence[Core], cost: Cost, masks: str = "") -> None:
        self._scope, self.members, self.cost, self._masks = scope, members, cost, masks
        self.arrived: list[Core] = []
        self.waiting = Wait(BARRIER, "sync", self)

    @coroutine
    def arrive(self, core: Core) -> Operation[None]:
        """Wait for all the other members."""
        core.counters[BARRIER_ARRIVALS] += 1
        self.arrived.append(core)
        if len(self.arrived) == len(self.members):
            origin, basis = latest(self.members).origin(), self.cost.basis
            for member in self.members:
                member.follow(origin, basis)
            core.clock[core.clock.now + self.cost.cycles].cores.extend(self.members)
            self.arrived = []
            if core.clock.auditor:
                core.clock.auditor.meet(self.members)
        yield self.waiting

    def obstacle(self, core: Core) -> Obstacle:
        """The members that have not arrived."""
        state = f"{len(self.arrived)} of {len(self.members)} at the {self._scope} barrier"
        absent = [member for member in self.members if member not in self.arrived]
        if not self._masks:
            return Obstacle("barrier", state, absent, {"scope": self._scope})
        return Obstacle("barrier", f"{state} of {self._masks}", absent, {"scope": "mask"})


class Barriers:
    """All those of one mesh. Each is made when it is first asked for."""

    def __init__(self, machine: Machine, cores: Sequence[Core]) -> None:
        self._cores, self._rows, self._cols = cores, machine.mesh.rows, machine.mesh.cols
        row, col = _line_cost(machine, self._cols), _line_cost(machine, self._rows)
        both = Cost(*(sum(pair) for pair in zip(row, col, strict=True)))
        self._costs = {"row": row, "column": col, "array": both}
        self._made: dict[tuple[str, int, int], Barrier] = {}

    def of(self, cpe: int, scope: str, cols: int = -1, rows: int = -1) -> Barrier:
        """Where `cpe` meets the others of its "row", its "col" or the "array".

        Bit n of `cols` says whether column n takes part, in a row or the array; `rows` is the same
        for a column or the array. Bits beyond the mesh are ignored. Raises `BadCall` for any other
        scope, or if a mask leaves `cpe` out.
        """
        row, col = divmod(cpe, self._cols)
        if (name := "column" if scope == "col" else scope) not in self._costs:
            raise BadCall(f"no barrier has scope {scope!r}", 'use "array", "row" or "col".')
        rows = 1 << row if name == "row" else rows & (1 << self._rows) - 1
        cols = 1 << col if name == "column" else cols & (1 << self._cols) - 1
        if not rows >> row & cols >> col & 1:
            axis, mask, place = ("column", cols, col) if rows >> row & 1 else ("row", rows, row)
            problem = f"this CPE is in {axis} {place}, but the barrier is of {_named(axis, mask)}"
            raise BadCall(problem, "only the CPEs in a barrier's mask may call it.")
        if (key := (name, rows, cols)) not in self._made:
            self._made[key] = self._make(*key)
        return self._made[key]

    def _make(self, scope: str, rows: int, cols: int) -> Barrier:
        members = [
            self._cores[row * self._cols + col] for row in _bits(rows) for col in _bits(cols)
        ]
        axes = ("row", rows, self._rows), ("column", cols, self._cols)
        masks = (
            _named(axis, mask)
            for axis, mask, length in axes
            if axis != scope and mask.bit_count() < length
        )
        return Barrier(scope, members, self._costs[scope], " and ".join(masks))


def _bits(mask: int) -> list[int]:
    return [place for place in range(mask.bit_length()) if mask >> place & 1]


def _named(axis: str, mask: int) -> str:
    """As in "rows 0, 2 (mask 0x5)"."""
    places = ", ".join(map(str, _bits(mask)))
    words = f"{axis}{'s' if mask.bit_count() > 1 else ''} {places}" if mask else f"no {axis}"
    return f"{words} (mask {mask:#x})"


def _line_cost(machine: Machine, length: int) -> Cost:
    first = machine.barrier.cycles
    cycles = first * math.ceil(length / machine.barrier.span_cpes)
    if machine.assumes("barrier.cycles"):
        return Cost(cycles, cycles)
    return Cost(cycles, cycles - first if machine.assumes("barrier.span_cpes") else 0)

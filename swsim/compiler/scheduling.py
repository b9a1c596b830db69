"""List scheduling within a run, for the pipeline of the SW26010.

A program is planned for that chip whatever machine runs it, as a binary would be.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Final

from swsim.compiler import liveness
from swsim.compiler.code import SPILLS, Op, Run
from swsim.isa import timing
from swsim.isa.instructions import REGISTERS, ZERO, Kind, Opcode
from swsim.isa.state import OVERFULL
from swsim.machine.loading import DEFAULT_MACHINE, load_machine

_REGION_OPS: Final = 512
_WINDOW_OPS: Final = 96
_CROWDED_REGISTERS: Final = 26
_FREE_SLOTS: Final = timing.free_slots(2)


@cache
def latency_cycles(opcode: Opcode) -> int:
    """As the plan has it."""
    return timing.latency(load_machine(DEFAULT_MACHINE), "cpe", opcode).cycles


class IssuePlan:
    """The cycles in which a run's instructions would issue, counting from its first."""

    def __init__(self) -> None:
        self._cycle, self._slots = 0, _FREE_SLOTS
        self._ready: dict[int, int] = {}

    def cycle_of(self, opcode: Opcode, sources: Sequence[int]) -> int:
        """When it would issue if it came next."""
        cycle = self._cycle + bool(self._slots + timing.slots(opcode) & OVERFULL)
        for source in sources:
            cycle = max(cycle, self._ready.get(source, 0))
        return cycle

    def issue(self, opcode: Opcode, sources: Sequence[int], results: Sequence[int]) -> int:
        """Let it come next. Gives its cycle."""
        cycle = self.cycle_of(opcode, sources)
        self._slots = (self._slots if cycle == self._cycle else _FREE_SLOTS) + timing.slots(opcode)
        self._cycle = cycle
        self._ready |= dict.fromkeys(set(results) - {ZERO}, cycle + latency_cycles(opcode))
        return cycle


def schedule(runs: Sequence[Run]) -> None:
    """Reorder each run. While registers are virtual, it avoids needing more than there are."""
    leaving = liveness.live_out(runs)
    for run in runs:
        ops, plan = list[Op](), IssuePlan()
        pressure = _Pressure(liveness.ops_of(run), leaving[run])
        for region in _regions(run.ops):
            ops += _ordered(region, plan, pressure, run.branch)
        run.ops = ops


class _Pressure:
    """Counts the virtual registers that a run uses, and that hold a value at its present point."""

    def __init__(self, ops: Sequence[Op], leaving: set[int]) -> None:
        self._reads = Counter(each for op in ops for each in set(op.sources))
        self._reads.update(leaving)
        self._live, written = set[int](), set[int]()
        for op in ops:
            self._live.update(set(op.sources) - written)
            written.update(op.results)
        self._live -= set(range(REGISTERS))

    @property
    def is_crowded(self) -> bool:
        return len(self._live) >= _CROWDED_REGISTERS

    def growth(self, op: Op) -> int:
        born = sum(each not in self._live for each in op.results)
        return born - sum(self._reads[each] == 1 for each in self._live.intersection(op.sources))

    def take(self, op: Op) -> None:
        self._reads.subtract(set(op.sources))
        self._live.update(each for each in op.results if each >= REGISTERS)
        self._live -= {each for each in (*op.sources, *op.results) if self._reads[each] <= 0}


def _regions(ops: Sequence[Op]) -> Iterator[list[Op]]:
    region: list[Op] = []
    for op in ops:
        if op.is_barrier or len(region) == _REGION_OPS:
            yield region
            region = []
        region.append(op)
        if op.is_barrier:
            yield region
            region = []
    yield region


def _ordered(
    ops: list[Op], plan: IssuePlan, pressure: _Pressure, branch: Op | None
) -> Iterator[Op]:
    followers = _dependences(ops)
    waits = Counter(later for each in followers.values() for later in each)
    heights: dict[Op, int] = {}
    for op in reversed(ops):
        own = latency_cycles(op.opcode)
        paths = (
            heights[later] + (own if is_read else 0) for later, is_read in followers[op].items()
        )
        heights[op] = max([own + bool(branch and {*branch.sources} & {*op.results}), *paths])
    left = dict.fromkeys(ops)
    while left:
        free = [op for op in islice(left, _WINDOW_OPS) if not waits[op]]
        if pressure.is_crowded:
            free = [op for op in free if pressure.growth(op) <= 0] or free[:1]
        op = min(free, key=lambda op: (plan.cycle_of(op.opcode, op.sources), -heights[op]))
        del left[op]
        waits.subtract(followers[op].keys())
        plan.issue(op.opcode, op.sources, op.results)
        pressure.take(op)
        yield op


def _dependences(ops: Sequence[Op]) -> dict[Op, dict[Op, bool]]:
    """For each op, those that must follow it, and whether each reads its result."""
    followers: dict[Op, dict[Op, bool]] = {op: {} for op in ops}
    writer: dict[int, Op] = {}
    readers: dict[int, list[Op]] = {}
    accesses: list[Op] = []
    ordered: list[Op] = []
    for op in ops:
        before = [each for result in op.results for each in readers.pop(result, ())]
        before += [writer[result] for result in op.results if result in writer]
        if op.is_ordered:
            before, ordered = [*before, *ordered], [op]
        if op.access or op.touches_memory:
            before += [each for each in accesses if _conflict(each, op)]
            accesses.append(op)
        for earlier in before:
            followers[earlier].setdefault(op, False)
        for source in op.sources:
            if source in writer:
                followers[writer[source]][op] = True
            if source not in op.results:
                readers.setdefault(source, []).append(op)
        writer |= dict.fromkeys(op.results, op)
    return followers


def _conflict(first: Op, second: Op) -> bool:
    a, b = first.access, second.access
    if [each.variable for each in (a, b) if each].count(SPILLS) == 1:
        return False
    if first.touches_memory or second.touches_memory or a is None or b is None:
        return True
    if Kind.STORE not in (first.opcode.kind, second.opcode.kind):
        return False
    if a.base == b.base:
        return a.offset < b.offset + b.size_bytes and b.offset < a.offset + a.size_bytes
    return a.variable is None or b.variable is None or a.variable == b.variable

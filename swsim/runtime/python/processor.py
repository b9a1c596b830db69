"""What the MPE and the CPEs have in common."""

import math
import operator
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from numbers import Real
from types import coroutine
from typing import Any, ClassVar

from swkit.errors import shortened
from swsim.hardware.clock import MAX_RUN_CYCLES
from swsim.hardware.core import Operation, Wait
from swsim.hardware.core_group import CoreGroup
from swsim.machine.description import Machine
from swsim.machine.ops import Ops
from swsim.machine.pricing import Cost, Effort, fixed_cost, whole_cycles
from swsim.machine.recording import in_earnest
from swsim.records.counters import (
    FLOAT_OPERATIONS,
    IMPLIED_INSTRUCTIONS,
    STATED_CYCLES,
    WORD_ACCESSES,
)
from swsim.records.faults import BadCall
from swsim.runtime.measured import Measured
from swsim.runtime.python.core import PythonCore

OpsPricer = Callable[[Ops], tuple[Cost, Effort]]


class Processor:
    """A core, as its program sees it. `price` gives the cost of operations on this kind."""

    _signal_key: ClassVar[str]
    _wait_key: ClassVar[str]

    def __init__(self, group: CoreGroup[PythonCore], core: PythonCore, price: OpsPricer) -> None:
        self._group, self._core, self._price = group, core, price

    @property
    def machine(self) -> Machine:
        """The machine that the program runs on."""
        return in_earnest(self._group.machine)

    @property
    def now(self) -> int:
        """Cycles since the run began."""
        if auditor := self._core.clock.auditor:
            self._core.note_place(depth=1)
            auditor.doubt(self._core, "it reads the clock")
        return self._core.clock.now

    def compute(self, cycles: float | None = None, *, ops: Ops | None = None) -> Awaitable[None]:
        """Pass the time that some work takes: `cycles`, rounded up, or `ops` at their prices.

        Give one of the two. Either counts towards the declared share. The Python code around
        this call takes no simulated time.
        """
        if cycles is None and isinstance(ops, Ops):
            return self._core.issue(self._work(ops))
        if ops is None and (stated_cycles := as_cycles(cycles)) is not None:
            whole = whole_cycles(stated_cycles)
            self._core.counters[STATED_CYCLES] += whole
            return self._core.issue(self._core.spend(Cost(whole, declared_cycles=whole)))
        problem = f"cannot compute cycles={shortened(repr(cycles))}, ops={ops!r}"
        fix = f"give either cycles=N, from 0 to {MAX_RUN_CYCLES:.0e}, or ops=swsim.Ops(...)."
        raise BadCall(problem, fix)

    def _work(self, ops: Ops) -> Awaitable[None]:
        """Count the operations, and give the wait for them."""
        cost, (floats, instructions, accesses) = self._price(ops)
        counters = self._core.counters
        counters[FLOAT_OPERATIONS] += floats
        counters[IMPLIED_INSTRUCTIONS] += instructions
        counters[WORD_ACCESSES] += accesses
        return self._core.spend(cost)

    def signal(self, flag: str = "flag") -> Awaitable[None]:
        """Raise a flag in main memory. Every core of the core group can see each signal."""
        cost = fixed_cost(self.machine, self._signal_key)
        return self._core.issue(self._group.flags.signal(self._core, flag, cost))

    def wait(self, flag: str = "flag", count: int = 1) -> Awaitable[None]:
        """Wait for `count` signals of a flag, beyond those that this core has waited for."""
        count = whole_number("count", count, least=1)
        cost = fixed_cost(self.machine, self._wait_key)
        return self._core.issue(self._group.flags.wait(self._core, flag, count, cost))

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Book the cycles of a `with` block under `name`. An inner phase hides an outer one."""
        outer = self._core.phase
        self._core.enter_phase(str(name))
        try:
            yield
        finally:
            self._core.enter_phase(outer)


def replay(processor: Processor, work: Measured) -> Awaitable[None]:
    """As `compute`, for work that already says what it rests on and why it stalls."""
    return processor._core.issue(_replay(processor._core, work))


@coroutine
def _replay(core: PythonCore, work: Measured) -> Operation[None]:
    core.basis += work.cost.basis
    core.counters[:] = map(operator.add, core.counters, work.counters)
    core.replayed.append(work.routines)
    for cause, cycles in enumerate(work.by_cause):
        if cycles:
            yield from core.spend(Cost(cycles), Wait(cause, "compute"))


def as_cycles(value: object) -> float | None:
    """None for what is no number of cycles, or more than a run may take."""
    # The plain types come first, since the check against Real is slow.
    if not isinstance(value, (int, float, Real)):
        return None
    try:
        cycles = float(value)
    except OverflowError:
        return None
    return cycles if 0 <= cycles <= MAX_RUN_CYCLES else None


def whole_number(name: str, value: Any, least: int, most: float = math.inf) -> int:
    """An argument of a program's call, as an int. Raises `BadCall` if it is out of range."""
    if hasattr(value, "__index__") and least <= value <= most:
        return operator.index(value)
    limit = "" if most == math.inf else f" to {most:,}"
    raise BadCall(f"{name} is {value!r}", f"give a whole number from {least}{limit}.")

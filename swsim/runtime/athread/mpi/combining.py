"""Applying an operator to two ranks' data, in the MPE's time.

A served call cannot call the program. So a reduction returns to library/mpe/mpi_reductions.c with
each step that needs the program's operator, and is resumed from there.
"""

from collections.abc import Callable
from functools import partial
from types import coroutine
from typing import Any, Final

from swsim.hardware.core import Operation, Wait
from swsim.machine.pricing import Cost, total_cost
from swsim.records.faults import BadCall
from swsim.records.ledger import COMPUTE
from swsim.runtime.athread.library import Function, Rest, served
from swsim.runtime.athread.mpi.datatypes import MpiBuffer
from swsim.runtime.athread.mpi.world import MpiCall, adapted
from swsim.runtime.athread.process import MpeThread

_CALL_OPERATOR: Final = Wait(COMPUTE, "operator")
"""What a reduction yields to have a step made. The core never sees it."""
_STEP_LAYOUT: Final = "qqqii"
_STEP_BYTES: Final = 32
_ACCESSES_PER_ELEMENT: Final = 3


def mpi_reduction(*names: str) -> Callable[[Function], Function]:
    """As `mpi_call`, for one that uses an `MpiCombiner`."""

    def register(function: Function) -> Function:
        for name in names:
            start = partial(_start, adapted(name, function))
            served(f"__swsim_{name}", only="mpe", is_priced=False)(start)
        return function

    return register


class MpiCombiner:
    """An operator and a datatype, from their handles. Raises `BadCall` unless they go together."""

    def __init__(self, call: MpiCall, operator: int, datatype: int) -> None:
        self._call, self._thread, self._handle = call, call.thread, datatype
        self.operator, self._datatype = call.rank.operators[operator], call.datatype(datatype)
        self.operator.check(self._datatype)

    @coroutine
    def __call__(self, first: bytes, second: bytes) -> Operation[bytes]:
        """`first` is that of the earlier ranks."""
        if len(first) != len(second):
            problem = f"some ranks give {len(first):,} bytes, and others {len(second):,}"
            raise BadCall(problem, "pass the same count and datatype on every rank.")
        if not first:
            return first
        if self.operator.function:
            return (yield from self._call_program(first, second))
        yield from self._thread.core.spend(self._cost(len(first)))
        return self.operator.apply(first, second, self._datatype)

    def _cost(self, size_bytes: int) -> Cost:
        """Two loads, an operation and a store an element. Like all MPE time, it is assumed."""
        machine, element = self._thread.group.machine, self._datatype.element
        assert element is not None
        key = "mpe.flop_cycles" if element.kind in "fc" else "mpe.int_op_cycles"
        each = {key: 1, "mpe.access_cycles": _ACCESSES_PER_ELEMENT}
        count = size_bytes // element.itemsize
        terms = {key: count * times * machine[key] for key, times in each.items()}
        cycles = total_cost(machine, terms).cycles
        return Cost(cycles, assumed_cycles=cycles)

    def _call_program(self, first: bytes, second: bytes) -> Operation[bytes]:
        thread, datatype = self._thread, self._datatype
        count = len(first) // datatype.size_bytes
        starts, lengths = datatype.runs([0], [count])
        # The operator may copy whole structures, with the padding at their ends.
        low = min(int(starts.min()), datatype.lower_bound) & -_STEP_BYTES
        high = max(int((starts + lengths).max()), count * datatype.extent_bytes)
        sizes = _STEP_BYTES, high - low, high - low
        step, *operands = blocks = [thread.space.allocate(size, "an operand") for size in sizes]
        if not all(blocks):
            raise BadCall("main memory has no room for the operator's operands")
        given, changed = (MpiBuffer(block - low, count, datatype) for block in operands)
        given.write(thread, first)
        changed.write(thread, second)
        arguments = given.address, changed.address, count, self._handle
        thread.pack(_STEP_LAYOUT, step, self.operator.function, *arguments)
        thread.local[_CALL_OPERATOR] = step
        yield _CALL_OPERATOR
        result = changed.read(thread)
        for block in filter(None, map(thread.space.block_at, blocks)):
            thread.space.release(block)
        return result


def _start(
    reduction: Callable[[MpeThread, Rest], Operation[Any]], thread: MpeThread, rest: Rest
) -> Operation[int]:
    return _run_to_step(thread, reduction(thread, rest))


@served("__swsim_mpi_resume", only="mpe", is_priced=False)
def _resume(thread: MpeThread) -> Operation[int]:
    # The operator's own calls must not be taken for the line of the reduction.
    reduction, thread.context.caller, thread.core.location = thread.local[_resume].pop()
    return _run_to_step(thread, reduction)


def _run_to_step(thread: MpeThread, reduction: Operation[Any]) -> Operation[int]:
    """Gives the address of the next step, or 0 at the end."""
    for wait in reduction:
        if wait is _CALL_OPERATOR:
            paused = reduction, thread.context.caller, thread.core.location
            thread.local.setdefault(_resume, []).append(paused)
            return int(thread.local.pop(_CALL_OPERATOR))
        yield wait
    return 0

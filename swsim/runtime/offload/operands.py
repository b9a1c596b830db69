"""From a call's arrays and weights to pieces in core groups' memories."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from swsim.records.faults import BadCall
from swsim.runtime.offload.dispatcher import dispatcher_of
from swsim.runtime.offload.job import Job, Split, pay_for_packing
from swsim.runtime.offload.layout import Layout, Rows
from swsim.runtime.python.mpe import Mpe
from swsim.runtime.python.processor import whole_number

CoreGroups = int | Sequence[float]


@dataclass(frozen=True)
class Operand:
    """Data that a job needs on its core groups."""

    resident: Job
    unsent: Rows | None = None
    """All the rows, if they are still with the caller."""

    async def prepare(self) -> None:
        """Pay for the padding, and fill the caller's own piece, which needs no message."""
        mpe = self.resident._mpe
        if self.unsent is not None:
            await pay_for_packing(mpe, self.resident._layout, len(self.unsent))
        for rows, home in self.deliveries(mpe.id):
            home[...] = rows

    def deliveries(self, number: int) -> list[tuple[Rows, Rows]]:
        """The rows that must travel to a core group, each with their place there."""
        if self.unsent is None or number not in self.resident._pieces:
            return []
        span = self.resident._split[number]
        return [(self.unsent[span.start : span.stop], self.resident._pieces[number])]


def split_operand(mpe: Mpe, items: ArrayLike | Job, core_groups: CoreGroups | None) -> Operand:
    """Items, divided between the core groups."""
    if isinstance(items, Job):
        _check_resident(mpe, items)
        if items._is_shared:
            raise BadCall("a shared array has no items to divide", "place it without shared=True.")
        count = sum(map(len, items._split.values()))
        if core_groups is not None and _split(mpe, count, core_groups) != items._split:
            problem = f"these items lie on other core groups than core_groups={core_groups!r} says"
            raise BadCall(problem, "leave core_groups out: a job runs where its items are.")
        return Operand(items)
    array = np.asarray(items)
    if not array.ndim:
        raise BadCall(f"{items!r} has no rows", "give an array with a row for each item.")
    layout = Layout(array.shape[1:], array.dtype, mpe.machine)
    split = _split(mpe, len(array), 1 if core_groups is None else core_groups)
    return Operand(Job(mpe, layout, split), layout.pack(array))


def shared_operand(mpe: Mpe, constant: ArrayLike | Job, numbers: Sequence[int]) -> Operand:
    """A constant, whole on each of the core groups `numbers`. It travels as a single item."""
    if isinstance(constant, Job):
        _check_resident(mpe, constant)
        if not constant._is_shared or not set(numbers) <= set(constant._pieces):
            problem = "a constant is not whole on every core group of this job"
            raise BadCall(problem, "place it on the job's core groups, with shared=True.")
        return Operand(constant)
    array = np.asarray(constant)
    layout = Layout(array.shape, array.dtype, mpe.machine)
    resident = Job(mpe, layout, dict.fromkeys(numbers, range(1)), is_shared=True)
    return Operand(resident, layout.pack(array[np.newaxis]))


def weights_by_group(mpe: Mpe, core_groups: CoreGroups) -> dict[int, float]:
    """The groups that take part, counted from the caller's own."""
    most = mpe.machine.core_groups - mpe.id
    if not np.ndim(core_groups):
        weights = np.ones(whole_number("core_groups", core_groups, 1, most))
    else:
        weights = np.asarray(core_groups, np.float64)
        whole_number("the number of weights", len(weights), 1, most)
    if weights.ndim > 1 or weights.min() < 0 or not 0 < weights.sum() < np.inf:
        problem = f"cannot split items by the weights {core_groups!r}"
        raise BadCall(problem, "give finite weights, none below 0 and at least one above.")
    chosen = {mpe.id + n: weight for n, weight in enumerate(weights.tolist()) if weight}
    for number in chosen:
        if number != mpe.id:
            dispatcher_of(mpe._simulation.mpe(number)).check_can_serve()
    return chosen


def _split(mpe: Mpe, count: int, core_groups: CoreGroups) -> Split:
    weights = weights_by_group(mpe, core_groups)
    totals = np.cumsum([0, *weights.values()])
    # Odd items go to the earlier groups, so that a lone one stays at home.
    edges = np.ceil(np.round(count * totals / totals[-1], 6)).astype(int).tolist()
    return {number: range(*ends) for number, ends in zip(weights, pairwise(edges), strict=True)}


def _check_resident(mpe: Mpe, job: Job) -> None:
    if job._mpe is not mpe:
        raise BadCall("that job belongs to another program", "collect it there, and send it.")
    if not job._stays:
        problem = "the results of that job do not stay on its core groups"
        raise BadCall(problem, "submit it with keep=True, or pass on what its collect gives.")

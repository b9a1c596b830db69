"""`swsim.submit` and `swsim.place`. Arguments are checked before any time passes."""

import inspect
import sys
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from swkit.errors import shortened
from swsim.hardware.clock import MAX_RUN_CYCLES
from swsim.machine.ops import Ops
from swsim.records.events import Site
from swsim.records.faults import BadCall
from swsim.runtime.offload.dispatcher import Order, dispatcher_of
from swsim.runtime.offload.job import Job
from swsim.runtime.offload.kernel import Share
from swsim.runtime.offload.layout import Layout
from swsim.runtime.offload.operands import (
    CoreGroups,
    Operand,
    shared_operand,
    split_operand,
    weights_by_group,
)
from swsim.runtime.offload.plan import TilePlan
from swsim.runtime.offload.work import Routine, Work
from swsim.runtime.python.arrays import array_size
from swsim.runtime.python.collectives import Combine
from swsim.runtime.python.mpe import Mpe
from swsim.runtime.python.processor import as_cycles, whole_number


def submit(
    mpe: Mpe,
    function: Callable[..., ArrayLike],
    items: ArrayLike | Job,
    *constants: ArrayLike | Job,
    cost: Ops | float,
    result_shape: int | Sequence[int] = (),
    result_dtype: DTypeLike = np.float64,
    items_per_task: int | None = None,
    cpes_per_item: int = 1,
    combine: Combine = np.add,
    core_groups: CoreGroups | None = None,
    keep: bool = False,
) -> Awaitable[Job]:
    """Start `function(rows, *constants)` on the CPEs, over all the rows of `items`.

    The function gets some rows in a CPE's LDM, and returns a result of `result_shape` for each.
    One item takes `cost`, as `Ops` or cycles. The MPE may work on until it collects the job.

    CPEs take tasks of `items_per_task` in turn; by default there is one task each. With
    `cpes_per_item`, that many CPEs divide each item's first axis, and `combine` merges their
    results. A function with a parameter called `part` is given its slice of that axis.

    `core_groups` is a count, or a weight for each, starting with the caller's own. With `keep`
    the results stay on those groups, and the job can be the `items` of later ones.
    """
    _check_mpe(mpe)
    work = Work(_checked_function(function), _checked_cost(cost), combine, _callers_site())
    source = split_operand(mpe, items, core_groups)
    numbers = list(source.resident._pieces)
    operands = [source, *(shared_operand(mpe, constant, numbers) for constant in constants)]
    shape, _ = array_size(result_shape, result_dtype)
    results = Layout(shape, np.dtype(result_dtype), mpe.machine)
    plan = _plan(mpe, operands, results, items_per_task, cpes_per_item, reserved_bytes=0)
    return mpe._core.issue(_submit(mpe, work, plan, operands, keep))


def submit_routine(
    mpe: Mpe,
    items: ArrayLike,
    routine: Routine,
    *,
    result_dtype: DTypeLike,
    items_per_task: int,
    cpes_per_item: int,
    core_groups: int,
) -> Awaitable[Job]:
    """As `submit`, for items of one result each, which a CPE program works out. Not public."""
    work = Work(routine.begin, routine, np.add, _callers_site())
    operands = [split_operand(mpe, items, core_groups)]
    results = Layout((), np.dtype(result_dtype), mpe.machine)
    plan = _plan(mpe, operands, results, items_per_task, cpes_per_item, routine.ldm_bytes)
    return mpe._core.issue(_submit(mpe, work, plan, operands, keep=False))


def place(
    mpe: Mpe, array: ArrayLike, *, core_groups: CoreGroups = 1, shared: bool = False
) -> Awaitable[Job]:
    """Send an array to core groups once, for any number of jobs. It need not be collected.

    Its rows are divided as in `submit`, to be jobs' items. If `shared`, each group gets all of
    it, to be jobs' constant.
    """
    _check_mpe(mpe)
    if shared:
        operand = shared_operand(mpe, array, list(weights_by_group(mpe, core_groups)))
    else:
        operand = split_operand(mpe, array, core_groups)
    return mpe._core.issue(_place(mpe, operand))


def _callers_site() -> Site:
    """The line that called the function that calls this."""
    caller = sys._getframe(2)
    return Site(caller.f_code.co_filename, caller.f_lineno)


def _plan(
    mpe: Mpe,
    operands: Sequence[Operand],
    results: Layout,
    items_per_task: int | None,
    cpes_per_item: int,
    reserved_bytes: int,
) -> TilePlan:
    items, *constants = (operand.resident._layout for operand in operands)
    if items_per_task is not None:
        items_per_task = whole_number("items_per_task", items_per_task, 1)
    max_cpes = min(mpe.machine.mesh.size, items.length)
    grain = items_per_task, whole_number("cpes_per_item", cpes_per_item, 1, max_cpes)
    return TilePlan(mpe.machine, items, results, constants, *grain, reserved_bytes)


async def _submit(
    mpe: Mpe, work: Work, plan: TilePlan, operands: Sequence[Operand], keep: bool
) -> Job:
    job, dispatcher = Job(mpe, plan.results, operands[0].resident._split), dispatcher_of(mpe)
    mpe._group.footprint.add_meshes(*job._pieces)
    job._stays = keep
    dispatcher.uncollected.pop(operands[0].resident, None)
    dispatcher.uncollected[job] = work.site
    for operand in operands:
        await operand.prepare()
    # The caller's own group goes last: the others have further to go.
    for number in sorted(job._pieces, key=lambda number: number == mpe.id):
        items, *constants = (operand.resident._pieces[number] for operand in operands)
        share = Share(work, plan, items, constants, job._pieces[number])
        if number == mpe.id:
            job._ticket = await dispatcher.post(share)
            continue
        deliveries = [each for operand in operands for each in operand.deliveries(number)]
        order = Order(deliveries, share, wanted=None if job._stays else share.results)
        if not job._stays:
            job._orders[number] = order
        await dispatcher.send(order, number)
    return job


async def _place(mpe: Mpe, operand: Operand) -> Job:
    await operand.prepare()
    for number in operand.resident._pieces:
        if number != mpe.id:
            await dispatcher_of(mpe).send(Order(operand.deliveries(number)), number)
    return operand.resident


def _check_mpe(mpe: object) -> None:
    if not isinstance(mpe, Mpe):
        problem = f"the offload needs the MPE first, not a {type(mpe).__name__}"
        raise BadCall(problem, "call it from `async def main(mpe)`, with mpe as first argument.")


def _checked_function(function: Callable[..., Any]) -> Callable[..., Any]:
    if not callable(function) or inspect.iscoroutinefunction(function):
        problem = "a job runs a plain function of NumPy arrays"
        raise BadCall(problem, "pass a `def`, before the items. An async kernel is for mpe.spawn.")
    return function


def _checked_cost(cost: object) -> Ops | float:
    if isinstance(cost, Ops):
        return cost
    if (cycles := as_cycles(cost)) is not None:
        return cycles
    fix = f"give swsim.Ops(...), or cycles from 0 to {MAX_RUN_CYCLES:.0e}."
    raise BadCall(f"an item cannot cost {shortened(repr(cost))}", fix)

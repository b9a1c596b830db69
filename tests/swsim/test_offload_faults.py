"""A misused offload names the cause, and the line marked `# here`."""

import inspect
from pathlib import Path

import numpy as np
import pytest

import swsim
from helpers import run_small
from swsim.records import faults

ITEMS = np.ones((6, 4))


def total(rows):
    return rows.sum(axis=1)


async def item_too_large(mpe):
    await swsim.submit(mpe, total, np.ones((2, 3000)), cost=1)  # here


async def function_raises(mpe):
    def broken(rows):
        return rows[:, 9]  # here

    job = await swsim.submit(mpe, broken, ITEMS, cost=1, core_groups=[0, 1])  # here
    await job.collect()


async def constant_written(mpe):
    def scribble(rows, table):
        table[0] = 1  # here

    await (await swsim.submit(mpe, scribble, ITEMS, [0.0], cost=1)).collect()


async def wrong_shape(mpe):
    job = await swsim.submit(mpe, np.sqrt, ITEMS, cost=1)  # here
    await job.collect()


async def wrong_type(mpe):
    job = await swsim.submit(mpe, total, ITEMS, cost=1, result_dtype=np.int32)  # here
    await job.collect()


async def never_collected(mpe):
    await swsim.submit(mpe, total, ITEMS, cost=1, core_groups=2)  # here


async def collected_twice(mpe):
    job = await swsim.submit(mpe, total, ITEMS, cost=1)
    await job.collect()  # here
    await job.collect()  # here


async def never_awaited(mpe):
    job = swsim.submit(mpe, total, ITEMS, cost=1)  # here
    await job.collect()


async def spawn_during_a_job(mpe):
    async def kernel(cpe):
        pass

    await swsim.submit(mpe, total, ITEMS, cost=1)  # here
    await mpe.spawn(kernel)  # here


async def join_for_collect(mpe):
    await swsim.submit(mpe, total, ITEMS, cost=1)  # here
    await mpe.join()  # here


async def not_kept(mpe):
    job = await swsim.submit(mpe, total, ITEMS, cost=1)
    await swsim.submit(mpe, np.sqrt, job, cost=1)  # here


async def items_lie_elsewhere(mpe):
    placed = await swsim.place(mpe, ITEMS, core_groups=2)
    await swsim.submit(mpe, total, placed, cost=1, core_groups=3)  # here


async def constant_lies_elsewhere(mpe):
    table = await swsim.place(mpe, ITEMS[0], shared=True)
    await swsim.submit(mpe, np.dot, ITEMS, table, cost=1, core_groups=2)  # here


async def shared_items(mpe):
    table = await swsim.place(mpe, ITEMS, shared=True)
    await swsim.submit(mpe, total, table, cost=1)  # here


async def submit_with(mpe, changes):
    arguments = {"mpe": mpe, "function": total, "items": ITEMS, "cost": 1} | changes
    await swsim.submit(**arguments)  # here


def check_fault(kind, phrase, program, *args, **options):
    with pytest.raises(kind) as caught:
        run_small(program, *args, **options)
    report = str(caught.value)
    assert phrase in report
    assert str(Path("runtime", "offload")) not in report
    lines, first = inspect.getsourcelines(program)
    for number, line in enumerate(lines, first):
        if line.endswith("# here\n"):
            assert f"{Path(__file__).name}:{number}" in report


@pytest.mark.parametrize(
    ("program", "kind", "phrase"),
    [
        (item_too_large, swsim.LdmOverflow, "24,000 for itself"),
        (function_raises, faults.ProgramError, "of core group 1"),
        (constant_written, faults.ProgramError, "read-only"),
        (wrong_shape, faults.BadCall, "shape (1, 4) where float64 of shape (1,)"),
        (wrong_type, faults.BadCall, "where int32"),
        (never_collected, faults.UnfinishedWork, "without collecting"),
        (collected_twice, faults.BadCall, "collected twice"),
        (never_awaited, faults.ForgottenAwait, "never awaited"),
        (spawn_during_a_job, faults.BadCall, "busy with offloaded jobs"),
        (join_for_collect, faults.BadCall, "await job.collect()"),
        (not_kept, faults.BadCall, "keep=True"),
        (items_lie_elsewhere, faults.BadCall, "leave core_groups out"),
        (constant_lies_elsewhere, faults.BadCall, "shared=True"),
        (shared_items, faults.BadCall, "no items to divide"),
    ],
)
def test_misuse(program, kind, phrase):
    check_fault(kind, phrase, program)


@pytest.mark.parametrize(
    ("changes", "phrase"),
    [
        ({"mpe": total}, "needs the MPE first"),
        ({"function": not_kept}, "plain function"),
        ({"items": 3.0}, "has no rows"),
        ({"items": [None]}, "no Python objects"),
        ({"items": np.ones((3, 0))}, "at least one number"),
        ({"cost": float("nan")}, "cannot cost nan"),
        ({"items_per_task": 0}, "items_per_task is 0"),
        ({"cpes_per_item": 5}, "from 1 to 4"),
        ({"core_groups": 9}, "from 1 to 8"),
        ({"core_groups": []}, "number of weights is 0"),
        ({"core_groups": [2, -1]}, "none below 0"),
        ({"core_groups": [0, 0]}, "at least one above"),
    ],
)
def test_bad_arguments(changes, phrase):
    check_fault(faults.BadCall, phrase, submit_with, changes)


def test_a_group_with_its_own_program_takes_no_jobs():
    phrase = "core group 1 runs a program of its own"
    check_fault(faults.BadCall, phrase, submit_with, {"core_groups": 2}, core_groups=2)

"""Ways to start a program, and to drive one in steps."""

import asyncio
import functools
import json
import warnings

import numpy as np
import pytest

import swsim
from helpers import PACKET, run_small, small_machine
from swsim.runtime.python.steps import Stepper

KERNEL = "async def kernel(cpe):\n    await cpe.compute(5)\n"


async def work(cpe, cycles=5):
    await cpe.compute(cycles)
    return cpe.id, cpe.row, cpe.col


@functools.wraps(work)
def decorated(*args):
    return work(*args)


@pytest.mark.parametrize(
    "program", [work, decorated, functools.partial(work, cycles=5), lambda cpe: work(cpe)]
)
def test_a_kernel_runs_on_every_cpe(program):
    result = run_small(program, cols=2)
    assert result.value == [(0, 0, 0), (1, 0, 1), (2, 1, 0), (3, 1, 1)]
    assert result.simulated_seconds == 5e-9
    assert json.loads(result.to_json())["cycles"]["total"] == 5


@pytest.mark.parametrize(
    ("source", "total"),
    [
        (KERNEL, 5),
        (KERNEL + "async def main(mpe):\n    await mpe.compute(9)\n", 9),
        (KERNEL + "def main():\n    print('a script of its own')\n", 5),
    ],
)
def test_a_program_file(tmp_path, source, total):
    (tmp_path / "program.py").write_text(source)
    assert run_small(tmp_path / "program.py").cycles.total == total


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\n", "defines neither"),
        ("def kernel(cpe):\n    await cpe.sync()\n", r"outside async function\n.*program.py:2"),
        ("\n\nundefined\n", r"NameError.*\n.*program.py:3"),
    ],
)
def test_a_file_that_cannot_be_loaded(tmp_path, source, message):
    (tmp_path / "program.py").write_text(source)
    with pytest.raises(swsim.InputError, match=message):
        run_small(tmp_path / "program.py")


@pytest.mark.parametrize("options", [{"core_groups": 0}, {"core_groups": 9}, {"max_cycles": 0}])
def test_bad_options_are_refused(options):
    with pytest.raises(swsim.InputError, match=next(iter(options))):
        run_small(work, **options)


def test_a_called_kernel_is_refused():
    with pytest.raises(swsim.InputError, match="without calling it"):
        run_small(work(None))


def test_a_program_may_use_its_whole_budget_on_a_numpy_count_of_core_groups():
    assert len(run_small(work, max_cycles=5, core_groups=np.int64(2)).cores) == 18


def test_running_inside_an_event_loop_as_in_a_notebook():
    async def cell():
        return run_small(work)

    assert asyncio.run(cell()).cycles.total == 5


def test_runs_nest():
    async def kernel(cpe):
        await cpe.compute(100)
        await cpe.compute(run_small(work, cpe.id).cycles.total)
        return cpe.now

    assert run_small(kernel).value == list(range(100, 108))


def test_a_programs_own_warnings_reach_the_user():
    async def main(mpe):
        warnings.warn("mine", RuntimeWarning, stacklevel=1)

    with pytest.warns(RuntimeWarning, match="mine"):
        run_small(main)


def test_a_resumed_step_owes_nothing_to_the_one_before():
    stepper = Stepper(small_machine(1, 2, {"regbus.cycles_per_packet": 500}), range(1))

    async def kernel(cpe):
        while cycles := await stepper.pause(cpe):
            await cpe.compute(cycles)
            await (cpe.get_row() if cpe.id else cpe.put_row(PACKET, 1))

    async def main(mpe):
        await mpe.spawn(kernel)
        while await stepper.pause(mpe):
            pass
        await mpe.join()

    stepper.start(main)
    costs = [stepper.run(cycles) for cycles in (1, 20, None)]
    # Without the reset, the ports would be busy until 501. The flight of 10 cycles is assumed.
    assert [cost.elapsed for cost in costs] == [(11, 10, 1), (30, 10, 20), (0, 0, 0)]
    for cost in costs:
        assert cost.ledger.sum(axis=1).tolist() == [cost.elapsed.cycles] * 3


def test_every_observer_is_told_of_every_event():
    async def kernel(cpe):
        await (cpe.get_row() if cpe.id else cpe.put_row(PACKET, 1))

    alone, first, second = [], [], []
    run_small(kernel, rows=1, cols=2, observer=alone.append)
    run_small(kernel, rows=1, cols=2, observer=[first.append, second.append], trace=True)
    assert alone == first == second != []

"""Compute, barriers, spawn and join, and flags: cycle counts worked out by hand."""

import numpy as np
import pytest

import swsim
from helpers import PACKET, run_small, small_machine, with_status
from swsim import Ops
from swsim.machine.pricing import price


@pytest.mark.parametrize(
    ("ops", "on_cpe", "on_mpe"),
    [
        (Ops(int_ops=10), 10, 20),
        (Ops(int_multiplies=10), 40, 60),
        (Ops(flops=10), 20, 10),
        (Ops(chained_flops=10), 80, 50),
        (Ops(vector_flops=40), 20, 20),  # 4 lanes at 2 cycles; 2 lanes at 1
        (Ops(divides=1), 30, 20),
        (Ops(sqrts=1), 40, 25),
        (Ops(accesses=10), 30, 40),
        (Ops(vector_bytes=320), 10, 60),  # 10 vectors at 1 cycle; 20 at 3
        (Ops(exps=1), 100, 50),
        (Ops(logs=1), 110, 60),
        (Ops(sins=1), 120, 70),
        (Ops(pows=1), 200, 150),
        (2 * Ops(flops=1) + Ops(flops=1, sins=1), 126, 73),
        (Ops(vector_flops=1, int_ops=0.25), 1, 1),  # rounded once, after summing
        (Ops(int_ops=0.1) * 3 * 10, 3, 6),  # float error does not round up
    ],
)
def test_operations_cost_count_times_price(ops, on_cpe, on_mpe):
    async def kernel(cpe):
        await cpe.compute(ops=ops)

    async def main(mpe):
        await mpe.compute(ops=ops)

    assert [run_small(program).cycles.total for program in (kernel, main)] == [on_cpe, on_mpe]


@pytest.mark.parametrize("count", [-1, float("nan"), float("inf")])
def test_a_count_must_be_finite_and_not_negative(count):
    with pytest.raises(swsim.InputError, match="flops"):
        Ops(flops=count)


@pytest.mark.parametrize(("cycles", "total"), [(0, 0), (2.1, 3), (np.int64(7), 7)])
def test_cycles_round_up(cycles, total):
    assert run_small(lambda cpe: idle(cpe, cycles)).cycles.total == total


async def idle(cpe, cycles):
    await cpe.compute(cycles)
    return cpe.now


@pytest.mark.parametrize(
    ("scope", "ends"),
    [
        ("row", [23] * 4 + [27] * 4),  # CPEs 3 and 7 come last, then 20
        ("col", [24, 25, 26, 27] * 2),
        ("array", [47] * 8),  # 7 + a row's 20 + a column's 20
    ],
)
def test_a_barrier_releases_a_fixed_time_after_the_last_arrival(scope, ends):
    async def kernel(cpe):
        await cpe.compute(cpe.id)
        await cpe.sync(scope)
        return cpe.now

    assert run_small(kernel).value == ends


@pytest.mark.parametrize(
    ("rows", "cols", "scope", "stages"),
    [(4, 4, "array", 2), (4, 5, "row", 2), (4, 5, "col", 1), (5, 9, "array", 2 + 3)],
)
def test_a_barrier_pays_20_for_each_4_cpes_of_a_line(rows, cols, scope, stages):
    async def kernel(cpe):
        await cpe.sync(scope)
        await cpe.sync(scope)

    assert run_small(kernel, rows=rows, cols=cols).cycles.total == 2 * 20 * stages


@pytest.mark.parametrize("awaits_spawn", [True, False])
@pytest.mark.parametrize(("mpe_work", "total"), [(100, 1301), (400, 1401)])
def test_the_mpe_works_between_spawn_and_join(awaits_spawn, mpe_work, total):
    async def main(mpe):
        spawning = mpe.spawn(idle, 300)
        if awaits_spawn:
            await spawning
        await mpe.compute(mpe_work)
        return await mpe.join()

    result = run_small(main, changes={"mpe.spawn_join_cycles": 1001})
    # 500 to spawn, the longer of the two jobs, and 501 to join.
    assert (result.value, result.cycles.total) == ([800] * 8, total)


def test_flags_pass_between_the_mpe_and_its_cpes():
    async def kernel(cpe):
        await cpe.wait("go")  # signalled at 50, read by 250
        await cpe.compute(cpe.id)
        await cpe.signal("done")  # at 350 + id
        return cpe.now

    async def main(mpe):
        await mpe.spawn(kernel)
        await mpe.signal("go")
        await mpe.wait("done", count=7)  # the seventh is at 356, read by 406
        seventh = mpe.now
        await mpe.wait("done")  # already there: one more read
        return seventh, mpe.now, await mpe.join()

    assert run_small(main).value == (406, 456, list(range(350, 358)))


def test_only_assumed_prices_count_as_assumed():
    machine = small_machine(changes={"cpe.sin_cycles": 50})
    assert price(Ops(sins=2, flops=5), machine, "cpe") == (110, 100, 110)


@pytest.mark.parametrize(("receiver_work", "assumed", "total"), [(0, 50, 80), (199, 0, 200)])
def test_assumed_share_follows_the_chain_that_set_the_total(receiver_work, assumed, total):
    async def kernel(cpe):
        if cpe.id == 0:
            await cpe.compute(ops=Ops(sins=1, flops=10))  # 50 assumed and 20 published
            await cpe.put_row(PACKET, to_col=1)  # arrives at 80
        else:
            await cpe.compute(receiver_work)
            await cpe.get_row()

    cycles = run_small(kernel, rows=1, cols=2, changes={"cpe.sin_cycles": 50}).cycles
    assert (cycles.total, cycles.assumed_share) == (total, assumed / total)


def test_queueing_for_an_assumed_memory_is_assumed():
    async def kernel(cpe):
        await cpe.load(np.zeros(1), 0)

    machine = with_status(small_machine(), "assumed")
    assert swsim.run(kernel, machine=machine).cycles.assumed_share == 1

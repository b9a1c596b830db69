"""The offload: its results against NumPy, its cycles by hand, and its trends."""

from collections import Counter
from functools import partial

import numpy as np
import pytest

import swsim
from helpers import run_small
from swsim.records.events import DmaFinished, MessageSent, PacketSent
from swsim.runtime.python.arrays import allocation_of


def numbers(*shape, dtype=np.float64, seed=0):
    return np.random.default_rng(seed).integers(0, 100, shape).astype(dtype)


def row_sums(rows):
    return rows.reshape(len(rows), -1).sum(axis=1)


def offload(function, items, *constants, machine=None, observer=None, cost=10, **options):
    async def main(mpe):
        job = await swsim.submit(mpe, function, items, *constants, cost=cost, **options)
        return await job.collect()

    return run_small(main, observer=observer, **(machine or {}))


@pytest.mark.parametrize("count", [0, 1, 5, 37])
@pytest.mark.parametrize("core_groups", [1, 3, [0, 1, 2.5]])
@pytest.mark.parametrize("grain", [{}, {"items_per_task": 2}, {"cpes_per_item": 3}])
def test_results_come_back_in_order(count, core_groups, grain):
    items = numbers(count, 7)
    result = offload(row_sums, items, core_groups=core_groups, **grain)
    np.testing.assert_array_equal(result.value, items.sum(axis=1), strict=True)


@pytest.mark.parametrize("cpes_per_item", range(1, 13))
def test_any_team_size_combines_over_the_buses(cpes_per_item):
    items, options = numbers(9, 13, 2), {"machine": {"rows": 4, "cols": 3}}
    options |= {"cpes_per_item": cpes_per_item, "combine": np.maximum, "result_shape": 2}
    events = []
    result = offload(lambda rows: rows.max(axis=1), items, observer=events.append, **options)
    np.testing.assert_array_equal(result.value, items.max(axis=1))
    assert any(isinstance(event, PacketSent) for event in events) == (cpes_per_item > 1)


@pytest.mark.parametrize("alignment_bytes", [4, 32])
@pytest.mark.parametrize("cpes_per_item", [1, 3])
def test_rows_need_not_suit_the_dma(alignment_bytes, cpes_per_item):
    items, weights = numbers(21, 14, dtype=np.uint8)[:, ::2], numbers(7, 3, dtype=np.int16)
    result = offload(
        lambda rows, weights, sign, part: sign * rows @ weights[part],
        items,
        weights,
        np.int8(-1),
        result_shape=3,
        result_dtype=np.int16,
        cpes_per_item=cpes_per_item,
        core_groups=2,
        machine={"changes": {"dma.alignment_bytes": alignment_bytes}},
    )
    np.testing.assert_array_equal(result.value, -(items @ weights), strict=True)


@pytest.mark.parametrize("shape", [(20_000,), (300, 99), (9, 1500)], ids=str)
def test_the_function_sees_only_tiles_in_the_ldm(shape):
    items, seen = numbers(*shape), []

    def spy(rows, scale):
        assert allocation_of(rows)._memory is allocation_of(scale)._memory
        seen.append(len(rows))
        return scale * row_sums(rows)

    np.testing.assert_array_equal(offload(spy, items, 2.0).value, 2 * row_sums(items))
    assert sum(seen) == len(items)
    assert max(seen) < len(items) / 8


def test_a_team_takes_an_item_larger_than_one_ldm():
    items = numbers(3, 5000)
    np.testing.assert_array_equal(offload(row_sums, items, cpes_per_item=4).value, row_sums(items))


def test_a_small_parent_is_not_flooded_by_its_team():
    items = numbers(200, 5)
    machine = {"changes": {"cpe.ldm_bytes": 256}}
    result = offload(row_sums, items, cpes_per_item=4, items_per_task=1, machine=machine, cost=500)
    np.testing.assert_array_equal(result.value, row_sums(items))


def test_cycles_by_hand():
    machine = {"rows": 1, "cols": 1, "changes": {"mpe.spawn_join_cycles": 1000}}
    job = partial(offload, np.sqrt, numbers(8, 16), result_shape=16, machine=machine)
    start = 500 + 50 + 200  # the spawn, the MPE's signal, the CPE's read of it
    transfer = 10 + 100 + 1024 // 8  # command, start-up, link
    work = transfer + 8 * 16 * 40 + transfer + 2 * 20  # and the barrier
    end = 100 + 50 + 50 + 200 + 500  # "done" signalled and read, then "stop", and the join
    assert job(cost=swsim.Ops(sqrts=16)).cycles.total == start + work + end

    there = 1000 + 600 + 2 * 1088 // 4 + 100 + 109  # both MPEs and their copies, latency, wire
    back = 1000 + 600 + 2 * 1024 // 4 + 100 + 103  # the same, less the order's 64-byte header
    assert job(cost=640, core_groups=[0, 1]).cycles.total == there + start + work + end + back


def test_cycles_do_not_depend_on_values_or_strides():
    arrays = numbers(50, 9), np.full((50, 9), np.nan), numbers(10, 51)[1:, 1:].T
    runs = [offload(row_sums, items, cpes_per_item=2, core_groups=2) for items in arrays]
    assert len({run.cycles.total for run in runs}) == 1


def test_transfers_overlap_the_work():
    events, options = [], {"cost": 1000, "items_per_task": 1, "machine": {"rows": 1, "cols": 1}}
    result = offload(row_sums, numbers(20, 128), observer=events.append, **options)
    transfers = [event for event in events if isinstance(event, DmaFinished)]
    assert len(transfers) == 40
    # Only the first get and the last put are in the open.
    exposed = sum(each.end_cycle - each.issue_cycle for each in (transfers[0], transfers[-1]))
    assert result.cores[1].ledger["dma_wait"] == exposed


def test_jobs_run_while_the_mpe_works_and_are_collected_in_any_order():
    items = numbers(40, 4)

    async def main(mpe, core_groups):
        options = {"cost": 1000, "core_groups": core_groups}
        sums = await swsim.submit(mpe, row_sums, items, **options)
        roots = await swsim.submit(mpe, np.sqrt, items, result_shape=4, **options)
        tops = await swsim.submit(mpe, lambda rows: rows.max(axis=1), items, **options)
        await mpe.compute(100_000)
        start = mpe.now
        values = [await job.collect() for job in (roots, tops, sums)]
        return values, mpe.now - start

    for core_groups in (1, 2):
        values, collect_cycles = run_small(main, core_groups).value
        for got, due in zip(values, [items**0.5, items.max(axis=1), row_sums(items)], strict=True):
            np.testing.assert_array_equal(got, due)
        assert collect_cycles < 3000  # less than any one of the jobs takes


def test_a_job_has_the_items_as_they_were_and_leaves_the_cpes_free():
    async def kernel(cpe):
        return cpe.ldm.used_bytes

    async def main(mpe):
        items, totals = np.ones((4, 2)), []
        for _ in range(2):
            job = await swsim.submit(mpe, row_sums, items, cost=1, core_groups=2)
            items += 1
            totals.append((await job.collect()).tolist())
            await mpe.spawn(kernel)
            assert await mpe.join() == [0] * 8
        return totals

    assert run_small(main).value == [[2] * 4, [4] * 4]


def test_programs_on_several_groups_share_a_free_one():
    async def main(mpe):
        items = numbers(30, 3, seed=mpe.id)
        weights = [[1, 0, 1], [1, 1]][mpe.id]
        job = await swsim.submit(mpe, row_sums, items, cost=10, core_groups=weights)
        np.testing.assert_array_equal(await job.collect(), row_sums(items))

    result = run_small(main, core_groups=2)
    assert {core.core_group for core in result.cores} == {0, 1, 2}
    assert {sum(core.ledger.values()) for core in result.cores} == {result.cycles.total}


def test_resident_data_crosses_the_network_once_and_saves_time():
    items, matrix = numbers(300, 8), numbers(8, 8) % 2

    async def main(mpe, stays):
        state, table = items, matrix
        if stays:
            state = await swsim.place(mpe, items, core_groups=3)
            table = await swsim.place(mpe, matrix, core_groups=3, shared=True)
        for _ in range(4):
            job = await swsim.submit(
                mpe, np.matmul, state, table, cost=9, result_shape=8, core_groups=3, keep=stays
            )
            state = job if stays else await job.collect()
        return await state.collect() if stays else state

    cycles, big_messages = {}, {}
    for stays in (False, True):
        events = []
        result = run_small(main, stays, observer=events.append)
        np.testing.assert_array_equal(result.value, items @ np.linalg.matrix_power(matrix, 4))
        cycles[stays] = result.cycles.total
        big_messages[stays] = sum(isinstance(e, MessageSent) and e.bytes > 999 for e in events)
    assert big_messages == {False: 16, True: 4}
    assert cycles[True] < 0.6 * cycles[False]


@pytest.mark.parametrize("shared", [False, True])
def test_placed_data_can_be_collected(shared):
    async def main(mpe):
        placed = await swsim.place(mpe, numbers(5, 3), core_groups=[0, 1, 1], shared=shared)
        return await placed.collect()

    np.testing.assert_array_equal(run_small(main).value, numbers(5, 3), strict=True)


def test_more_core_groups_help_dear_work_and_hurt_cheap_work():
    def cycles(cost, core_groups):
        return offload(row_sums, numbers(256, 4), cost=cost, core_groups=core_groups).cycles.total

    assert cycles(50_000, 4) < 0.3 * cycles(50_000, 1)
    assert cycles(5, 4) > 2 * cycles(5, 1)


def test_weights_shift_the_load():
    result = offload(row_sums, numbers(64, 4), cost=1000, core_groups=[1, 0, 3])
    items_done = Counter()
    for core in result.cores:
        if core.cpe is not None:
            items_done[core.core_group] += core.ledger["compute"] // 1000
    assert items_done == {0: 16, 2: 48}


def test_teams_help_when_items_are_fewer_than_cpes():
    def cycles(count, cpes_per_item):
        items = numbers(count, 8)
        return offload(row_sums, items, cost=40_000, cpes_per_item=cpes_per_item).cycles.total

    assert cycles(2, 4) < 0.3 * cycles(2, 1)
    assert cycles(8, 4) > cycles(8, 1)

"""Masks, one-sided DMA and static LDM data, as a Python kernel has them. The mesh is 2 x 4."""

import numpy as np
import pytest

import swsim
from helpers import run_small, small_machine
from swsim.hardware.core import Core
from swsim.records.faults import BadCall, BadDma
from swsim.runtime.simulation import Simulation

TABLE = np.arange(1.0, 65.0)


def bare_group():
    return Simulation(small_machine(), Core).group(0)


@pytest.mark.parametrize(
    ("scope", "masks", "ends"),
    [
        ("row", {"cols": [0, 2]}, {0: 220, 2: 220, 4: 620, 6: 620}),
        ("col", {"rows": [1]}, {4: 420, 5: 520}),
        ("array", {"cols": range(2)}, {0: 540, 1: 540, 4: 540, 5: 540}),
        ("array", {"rows": [0], "cols": np.array([1, 3, 3])}, {1: 340, 3: 340}),
    ],
)
def test_a_masked_barrier_waits_for_its_own_cpes_at_the_usual_cost(scope, masks, ends):
    async def kernel(cpe):
        if cpe.id not in ends:
            return None
        start = cpe.now
        await cpe.compute(100 * cpe.id)
        await cpe.sync(scope, **masks)
        return cpe.now - start

    assert run_small(kernel).value == [ends.get(cpe) for cpe in range(8)]


def test_bits_beyond_the_mesh_and_across_the_scope_are_ignored():
    barriers = bare_group().barriers
    assert barriers.of(0, "array") is barriers.of(7, "array", 0xFF, 0xFF)
    assert barriers.of(4, "row", cols=0x13, rows=0) is barriers.of(5, "row", cols=3)
    assert barriers.of(0, "row") is not barriers.of(4, "row")


def test_a_deadlock_shows_the_mask():
    async def kernel(cpe):
        if cpe.id == 0:
            await cpe.sync("row", cols=[0, 2])

    with pytest.raises(
        swsim.Deadlock, match=r"1 of 2 at the row barrier of columns 0, 2 \(mask 0x5"
    ):
        run_small(kernel)


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        (lambda cpe, _: cpe.sync(rows=[1]), "in row 0, but the barrier is of row 1"),
        (lambda cpe, _: cpe.sync(cols=[1, 2]), "in column 0, but .* columns 1, 2"),
        (lambda cpe, _: cpe.sync("row", rows=[0]), "takes no rows="),
        (lambda cpe, _: cpe.sync(cols=0xFF), "cols is 255"),
        (lambda cpe, _: cpe.sync(cols=[]), r"cols is \[\]"),
        (lambda cpe, _: cpe.sync(rows=[True, False]), r"rows is \[True"),
        (lambda cpe, _: cpe.sync(rows=[0, 2]), "one of rows is 2"),
        (lambda cpe, a: cpe.dma_get(TABLE[:4], a, rows=[0]), "'single' takes no rows="),
        (lambda cpe, a: cpe.dma_get(TABLE[:4], a, mode="broadcast", rows=[1]), "own row"),
        (lambda cpe, a: cpe.dma_put(a, TABLE[:4], mode="multicast"), "put has no mode"),
        (lambda cpe, a: cpe.dma_get(TABLE, a, mode="rank"), "column 0 is dealt 128 of the 512"),
        (lambda cpe, a: cpe.dma_get(TABLE, a, mode="rank", piece_bytes=6), "piece_bytes is 6"),
        (lambda cpe, a: cpe.dma_get(TABLE[15::-1], a, mode="rank"), "16 commands of 8 bytes"),
        (lambda cpe, _: cpe.ldm.static(4, 4), "name of a static array is 4"),
        (lambda cpe, _: cpe.ldm.free(cpe.ldm.static("a", 4)), "cannot be freed"),
        (lambda cpe, _: [cpe.ldm.static("a", n) for n in (4, 5)], r"'a' has shape \(4,\)"),
        (lambda cpe, _: [cpe.ldm.static("a", 4, t) for t in "dq"], "type float64"),
    ],
)
def test_a_bad_call_is_a_fault_at_its_line(call, problem):
    async def kernel(cpe):
        await call(cpe, cpe.ldm.alloc(4))

    with pytest.raises((BadCall, BadDma), match=rf"(?s)CPE 0.*{problem}.*lambda cpe"):
        run_small(kernel)


def test_broadcasts_to_different_rows_may_follow_each_other():
    async def kernel(cpe):
        first, second = cpe.ldm.alloc(2), cpe.ldm.alloc(2)
        if cpe.row == 1:
            await cpe.dma_get(TABLE[:2], first, mode="broadcast", rows=[1])
        await cpe.dma_get(TABLE[2:4], second, mode="broadcast", rows=[0, 1] if cpe.col else None)
        return [*first, *second]

    assert run_small(kernel).value == [[0, 0, 3, 4]] * 4 + [[1, 2, 3, 4]] * 4


@pytest.mark.parametrize(("rows", "reached"), [(None, range(8)), ([1], range(4, 8))])
def test_a_multicast_needs_one_caller(rows, reached):
    async def kernel(cpe):
        mine, start = cpe.ldm.alloc(64), cpe.now
        if cpe.id == 0:
            await cpe.dma_get(TABLE, mine, mode="multicast", rows=rows)
        await cpe.sync()
        return mine.sum(), cpe.now - start

    result, cycles = run_small(kernel), 10 + 100 + 512 // 4 + 40
    assert result.value == [(2080 * (cpe in reached), cycles) for cpe in range(8)]
    assert (result.counters["dma_commands"], result.counters["dma_get_bytes"]) == (1, 512)


@pytest.mark.parametrize("issuer", [4, 7])
def test_rank_mode_deals_and_collects_a_short_last_round(issuer):
    async def kernel(cpe, out):
        mine = cpe.ldm.alloc(4)
        if cpe.id == issuer:
            await cpe.dma_get(TABLE[:11], mine, mode="rank", piece_bytes=16)
        await cpe.sync("row")
        dealt = mine.tolist()
        mine *= 2
        await cpe.sync("row")
        if cpe.id == issuer:
            await cpe.dma_put(mine, out[::2], mode="rank", piece_bytes=16)
        await cpe.sync("row")
        return dealt

    out = np.zeros(22)
    dealt = run_small(kernel, out).value
    assert dealt == [[0] * 4] * 4 + [[1, 2, 9, 10], [3, 4, 11, 0], [5, 6, 0, 0], [7, 8, 0, 0]]
    assert out.reshape(11, 2).tolist() == [[2 * n, 0] for n in range(1, 12)]


def test_each_cpe_may_issue_a_rank_transfer_of_several_commands():
    views = TABLE.reshape(4, 2, 8)[:, ::-1]

    async def kernel(cpe):
        mine = cpe.ldm.alloc((4, 4))
        await cpe.dma_get(views[cpe.col], mine[cpe.col], mode="rank", piece_bytes=16)
        await cpe.sync("row")
        return mine

    assert run_small(kernel).value[5].tolist() == views[..., 2:4].reshape(4, 4).tolist()


@pytest.mark.parametrize(
    ("mistake", "problem"),
    [
        ("no array", "32 bytes at LDM offset 0 in CPE 6, which has none there"),
        ("short array", "in CPE 6, which has one of 24"),
        ("writes", "in CPE 6 was written before"),
        ("ends", "in CPE 6 was freed before"),
    ],
)
def test_the_other_cpes_must_keep_a_buffer_for_it(mistake, problem):
    async def kernel(cpe):
        does = mistake if cpe.id == 6 else None
        mine = cpe.ldm.alloc({"no array": 0, "short array": 3}.get(does, 4))
        if cpe.id == 0:
            await cpe.dma_get(TABLE[:4], mine, mode="multicast")
        await cpe.compute(10)
        if does == "writes":
            mine[0] = 1
        if does != "ends":
            await cpe.sync()

    with pytest.raises(BadDma, match=rf"(?s)on CPE 0.*{problem}.*multicast\"\)"):
        run_small(kernel)


def test_a_read_before_the_barrier_cannot_look_right():
    async def kernel(cpe):
        mine = cpe.ldm.alloc(4, np.float32)
        if cpe.id == 0:
            await cpe.dma_get(np.zeros(4, np.float32), mine, mode="multicast")
        await cpe.compute(1)
        is_spoiled = np.isnan(mine).all()
        await cpe.sync()
        return is_spoiled

    assert run_small(kernel).value == [False] + [True] * 7


def test_static_data_outlives_a_kernel_and_counts_against_the_ldm():
    async def kernel(cpe):
        scratch = cpe.ldm.alloc(4)
        seen = scratch.sum()
        scratch[:] = 9
        count = cpe.ldm.static("count", 2, np.int32)
        cpe.ldm.clear()
        count += cpe.id
        return count, seen + cpe.ldm.alloc(1)[0], cpe.ldm.used_bytes

    async def main(mpe):
        results = []
        for _ in range(3):
            await mpe.spawn(kernel)
            results.append((await mpe.join())[5])
        return [(count.tolist(), *rest) for count, *rest in results]

    assert run_small(main).value == [([n, n], 0, 64) for n in (5, 10, 15)]


@pytest.mark.parametrize(
    ("use", "problem"),
    [
        (lambda cpe, old: cpe.ldm.alloc(1025), "8,192 of 16,384 are in use"),
        (lambda cpe, old: cpe.dma_get(TABLE, old[:64]), "from an earlier kernel"),
    ],
)
def test_a_later_kernel_cannot_take_static_room_or_use_an_old_view(use, problem):
    async def first(cpe):
        return cpe.ldm.static("half", 1024)

    async def second(cpe, arrays):
        use(cpe, arrays[cpe.id])

    async def main(mpe):
        await mpe.spawn(first)
        await mpe.spawn(second, await mpe.join())
        await mpe.join()

    with pytest.raises(swsim.ProgramFault, match=problem):
        run_small(main)


def test_a_reserved_block_keeps_its_place_and_its_bytes():
    ldm = bare_group().ldms[0]
    ldm.reserve(72, 10, None)
    assert [ldm.allocate(size, None).address for size in (70, 1)] == [0, 96]
    assert ldm.used_bytes == 128
    assert [ldm.highest_gap(below) for below in (16384, 100)] == [(128, 16384), (100, 100)]
    for address, size, problem in [(60, 4, "in use"), (90, 4, "in use"), (16380, 8, "not in")]:
        with pytest.raises(swsim.LdmOverflow, match=problem):
            ldm.reserve(address, size, None)
    ldm.bytes[:128] = 7
    ldm.clear()
    assert np.flatnonzero(ldm.bytes).tolist() == list(range(72, 82))
    assert (ldm.used_bytes, ldm.highest_gap(72), ldm.highest_gap(200)) == (24, (0, 72), (96, 200))

"""`swsim check`, on Python programs."""

import json
import random
import textwrap
import tracemalloc

import numpy as np
import pytest

import swsim
from commands import command
from helpers import PACKET

ROW = {"mesh.rows": 1, "mesh.cols": 4}
SQUARE = {"mesh.rows": 3, "mesh.cols": 3}
SHIFT = """
async def kernel(cpe, barrier=False):
    for way in (1, -1):
        for _ in range(75):
            if 0 <= cpe.col + way < cpe.cols:
                await cpe.put_row(bytes(32), cpe.col + way)
            if 0 <= cpe.col - way < cpe.cols:
                await cpe.get_row()
        if barrier:
            await cpe.sync()
"""


def check(program, *args, mesh=ROW, **options):
    return swsim.check(program, *args, set=mesh | options.pop("set", {}), **options)


@pytest.mark.thorough
def test_a_shift_that_works_by_luck_from_the_command_line(tmp_path):
    (tmp_path / "shift.py").write_text(SHIFT)
    start = "shift.py", "--set", "mesh.rows=1"
    command("swsim", "run", *start, cwd=tmp_path)
    done = command("swsim", "check", *start, "--out", "out", "--json", cwd=tmp_path, status=3)
    found = json.loads(done.stdout)
    assert (found["verdict"], found["least_slots"]) == ("deadlock", None)
    (race,), (hold,) = found["races"], found["counter_example"]["holds"]
    assert (race["first"]["line"], race["taken_at"]["line"], hold["line"]) == (6, 8, 6)
    assert swsim.view(tmp_path / "out").fault == found["counter_example"]["outcome"]
    assert (tmp_path / "out" / "view.html").exists()
    mended = command("swsim", "check", *start, "--set", "program.barrier=true", cwd=tmp_path)
    assert mended.stdout.startswith("proved")


@pytest.mark.thorough
def test_a_harmless_race_is_unknown_and_has_status_4(tmp_path):
    source = """
        async def kernel(cpe):
            if cpe.col:
                return await cpe.put_row(bytes([cpe.col]) * 32, 0)
            print(sum([(await cpe.get_row())[0] for _ in range(cpe.cols - 1)]))
    """
    (tmp_path / "sum.py").write_text(textwrap.dedent(source))
    words = "check", "sum.py", "--set", "mesh.rows=1", "--tries", "5", "--json"
    done = command("swsim", *words, cwd=tmp_path, status=4)
    assert "it has 1 race" in json.loads(done.stdout)["reason"]
    assert done.stderr.count("28") == 1


@pytest.mark.parametrize(("ahead", "slots"), [(2, (1, 1)), (5, (1, 4)), (9, (3, 6))])
def test_the_least_depths_are_those_at_which_it_still_runs(ahead, slots):
    async def kernel(cpe):
        for _ in range(ahead):
            await cpe.put_row(PACKET, cpe.col ^ 1)
        for _ in range(ahead):
            await cpe.get_row()

    least = check(kernel).least_slots
    assert (least.send_slots, least.receive_slots) == slots


@pytest.mark.thorough
@pytest.mark.parametrize("size", [1, 3, 40])
def test_the_collectives_are_proved(size):
    async def kernel(cpe):
        array = cpe.ldm.alloc(size)
        array[:] = cpe.id
        for root in (0, 5, 7):
            await swsim.reduce(cpe, array)
            await swsim.reduce(cpe, array, "max", root=root)
            await swsim.broadcast(cpe, array, root)
            await swsim.relay(cpe, array, root, 8 - root)
            for scope in ("row", "col"):
                await swsim.reduce(cpe, array, scope=scope)
                await swsim.broadcast(cpe, array, root % 3, scope)
        if cpe.col:
            await swsim.send_array(cpe, array, cpe.id - cpe.col)
        for col in range(cpe.cols - 1, 0, -1) if not cpe.col else ():
            await swsim.receive_array(cpe, array, cpe.id + col)
        return array.tolist()

    found = check(kernel, mesh=SQUARE)
    assert (found.verdict, found.races) == ("proved", [])


@pytest.mark.thorough
def test_packets_that_a_helper_parks_can_overflow_the_ldm():
    async def kernel(cpe):
        array = cpe.ldm.alloc(1)
        for _ in range(100):
            await cpe.compute(200)
            await swsim.reduce(cpe, array, root=0)

    assert check(kernel).verdict == "proved"
    found = check(kernel, set={"cpe.ldm_bytes": 4096})
    assert found.verdict == "differs"
    assert "LDM" in found.counter_example.outcome


def test_what_is_returned_printed_or_stored_may_differ():
    async def kernel(cpe, how, memory):
        if cpe.col:
            return await cpe.put_row(bytes([cpe.col]) * 32, 0)
        first, *_ = [(await cpe.get_row())[0] for _ in range(3)]
        if how == "prints":
            print("first was", first)
        if how == "stores":
            await cpe.store(memory, 0, first)
        return first if how == "returns" else None

    memory = np.zeros(1)
    for how in ("returns", "prints", "stores"):
        found = check(kernel, how, memory, tries=4)
        assert found.verdict == "differs"
        assert how in found.counter_example.outcome
    assert not memory.any()


@pytest.mark.parametrize("has_barrier", [True, False])
def test_main_memory_needs_an_order(has_barrier):
    grid = np.zeros((8, 4))

    async def kernel(cpe):
        own = cpe.ldm.alloc(8)
        await cpe.dma_get(grid[:, cpe.id], own)
        own += cpe.id + 1
        await cpe.dma_put(own, grid[:, cpe.id])
        await (cpe.sync() if has_barrier else cpe.compute(20_000))
        await cpe.dma_get(grid[:, cpe.id - 1], own)
        return own.sum()

    found = check(kernel, tries=4)
    assert found.verdict == ("proved" if has_barrier else "differs")
    assert [race.kind for race in found.races] == ([] if has_barrier else ["memory"])
    assert not grid.any()


@pytest.mark.thorough
def test_conflicts_are_found_to_the_byte():
    async def kernel(cpe, memory, plan):
        for start, step, count, writes in plan[cpe.id]:
            view, own = memory[start::step][:count], cpe.ldm.alloc(count)
            await (cpe.dma_put(own, view) if writes else cpe.dma_get(view, own))

    verdicts = set()
    for rng in map(random.Random, range(60)):
        plan = [
            [
                (rng.randrange(30), rng.randint(1, 5), rng.randint(1, 4), rng.random() < 0.4)
                for _ in "abc"
            ]
            for _ in range(2)
        ]
        (read, wrote), (read_too, wrote_too) = (
            [
                {a + b * n for a, b, count, w in own if w == way for n in range(count)}
                for way in (0, 1)
            ]
            for own in plan
        )
        is_racy = bool(wrote & (read_too | wrote_too) or read & wrote_too)
        found = check(kernel, np.zeros(64), plan, set={"mesh.cols": 2}, tries=0)
        assert bool(found.races) == is_racy
        verdicts.add(found.verdict)
    assert verdicts == {"proved", "unknown"}


def test_a_buffer_that_is_read_before_its_await_differs():
    async def kernel(cpe):
        own = cpe.ldm.alloc(4)
        transfer = cpe.dma_get(np.ones(4), own)
        await cpe.compute(5000)
        total = own.sum()
        await transfer
        return total

    assert swsim.run(kernel, set=ROW).value == [4] * 4
    with np.errstate(invalid="ignore"):
        assert check(kernel).verdict == "differs"


@pytest.mark.parametrize("what", ["reads the clock", "polls a transfer"])
def test_a_program_that_looks_at_time_has_no_proof(what):
    async def kernel(cpe):
        transfer = cpe.dma_get(np.ones(4), cpe.ldm.alloc(4))
        if (cpe.now if what == "reads the clock" else transfer.done) < 0:
            await cpe.sync()
        await transfer

    found = check(kernel, tries=2)
    assert found.verdict == "unknown"
    assert f"{what} at tests/swsim/test_check.py" in found.reason or f"{what} at /" in found.reason


@pytest.mark.parametrize(("count", "verdict"), [(3, "proved"), (1, "differs")])
def test_a_flag_orders_only_what_it_must_wait_for(count, verdict):
    async def kernel(cpe, memory):
        if cpe.id:
            await cpe.compute(1000 * cpe.id)
            await cpe.store(memory, cpe.id, 1)
            return await cpe.signal()
        await cpe.wait(count=count)
        return await cpe.load(memory, 1)

    assert check(kernel, np.zeros(4), tries=4).verdict == verdict


@pytest.mark.parametrize(("is_named", "verdict"), [(True, "proved"), (False, "differs")])
def test_messages_race_only_for_a_receive_from_anyone(is_named, verdict):
    async def main(mpe):
        if mpe.id:
            return await mpe.send(bytes([mpe.id]), 0)
        return [await mpe.receive(source if is_named else None) for source in (2, 1)]

    assert check(main, core_groups=3, tries=4).verdict == verdict


def test_a_shared_transfer_is_a_meeting_for_the_least_depth():
    async def kernel(cpe, memory):
        for _ in range(5 * (cpe.id == 0)):
            await cpe.put_row(PACKET, 1)
        await cpe.dma_get(memory, cpe.ldm.alloc(4), mode="broadcast")
        for _ in range(5 * (cpe.id == 1)):
            await cpe.get_row()

    assert check(kernel, np.zeros(4)).least_slots.receive_slots == 4


def test_a_program_that_never_repeats_is_not_blamed_on_timing():
    async def kernel(cpe):
        return random.random()

    found = check(kernel)
    assert (found.verdict, found.counter_example) == ("unknown", None)
    assert "same timing differ" in found.reason


def test_an_ordinary_deadlock_needs_no_holds_and_another_fault_is_raised():
    async def kernel(cpe, place):
        await (cpe.put_row(PACKET, place) if place else cpe.get_row())

    assert check(kernel, 0).counter_example.holds == []
    with pytest.raises(swsim.ProgramFault, match="no column 9"):
        check(kernel, 9)
    with pytest.raises(swsim.InputError, match="1,088 CPEs"):
        swsim.check(kernel, 0, core_groups=17)


@pytest.mark.thorough
def test_memory_grows_as_the_packets_do():
    async def kernel(cpe, packets):
        for _ in range(packets):
            await cpe.put_row(PACKET, cpe.col ^ 1)
            await cpe.get_row()

    def peak_bytes(packets):
        tracemalloc.start()
        try:
            check(kernel, packets)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    check(kernel, 1)
    assert peak_bytes(1200) < 4.6 * peak_bytes(300)


def test_an_input_that_the_mpe_fills_after_its_spawn_differs():
    async def kernel(cpe, source):
        await cpe.dma_get(source, local := cpe.ldm.alloc(4))
        return local[0]

    async def main(mpe):
        await mpe.spawn(kernel, source := np.zeros(4))
        source[:] = 7
        return await mpe.join()

    found = swsim.check(main, set={"mesh.rows": 1})
    assert found.verdict == "differs"
    assert found.counter_example.holds[0].what == "after_spawn"

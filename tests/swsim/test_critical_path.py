"""The critical path: worked out by hand, and held against what really moves the total."""

import random
from pathlib import Path

import numpy as np
import pytest

import swsim
from helpers import PACKET, run_small
from swsim.analysis import critical_path

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.py"))


def lines_of(result):
    """Cycles by cause and by the name of the call."""
    path = result.critical_path
    sums = path.by_cause.values(), path.by_core.values(), (each.cycles for each in path.by_line)
    assert {path.length, *map(sum, sums)} == {result.cycles.total}
    cycles = [each.cycles for each in path.by_line]
    assert cycles == sorted(cycles, reverse=True)
    assert min(cycles) > 0
    return {(each.cause, each.text.removeprefix("await ")): each.cycles for each in path.by_line}


def test_a_packet_leads_to_its_sender_though_it_left_before_the_get_began():
    async def kernel(cpe):
        if cpe.id == 0:
            await cpe.compute(100)
            await cpe.put_row(PACKET, 1)
        else:
            await cpe.compute(104)
            await cpe.get_row()

    result = run_small(kernel, rows=1, cols=2, trace=True)
    assert lines_of(result) == {
        ("compute", "cpe.compute(100)"): 100,
        ("receive_stall", "cpe.get_row()"): 9,
        ("compute", "cpe.get_row()"): 1,
    }
    assert result.critical_path.by_core == {"CPE 0": 100, "CPE 1": 10}
    assert run_small(kernel, rows=1, cols=2).critical_path is None


def test_a_full_buffer_leads_to_the_core_that_emptied_it():
    async def kernel(cpe):
        if cpe.id == 0:
            for _ in range(6):  # One more than the buffers hold.
                await cpe.put_row(PACKET, 1)
            await cpe.compute(1000)
        else:
            await cpe.compute(500)
            for _ in range(6):
                await cpe.get_row()

    assert lines_of(run_small(kernel, rows=1, cols=2, trace=True)) == {
        ("compute", "cpe.compute(500)"): 500,
        ("compute", "cpe.get_row()"): 1,
        ("compute", "cpe.put_row(PACKET, 1)"): 1,
        ("compute", "cpe.compute(1000)"): 1000,
    }


def test_a_busy_port_leads_to_the_rival_that_held_it():
    async def kernel(cpe):
        if cpe.id == 2:
            await cpe.get_row()
            await cpe.get_row()
        else:
            await cpe.compute(101 - cpe.id)
            await cpe.put_row(PACKET, 2)

    changes = {"regbus.cycles_per_packet": 8}
    result = run_small(kernel, rows=1, cols=3, changes=changes, trace=True)
    assert result.critical_path.by_core == {"CPE 1": 100, "CPE 2": 18}


def test_a_transfer_leads_to_its_start_and_hides_the_work_under_it():
    async def kernel(cpe):
        await cpe.compute(7)
        first = cpe.dma_get(np.zeros(128), cpe.ldm.alloc(128))
        await cpe.compute(20)
        second = cpe.dma_get(np.zeros(128), cpe.ldm.alloc(128))
        await first
        await second

    assert lines_of(run_small(kernel, rows=1, cols=1, trace=True)) == {
        ("compute", "cpe.compute(7)"): 7,
        ("dma_wait", "second"): 10 + 100 + 2 * 128,
    }


def test_spawn_flag_barrier_join_and_message_each_hand_the_path_on():
    async def kernel(cpe):
        if cpe.id == 1:
            await cpe.compute(300)
            await cpe.signal()
        if cpe.id == 2:
            await cpe.wait()
        await cpe.sync()
        await cpe.compute(4 * cpe.id)

    async def main(mpe):
        if mpe.id == 0:
            await mpe.compute(5000)
            await mpe.receive()
            return
        await mpe.compute(4000)
        await mpe.spawn(kernel)
        await mpe.join()
        await mpe.send(bytes(400), to=0)

    changes = {"mpe.spawn_join_cycles": 60}
    result = run_small(main, rows=1, changes=changes, core_groups=2, trace=True)
    assert lines_of(result) == {
        ("compute", "mpe.compute(4000)"): 4000,
        ("compute", "mpe.spawn(kernel)"): 30,
        ("compute", "cpe.compute(300)"): 300,
        ("compute", "cpe.signal()"): 100,
        ("idle", "cpe.wait()"): 200,
        ("barrier", "cpe.sync()"): 40,
        ("compute", "cpe.compute(4 * cpe.id)"): 12,
        ("compute", "mpe.join()"): 30,
        ("network", "mpe.send(bytes(400), to=0)"): 1100,
        ("network", "mpe.receive()"): 140 + 700,
    }
    assert result.critical_path.by_core["CPE 3 of core group 1"] == 52


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_examples_path_is_as_long_as_its_run_which_tracing_does_not_change(example):
    settings = {"mesh.rows": 2, "mesh.cols": 2}
    traced, plain = (swsim.run(example, set=settings, trace=trace) for trace in (True, False))
    assert lines_of(traced)
    assert (traced.cycles, traced.cores) == (plain.cycles, plain.cores)


async def random_kernel(cpe, seed, longer):
    """Each step starts with a compute on a line of its own, of a length that rarely ties."""
    plan, own = random.Random(seed), random.Random(f"{seed} {cpe.id}")
    local = cpe.ldm.alloc(16)
    for number, step in enumerate(plan.choices(range(6), k=len(WORK))):
        await WORK[number](cpe, own.randrange(1, 3000) + (longer == (cpe.id, number)))
        chosen, count = plan.randrange(6), plan.randrange(1, 9)
        if step == 0:
            await cpe.sync(plan.choice(["row", "col", "array"]))
        elif step == 1:
            for _ in range(count):
                await (cpe.put_col(PACKET, 1 - cpe.row) if cpe.row == chosen % 2 else cpe.get_col())
        elif step == 2:
            for _ in range(count):
                await (cpe.broadcast_row(PACKET) if cpe.col == 0 else cpe.get_row())
        elif step == 3:
            await (cpe.signal(str(number)) if cpe.id == chosen else cpe.wait(str(number)))
        elif step == 4:
            await cpe.dma_get(SHARED, local, mode="broadcast")


SHARED = np.zeros(16)
WORK = [
    lambda cpe, cycles: cpe.compute(cycles),  # 0
    lambda cpe, cycles: cpe.compute(cycles),  # 1
    lambda cpe, cycles: cpe.compute(cycles),  # 2
    lambda cpe, cycles: cpe.compute(cycles),  # 3
    lambda cpe, cycles: cpe.compute(cycles),  # 4
    lambda cpe, cycles: cpe.compute(cycles),  # 5
]


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(16))
def test_a_longer_compute_moves_the_total_only_if_it_is_on_the_path(seed, monkeypatch):
    # In the odd cases, a packet flies faster than a put issues.
    changes = {"regbus.latency_cycles": 1, "regbus.issue_cycles": 3} if seed % 2 else {}
    chains = []
    monkeypatch.setattr(critical_path, "_BLOCK_BYTES", 7 * critical_path._ROW.size)
    monkeypatch.setattr(
        "swsim.running.summarise",
        lambda chain: chains.append(chain) or critical_path.summarise(chain),
    )

    def run(longer=None, **options):
        return run_small(random_kernel, seed, longer, cols=3, changes=changes, **options)

    result = run(trace=True)
    assert lines_of(result)
    computes = [link for link in chains[0] if link.place.text.startswith("lambda")]
    on_path = {(link.core.cpe, int(link.place.text[-1])) for link in computes}
    every = [(cpe, number) for cpe in range(6) for number in range(len(WORK))]
    assert on_path == {each for each in every if run(each).cycles.total > result.cycles.total}

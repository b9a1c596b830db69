"""Runs of very many cycles or core groups: they work, or are refused with their cause."""

import math
from random import Random

import numpy as np
import pytest

import swsim
from helpers import run_small
from swsim import running
from swsim.hardware.core import Core
from swsim.hardware.mailbox import Mailbox
from swsim.records import faults
from swsim.records.events import Halted


@pytest.mark.parametrize(
    "cycles", [1e19, 10**19, 10**400, np.float32(1e30)], ids=lambda value: str(value)[:9]
)
def test_more_cycles_than_a_run_may_take_are_a_bad_call(cycles):
    async def main(mpe):
        await mpe.compute(cycles=cycles)

    with pytest.raises(faults.BadCall, match=r"(?s)mpe.compute\(cycles=cycles\).*9e\+18"):
        run_small(main, trace=True)


@pytest.mark.parametrize("budget", [None, 1e30])
@pytest.mark.parametrize("work", [{"cycles": 4e18}, {"ops": swsim.Ops(sins=1e18)}])
def test_so_is_their_sum_over_budget(work, budget, tmp_path):
    async def kernel(cpe):
        for _ in range(3):
            await cpe.compute(**work)

    with pytest.raises(faults.OverBudget, match=r"(?s)the most that a run may take.*\*\*work"):
        run_small(kernel, trace=tmp_path / "trace.json", max_cycles=budget)


@pytest.mark.parametrize(
    "cost", [10**400, 1e19, 4e18, swsim.Ops(flops=1e18)], ids=lambda value: str(value)[:9]
)
def test_a_job_that_costs_too_much_names_its_submit(cost):
    async def main(mpe):
        job = await swsim.submit(mpe, np.sin, np.ones(80), cost=cost)
        await job.collect()

    with pytest.raises(faults.BadCall, match=r"await swsim\.submit"):
        run_small(main, trace=True)


def test_a_count_too_large_for_a_float_is_bad_input():
    with pytest.raises(swsim.InputError, match=r"at most 1e\+18"):
        swsim.Ops(flops=10**400)


def test_the_longest_run_is_traced_and_reported(tmp_path):
    async def main(mpe):
        await mpe.compute(9e18)

    result = run_small(main, trace=tmp_path / "trace.json")
    assert result.critical_path.length == 9 * 10**18
    assert "9,000,000,000,000,000,000 cycles" in swsim.report(result).to("html")


@pytest.fixture
def meshes_built(monkeypatch):
    """On a host with 20 MB free."""
    built, build = [], Core.__init__

    def counting(core, core_id, clock):
        build(core, core_id, clock)
        if core_id.cpe == 0:
            built.append(1)

    monkeypatch.setattr(running, "memory_share_bytes", lambda _: 20_000_000)
    monkeypatch.setattr(Core, "__init__", counting)
    return built


async def idle(cpe):
    await cpe.compute(1)


async def spawns(mpe):
    try:
        await mpe.spawn(idle)
        await mpe.join()
    except Exception:
        pytest.fail("the program saw the host's trouble")


async def offloads(mpe):
    job = await swsim.submit(mpe, np.sin, np.ones(100), cost=1, core_groups=100)
    await job.collect()


async def never_spawns(mpe):
    await mpe.compute(1)


@pytest.mark.parametrize(
    ("program", "groups"), [(idle, 100), (spawns, 100), (offloads, 1), (never_spawns, 100_000)]
)
def test_what_the_host_cannot_hold_is_refused_before_it_is_built(program, groups, meshes_built):
    with pytest.raises(swsim.InputError, match=r"free on the host.*Use fewer core groups"):
        swsim.run(program, core_groups=groups, trace=True)
    assert not meshes_built


def test_only_the_core_groups_that_spawn_are_counted_and_each_once(meshes_built):
    async def main(mpe):
        for _ in range(5 if mpe.id < 4 else 0):
            await spawns(mpe)

    assert len(swsim.run(main, core_groups=500).cores) == 500 + 4 * 64


def test_ldm_counts_as_it_is_allocated_and_not_again_once_freed(meshes_built):
    async def kernel(cpe, size_bytes):
        for _ in range(10):
            cpe.ldm.free(cpe.ldm.alloc(size_bytes, np.uint8))

    swsim.run(kernel, 30_000, core_groups=4)
    with pytest.raises(swsim.InputError, match="less LDM"):
        swsim.run(kernel, 64_000, core_groups=4)


@pytest.mark.parametrize("seed", range(20))
def test_a_mailbox_gives_what_a_search_from_the_oldest_would(seed):
    random, mailbox, oracle, changing = Random(seed), Mailbox(), [], [0]
    tags = [0, 1, 1.0, True, None, "a", ("a", 1), math.nan, [1], changing]
    tags += [{1}, frozenset({1}), b"a", bytearray(b"a"), {"a": 1}]
    # NumPy compares a number with a sequence item by item, which gives no single answer.
    tags = [0, 1, np.int64(1), np.array(1), math.nan] if seed % 2 else tags
    for serial in range(400):
        source, tag, changing[0] = random.randrange(3), random.choice(tags), random.randrange(2)
        if random.random() < 0.5:
            mailbox.add(source, tag, serial)
            oracle.append((serial, source, tag))
            continue
        source = random.choice([source, None])
        matches = [each for each in oracle if each[2] == tag and source in (None, each[1])]
        number = mailbox.find(source, tag)
        assert (number is None) == (not matches)
        if matches:
            assert mailbox.pop(number) == matches[0][0]
            oracle = [each for each in oracle if each is not matches[0]]
        assert len(mailbox) == len(oracle)


@pytest.mark.parametrize("by_source", [True, False])
def test_receiving_in_reverse_compares_each_tag_a_few_times(by_source):
    comparisons = []

    class Tag(int):
        __hash__ = int.__hash__

        def __eq__(self, other):
            comparisons.append(1)
            return int(self) == other

    async def main(mpe):
        if mpe.id:
            return await mpe.send(np.array(mpe.id), 0, Tag(0 if by_source else mpe.id))
        await mpe.compute(1e9)
        asked = [(n, 0) if by_source else (None, n) for n in range(299, 0, -1)]
        return [int(await mpe.receive(*each)) for each in asked]

    assert swsim.run(main, core_groups=300).value == list(range(299, 0, -1))
    assert len(comparisons) < 20 * 300


@pytest.mark.parametrize(
    ("source_of", "loop"),
    [
        (lambda n: (n + 1) % 300, range(300)),
        (lambda n: n + 1 if n < 299 else 298, [298, 299]),
        (lambda n: None, [0, 1]),
        (lambda n: None if n == 0 else n, []),
    ],
)
def test_the_deadlock_of_many_core_groups_is_told_briefly(source_of, loop):
    async def main(mpe):
        await mpe.receive(source_of(mpe.id))

    events = []
    with pytest.raises(swsim.Deadlock) as caught:
        swsim.run(main, core_groups=300, observer=events.append)
    assert [core.core_group for core in caught.value.loop] == list(loop)
    assert len(str(caught.value).splitlines()) < 100
    (halted,) = (event for event in events if isinstance(event, Halted))
    assert max(len(core.waits_for) for core in halted.cores) <= 64

"""What must hold of any program: every cycle has a cause, and only the rules decide timing."""

import random
from collections import Counter

import numpy as np
import pytest

import swsim
from helpers import PACKET, run_small, small_machine, with_status
from swsim.hardware import clock
from swsim.records.events import (
    CoreId,
    DmaFinished,
    MessageSent,
    MessageTaken,
    PacketSent,
    PacketTaken,
    Span,
)

seeds = pytest.mark.parametrize("seed", range(12))
STEPS = ["compute", "sync", "ring", "fan in", "dma", "shared dma", "direct", "reduce"]


async def busy_kernel(cpe, seed, shared):
    """Random steps, the same on every CPE, with frequent ties."""
    plan, own = random.Random(seed), random.Random(seed * 100 + cpe.id)
    local, seen = cpe.ldm.alloc((4, 8)), []
    await cpe.wait("go")
    for step in plan.choices(STEPS, k=20):
        with cpe.phase(step):
            if step == "compute":
                await cpe.compute(ops=swsim.Ops(int_ops=own.choice([0, 2, 100])))
            elif step == "sync":
                await cpe.sync(plan.choice(["row", "col", "array"]))
            elif step == "ring":
                await cpe.put_row(PACKET, (cpe.col + 1) % cpe.cols)
                await cpe.get_row()
                await cpe.sync("row")
            elif step == "fan in":
                for _ in range(8):
                    await (cpe.put_col(PACKET, 0) if cpe.row else cpe.get_col())
                await cpe.sync("col")
            elif step == "dma":
                for transfer in [cpe.dma_get(shared, part) for part in local]:
                    await transfer
                await cpe.dma_put(local[0], np.zeros(8))
            elif step == "shared dma":
                await cpe.sync()
                cpe.dma_get(shared, local[0], mode=plan.choice(["broadcast", "row-broadcast"]))
                await cpe.dma_get(shared, local[1])
            elif step == "direct":
                await cpe.store(shared, cpe.id, cpe.now)
                seen.append(await cpe.load(shared, own.randrange(6)))
            else:
                await swsim.reduce(cpe, local[0], "max")
                await cpe.sync()
        seen.append(cpe.now)
    await cpe.signal("done")
    return seen


async def busy_main(mpe, seed):
    await mpe.spawn(busy_kernel, seed + mpe.id, mpe.alloc(8))
    await mpe.signal("go")
    await mpe.wait("done", count=6)
    seen = await mpe.join()
    await mpe.send(PACKET, to=1 - mpe.id)
    await mpe.receive()
    return seen


def run_busy(seed, status="published", observer=None):
    machine = with_status(small_machine(2, 3, {"mpe.spawn_join_cycles": 101}), status)
    return swsim.run(busy_main, seed, machine=machine, core_groups=2, observer=observer)


@seeds
def test_ledgers_sum_to_the_elapsed_time(seed):
    result = run_busy(seed)
    assert len(result.cores) == 2 * 7
    for core in result.cores:
        assert sum(core.ledger.values()) == sum(core.by_phase.values()) == result.cycles.total
        assert min(core.ledger.values()) >= 0
    for means in (result.cycles.by_cause, result.cycles.by_phase):
        assert sum(means.values()) == pytest.approx(result.cycles.total)


@seeds
def test_spans_tile_each_cores_time_and_observing_changes_nothing(seed):
    events = []
    result = run_busy(seed, observer=events.append)
    assert result == run_busy(seed)
    for core in result.cores:
        spans = [e for e in events if isinstance(e, Span) and e.core == (core.core_group, core.cpe)]
        assert [0] + [s.end for s in spans] == [s.start for s in spans] + [result.cycles.total]
        causes, phases = Counter(), Counter()
        for span in spans:
            causes[span.cause] += span.end - span.start
            phases[span.phase] += span.end - span.start
        assert (causes, phases) == (Counter(core.ledger), Counter(core.by_phase))
        assert {span.site.file for span in spans if span.site} == {__file__}


@seeds
def test_assumed_share_spans_none_to_all(seed):
    assert run_busy(seed, "fitted").cycles.assumed_share == 0
    assert 0.99 < run_busy(seed, "assumed").cycles.assumed_share <= 1


def shuffle_cores(monkeypatch, seed):
    rng = random.Random(seed)

    class Shuffled(list):
        def __iter__(self):
            while self:
                yield self.pop(rng.randrange(len(self)))

    class Cycle(clock.Cycle):
        def __init__(self):
            super().__init__()
            self.cores = Shuffled()

    monkeypatch.setattr(clock, "Cycle", Cycle)


@seeds
def test_the_order_of_cores_within_a_cycle_changes_nothing(seed, monkeypatch):
    expected = run_busy(seed, "assumed")
    shuffle_cores(monkeypatch, seed)
    assert run_busy(seed, "assumed") == expected


@seeds
def test_a_load_sees_a_store_that_ends_in_its_cycle(seed, monkeypatch):
    async def kernel(cpe, flag):
        if cpe.id == 0:
            return await cpe.store(flag, 0, 1)
        await cpe.compute(100)
        return await cpe.load(flag, 0)

    shuffle_cores(monkeypatch, seed)
    assert run_small(kernel, np.zeros(1), rows=1).value == [None, 1, 1, 1]


def test_events_tell_what_moved_when_and_from_which_line():
    async def kernel(cpe):
        if cpe.id == 0:
            await cpe.put_row(PACKET, to_col=1)
        else:
            await cpe.get_row()
            await cpe.dma_get(np.zeros(128), cpe.ldm.alloc(128))

    async def main(mpe):
        await mpe.spawn(kernel)
        await mpe.join()
        await mpe.send(bytes(400), to=0)
        await mpe.receive()

    events = []
    run_small(main, rows=1, cols=2, observer=events.append)
    packet, taken, dma, message, received = (
        event for event in events if not isinstance(event, Span)
    )
    mpe, first, second = CoreId(0, None), CoreId(0, 0), CoreId(0, 1)
    assert packet == PacketSent(first, (second,), "row", PACKET, 0, 0, 10, packet.site)
    assert dma == DmaFinished((second,), "get", 1024, 10, 248, dma.site)
    assert message == MessageSent(mpe, mpe, 400, 1348, 1488, message.site)
    assert (taken, received) == (PacketTaken(packet, second, 10), MessageTaken(message, 1488))
    calls = [event.site.text.partition("(")[0] for event in (packet, dma, message)]
    assert calls == ["await cpe.put_row", "await cpe.dma_get", "await mpe.send"]


def test_an_inner_phase_hides_an_outer_one():
    async def kernel(cpe):
        with cpe.phase("outer"):
            await cpe.compute(1)
            with cpe.phase("inner"):
                await cpe.compute(20)
            await cpe.compute(2)
        await cpe.compute(400)

    assert run_small(kernel).cycles.by_phase == {"outer": 3, "inner": 20, "unnamed": 400}

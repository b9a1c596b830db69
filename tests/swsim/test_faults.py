"""Faults name their cause, and the line of the program marked `# here`."""

import asyncio
import gc
import inspect
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

import swsim
from helpers import PACKET, run_small
from swsim.records import faults

CASES = []


def fails(kind, *phrases, **options):
    def register(program):
        CASES.append(pytest.param(program, kind, phrases, options, id=program.__name__))
        return program

    return register


def fault_of(program, kind, *args, **options):
    """The report. A coroutine left unawaited would warn when collected, and fail the test."""
    gc.freeze()  # so that the collection has little to look at
    try:
        with pytest.raises(kind) as caught:
            run_small(program, *args, **options)
        report = str(caught.value)
        assert str(pickle.loads(pickle.dumps(caught.value))) == report
        del caught
        gc.collect()
    finally:
        gc.unfreeze()
    assert sys.get_coroutine_origin_tracking_depth() == 0
    assert str(Path("swsim", "runtime")) not in report
    return report


def assert_points_into(report, program):
    lines, first = inspect.getsourcelines(program)
    marked = [first + n for n, line in enumerate(lines) if line.endswith("# here\n")]
    assert marked
    for number in marked:
        assert f"{Path(__file__).name}:{number}:" in report


async def helper(cpe):
    await cpe.compute(1)
    return 1


@fails(swsim.Deadlock, "CPEs 0-7 in get_row", "Cycle of waits", "empty (0/3)")
async def everyone_gets(cpe):
    await cpe.get_row()  # here


@fails(swsim.Deadlock, "CPE 0 waits in put_row for CPE 1", "(2/2)", "(3/3)", "only 5 packets")
async def both_send_past_the_buffers(cpe):
    for _ in range(6):
        await cpe.put_row(PACKET, cpe.col ^ 1)  # here


@fails(swsim.Deadlock, "CPE 0 waits in get_col, but CPE 4 finished without sending")
async def sender_leaves(cpe):
    if cpe.id == 0:
        await cpe.get_col()  # here


@fails(swsim.Deadlock, "get_row would find 1", "only get_row receives")
async def wrong_axis(cpe):
    if cpe.id == 0:
        await cpe.put_row(PACKET, 1)
    elif cpe.id == 1:
        await cpe.get_col()  # here


@fails(swsim.Deadlock, "held in the send buffer of CPE 0", "CPE 1 finished without receiving")
async def packet_stuck_behind_another(cpe):
    if cpe.id == 0:
        for col in (1, 1, 1, 1, 2):
            await cpe.put_row(PACKET, col)
    elif cpe.id == 2:
        await cpe.get_row()  # here


@fails(swsim.Deadlock, "7 of 8 at the array barrier", "CPE 3 finished without taking part")
async def barrier_skipped(cpe):
    if cpe.id != 3:
        await cpe.sync()  # here


@fails(swsim.Deadlock, "7 of 8 CPEs have reached this broadcast", "CPE 0 finished")
async def shared_transfer_skipped(cpe, source=np.zeros(4)):  # noqa: B008
    if cpe.id:
        await cpe.dma_get(source, cpe.ldm.alloc(4), mode="broadcast")  # here


@fails(swsim.Deadlock, "flag 'done' has had 0 of 1", "CPEs 0-7 never started")
async def wait_without_spawn(mpe):
    await mpe.wait("done")  # here


@fails(swsim.Deadlock, "no message with tag 0", "1 with another tag", core_groups=2)
async def wrong_tag(mpe):
    await mpe.send(PACKET, to=1 - mpe.id, tag=5)
    await mpe.receive()  # here


@fails(swsim.LdmOverflow, "8,000 bytes do not fit", "9,600 of 16,384", "(3 times)", "6,784  free")
async def ldm_overflow(cpe):
    for _ in range(3):
        cpe.ldm.alloc(400)  # here
    cpe.ldm.alloc(1000)  # here


@fails(faults.UnfinishedWork, "CPE 1", "2 packets unread", "sent by CPE 0")
async def packets_unread(cpe):
    for _ in range(2 * (cpe.id == 0)):
        await cpe.put_row(PACKET, 1)  # here


@fails(faults.UnfinishedWork, "DMA still pending")
async def dma_pending(cpe):
    cpe.dma_get(np.zeros(4), cpe.ldm.alloc(4))  # here


@fails(faults.UnfinishedWork, "DMA never awaited")
async def dma_finished_by_luck(cpe):
    cpe.dma_get(np.zeros(4), cpe.ldm.alloc(4))  # here
    await cpe.compute(10_000)


@fails(faults.UnfinishedWork, "without joining")
async def no_join(mpe):
    await mpe.spawn(helper)  # here


@fails(faults.UnfinishedWork, "1 message unread")
async def message_unread(mpe):
    await mpe.send(PACKET, to=0)  # here


@fails(faults.BadDma, "written before it finished")
async def buffer_written_early(cpe):
    local = cpe.ldm.alloc(4)
    transfer = cpe.dma_put(local, np.zeros(4))  # here
    local[0] = 1
    await transfer


@fails(faults.BadDma, "freed before it finished")
async def buffer_freed_early(cpe):
    local = cpe.ldm.alloc(4)
    transfer = cpe.dma_get(np.zeros(4), local)  # here
    cpe.ldm.free(local)
    await transfer


@fails(faults.BadDma, "still in use")
async def buffer_reused_early(cpe):
    local = cpe.ldm.alloc(4)
    cpe.dma_get(np.zeros(4), local)  # here
    await cpe.dma_put(local, np.zeros(4))  # here


@fails(faults.BadDma, "lets no time pass")
async def reply_polled_in_no_time(cpe):
    transfer = cpe.dma_get(np.zeros(4), cpe.ldm.alloc(4))
    while not transfer.done:  # here
        pass


@fails(faults.BadDma, "disagree")
async def shared_transfer_differs(cpe, source=np.zeros((8, 4))):  # noqa: B008
    await cpe.dma_get(source[cpe.id], cpe.ldm.alloc(4), mode="broadcast")  # here


@fails(faults.BadPayload, "sent 32 bytes, to an array of 40")
async def array_sizes_differ(cpe):
    await swsim.broadcast(cpe, cpe.ldm.alloc(5 if cpe.id else 4))  # here


@fails(faults.ProgramError, "on CPE 5 at cycle 1,234", "ValueError: too big", "a note")
async def exception(cpe):
    await cpe.compute(1234)
    if cpe.id == 5:
        error = ValueError("too big")
        error.add_note("a note")
        raise error  # here


@fails(faults.ProgramError, "LinAlgError")
async def exception_in_a_library(cpe):
    np.linalg.inv(np.zeros((2, 2)))  # here


@fails(faults.ProgramError, "ZeroDivisionError")
async def exception_while_a_call_waits_its_turn(cpe):
    later = helper(cpe)
    await cpe.compute(1 / cpe.id)  # here
    await later


@fails(faults.ProgramError, "SystemExit")
async def exits(cpe):
    sys.exit(1)  # here


@fails(faults.ProgramError, "ZeroDivisionError")
async def others_await_in_finally(cpe):
    if cpe.id == 7:
        return 1 / 0  # here
    try:
        await cpe.sync()
    finally:
        await swsim.reduce(cpe, cpe.ldm.alloc(1))


@fails(faults.OverBudget, "after 1,000 cycles", "CPEs 0-7 in compute", max_cycles=1000)
async def endless(cpe):
    while True:
        await cpe.compute(7)  # here


@fails(faults.BadCall, "has not been joined")
async def spawned_twice(mpe):
    await mpe.spawn(helper)
    await mpe.spawn(helper)  # here


@fails(faults.BadCall, "helper was called")
async def kernel_called_in_spawn(mpe):
    await mpe.spawn(helper(mpe))  # here


@fails(faults.BadCall, "on CPE 0", "only the program of MPE")
async def kernel_uses_the_mpe(mpe):
    async def kernel(cpe):
        await mpe.compute(5)  # here

    await mpe.spawn(kernel)
    await mpe.join()


@fails(faults.BadCall, "not an async function", "async def")  # here
def plain_def(cpe):
    cpe.compute(1)


@fails(faults.BadCall, "uses `yield`")  # here
async def async_generator(cpe):
    yield cpe.compute(1)


@fails(faults.BadCall, "uses `yield`")  # here
def simpy_style(cpe):
    yield cpe.compute(1)


@fails(faults.BadCall, "takes (cpe, size)", "given the cpe and 0 more")  # here
async def kernel_lacks_an_argument(cpe, size):
    pass


@fails(faults.BadCall, "takes (mpe, size)")  # here
async def main_lacks_an_argument(mpe, size):
    pass


@fails(faults.ForgottenAwait, "on CPE 0", "helper was called but never awaited")
async def own_function_dropped(cpe):
    helper(cpe)  # here
    await cpe.sync()


@fails(faults.ForgottenAwait, "helper")
async def own_function_kept(cpe):
    _unused = helper(cpe)  # here
    await cpe.sync()


@fails(faults.ForgottenAwait, "helper")
async def own_function_used(cpe):
    value = helper(cpe)  # here
    return value + 1


@fails(faults.ForgottenAwait, "helper")
async def own_function_used_at_once(cpe):
    return helper(cpe) + 1  # here


@fails(faults.ForgottenAwait, "helper")
async def own_function_returned(cpe):
    return helper(cpe)  # here


@fails(faults.ForgottenAwait, "never awaited")
async def packet_used_without_await(cpe):
    raw = cpe.get_row()  # here
    return np.frombuffer(raw)


@fails(faults.ForgottenAwait, "never awaited")
async def helper_dropped_behind_a_full_dma_queue(cpe):
    for _ in range(3):
        cpe.dma_get(np.zeros(4), cpe.ldm.alloc(4))
    swsim.reduce(cpe, cpe.ldm.alloc(4))  # here


@fails(faults.ForgottenAwait, "never awaited")
async def dropped_before_awaiting_a_spawn(mpe):
    spawning = mpe.spawn(helper)
    mpe.compute(5)  # here
    await spawning


@pytest.mark.parametrize(("program", "kind", "phrases", "options"), CASES)
def test_fault(program, kind, phrases, options):
    report = fault_of(program, kind, **options)
    for phrase in phrases:
        assert phrase in report
    assert_points_into(report, program)


BAD_CALLS = [
    (faults.IllegalRoute, "no column 4", lambda c: c.put_row(PACKET, 4)),
    (faults.IllegalRoute, "no row -1", lambda c: c.put_col(PACKET, -1)),
    (faults.IllegalRoute, "this CPE itself", lambda c: c.put_row(PACKET, c.col)),
    (faults.IllegalRoute, "shares no row", lambda c: swsim.send_array(c, c.ldm.alloc(1), 5)),
    (faults.BadPayload, "this is 24", lambda c: c.put_row(c.ldm.alloc(3), 1)),
    (faults.BadPayload, "type list", lambda c: c.broadcast_col([1, 2, 3, 4])),
    (faults.BadDma, "out of range", lambda c: c.dma_get(np.zeros(6)[4:8], c.ldm.alloc(4))),
    (faults.BadDma, "size is 3", lambda c: c.dma_get(np.zeros(3, "u1"), c.ldm.alloc(3, "u1"))),
    (faults.BadDma, "offset is 1", lambda c: c.dma_get(np.zeros(9, "u1")[1:], c.ldm.alloc(1))),
    (faults.BadDma, "source comes first", lambda c: c.dma_get(c.ldm.alloc(4), np.zeros(4))),
    (faults.BadDma, "not in main memory", lambda c: c.dma_put(c.ldm.alloc(4), c.ldm.alloc(4))),
    (faults.BadDma, "not contiguous", lambda c: c.dma_get(np.zeros(2), c.ldm.alloc(4)[::2])),
    (faults.BadDma, "does not convert", lambda c: c.dma_get(np.zeros(1, "i8"), c.ldm.alloc(1))),
    (faults.BadDma, "no mode", lambda c: c.dma_put(c.ldm.alloc(1), np.zeros(1), mode="broadcast")),
    (faults.BadCall, "cannot compute", lambda c: c.compute(float("nan"))),
    (faults.BadCall, "no barrier has scope", lambda c: c.sync("all")),
    (faults.BadCall, "count is 0", lambda c: c.wait(count=0)),
    (faults.BadCall, "one element", lambda c: c.load(np.zeros((2, 2)), 0)),
    (faults.BadCall, "no reduction", lambda c: swsim.reduce(c, c.ldm.alloc(1), "mean")),
    (faults.BadCall, "from 0 to 7", lambda c: swsim.broadcast(c, c.ldm.alloc(1), root=8)),
]


@pytest.mark.parametrize(("kind", "phrase", "call"), BAD_CALLS, ids=[c[1] for c in BAD_CALLS])
def test_a_bad_call(kind, phrase, call):
    async def kernel(cpe):
        await call(cpe)

    report = fault_of(kernel, kind)
    assert phrase in report
    assert "on CPE 0 at cycle 0" in report
    assert f"test_faults.py:{call.__code__.co_firstlineno}:" in report


CPE_CALLS = [
    lambda cpe: cpe.compute(1),
    lambda cpe: cpe.put_row(PACKET, 1),
    lambda cpe: cpe.put_col(PACKET, 1),
    lambda cpe: cpe.broadcast_row(PACKET),
    lambda cpe: cpe.broadcast_col(PACKET),
    lambda cpe: cpe.get_row(),
    lambda cpe: cpe.get_col(),
    lambda cpe: cpe.sync(),
    lambda cpe: cpe.signal(),
    lambda cpe: cpe.wait(),
    lambda cpe: cpe.load(np.zeros(1), 0),
    lambda cpe: cpe.store(np.zeros(1), 0, 1),
    lambda cpe: swsim.send_array(cpe, np.zeros(1), 1),
    lambda cpe: swsim.receive_array(cpe, np.zeros(1), 1),
    lambda cpe: swsim.relay(cpe, np.zeros(1), 0, 5),
    lambda cpe: swsim.broadcast(cpe, np.zeros(1)),
    lambda cpe: swsim.reduce(cpe, np.zeros(1)),
    lambda cpe: asyncio.sleep(1),
]
MPE_CALLS = [lambda mpe: mpe.join(), lambda mpe: mpe.send(PACKET, 0), lambda mpe: mpe.receive()]


@pytest.mark.parametrize("goes_on", [False, True])
@pytest.mark.parametrize("call", CPE_CALLS + MPE_CALLS)
def test_a_forgotten_await(call, goes_on):
    async def kernel(cpe):
        call(cpe)
        if goes_on:
            await swsim.broadcast(cpe, np.zeros(1))

    async def main(mpe):
        call(mpe)
        if goes_on:
            await mpe.compute(1)

    report = fault_of(main if call in MPE_CALLS else kernel, faults.ForgottenAwait)
    assert f"test_faults.py:{call.__code__.co_firstlineno}:" in report


@pytest.mark.parametrize("in_notebook", [False, True])
@pytest.mark.parametrize("seconds", [0, 1])
def test_asyncio_is_not_simulated(seconds, in_notebook):
    async def nap():
        await asyncio.sleep(seconds)  # here

    async def kernel(cpe):
        await nap()

    async def cell():
        return fault_of(kernel, faults.BadCall)

    report = asyncio.run(cell()) if in_notebook else fault_of(kernel, faults.BadCall)
    assert "do not run asyncio" in report
    assert_points_into(report, nap)


def test_the_programs_own_exception_is_the_cause():
    with pytest.raises(faults.ProgramError) as caught:
        run_small(exception)
    assert isinstance(caught.value.__cause__, ValueError)


def test_the_fix_for_a_loop_through_a_barrier_is_about_the_missing_packet():
    async def kernel(cpe):
        if cpe.id == 1:
            await cpe.get_row()
        await cpe.sync()

    with pytest.raises(swsim.Deadlock, match="Fix: each get_row needs a put"):
        run_small(kernel)

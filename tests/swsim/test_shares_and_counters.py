"""The declared share and the counters, by hand; and both shares against the critical path."""

import random

import numpy as np
import pytest

import swsim
from helpers import PACKET, run_small


def test_only_work_on_the_chain_is_declared():
    async def kernel(cpe):
        if cpe.id == 0:
            await cpe.compute(ops=swsim.Ops(flops=50))  # 100 cycles
            await cpe.put_row(PACKET, 1)
        else:
            await cpe.compute(30)  # Hidden by the wait for the packet.
            await cpe.get_row()
            transfer = cpe.dma_get(np.zeros(16), cpe.ldm.alloc(16))  # 10 + 100 + 16 cycles
            await cpe.compute(40)  # Hidden by the transfer.
            await transfer
            await cpe.compute(7)

    cycles = run_small(kernel, rows=1, cols=2).cycles
    assert cycles.total == 100 + 10 + 126 + 7
    assert cycles.declared_share == 107 / cycles.total


def test_the_shares_overlap():
    async def main(mpe):
        await mpe.compute(ops=swsim.Ops(sins=1, flops=30))
        await mpe.signal()

    cycles = run_small(main, changes={"mpe.sin_cycles": 20}).cycles
    assert (cycles.total, cycles.assumed_share, cycles.declared_share) == (100, 0.2, 0.5)


@pytest.mark.parametrize("seed", range(25))
def test_the_declared_share_is_the_critical_paths_declared_work(seed):
    """Long and random stretches of work, so that no two chains tie."""
    plan = random.Random(seed).choices(["row", "col", "sync", "dma", "flag", "broadcast"], k=14)
    data = np.zeros(4096)

    async def kernel(cpe):
        draw = random.Random(f"{seed} {cpe.core_group} {cpe.id}").randrange
        for turn, action in enumerate(plan):
            await cpe.compute(draw(1, 3000))
            if action == "row":
                for _ in range(8 if cpe.col else 0):
                    await cpe.put_row(PACKET, 0)
                for _ in range(0 if cpe.col else 8 * (cpe.cols - 1)):
                    await cpe.get_row()
            elif action == "col":
                await (cpe.get_col() if cpe.row else cpe.broadcast_col(PACKET))
            elif action == "sync":
                await cpe.sync("row")
            elif action == "flag":
                await (cpe.wait(str(turn)) if cpe.id else cpe.signal(str(turn)))
            else:
                mode = "single" if action == "dma" else action
                for transfer in [
                    cpe.dma_get(data[:32], cpe.ldm.alloc(32), mode=mode) for _ in "abc"
                ]:
                    await transfer

    async def main(mpe):
        mpe.spawn(kernel)
        await mpe.join()
        await mpe.send(b"done", 1 - mpe.id)
        await mpe.receive()

    result = run_small(main, core_groups=2, trace=True)
    on_path = sum(each.cycles for each in result.critical_path.by_line if ".compute(" in each.text)
    assert round(result.cycles.declared_share * result.cycles.total) == on_path > 0


def test_counters_by_hand():
    table = np.zeros(64)

    async def kernel(cpe):
        await cpe.dma_get(table[:32], local := cpe.ldm.alloc(32), mode="broadcast")
        await cpe.sync()
        if cpe.id == 0:
            await cpe.broadcast_row(PACKET)
            await cpe.dma_put(local[:4], table[14:18])  # It straddles two transactions.
            await cpe.load(table, 0)
        else:
            await cpe.get_row()

    async def main(mpe):
        mpe.spawn(kernel)
        await mpe.join()
        await (mpe.receive() if mpe.id else mpe.send(bytes(100), 1))

    assert run_small(main, rows=1, cols=3, core_groups=2).counters == {
        "row_packets": 2,
        "col_packets": 0,
        "diagonal_packets": 0,
        "barrier_arrivals": 2 * 3,
        "dma_commands": 2 * 2,
        "dma_get_bytes": 2 * 256,
        "dma_put_bytes": 2 * 32,
        "direct_accesses": 2,
        "memory_transactions": 2 * (2 + 2 + 1),
        "messages": 1,
        "message_bytes": 100,
        **dict.fromkeys(("cpe_instructions", "mpe_instructions", "cpe_flops", "ldm_accesses"), 0),
        **dict.fromkeys(("mpe_l1_misses", "mpe_l2_misses"), 0),
        **dict.fromkeys(("float_operations", "implied_instructions", "stated_cycles"), 0),
        "word_accesses": 2 * (3 * 8 + 1),
        "bus_spans": 2 * 2,
    }

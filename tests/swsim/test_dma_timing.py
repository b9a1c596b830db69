"""DMA and direct access: cycle counts worked out by hand.

A command takes 10 and starts up in 100. A link moves 8 bytes a cycle, a bus of 4 CPEs 16, and
the memory a 128-byte transaction in 4.
"""

import numpy as np
import pytest

from helpers import run_small


def memory(size_bytes):
    return np.zeros(size_bytes, np.uint8)


def ends_of(jobs, changes=None):
    """`jobs` gives some CPEs a direction and a view of main memory. When does each finish?"""

    async def kernel(cpe):
        if cpe.id in jobs:
            direction, view = jobs[cpe.id]
            local = cpe.ldm.alloc(view.shape, view.dtype)
            await (cpe.dma_get(view, local) if direction == "get" else cpe.dma_put(local, view))
        return cpe.now

    ends = run_small(kernel, changes=changes).value
    return [ends[cpe] for cpe in jobs]


@pytest.mark.parametrize(
    ("direction", "view", "end"),
    [
        ("get", memory(1024), 110 + 128),  # the link sets the pace
        ("put", memory(1024), 110 + 128),
        ("get", memory(4096), 110 + 4 * 128),  # four bursts, back to back
        ("get", memory((64, 256))[:, :8], 110 + 64 * 4),  # a transaction for each block
        ("put", memory((64, 256))[:, :8], 110 + 64 * (4 + 10)),  # each read before its write
    ],
)
def test_one_transfer(direction, view, end):
    assert ends_of({0: (direction, view)}) == [end]


@pytest.mark.parametrize(("offset", "transactions"), [(0, 2), (64, 3)])
def test_a_partly_used_transaction_costs_in_full(offset, transactions):
    fast_wires = {"dma.link_bytes_per_cycle": 256, "dma.bus_bytes_per_cycle": 256}
    view = memory(512)[offset : offset + 256]
    assert ends_of({0: ("get", view)}, fast_wires) == [110 + 4 * transactions]


def test_cpes_on_one_bus_take_turns():
    # Each holds the bus for 64, so they start at 110, 174, 238 and 302, and take 128.
    assert ends_of(dict.fromkeys(range(4), ("get", memory(1024)))) == [238, 302, 366, 430]


def test_cpes_on_two_buses_share_only_the_memory():
    # The second is ready at 120, but the first holds the memory until 110 + 32.
    assert ends_of(dict.fromkeys([0, 4], ("get", memory(1024)))) == [238, 142 + 128]


def test_a_full_queue_stalls_the_next_operation():
    async def kernel(cpe):
        transfers = [cpe.dma_get(np.zeros(1), cpe.ldm.alloc(1)) for _ in range(3)]
        ends = []
        await cpe.compute(1)
        ends.append(cpe.now)
        for transfer in transfers[1:]:
            await transfer
            ends.append(cpe.now)
        return ends

    result = run_small(kernel, rows=1, cols=1)
    # Two fit the queue, and end at 110 + 4 and 120 + 4. The third enters it at 114.
    assert result.value == [[114 + 1, 124, 114 + 110 + 4]]
    assert result.cores[1].ledger["dma_wait"] == 227


def test_compute_overlaps_a_transfer_whose_reply_is_polled():
    async def kernel(cpe):
        transfer = cpe.dma_get(np.zeros(128), cpe.ldm.alloc(128))
        while not transfer.done:
            await cpe.compute(119)

    result = run_small(kernel, rows=1, cols=1)
    assert result.cycles.total == result.cycles.by_cause["compute"] == 238


@pytest.mark.parametrize(
    ("mode", "local_bytes", "ends"),
    [
        # One command, once CPE 7 has come, at the broadcast rate of 4.
        ("broadcast", 1024, [7 + 110 + 256] * 8),
        # A command a row, at 3 and 7. The second waits for the memory until 113 + 32.
        ("row-broadcast", 1024, [113 + 256] * 4 + [145 + 256] * 4),
        # The same, but a link needs only 32, so the bus sets the pace.
        ("row", 256, [113 + 64] * 4 + [145 + 64] * 4),
    ],
)
def test_shared_transfers(mode, local_bytes, ends):
    async def kernel(cpe, source):
        await cpe.compute(cpe.id)
        await cpe.dma_get(source, cpe.ldm.alloc(local_bytes, np.uint8), mode=mode)
        return cpe.now

    assert run_small(kernel, memory(1024)).value == ends


def test_direct_accesses_queue_for_the_controller():
    async def kernel(cpe, values):
        value = await cpe.load(values, cpe.id)
        loaded = cpe.now
        await cpe.store(values, cpe.id, -value)
        return loaded, cpe.now

    values = np.arange(4)
    # A store of part of a word holds the controller for 4 + 50 + 10.
    ends = [(200 + 4 * n, 300 + 64 * n) for n in range(4)]
    assert run_small(kernel, values, rows=1).value == ends
    assert values.tolist() == [0, -1, -2, -3]

"""Programs for the viewer's tests, with their times on the small machine worked out by hand."""

import numpy as np

import swsim
from helpers import PACKET, small_machine

MEMORY = np.zeros(64)


def view_small(program, rows=2, cols=4, changes=None, **options):
    return swsim.view(program, machine=small_machine(rows, cols, changes), **options)


async def stream(cpe):
    """Packets 1 to 3 leave at 0, 2 and 4, and fill CPE 1. Packets 4 and 5 fill the send buffer.

    The sixth put stalls from 5 until 31, when the first get ends and lets packet 4 leave.
    """
    if cpe.id == 0:
        for n in range(6):
            packet = swsim.Packet(data=np.array([n + 0.5]), respos=300 + n, src=0, dst=1, cva=8)
            await cpe.put_row(packet, to_col=1)
    elif cpe.id == 1:
        await cpe.compute(30)
        for _ in range(6):
            await cpe.get_row()


async def late_broadcast(cpe):
    """It is put and leaves at 5, and arrives at 20."""
    if cpe.id == 0:
        await cpe.compute(5)
        await cpe.broadcast_row(np.array([1.5, -2, 0, 8]))
    elif cpe.row == 0:
        await cpe.get_row()


async def late_for_barrier(cpe):
    await cpe.compute({2: 10, 5: 40}.get(cpe.id, 0))
    await cpe.sync()


async def fetching(cpe):
    if cpe.id == 0:
        await cpe.dma_get(MEMORY, cpe.ldm.alloc(64, np.float64))


async def ring(cpe):
    """CPEs 0, 1, 5 and 4 each put to the next, and none gets."""
    while cpe.col < 2:
        if cpe.row == cpe.col:
            await cpe.put_row(PACKET, to_col=1 - cpe.col)
        else:
            await cpe.put_col(PACKET, to_row=1 - cpe.row)


async def of_every_kind(cpe):
    await cpe.dma_get(MEMORY[:4], cpe.ldm.alloc(4, np.float64))
    await stream(cpe)
    await cpe.sync()
    await late_broadcast(cpe)

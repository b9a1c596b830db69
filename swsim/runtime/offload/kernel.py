"""The CPE program behind every job. It uses only what any other kernel could."""

from collections import deque
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from swsim.runtime.offload.layout import Rows
from swsim.runtime.offload.plan import TeamMember, TilePlan
from swsim.runtime.offload.work import Routine, Work, Worker
from swsim.runtime.python.collectives import combining_ops, receive_array, send_array
from swsim.runtime.python.cpe import Cpe

POSTED: Final = "offload posted"
DONE: Final = "offload done"


@dataclass(frozen=True)
class Share:
    """One core group's part of a job. The rows are in that group's main memory."""

    work: Work
    plan: TilePlan
    items: Rows
    constants: Sequence[Rows]
    results: Rows


async def run_shares(cpe: Cpe, queue: deque[Share]) -> None:
    """Take a share for each signal of the MPE. A signal with nothing queued ends the kernel."""
    while True:
        await cpe.wait(POSTED)
        if not queue:
            return
        share = queue[0]
        with cpe.phase(share.work.name):
            await _run_share(cpe, share)
            # The next job may read what any CPE wrote in this one.
            await cpe.sync()
        if cpe.id == 0:
            queue.popleft()
            await cpe.signal(DONE)


async def _run_share(cpe: Cpe, share: Share) -> None:
    copies = [cpe.ldm.alloc(rows.shape, np.uint8) for rows in share.constants]
    for rows, copy in zip(share.constants, copies, strict=True):
        await cpe.dma_get(rows, copy, mode="broadcast")
    constants = []
    for layout, copy in zip(share.plan.constants, copies, strict=True):
        constants.append(layout.view(copy)[0, ...])
        constants[-1].flags.writeable = False
    work, member, count = share.work, share.plan.members.get(cpe.id), len(share.items)
    routine = work.cost if isinstance(work.cost, Routine) else None
    worker = await routine.begin(cpe) if routine else None
    tiles = share.plan.tiles(member.team, count) if member else []
    if member and tiles:
        await _stream(cpe, share, member, tiles, constants, worker)
    if routine and worker and routine.is_lockstep:
        await worker.stand_by(sum(map(len, share.plan.tiles(0, count))) - sum(map(len, tiles)))
    cpe.ldm.clear()


async def _stream(
    cpe: Cpe,
    share: Share,
    member: TeamMember,
    tiles: Sequence[range],
    constants: Sequence[NDArray[Any]],
    worker: Worker | None,
) -> None:
    """Work on one tile while the next comes in and the last goes out."""
    work, plan, part = share.work, share.plan, share.plan.parts[member.place]
    tile_items, depth = len(tiles[0]), min(plan.buffer_count, len(tiles))
    inputs = [cpe.ldm.alloc((tile_items, part.window_bytes), np.uint8) for _ in range(depth)]
    outputs = [cpe.ldm.alloc((tile_items, plan.results.row_bytes), np.uint8) for _ in range(depth)]
    fraction = (part.indices.stop - part.indices.start) / plan.items.length

    def fetch(number: int) -> Awaitable[None]:
        tile = tiles[number]
        source = share.items[tile.start : tile.stop, part.window]
        return cpe.dma_get(source, inputs[number % depth][: len(tile)])

    gets = deque(fetch(number) for number in range(depth - 1))
    puts: deque[Awaitable[None]] = deque()
    for number, tile in enumerate(tiles):
        if number + depth - 1 < len(tiles):
            gets.append(fetch(number + depth - 1))
        await gets.popleft()
        if len(puts) == depth:
            await puts.popleft()
        fetched, output = inputs[number % depth][: len(tile)], outputs[number % depth][: len(tile)]
        results = plan.results.view(output)
        if worker:
            await worker.work(fetched, part, output)
        else:
            work.apply(plan.items.view(fetched, part), constants, part.indices, results)
            await work.spend(cpe, len(tile) * fraction)
        await _combine(cpe, work, member, results)
        if member.parent is None:
            puts.append(cpe.dma_put(output, share.results[tile.start : tile.stop]))
    for put in puts:
        await put


async def _combine(cpe: Cpe, work: Work, member: TeamMember, results: NDArray[Any]) -> None:
    """Each CPE sends only when asked: one that ran ahead would fill its parent's LDM."""
    request = np.zeros(1, np.uint8)
    for child in member.children:
        incoming = cpe.ldm.alloc(results.shape, results.dtype)
        await send_array(cpe, request, child)
        await receive_array(cpe, incoming, child)
        work.merge(results, incoming)
        await cpe.compute(ops=combining_ops(results))
        cpe.ldm.free(incoming)
    if member.parent is not None:
        await receive_array(cpe, request, member.parent)
        await send_array(cpe, results, member.parent)

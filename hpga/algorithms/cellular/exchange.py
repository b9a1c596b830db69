"""The neighbour exchange, in the paper's packets.

Eight neighbours do not by themselves rule out deadlock, as the paper says they do: puts block.
This schedule does. In a shift each buffer has one sender, no cell runs further ahead of its gets
than the buffers hold, and a barrier keeps the next shift's packets out. A diagonal link serves
one shift, and needs no barrier.
"""

from collections.abc import Awaitable
from itertools import zip_longest

from hpga.algorithms.cellular.routes import OWN, Shift
from hpga.algorithms.cellular.state import Cell
from hpga.algorithms.resident.packets import pack, trade, unpack


async def exchange(cell: Cell) -> None:
    shifts = cell.plan.shifts
    for shift, following in zip_longest(shifts, shifts[1:]):
        _store(cell, shift, await _shift(cell, shift))
        if following and following.lane == shift.lane:
            await cell.cpe.sync("row" if shift.lane == "row" else "col")


def _shift(cell: Cell, shift: Shift) -> Awaitable[list[bytes]]:
    own_id, mesh, packets = cell.cpe.id, cell.plan.neighborhood, []
    owner, receiver = mesh.cell_at(own_id, shift.sends), mesh.cell_at(own_id, shift.towards)
    if owner is not None and receiver is not None:
        record = cell.own if shift.sends == OWN else cell.records[shift.sends]
        packets = pack(cell.plan.wire, record, owner, receiver)
    receives = mesh.cell_at(own_id, shift.delivers) is not None
    return trade(cell, shift.lane, packets, receiver, receives)


def _store(cell: Cell, shift: Shift, packets: list[bytes]) -> None:
    owner = cell.plan.neighborhood.cell_at(cell.cpe.id, shift.delivers)
    if owner is None:
        return
    unpack(cell.plan.wire, packets, cell.records[shift.delivers], owner, cell.cpe.id)
    if shift.delivers in cell.neighbors:
        cell.exchange_packets += len(packets)

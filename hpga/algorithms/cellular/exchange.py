"""The neighbour exchange, in the paper's packets.

Eight neighbours do not by themselves rule out deadlock, as the paper says they do: puts block.
This schedule does. In a shift each buffer has one sender, no cell runs further ahead of its gets
than the buffers hold, and a barrier keeps the next shift's packets out.
"""

from itertools import zip_longest

from hpga.algorithms.cellular.costs import PACKET
from hpga.algorithms.cellular.routes import Shift
from hpga.algorithms.cellular.state import Cell
from hpga.evolution.wire import FITNESS_BYTES, Wire
from swsim.records.faults import BadPayload
from swsim.runtime.packet import DATA_BYTES, LAYOUT

_TWO_PACKETS = PACKET * 2


async def exchange(cell: Cell) -> None:
    shifts = cell.plan.shifts
    for shift, following in zip_longest(shifts, shifts[1:]):
        await _shift(cell, shift)
        if following and following.axis == shift.axis:
            await cell.cpe.sync(shift.axis)


def pieces(wire: Wire) -> list[tuple[int, int]]:
    """The respos and cva of each packet: the chromosome's, then one for the fitness."""
    size = wire.chromosome_bytes
    chromosome = [(start, min(DATA_BYTES, size - start)) for start in range(0, size, DATA_BYTES)]
    return [*chromosome, (wire.record_bytes - FITNESS_BYTES, FITNESS_BYTES)]


async def _shift(cell: Cell, shift: Shift) -> None:
    cpe, mesh, regbus = cell.cpe, cell.plan.neighborhood, cell.plan.machine.regbus
    is_row = shift.axis == "row"
    put, get = (cpe.put_row, cpe.get_row) if is_row else (cpe.put_col, cpe.get_col)
    owner, receiver = mesh.cell_at(cpe.id, shift.sends), mesh.cell_at(cpe.id, shift.towards)
    expected = mesh.cell_at(cpe.id, shift.delivers)
    layout = pieces(cell.plan.wire)

    outgoing, place = [], 0
    if owner is not None and receiver is not None:
        record = cell.records[shift.sends].tobytes()
        place = receiver % cpe.cols if is_row else receiver // cpe.cols
        outgoing = [
            LAYOUT.pack(record[respos : respos + cva], respos, owner, receiver, cva, 0)
            for respos, cva in layout
        ]
    sends, gets = len(outgoing), 0 if expected is None else len(layout)
    # Running ahead hides the latency.
    lag = min(sends, regbus.send_slots + regbus.receive_slots - 1)
    buffer = cell.records[shift.delivers].data
    for turn in range(max(sends, lag + gets)):
        is_putting, is_getting = turn < sends, lag <= turn < lag + gets
        await cpe.compute(ops=_TWO_PACKETS if is_putting and is_getting else PACKET)
        if is_putting:
            await put(outgoing[turn], place)
        if is_getting:
            data, respos, src, dst, cva, _ = LAYOUT.unpack(await get())
            if src != expected or dst != cpe.id:
                raise BadPayload(f"expected a packet of CPE {expected}, not {src} for {dst}")
            buffer[respos : respos + cva] = data[:cva]
    if shift.delivers in cell.neighbors:
        cell.exchange_packets += gets

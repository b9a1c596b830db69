"""The neighbour exchange, in the paper's packets.

Eight neighbours do not by themselves rule out deadlock, as the paper says they do: puts block.
This schedule does. In a shift each buffer has one sender, no cell runs further ahead of its gets
than the buffers hold, and a barrier keeps the next shift's packets out. A diagonal link serves
one shift, and needs no barrier.
"""

from collections.abc import Awaitable
from functools import cache
from itertools import zip_longest

from hpga.algorithms.cellular.routes import Shift
from hpga.algorithms.cellular.state import Cell
from hpga.algorithms.costs import PACKET
from hpga.evolution.wire import FITNESS_BYTES, Wire
from swsim.records.faults import BadPayload
from swsim.runtime.packet import DATA_BYTES, LAYOUT
from swsim.runtime.pipelining import put_and_get


async def exchange(cell: Cell) -> None:
    shifts = cell.plan.shifts
    for shift, following in zip_longest(shifts, shifts[1:]):
        _store(cell, shift, await _shift(cell, shift))
        if following and following.lane == shift.lane:
            await cell.cpe.sync("row" if shift.lane == "row" else "col")


@cache
def _pieces(wire: Wire) -> list[tuple[int, int]]:
    """The respos and cva of each packet: the chromosome's, then one for the fitness."""
    size = wire.chromosome_bytes
    chromosome = [(start, min(DATA_BYTES, size - start)) for start in range(0, size, DATA_BYTES)]
    return [*chromosome, (wire.record_bytes - FITNESS_BYTES, FITNESS_BYTES)]


def _shift(cell: Cell, shift: Shift) -> Awaitable[list[bytes]]:
    cpe, mesh, regbus = cell.cpe, cell.plan.neighborhood, cell.plan.machine.regbus
    owner, receiver = mesh.cell_at(cpe.id, shift.sends), mesh.cell_at(cpe.id, shift.towards)
    pieces, packets, place = _pieces(cell.plan.wire), [], None
    if owner is not None and receiver is not None:
        record, pack = cell.records[shift.sends].tobytes(), LAYOUT.pack
        packets = [pack(record[at : at + cva], at, owner, receiver, cva, 0) for at, cva in pieces]
        place = receiver % cpe.cols if shift.lane == "row" else receiver // cpe.cols
    gets = 0 if mesh.cell_at(cpe.id, shift.delivers) is None else len(pieces)
    # Putting ahead of the gets hides the latency.
    lag = min(len(packets), regbus.send_slots + regbus.receive_slots - 1)
    return put_and_get(cpe, shift.lane, packets, place, gets, lag, PACKET)


def _store(cell: Cell, shift: Shift, packets: list[bytes]) -> None:
    own_id, buffer = cell.cpe.id, bytearray(cell.plan.wire.record_bytes)
    expected = cell.plan.neighborhood.cell_at(own_id, shift.delivers)
    for data, respos, src, dst, cva, _ in map(LAYOUT.unpack, packets):
        if src != expected or dst != own_id:
            raise BadPayload(f"expected a packet of CPE {expected}, not {src} for {dst}")
        buffer[respos : respos + cva] = data[:cva]
    cell.records[shift.delivers].data[:] = buffer
    if shift.delivers in cell.neighbors:
        cell.exchange_packets += len(packets)

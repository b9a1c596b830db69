"""An individual's record in the paper's packets, from one CPE to another in its line."""

from collections.abc import Awaitable, Sequence
from functools import cache

from hpga.algorithms.resident.state import Resident
from hpga.evolution.wire import FITNESS_BYTES, Record, Wire
from swsim.hardware.regbus import Lane
from swsim.records.faults import BadPayload
from swsim.runtime.packet import DATA_BYTES, LAYOUT
from swsim.runtime.pipelining import put_and_get
from swsim.runtime.streams import PACKET_OPS


def pack(wire: Wire, record: Record, owner: int, receiver: int) -> list[bytes]:
    raw = record.tobytes()
    return [
        LAYOUT.pack(raw[at : at + cva], at, owner, receiver, cva, 0) for at, cva in _pieces(wire)
    ]


def trade(
    cell: Resident, lane: Lane, packets: Sequence[bytes], receiver: int | None, receives: bool
) -> Awaitable[list[bytes]]:
    """Put the packets, if any, while getting those of one record, if it `receives`.

    This cannot deadlock as long as each buffer has one sender.
    """
    cpe, regbus, place = cell.cpe, cell.plan.machine.regbus, None
    if packets and receiver is not None:
        place = receiver % cpe.cols if lane == "row" else receiver // cpe.cols
    gets = len(_pieces(cell.plan.wire)) * receives
    # Putting ahead of the gets hides the latency.
    lag = min(len(packets), regbus.send_slots + regbus.receive_slots - 1)
    return put_and_get(cpe, lane, packets, place, gets, lag, PACKET_OPS)


def unpack(packets: Sequence[bytes], record: Record, owner: int | None, receiver: int) -> None:
    buffer = bytearray(len(record))
    for data, respos, src, dst, cva, _ in map(LAYOUT.unpack, packets):
        if src != owner or dst != receiver:
            raise BadPayload(f"expected a packet of CPE {owner}, not {src} for {dst}")
        buffer[respos : respos + cva] = data[:cva]
    record.data[:] = buffer


@cache
def _pieces(wire: Wire) -> list[tuple[int, int]]:
    """The respos and cva of each packet: the chromosome's, then one for the fitness."""
    size = wire.chromosome_bytes
    chromosome = [(start, min(DATA_BYTES, size - start)) for start in range(0, size, DATA_BYTES)]
    return [*chromosome, (wire.record_bytes - FITNESS_BYTES, FITNESS_BYTES)]

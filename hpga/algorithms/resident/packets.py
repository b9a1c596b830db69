"""An individual's record in the paper's packets, from one CPE to another in its line."""

import struct
from collections.abc import Awaitable, Sequence
from functools import cache
from itertools import repeat
from typing import NamedTuple

from hpga.algorithms.resident.state import Resident
from hpga.evolution.wire import FITNESS_BYTES, Record, Wire
from swsim.hardware.regbus import Lane
from swsim.records.faults import BadPayload
from swsim.runtime.python.exchange import put_and_get
from swsim.runtime.python.packet import DATA_BYTES, LAYOUT
from swsim.runtime.python.streams import PACKET_OPS


class _Cuts(NamedTuple):
    """Where a record is cut into packets: the chromosome's, then one for the fitness."""

    respos: tuple[int, ...]
    cva: tuple[int, ...]
    pieces: struct.Struct
    """Cuts or joins a whole record in one call."""


def pack(wire: Wire, record: Record, owner: int, receiver: int) -> list[bytes]:
    respos, cva, pieces = _cuts(wire)
    data = pieces.unpack(record.data)
    return list(map(LAYOUT.pack, data, respos, repeat(owner), repeat(receiver), cva, repeat(0)))


def trade(
    cell: Resident, lane: Lane, packets: Sequence[bytes], receiver: int | None, receives: bool
) -> Awaitable[list[bytes]]:
    """Put the packets, if any, while getting those of one record, if it `receives`.

    This cannot deadlock as long as each buffer has one sender.
    """
    cpe, regbus, place = cell.cpe, cell.plan.machine.regbus, None
    if packets and receiver is not None:
        place = receiver % cpe.cols if lane == "row" else receiver // cpe.cols
    gets = len(_cuts(cell.plan.wire).respos) * receives
    # Putting ahead of the gets hides the latency.
    lag = min(len(packets), regbus.send_slots + regbus.receive_slots - 1)
    return put_and_get(cpe, lane, packets, place, gets, lag, PACKET_OPS)


def unpack(wire: Wire, packets: Sequence[bytes], record: Record, owner: int, receiver: int) -> None:
    data, respos, src, dst, cva, _ = zip(*map(LAYOUT.unpack, packets), strict=True)
    cuts = _cuts(wire)
    if ({*src}, {*dst}, respos, cva) != ({owner}, {receiver}, cuts.respos, cuts.cva):
        raise BadPayload(f"expected CPE {owner}'s record in order, and got packets of {set(src)}")
    cuts.pieces.pack_into(record.data, 0, *data)


@cache
def _cuts(wire: Wire) -> _Cuts:
    size, fitness_at = wire.chromosome_bytes, wire.record_bytes - FITNESS_BYTES
    starts = range(0, size, DATA_BYTES)
    sizes = [min(DATA_BYTES, size - start) for start in starts]
    layout = "".join(f"{each}s" for each in sizes) + f"{fitness_at - size}x{FITNESS_BYTES}s"
    return _Cuts((*starts, fitness_at), (*sizes, FITNESS_BYTES), struct.Struct(layout))

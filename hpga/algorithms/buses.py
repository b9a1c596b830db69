"""What the CPEs tell each other over the register buses: whole individuals, and a ranking.

An individual's record travels in the paper's packets, from one CPE to another in its line.
"""

import struct
from collections.abc import Awaitable, Sequence
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import swsim
from hpga.algorithms.costs import COMPARE_RANKS
from hpga.evolution.selection import outranks
from hpga.evolution.wire import FITNESS_BYTES, Record, Wire
from swsim import Cpe
from swsim.internal import DATA_BYTES, LAYOUT, PACKET_OPS, BadPayload, Lane, put_and_get


class _Cuts(NamedTuple):
    """Where a record is cut into packets: the chromosome's, then one for the fitness."""

    respos: tuple[int, ...]
    cva: tuple[int, ...]
    pieces: struct.Struct
    """Cuts or joins a whole record in one call."""


def pack(wire: Wire, record: Record, owner: int, receiver: int) -> list[bytes]:
    """Cut the record of CPE `owner` into packets that are addressed to CPE `receiver`."""
    respos, cva, pieces = _cuts(wire)
    data = pieces.unpack(record.data)
    return list(map(LAYOUT.pack, data, respos, repeat(owner), repeat(receiver), cva, repeat(0)))


def send_and_receive(
    cpe: Cpe, wire: Wire, lane: Lane, packets: Sequence[bytes], receiver: int | None, receives: bool
) -> Awaitable[list[bytes]]:
    """Send any `packets` to CPE `receiver`, while getting one record's if this CPE `receives`.

    Gives the packets that arrived. This cannot deadlock as long as each buffer has one sender.
    """
    regbus, place = cpe.machine.regbus, None
    if packets and receiver is not None:
        place = receiver % cpe.cols if lane == "row" else receiver // cpe.cols
    gets = len(_cuts(wire).respos) if receives else 0
    # Putting ahead of the gets hides the latency.
    lag = min(len(packets), regbus.send_slots + regbus.receive_slots - 1)
    return put_and_get(cpe, lane, packets, place, gets, lag, PACKET_OPS)


def unpack(wire: Wire, packets: Sequence[bytes], record: Record, owner: int, receiver: int) -> None:
    """Join packets into `record`. Raises BadPayload unless they are what `pack` would address."""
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


# The 24 data bytes of one packet.
_RANKS = np.dtype([("best", "f8"), ("worst", "f8"), ("best_cell", "i4"), ("worst_cell", "i4")])


class Ranking(NamedTuple):
    """The lowest and the highest of the CPEs' values, and the ids of those that gave them."""

    best: float
    worst: float
    best_cell: int
    worst_cell: int


async def rank(cpe: Cpe, value: float | None) -> Ranking:
    """Rank the CPEs' values by a reduction. Every CPE must call this, and all get the result.

    NaN is worst, and ties go to the lowest id. The last CPEs may give None, and then only help.
    """
    ranks = cpe.ldm.alloc(1, _RANKS)
    best, worst = (np.nan, -np.inf) if value is None else (value, value)
    ranks[0] = best, worst, cpe.id, cpe.id
    await swsim.reduce(cpe, ranks, _merge, ops=COMPARE_RANKS)
    found = Ranking(*ranks.item())
    cpe.ldm.free(ranks)
    return found


def _merge(one: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
    best, worst, best_cell, worst_cell = one.item()
    rival_best, rival_worst, rival_best_cell, rival_worst_cell = other.item()
    if outranks(rival_best, rival_best_cell, best, best_cell):
        best, best_cell = rival_best, rival_best_cell
    # With the ids crossed over, a tie for worst also goes to the lowest.
    if outranks(worst, rival_worst_cell, rival_worst, worst_cell):
        worst, worst_cell = rival_worst, rival_worst_cell
    return np.array([(best, worst, best_cell, worst_cell)], _RANKS)

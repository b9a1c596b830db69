"""HPGA's neighbour exchange as a user would write it, with `put_row` and `get_row`.

It moves the packets of plain_simpy.py on the same schedule, and uses only public calls. As in
HPGA, a record is cut into packets before a shift, and joined after it.
"""

import struct
from itertools import repeat

from plain_simpy import DATA_BYTES, PACKET, RECORD_BYTES, SHIFTS

import swsim

STARTS = range(0, RECORD_BYTES, DATA_BYTES)
PIECES = struct.Struct(f"{DATA_BYTES}s" * len(STARTS))


async def kernel(cpe: swsim.Cpe) -> int:
    """Returns the number of packets that this CPE got."""
    rows, cols, delivered = range(cpe.rows), range(cpe.cols), 0
    records = {(0, 0): bytes(RECORD_BYTES)}
    for sends, delivers in SHIFTS:
        to_row, to_col = cpe.row + sends[0] - delivers[0], cpe.col + sends[1] - delivers[1]
        put, get, to = cpe.put_row, cpe.get_row, to_col
        if delivers[0]:
            put, get, to = cpe.put_col, cpe.get_col, to_row
        packets, received = [], []
        if to_row in rows and to_col in cols and cpe.col + sends[1] in cols:
            header = repeat(cpe.id), repeat(to), repeat(DATA_BYTES), repeat(0)
            packets = list(map(PACKET.pack, PIECES.unpack(records[sends]), STARTS, *header))
        is_receiver = cpe.row + delivers[0] in rows and cpe.col + delivers[1] in cols
        for packet in packets:
            await put(packet, to)
            if is_receiver:
                received.append(await get())
        if is_receiver:
            received += [await get() for _ in STARTS[len(received) :]]
            data, starts, *_ = zip(*map(PACKET.unpack, received), strict=True)
            assert starts == tuple(STARTS)
            records[delivers] = PIECES.pack(*data)
            delivered += len(received)
        await cpe.sync()
    return delivered


def exchange() -> int:
    """A whole call of `swsim.run`. Returns the number of packets delivered."""
    return sum(swsim.run(kernel).value)

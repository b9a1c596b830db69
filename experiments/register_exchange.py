"""The exchange of plain_simpy.py as a user would write it, with `put_row` and `get_row`.

It packs and unpacks the same packets on the same schedule, and uses only public calls.
"""

from plain_simpy import DATA_BYTES, PACKET, RECORD_BYTES, SHIFTS

import swsim


async def kernel(cpe: swsim.Cpe) -> int:
    """Returns the number of packets that this CPE got."""
    rows, cols, delivered = range(cpe.rows), range(cpe.cols), 0
    records = {(0, 0): bytearray(RECORD_BYTES)}
    for sends, delivers in SHIFTS:
        to_row, to_col = cpe.row + sends[0] - delivers[0], cpe.col + sends[1] - delivers[1]
        is_sender = to_row in rows and to_col in cols and cpe.col + sends[1] in cols
        is_receiver = cpe.row + delivers[0] in rows and cpe.col + delivers[1] in cols
        put, get, to = cpe.put_row, cpe.get_row, to_col
        if delivers[0]:
            put, get, to = cpe.put_col, cpe.get_col, to_row
        source, target = records[sends], records.setdefault(delivers, bytearray(RECORD_BYTES))
        for start in range(0, RECORD_BYTES, DATA_BYTES):
            if is_sender:
                await put(PACKET.pack(source[start : start + DATA_BYTES], start, 0, 0, 24, 0), to)
            if is_receiver:
                data, respos, _, _, cva, _ = PACKET.unpack(await get())
                target[respos : respos + cva] = data[:cva]
                delivered += 1
        await cpe.sync()
    return delivered


def exchange() -> int:
    """A whole call of `swsim.run`. Returns the number of packets delivered."""
    return sum(swsim.run(kernel).value)

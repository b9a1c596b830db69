"""A solution to lesson 12."""

import swsim

PACKETS = 16


async def shift(cpe: swsim.Cpe, packets: list[bytes], step: int) -> list[bytes]:
    received = []
    for packet in packets:
        if 0 <= cpe.col + step < cpe.cols:
            await cpe.put_row(packet, to_col=cpe.col + step)
        if 0 <= cpe.col - step < cpe.cols:
            received.append(await cpe.get_row())
    return received


async def trade(cpe: swsim.Cpe, mine: list[bytes]) -> tuple[list[bytes], list[bytes]]:
    """Returns the packets of the CPE on the left, and of the one on the right, each in order."""
    from_left = await shift(cpe, mine, 1)
    await cpe.sync("row")
    from_right = await shift(cpe, mine, -1)
    return from_left, from_right


async def collect(cpe: swsim.Cpe, report: bytes) -> list[bytes]:
    """A CPE of row 0 returns the reports of its whole column, from the top down."""
    if cpe.row > 0:
        await cpe.get_col()  # Wait to be asked.
        await cpe.put_col(report, to_row=0)
        return []
    reports = [report]
    for row in range(1, cpe.rows):
        await cpe.put_col(bytes(32), to_row=row)
        reports.append(await cpe.get_col())
    return reports


async def kernel(cpe: swsim.Cpe) -> list[str]:
    mine = bytes([cpe.id] * 32)
    from_left, from_right = await trade(cpe, [mine] * PACKETS)
    reports = await collect(cpe, mine)
    heard = [" ".join(str(packet[0]) for packet in x) for x in (from_left, from_right, reports)]
    if cpe.id == 6:
        print("left: {}\nright: {}\ncolumn: {}".format(*heard))
    return heard

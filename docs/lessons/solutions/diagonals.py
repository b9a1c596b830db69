"""A solution to lesson 5."""

import swsim


async def shift(cpe: swsim.Cpe, mine: bytes) -> bytes | None:
    """Returns the 32 bytes of the CPE that is one row up and one column left, if there is one."""
    has_row_below = cpe.row < cpe.rows - 1
    if has_row_below and cpe.col < cpe.cols - 1:
        await cpe.put_row(mine, to_col=cpe.col + 1)
    if has_row_below and cpe.col > 0:
        passing = await cpe.get_row()
        await cpe.put_col(passing, to_row=cpe.row + 1)
    if cpe.row > 0 and cpe.col > 0:
        return await cpe.get_col()
    return None


async def kernel(cpe: swsim.Cpe) -> None:
    start, diagonal = cpe.now, cpe.id + cpe.cols + 1
    mine = swsim.Packet(data=b"hello", respos=0, src=cpe.id, dst=diagonal, cva=5)
    if raw := await shift(cpe, mine.pack()):
        packet = swsim.Packet.unpack(raw)
        print(f"CPE {cpe.id} has src={packet.src} dst={packet.dst} at cycle {cpe.now - start}")

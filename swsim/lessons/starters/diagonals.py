"""Lesson 5: diagonals. No bus joins CPE 0 to CPE 9, so CPE 1 passes the packet on."""

import swsim


async def shift(cpe: swsim.Cpe, mine: bytes) -> bytes | None:
    """Returns the 32 bytes of the CPE that is one row up and one column left, if there is one.

    Exercise: this serves only CPE 9. Serve every CPE that has such a neighbour, within 60 cycles.
    """
    if cpe.id == 0:
        await cpe.put_row(mine, to_col=1)
    if cpe.id == 1:
        passing = await cpe.get_row()
        await cpe.put_col(passing, to_row=1)
    if cpe.id == 9:
        return await cpe.get_col()
    return None


async def kernel(cpe: swsim.Cpe) -> None:
    start, diagonal = cpe.now, cpe.id + cpe.cols + 1
    mine = swsim.Packet(data=b"hello", respos=0, src=cpe.id, dst=diagonal, cva=5)
    if raw := await shift(cpe, mine.pack()):
        packet = swsim.Packet.unpack(raw)
        print(f"CPE {cpe.id} has src={packet.src} dst={packet.dst} at cycle {cpe.now - start}")

"""A solution to lesson 1."""

import swsim

SOURCE = 0
TARGET = 40


async def deliver(cpe: swsim.Cpe, source: int, target: int, text: bytes) -> bytes:
    """Only the source is given the text. The target returns it."""
    row, col = divmod(target, cpe.cols)
    is_one_row = source // cpe.cols == row
    if cpe.id == source:
        packet = swsim.Packet(data=text, respos=0, src=source, dst=target, cva=len(text))
        if is_one_row:
            await cpe.put_row(packet, to_col=col)
        else:
            await cpe.put_col(packet, to_row=row)
    if cpe.id == target:
        packet = swsim.Packet.unpack(await (cpe.get_row() if is_one_row else cpe.get_col()))
        return packet.data[: packet.cva]
    return b""


async def kernel(cpe: swsim.Cpe) -> None:
    start = cpe.now
    text = await deliver(cpe, SOURCE, TARGET, b"hello" if cpe.id == SOURCE else b"")
    if cpe.id == SOURCE:
        print(f"CPE {cpe.id} is done at cycle {cpe.now - start}")
    if cpe.id == TARGET:
        print(f"CPE {cpe.id} is done at cycle {cpe.now - start}, with {len(text)} bytes")

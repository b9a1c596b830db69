"""Lesson 1: one packet. Every CPE runs `kernel`, and picks its part by its id."""

import swsim

SOURCE = 0
TARGET = 1


async def deliver(cpe: swsim.Cpe, source: int, target: int, text: bytes) -> bytes:
    """Only the source is given the text. The target returns it.

    Exercise: make this work along a column too, and return the text without its padding.
    """
    if cpe.id == source:
        packet = swsim.Packet(data=text, respos=0, src=source, dst=target, cva=len(text))
        await cpe.put_row(packet, to_col=target % cpe.cols)
    if cpe.id == target:
        raw = await cpe.get_row()
        print("data", raw[:24].hex(" ", 4), "| header", raw[24:].hex(" "))
        packet = swsim.Packet.unpack(raw)
        return packet.data
    return b""


async def kernel(cpe: swsim.Cpe) -> None:
    start = cpe.now
    text = await deliver(cpe, SOURCE, TARGET, b"hello" if cpe.id == SOURCE else b"")
    if cpe.id == SOURCE:
        print(f"CPE {cpe.id} is done at cycle {cpe.now - start}")
    if cpe.id == TARGET:
        print(f"CPE {cpe.id} is done at cycle {cpe.now - start}, with {len(text)} bytes")

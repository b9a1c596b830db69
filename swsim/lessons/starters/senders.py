"""Lesson 4: who sent this? CPEs 0 and 2 each send a text to CPE 1, in pieces of 24 bytes."""

import math

import swsim

TEXTS = {0: b"a" * 24 + b"b" * 24 + b"c" * 12, 2: b"X" * 24 + b"Y" * 24 + b"Z" * 12}


async def send(cpe: swsim.Cpe, text: bytes) -> None:
    for offset in range(0, len(text), 24):
        piece = text[offset : offset + 24]
        packet = swsim.Packet(data=piece, respos=offset, src=cpe.id, dst=1, cva=len(piece))
        await cpe.put_row(packet, to_col=1)


async def receive(cpe: swsim.Cpe, senders: list[int], size_bytes: int) -> dict[int, bytearray]:
    """Returns each sender's text, by the sender's id. Every text has `size_bytes`.

    Exercise: rebuild the texts, in whatever order their pieces come.
    """
    texts = {sender: bytearray(size_bytes) for sender in senders}
    for sender in senders:
        for number in range(math.ceil(size_bytes / 24)):
            packet = swsim.Packet.unpack(await cpe.get_row())
            print(f"got src={packet.src} respos={packet.respos} cva={packet.cva}")
            offset = 24 * number
            texts[sender][offset : offset + packet.cva] = packet.data[: packet.cva]
    return texts


async def kernel(cpe: swsim.Cpe) -> None:
    if cpe.id in TEXTS:
        await send(cpe, TEXTS[cpe.id])
    if cpe.id == 1:
        for sender, text in (await receive(cpe, list(TEXTS), len(TEXTS[0]))).items():
            print(f"from CPE {sender}:", text.replace(b"\0", b".").decode())

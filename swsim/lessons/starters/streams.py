"""Lesson 2: streams and full buffers. Each CPE has work of its own, besides the stream.

Exercise: have both finish within 160 cycles, with all their work done.
"""

import swsim

PACKETS = 16
WORK_CYCLES = 100


async def send(cpe: swsim.Cpe, packets: list[bytes]) -> None:
    """Runs on CPE 0."""
    start, ends = cpe.now, []
    for packet in packets:
        await cpe.put_row(packet, to_col=1)
        ends.append(cpe.now - start)
    print("The puts end at cycles", *ends)
    await cpe.compute(WORK_CYCLES)


async def receive(cpe: swsim.Cpe, count: int) -> list[bytes]:
    """Runs on CPE 1, and returns the packets in order."""
    await cpe.compute(WORK_CYCLES)
    packets = []
    for _ in range(count):
        packets.append(await cpe.get_row())
    return packets


async def kernel(cpe: swsim.Cpe) -> None:
    start = cpe.now
    if cpe.id == 0:
        await send(cpe, [bytes([number] * 32) for number in range(PACKETS)])
    if cpe.id == 1:
        await receive(cpe, PACKETS)
    if cpe.id in (0, 1):
        print(f"CPE {cpe.id} is done at cycle {cpe.now - start}")

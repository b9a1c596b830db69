"""A solution to lesson 6."""

from collections.abc import Awaitable, Callable

import swsim

PACKETS = 12

Put = Callable[[bytes, int], Awaitable[None]]
Get = Callable[[], Awaitable[bytes]]


async def swap(put: Put, get: Get, places: list[int], packets: list[bytes]) -> list[bytes]:
    """Send the packets to each place on one bus, and take as many from each."""
    received = []
    for packet in packets:
        for place in places:
            await put(packet, place)
        for _ in places:
            received.append(await get())
    return received


async def exchange(cpe: swsim.Cpe, mine: list[bytes]) -> list[bytes]:
    """Returns the packets of all this CPE's neighbours, in any order."""
    cols = [col for col in (cpe.col - 1, cpe.col + 1) if 0 <= col < cpe.cols]
    rows = [row for row in (cpe.row - 1, cpe.row + 1) if 0 <= row < cpe.rows]
    beside = await swap(cpe.put_row, cpe.get_row, cols, mine)
    # What came from the left and the right is diagonal to the CPEs above and below.
    return beside + await swap(cpe.put_col, cpe.get_col, rows, mine + beside)


async def kernel(cpe: swsim.Cpe) -> None:
    start = cpe.now
    received = await exchange(cpe, [bytes([cpe.id] * 32)] * PACKETS)
    if cpe.id == 9:
        sources = sorted({packet[0] for packet in received})
        print(f"At cycle {cpe.now - start}, CPE 9 has {len(received)} packets, from", *sources)

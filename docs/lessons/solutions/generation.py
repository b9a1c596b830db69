"""A solution to lesson 9."""

import struct

import numpy as np

import hpga
import swsim

SETTINGS = {
    "problem": "cec2013:1",  # a sphere: about the cheapest function there is
    "dim": 20,  # genes, of 18 bits each
    "islands": 2,
    "generations": 1,
    "neighborhood": "moore",  # the 8 cells around; or "von-neumann", the 4 beside
    "exchange": "registers",  # or "memory", by DMA
    "wire": "byte-per-bit",  # as the paper has it; or "packed"
}
PHASES = ["exchange", "breed", "evaluate", "mutate", "reduce", "migrate", "migration_wait"]


def show(result: "hpga.Result") -> None:
    for phase in PHASES:
        print(f"{phase:<15}{result.cycles.by_phase.get(phase, 0):>7,} cycles")
    print(f"{result.counts.exchange_packets:,} packets reached neighbours")
    print(f"{result.counts.migrants} migrants crossed the network")
    print("population", result.population_sha256[:12])


Record = tuple[float, int, bytes]  # a fitness, an id and packed bits: `min` picks the fittest
HEAD = struct.Struct("<dB")


async def swap(cpe: swsim.Cpe, scope: str, record: Record) -> list[Record]:
    """Send a record to both sides, along the "row" or the "col". Returns those that came."""
    put, get = (cpe.put_row, cpe.get_row) if scope == "row" else (cpe.put_col, cpe.get_col)
    place = cpe.col if scope == "row" else cpe.row
    raw, records = HEAD.pack(*record[:2]) + record[2], []
    for step in (1, -1):
        came = b""
        for first in range(0, len(raw), 32):
            if 0 <= place + step < 8:
                await put(raw[first : first + 32].ljust(32), place + step)
            if 0 <= place - step < 8:
                came += await get()
        if came:
            records.append((*HEAD.unpack_from(came), came[HEAD.size : len(raw)]))
        await cpe.sync(scope)
    return records


async def choose_mate(cpe: swsim.Cpe, bits: bytes, fitness: float) -> bytes:
    """Returns the `bits` of the neighbour with the lowest fitness. Each byte of them is 0 or 1."""
    own = fitness, cpe.id, np.packbits(np.frombuffer(bits, np.uint8)).tobytes()
    beside = await swap(cpe, "row", own)
    *_, packed = min(beside + await swap(cpe, "col", min([own, *beside])))
    return np.unpackbits(np.frombuffer(packed, np.uint8), count=len(bits)).tobytes()


async def kernel(cpe: swsim.Cpe) -> None:
    """To try the exercise with `swsim run`. CPE 9 should choose CPE 18."""
    start, bits = cpe.now, bytes(cpe.id >> place & 1 for place in range(6)) * 300
    mate = await choose_mate(cpe, bits, -float(cpe.id))
    if cpe.id == 9:
        owner = sum(bit << place for place, bit in enumerate(mate[:6]))
        print(f"At cycle {cpe.now - start}, CPE 9 has the bits of CPE {owner}")


if __name__ == "__main__":
    show(hpga.run(set=SETTINGS))

"""Lesson 9: one generation of HPGA, on two islands of 64 individuals."""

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


async def choose_mate(cpe: swsim.Cpe, bits: bytes, fitness: float) -> bytes:
    """Returns the `bits` of the neighbour with the lowest fitness. Each byte of them is 0 or 1.

    Exercise: write this exchange yourself, within 500 cycles for 1,800 bits.
    """
    return bits


async def kernel(cpe: swsim.Cpe) -> None:
    """To try the exercise with `swsim run`. CPE 9 should choose CPE 18."""
    start, bits = cpe.now, bytes(cpe.id >> place & 1 for place in range(6)) * 300
    mate = await choose_mate(cpe, bits, -float(cpe.id))
    if cpe.id == 9:
        owner = sum(bit << place for place, bit in enumerate(mate[:6]))
        print(f"At cycle {cpe.now - start}, CPE 9 has the bits of CPE {owner}")


if __name__ == "__main__":
    show(hpga.run(set=SETTINGS))

"""Lesson 9: one generation of HPGA, on two islands of 64 individuals.

Exercise: make the exchange 1.25 times faster, and end with the very same population.
"""

import hpga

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


if __name__ == "__main__":
    show(hpga.run(set=SETTINGS))

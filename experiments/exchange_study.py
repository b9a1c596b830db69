"""What does register communication buy over an exchange through main memory?

python experiments/exchange_study.py --out DIR
"""

from collections.abc import Mapping
from typing import Any

from common import options, publish
from worked import PROBLEMS, RUN, save_phase_bars

import hpga
import swsim
from swkit.output.tables import Column, Table

WIRES, WAYS = ("byte-per-bit", "packed"), ("registers", "memory")
# The one assumed parameter under the exchange through memory.
BROADCAST_RATE = "dma.broadcast_bytes_per_cycle"

Results = Mapping[tuple[str, str], hpga.Result]


def measure(problem: str, **settings: Any) -> Results:
    """By wire and way of exchange. All four share one evolution."""
    vary = {"wire": WIRES, "exchange": WAYS}
    sweep = hpga.sweep(vary=vary, problem=PROBLEMS[problem], **RUN, **settings)
    return {(point.set["wire"], point.set["exchange"]): point.result for point in sweep.points}


def exchange_cycles(result: hpga.Result) -> float:
    return result.cycles.by_phase["exchange"] / result.generations


def gains_table(results: Mapping[str, Results]) -> Table:
    columns = [Column("Function"), Column("Wire")]
    columns += [Column(f"Exchange, {way}", ",.0f") for way in WAYS]
    columns += [Column("Exchange gain", ".1f"), Column("Run gain", ".2f")]
    columns += [Column(f"Assumed, {way}", ".0%") for way in WAYS]
    rows = []
    for problem, runs in results.items():
        for wire in WIRES:
            pair = registers, memory = [runs[wire, way] for way in WAYS]
            gains = [
                exchange_cycles(memory) / exchange_cycles(registers),
                memory.cycles.total / registers.cycles.total,
            ]
            shares = [run.cycles.assumed_share for run in pair]
            rows.append([problem, wire, *map(exchange_cycles, pair), *gains, *shares])
    return Table("Cycles of one exchange, and memory's time over the registers'", columns, rows)


def range_table() -> Table:
    rate = swsim.load_machine()[BROADCAST_RATE]
    ends = [measure("F1", set={f"machine.{BROADCAST_RATE}": rate * by}) for by in (0.5, 2)]
    rows = [
        [wire]
        + [
            exchange_cycles(end[wire, "memory"]) / exchange_cycles(end[wire, "registers"])
            for end in ends
        ]
        for wire in WIRES
    ]
    columns = [Column("Wire"), Column("Rate halved", ".1f"), Column("Rate doubled", ".1f")]
    return Table(f"The exchange gain as {BROADCAST_RATE} moves", columns, rows)


def main() -> None:
    out = options(__doc__, has_full=False).out
    results = {problem: measure(problem) for problem in PROBLEMS}
    publish(gains_table(results), out / "exchange.csv")
    publish(range_table(), out / "exchange_range.csv")
    thousands = {
        problem: {
            ", ".join(variant): {
                phase: cycles / run.generations / 1000
                for phase, cycles in run.cycles.by_phase.items()
            }
            for variant, run in runs.items()
        }
        for problem, runs in results.items()
    }
    save_phase_bars(thousands, "thousands of cycles a generation", out / "exchange.png")


if __name__ == "__main__":
    main()

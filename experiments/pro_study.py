"""The runs of the other two studies on the approximate SW26010-Pro, in seconds.

python experiments/pro_study.py --out DIR
"""

from collections.abc import Mapping

from common import options, publish
from exchange_study import Results, measure
from next_chip_study import gains, gains_table, run_each, upgrades
from worked import PROBLEMS, save_phase_bars

import hpga
import swsim
from swkit.output.tables import Column, Table

PRO = "sw26010-pro"
CHIPS = {"SW26010": "sw26010", "Pro": PRO}


def measure_both(problem: str) -> dict[str, Results]:
    return {chip: measure(problem, machine=machine) for chip, machine in CHIPS.items()}


def seconds_table(results: Mapping[str, Mapping[str, Results]]) -> Table:
    columns = [Column("Function"), Column("Wire"), Column("Exchange")]
    columns += [Column(chip, ".5f") for chip in CHIPS]
    columns += [Column("Gain", ".2f")]
    rows = []
    for problem, by_chip in results.items():
        for variant in by_chip["Pro"]:
            old, new = (by_chip[chip][variant].simulated_seconds for chip in CHIPS)
            rows.append([problem, *variant, old, new, old / new])
    return Table("Simulated seconds of the whole run", columns, rows)


def milliseconds_by_phase(run: hpga.Result) -> dict[str, float]:
    clock_hz = run.settings.machine.clock_hz
    return {phase: 1000 * cycles / clock_hz for phase, cycles in run.cycles.by_phase.items()}


def main() -> None:
    out = options(__doc__, has_full=False).out
    results = {problem: measure_both(problem) for problem in PROBLEMS}
    publish(seconds_table(results), out / "pro.csv")
    changes = upgrades(swsim.load_machine(PRO))
    by_problem = {problem: gains(run_each(problem, changes, machine=PRO)) for problem in PROBLEMS}
    publish(gains_table(by_problem, changes), out / "pro_next_chip.csv")
    milliseconds = {
        problem: {
            f"{', '.join(variant)}: {chip}": milliseconds_by_phase(by_chip[chip][variant])
            for variant in by_chip["Pro"]
            for chip in CHIPS
        }
        for problem, by_chip in results.items()
    }
    save_phase_bars(milliseconds, "simulated milliseconds", out / "pro.png")


if __name__ == "__main__":
    main()

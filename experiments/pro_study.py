"""The runs of the exchange study on the approximate SW26010-Pro, and single changes to that chip.

python experiments/pro_study.py --out DIR
"""

from collections.abc import Iterable, Mapping
from typing import Any

from common import options, publish
from exchange_study import Results, measure
from worked import PROBLEMS, RUN, save_phase_bars

import hpga
import swsim
from swkit.output.tables import Column, Table

PRO = "sw26010-pro"
CHIPS = {"SW26010": "sw26010", "Pro": PRO}

Changes = dict[str, Any]
ByChange = Mapping[str, hpga.Result]
Gains = Mapping[str, Mapping[str, float]]


def scaled(machine: swsim.Machine, factor: float, *keys: str) -> Changes:
    return {f"machine.{key}": machine[key] * factor for key in keys}


def upgrades(machine: swsim.Machine) -> dict[str, Changes]:
    latencies = "regbus.latency_cycles", "regbus.broadcast_latency_cycles"
    return {
        "4 x the LDM": scaled(machine, 4, "cpe.ldm_bytes"),
        "vectors twice as wide": scaled(machine, 2, "cpe.vector_bytes"),
        "four instructions a cycle": scaled(machine, 2, "cpe.issue_width"),
        "buses twice as fast": scaled(machine, 0.5, *latencies, "regbus.cycles_per_packet"),
        "4 x the buffers": scaled(machine, 4, "regbus.send_slots", "regbus.receive_slots"),
        "diagonal links": {"machine.regbus.diagonal_links": True},
        "16 x 16 mesh": scaled(machine, 2, "mesh.rows", "mesh.cols"),
        "same chip, packed wire": {"wire": "packed"},
    }


def run_each(problem: str, changes: Mapping[str, Changes], **settings: Any) -> ByChange:
    """The run with no change, and then with each."""
    return {
        name: hpga.run(problem=PROBLEMS[problem], set=change, **RUN, **settings)
        for name, change in {"unchanged": {}, **changes}.items()
    }


def gains(results: ByChange) -> dict[str, float]:
    """Evaluations a second, over those with no change. That allows for a larger mesh's work."""
    base, *others = hpga.compare(*results.values(), metric="evaluations-per-second").results
    _, *names = results
    return {name: other.value / base.value for name, other in zip(names, others, strict=True)}


def gains_table(by_problem: Gains, names: Iterable[str]) -> Table:
    columns = [Column("Change"), *(Column(problem, ".3f") for problem in by_problem)]
    rows = [[name, *(each[name] for each in by_problem.values())] for name in names]
    return Table("Evaluations a second, against the chip as it is", columns, rows)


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

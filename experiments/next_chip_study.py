"""Which change to the chip would speed HPGA up most?

python experiments/next_chip_study.py --out DIR
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from common import options, publish
from worked import PROBLEMS, RUN, panels

import hpga
import swsim
from swkit.output.tables import Column, Table

UNCHANGED, MORE_LDM, LARGER_MESH = "unchanged", "4 x the LDM", "16 x 16 mesh"
# An error that every seed reaches in this many generations on either mesh, plus the optimum.
TARGETS = {"F1": 100_000 - 1400, "F12": 2500 - 300}
TARGET_GENERATIONS, SEEDS = 50, 3

Changes = dict[str, Any]
Results = Mapping[str, hpga.Result]
Gains = Mapping[str, Mapping[str, float]]


def scaled(machine: swsim.Machine, factor: float, *keys: str) -> Changes:
    return {f"machine.{key}": machine[key] * factor for key in keys}


def upgrades(machine: swsim.Machine) -> dict[str, Changes]:
    latencies = "regbus.latency_cycles", "regbus.broadcast_latency_cycles"
    return {
        MORE_LDM: scaled(machine, 4, "cpe.ldm_bytes"),
        "vectors twice as wide": scaled(machine, 2, "cpe.vector_bytes"),
        "four instructions a cycle": scaled(machine, 2, "cpe.issue_width"),
        "buses twice as fast": scaled(machine, 0.5, *latencies, "regbus.cycles_per_packet"),
        "4 x the buffers": scaled(machine, 4, "regbus.send_slots", "regbus.receive_slots"),
        "diagonal links": {"machine.regbus.diagonal_links": True},
        LARGER_MESH: scaled(machine, 2, "mesh.rows", "mesh.cols"),
        "same chip, packed wire": {"wire": "packed"},
    }


def run_each(problem: str, changes: Mapping[str, Changes], **settings: Any) -> Results:
    """The run with no change, and then with each."""
    common = settings.pop("set", {})
    return {
        name: hpga.run(problem=PROBLEMS[problem], set=common | change, **RUN, **settings)
        for name, change in {UNCHANGED: {}, **changes}.items()
    }


def gains(results: Results) -> dict[str, float]:
    """Evaluations a second, over those with no change. That allows for a larger mesh's work."""
    base, *others = hpga.compare(*results.values(), metric="evaluations-per-second").results
    _, *names = results
    return {name: other.value / base.value for name, other in zip(names, others, strict=True)}


def gains_table(by_problem: Gains, names: Iterable[str]) -> Table:
    columns = [Column("Change"), *(Column(problem, ".3f") for problem in by_problem)]
    rows = [[name, *(each[name] for each in by_problem.values())] for name in names]
    return Table("Evaluations a second, against the chip as it is", columns, rows)


def mesh_table(results: Mapping[str, Results]) -> Table:
    """More evaluations are worth only as much as they bring the answer nearer."""
    rows = []
    for problem, target in TARGETS.items():
        points = hpga.sweep(
            vary={"machine.mesh.rows+machine.mesh.cols": [8, 16]},
            repeats=SEEDS,
            metric="seconds-to-target",
            target=target,
            problem=PROBLEMS[problem],
            **RUN | {"generations": TARGET_GENERATIONS},
        ).points
        milliseconds = [1000 * point.value for point in points]
        small, large = milliseconds[:SEEDS], milliseconds[SEEDS:]
        spans = [f"{min(times):.2f} to {max(times):.2f}" for times in (small, large)]
        errors = [results[problem][name].best.error for name in (UNCHANGED, LARGER_MESH)]
        rows.append([problem, *spans, fmean(small) / fmean(large), *errors])
    columns = [*map(Column, ("Function", "8 x 8, ms", "16 x 16, ms")), Column("Gain", ".1f")]
    columns += [Column(f"Final error, {mesh}", ",.0f") for mesh in ("8 x 8", "16 x 16")]
    return Table(f"Time to the target over {SEEDS} seeds, and the full run's error", columns, rows)


def range_table(machine: swsim.Machine) -> Table:
    """LDM saves broadcast DMA, whose rate is assumed."""
    key, ldm = "dma.broadcast_bytes_per_cycle", {MORE_LDM: upgrades(machine)[MORE_LDM]}
    ends = [run_each("F12", ldm, set=scaled(machine, by, key)) for by in (0.5, 2)]
    row = [gains(end)[MORE_LDM] for end in ends]
    columns = [Column("Halved", ".2f"), Column("Doubled", ".2f")]
    return Table(f"F12's gain from {MORE_LDM}, as {key} moves", columns, [row])


def save_bars(by_problem: Gains, path: Path) -> None:
    figure, by_name = panels(max(map(len, by_problem.values())))
    for problem, axes in by_name.items():
        bars = axes.barh(list(by_problem[problem]), list(by_problem[problem].values()))
        axes.bar_label(bars, fmt="%.2f", padding=3)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set(xlabel="evaluations a second, against the chip as it is", xlim=(0, 4.2))
    figure.savefig(path)


def main() -> None:
    out, machine = options(__doc__, has_full=False).out, swsim.load_machine()
    changes = upgrades(machine)
    results = {problem: run_each(problem, changes) for problem in PROBLEMS}
    by_problem = {problem: gains(runs) for problem, runs in results.items()}
    publish(gains_table(by_problem, changes), out / "next_chip.csv")
    publish(mesh_table(results), out / "next_chip_mesh.csv")
    publish(range_table(machine), out / "next_chip_range.csv")
    save_bars(by_problem, out / "next_chip.png")


if __name__ == "__main__":
    main()

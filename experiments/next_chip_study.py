"""Which change to the chip is best, at equal area and at equal power?

python experiments/next_chip_study.py --out DIR
"""

from pathlib import Path
from statistics import fmean

from common import options, publish
from worked import PROBLEMS, RUN

import hpga
import swsim
from swkit.output.tables import Column, Table

STUDIES = Path(__file__).parent.parent / "examples" / "studies"
# An error that every seed reaches in this many generations on either mesh, plus the optimum.
TARGETS = {"F1": 100_000 - 1400, "F12": 2500 - 300}
TARGET_GENERATIONS, SEEDS = 50, 3


def designs_table(study) -> Table:
    """The speed-ups of a study file, and the means of its energy."""
    columns = [Column("Design"), Column("mm²", ".0f"), Column("W", ".0f"), Column("GHz", ".2f")]
    columns += [Column(name, ".2f") for name in (*study.workloads, "Mean", "Energy")]
    rows = [
        [
            *(design.name, design.area_mm2, design.node_watts),
            next(iter(design.runs.values())).result.settings.machine.clock_hz / 1e9,
            *(run.speedup for run in design.runs.values()),
            *(design.speedup, design.energy_ratio),
        ]
        for design in study.designs
    ]
    return Table(study.title, columns, rows)


def mesh_table() -> Table:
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
        rows.append([problem, *spans, fmean(small) / fmean(large)])
    columns = [*map(Column, ("Function", "8 x 8, ms", "16 x 16, ms")), Column("Gain", ".1f")]
    return Table(f"Time to the target over {SEEDS} seeds", columns, rows)


def main() -> None:
    out = options(__doc__, has_full=False).out
    for name in ("equal_area", "equal_power"):
        study = swsim.study(STUDIES / f"{name}.toml", out=out / name, overwrite=True)
        publish(designs_table(study), out / f"{name}.csv")
        print(*study.findings, "", sep="\n")
    publish(mesh_table(), out / "next_chip_mesh.csv")


if __name__ == "__main__":
    main()

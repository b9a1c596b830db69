"""How much of HPGA's time is due to the way that its C is written?

python experiments/code_study.py --out DIR
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from common import options, publish
from worked import PROBLEMS, RUN, save_phase_bars

import hpga
from hpga.problems.cec.data import load_matrices, load_shifts, stretch_factors
from swkit.output.tables import Column, Table

PLAIN = Path(__file__).parent / "c" / "plain_cec.c"
OURS = "ours"
SCALAR = {"machine.cpe.vector_bytes": 8}

Results = Mapping[str, hpga.Result]


def write_plain_source(folder: Path, dim: int) -> Path:
    """The plain functions, after their constant data."""
    arrays = {
        "centre[DIM]": load_shifts(dim)[0],
        "matrix[2][DIM][DIM]": load_matrices(dim)[:2],
        "stretch[DIM]": stretch_factors(10, dim),
    }
    lines = [f"#define DIM {dim}"]
    for name, array in arrays.items():
        numbers = ", ".join(map(repr, np.ravel(array).tolist()))
        lines.append(f"static const double {name} = {{{numbers}}};")
    path = folder / PLAIN.name
    path.write_text("\n".join([*lines, PLAIN.read_text(encoding="utf-8")]), encoding="utf-8")
    return path


def measure(problem: str, source: Path) -> Results:
    plain = {"problem": f"{source}:{problem.lower()}", "bounds": "-100:100", "preset": "paper"}
    # The roulette of the paper's preset needs the optimum, which a file of C does not give.
    common = {"selection.weights": "window"}
    return {
        "plain objective, scalar operators": hpga.run(**plain, **RUN, set=common | SCALAR),
        "plain objective, our operators": hpga.run(**plain, **RUN, set=common),
        "ours, without vectors": hpga.run(problem=PROBLEMS[problem], **RUN, set=common | SCALAR),
        OURS: hpga.run(problem=PROBLEMS[problem], **RUN, set=common),
    }


def cycles_by_phase(run: hpga.Result) -> dict[str, float]:
    return {phase: cycles / run.generations for phase, cycles in run.cycles.by_phase.items()}


def code_table(results: Mapping[str, Results]) -> Table:
    columns = [Column("Function"), Column("Code"), Column("Evaluate", ",.0f")]
    columns += [Column("Generation", ",.0f"), Column("Against ours", ".2f")]
    rows = [
        [
            problem,
            code,
            cycles_by_phase(run)["evaluate"],
            run.cycles.total / run.generations,
            run.cycles.total / runs[OURS].cycles.total,
            run.cycles.assumed_share,
        ]
        for problem, runs in results.items()
        for code, run in runs.items()
    ]
    return Table("Cycles of a generation", [*columns, Column("Assumed", ".0%")], rows)


def main() -> None:
    out = options(__doc__, has_full=False).out
    source = write_plain_source(out, RUN["dim"])
    results = {problem: measure(problem, source) for problem in PROBLEMS}
    publish(code_table(results), out / "code.csv")
    thousands = {
        problem: {
            code: {phase: cycles / 1000 for phase, cycles in cycles_by_phase(run).items()}
            for code, run in runs.items()
        }
        for problem, runs in results.items()
    }
    save_phase_bars(thousands, "thousands of cycles a generation", out / "code.png")


if __name__ == "__main__":
    main()

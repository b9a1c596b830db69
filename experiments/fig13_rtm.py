"""Fig. 13 of the HPGA paper: tuning the RTM block, beside random search on the same budget.

python experiments/fig13_rtm.py --out DIR [--full]

An infeasible or repeated point uses up an evaluation of either method. --full also scans for the
true optimum.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import options, publish
from matplotlib.figure import Figure

import hpga
from hpga.problems.catalog import find_problem
from hpga.problems.objective import Floats, Objective
from hpga.problems.rtm.family import MAX_BLOCK_POINTS
from swkit.output.tables import Column, Table
from swkit.storage.files import write_csv

PAPERS_GENERATION = 21
COLOURS = {"GA, paper": "tab:red", "GA, tuned": "tab:green", "random search": "tab:blue"}


class Search(NamedTuple):
    seed: int
    block: Floats
    best_seconds: Floats
    """The best so far, by generation, or after as many evaluations."""


def random_search(seconds_of: Objective, rival: hpga.Result) -> Search:
    seed, evaluations = rival.settings.seed, rival.history["evaluations"]
    levels = (seconds_of.upper / seconds_of.steps).astype(int)
    draws = np.random.default_rng(seed).integers(levels, size=(evaluations[-1], seconds_of.dim))
    blocks = seconds_of.lower + draws * seconds_of.steps
    seconds = seconds_of(blocks)
    return Search(seed, blocks[seconds.argmin()], np.minimum.accumulate(seconds)[evaluations - 1])


def scan(seconds_of: Objective) -> tuple[Floats, float]:
    """Every NX and NY, with the largest legal NZ: fewer cuts along z are never slower."""
    *ranges, _ = map(np.arange, seconds_of.lower, seconds_of.upper + 1, seconds_of.steps)
    nx, ny = (lengths.ravel() for lengths in np.meshgrid(*ranges, indexing="ij"))
    nz = np.minimum(MAX_BLOCK_POINTS // (nx * ny), seconds_of.upper[-1])
    blocks = np.column_stack([nx, ny, nz])
    seconds = seconds_of(blocks)
    return blocks[seconds.argmin()], float(seconds.min())


def spell(block: Floats) -> str:
    return " x ".join(f"{length:.0f}" for length in block)


def outcome_table(searches: Mapping[str, Sequence[Search]], generations: int) -> Table:
    shown = sorted({0, min(PAPERS_GENERATION, generations), generations})
    columns = [Column("Method"), Column("Seed", "d"), Column("Block")]
    columns += [Column(f"ms at {when}", ".1f") for when in shown]
    columns += [Column("Last gain at", "d")]
    rows = []
    for method, by_seed in searches.items():
        for seed, block, best_seconds in by_seed:
            milliseconds = (1000 * best_seconds[shown]).tolist()
            rows.append([method, seed, spell(block), *milliseconds, int(best_seconds.argmin())])
    return Table("The fastest time step found, by generation", columns, rows)


def save_figure(
    searches: Mapping[str, Sequence[Search]], optimum_seconds: float | None, path: Path
) -> None:
    figure = Figure(figsize=(7, 4.4), dpi=90, layout="constrained")
    axes = figure.subplots()
    for method, by_seed in searches.items():
        milliseconds = 1000 * np.array([search.best_seconds for search in by_seed])
        style = {"color": COLOURS[method], "drawstyle": "steps-post"}
        axes.plot(milliseconds.T, alpha=0.25, linewidth=0.8, **style)
        axes.plot(np.median(milliseconds, axis=0), linewidth=2, label=method, **style)
    if optimum_seconds:
        axes.axhline(1000 * optimum_seconds, color="black", linestyle="--", label="optimum")
    axes.axvline(PAPERS_GENERATION, color="gray", linestyle=":", label="the paper's last gain")
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    axes.set_xlim(0, milliseconds.shape[1] - 1)
    axes.xaxis.set_major_formatter("{x:.0f}")
    axes.set(xlabel="generation, or as many evaluations", ylabel="best time step, simulated ms")
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title(f"Each seed, and the median of {len(milliseconds)}", fontsize="medium")
    figure.legend(loc="outside lower center", ncols=3)
    figure.savefig(path)


def main() -> None:
    chosen = options(__doc__, seeds=(3, 10), generations=(40, 400), population=(16, 64))
    seeds = range(1, chosen.seeds + 1)
    budget = {"islands": 1, "generations": chosen.generations, "population": chosen.population}
    searches = {}
    for preset in ("paper", "tuned"):
        runs = [hpga.run(problem="rtm", preset=preset, seed=seed, **budget) for seed in seeds]
        searches[f"GA, {preset}"] = [
            Search(run.settings.seed, run.x, run.history["best_value"]) for run in runs
        ]
    seconds_of = find_problem(runs[0].settings)
    searches["random search"] = [random_search(seconds_of, run) for run in runs]
    publish(outcome_table(searches, chosen.generations), chosen.out / "fig13.csv")
    write_csv(
        chosen.out / "fig13_history.csv",
        ["method", "seed", "generation", "best_seconds"],
        (
            [method, search.seed, generation, seconds]
            for method, by_seed in searches.items()
            for search in by_seed
            for generation, seconds in enumerate(search.best_seconds.tolist())
        ),
    )
    optimum_seconds = None
    if chosen.full:
        block, optimum_seconds = scan(seconds_of)
        columns = [Column("Block"), Column("ms", ".1f")]
        optimum = Table("The optimum", columns, [[spell(block), 1000 * optimum_seconds]])
        publish(optimum, chosen.out / "fig13_optimum.csv")
    save_figure(searches, optimum_seconds, chosen.out / "fig13.png")


if __name__ == "__main__":
    main()

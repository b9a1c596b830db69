"""Fig. 11 of the HPGA paper: the population of a seismic inversion, on the map of its misfit.

python experiments/fig11_seismic.py --out DIR [--full]

The figure is of a run at the paper's scale. The table asks how often fewer islands, or the tuned
preset, find the true layer: --full takes more seeds.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from common import options, publish
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure

import hpga
from hpga.problems.catalog import find_problem
from hpga.problems.objective import Floats, Objective
from hpga.problems.seismic.family import BUILT_IN_VP2_M_PER_S, BUILT_IN_VS2_M_PER_S
from swkit.output.tables import Column, Table
from swkit.storage.files import write_csv

TRUE_SPEEDS = np.array([BUILT_IN_VP2_M_PER_S, BUILT_IN_VS2_M_PER_S])
EARLY_GENERATIONS = (0, 3, 10)
ISLANDS = (1, 8, 128)
# The nearest false minimum is 420 m/s away.
FOUND_M_PER_S = 20
MAP_POINTS = 300
CONTOURS = 20


def miss_m_per_s(run: hpga.Result) -> float:
    return float(np.abs(run.x - TRUE_SPEEDS).max())


def reliability_table(seeds: range, generations: int) -> Table:
    columns = [Column("Preset"), Column("Islands", "d"), Column("Runs", "d")]
    columns += [Column(f"Within {FOUND_M_PER_S} m/s", "d")]
    columns += [Column("Median miss, m/s", ".2f"), Column("Worst miss, m/s", ".2f")]
    rows = []
    for preset in ("paper", "tuned"):
        for islands in ISLANDS:
            settings = {"preset": preset, "islands": islands, "generations": generations}
            runs = (hpga.run(problem="seismic", seed=seed, **settings) for seed in seeds)
            misses = list(map(miss_m_per_s, runs))
            found = sum(miss <= FOUND_M_PER_S for miss in misses)
            rows.append([preset, islands, len(seeds), found, float(np.median(misses)), max(misses)])
    return Table("How far the best individual ends from the true speeds", columns, rows)


def speeds_of(run: hpga.Result, misfit: Objective) -> Floats:
    """Every individual's vp2 and vs2."""
    shares = run.population.genes.reshape(-1, 2) / (2**run.settings.bits_per_gene - 1)
    return misfit.lower + shares * (misfit.upper - misfit.lower)


def save_figure(runs: Sequence[hpga.Result], misfit: Objective, path: Path) -> None:
    figure = Figure(figsize=(10, 5), dpi=80, layout="constrained")
    panels = figure.subplot_mosaic([[0, 1, "history"], [2, 3, "history"]])
    vp, vs = np.meshgrid(*np.linspace(misfit.lower, misfit.upper, MAP_POINTS).T)
    values = misfit(np.column_stack([vp.ravel(), vs.ravel()])).reshape(vp.shape)
    # Contours by rank show the shallow false minima too.
    levels = np.quantile(values, np.linspace(0, 1, CONTOURS) ** 2)
    shades = BoundaryNorm(levels, 256)
    for place, run in enumerate(runs):
        axes = panels[place]
        axes.contourf(vp, vs, values, levels, norm=shades, cmap="Blues_r")
        axes.plot(*speeds_of(run, misfit).T, ".", color="red", markersize=2.5, markeredgewidth=0)
        axes.plot(*TRUE_SPEEDS, "o", color="gold", fillstyle="none", markersize=10)
        axes.set_title(f"generation {run.generations}", fontsize="medium")
        axes.set(xlabel="vp2, m/s", ylabel="vs2, m/s")
        axes.label_outer()
    history = runs[-1].history
    for column, label in (("mean_value", "mean"), ("best_value", "best")):
        panels["history"].semilogy(history["generation"], history[column], label=label, linewidth=1)
    panels["history"].set_xscale("symlog", linthresh=1)
    panels["history"].set(xlabel="generation", ylabel="misfit", xlim=(0, runs[-1].generations))
    panels["history"].legend()
    figure.suptitle("Individuals in red, the true layer ringed; darker is a lower misfit")
    figure.savefig(path)


def main() -> None:
    chosen = options(__doc__, seeds=(5, 30), generations=(1000, 1000))
    # A generation never depends on how many follow, so these are moments of one run.
    runs = [
        hpga.run(problem="seismic", generations=generations, save_population=True)
        for generations in sorted([*EARLY_GENERATIONS, chosen.generations])
    ]
    last, misfit = runs[-1], find_problem(runs[-1].settings)
    print(f"vp2 = {last.x[0]:.2f} m/s, vs2 = {last.x[1]:.2f} m/s, misfit {last.fun:.2g}\n")
    write_csv(chosen.out / "fig11_history.csv", last.history.dtype.names, last.history.tolist())
    write_csv(
        chosen.out / "fig11_individuals.csv",
        ["generation", "vp2", "vs2"],
        ([run.generations, *speeds] for run in runs for speeds in speeds_of(run, misfit).tolist()),
    )
    save_figure(runs, misfit, chosen.out / "fig11.png")
    seeds = range(1, chosen.seeds + 1)
    publish(reliability_table(seeds, chosen.generations), chosen.out / "fig11.csv")


if __name__ == "__main__":
    main()

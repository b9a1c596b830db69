"""Table 3 and Fig. 6 of Rico-Garcia et al. (2019): TLBO against Jaya, to an admissible error.

Each run has a seed and a core group of its own, and ends when it reaches the error. Means are over
the runs that do. --full takes about six minutes.

How the paper is read:
- Its Matyas has +0.48 x1 x2. Ours has the usual -0.48; the two are mirror images.
- Easom's error is 1e-250 and its minimum is -1, so a run must reach exactly -1 in float64.
- Jaya's rows for the sphere at 8 and 32 are the same. Both are shown as printed.
- Its evaluations are not shown. TLBO's are its iterations again, in the reverse order of
  populations, and Jaya's are no fixed multiple of population times iterations.
- Its text has five functions, and "F4 Matyas and F5 Easom". We take the six of its Table 2.
- Algorithm 3 draws two numbers, and equation 3 has one. We draw one.
- Equation 4 shares its draws among individuals, and Algorithm 4 draws in each thread. We draw for
  each variable of each individual, as for TLBO's r and T.
- Its partners are random. Ours go round-robin, so that the buses see few patterns.

Its Fig. 6 divides a GPU's stalls, on a function that it does not name. Ours divides all the cycles
of the CPEs that hold an individual, on the sphere with a population of 32. Jaya waits longer for
the buses: it needs a ranking and two broadcasts for each evaluation, where TLBO has a ranking, a
broadcast, a sum and an exchange for two.
"""

from dataclasses import dataclass

import numpy as np
from common import options, publish, seconds_a_generation
from matplotlib.figure import Figure

import hpga
from swkit.output.tables import Column, Table

ALGORITHMS = {"jaya": "Jaya", "tlbo": "TLBO"}
# Table 2. The target is the optimum plus the admissible error, which for Easom rounds to -1.
FUNCTIONS = {
    "sphere": {"dim": 16, "target": 1e-10},
    "sum-squares": {"dim": 16, "target": 1e-10},
    "easom": {"dim": 2, "target": -1 + 1e-250},
    "matyas": {"dim": 2, "target": 1e-250},
    "zakharov": {"dim": 10, "target": 1e-200},
    # The box is assumed. In the default one, an error of 25 is next to no challenge.
    "rosenbrock": {"dim": 16, "target": 25, "bounds": "-30:30"},
}
POPULATIONS = (8, 16, 32)
# Table 3 as printed: Jaya's iterations and milliseconds, then TLBO's, for each population.
PAPER = {
    "sphere": [(1933, 50.5, 115, 17.0), (1649, 23.1, 104, 12.5), (1933, 50.5, 90, 10.5)],
    "sum-squares": [(6169, 43.4, 97, 10.8), (1548, 22.4, 111, 12.7), (1826, 50.9, 123, 17.2)],
    "easom": [(7710, 72.9, 7671, 170), (1302, 76.8, 2341, 159), (524, 13.1, 823, 17.7)],
    "matyas": [(2684, 15.2, 1018, 14.2), (3553, 18.1, 396, 11.6), (4457, 22.5, 985, 15.0)],
    "zakharov": [(38957, 128, 2074, 24.5), (37873, 164, 2775, 49.5), (39944, 258, 5423, 108)],
    "rosenbrock": [(9231, 83.5, 27127, 58.4), (4688, 95.0, 1003, 33.2), (4440, 195, 400, 37.4)],
}
# Fig. 6, in per cent of the GPU's stalls, as the text gives it. It names no function.
PAPER_STALLS = {
    "jaya": {"execution dependency": 19.25, "synchronisation": 41.84, "memory dependency": 11.5},
    "tlbo": {"execution dependency": 33.27, "synchronisation": 35.61, "memory dependency": 11.5},
}
STALLS_OF = "sphere", 32
CAUSES = {
    "dependence": ("dependence", "busy_pipe"),
    "barrier": ("barrier",),
    "register buses": ("send_stall", "receive_stall"),
    "branches, DMA, spawn and join": ("branch", "direct_access", "dma_wait", "network", "idle"),
    "issuing": ("compute",),
}
# The paper counts only stalls, so it has nothing in the last colour.
COLOURS = ("tab:blue", "tab:orange", "tab:green", "tab:gray", "lightgray")


@dataclass(frozen=True)
class Means:
    reached: int
    iterations: float
    evaluations: float
    milliseconds: float
    iteration_microseconds: float
    shares: dict[str, float]
    """Per cent of the time of the CPEs that hold an individual."""


def measure(function: str, population: int, algorithm: str, runs: int, limit: int) -> Means:
    settings = {"problem": function, "algorithm": algorithm, "population": population}
    settings |= {"islands": 1, "generations": limit, **FUNCTIONS[function]}
    results = (hpga.run(seed=seed, **settings) for seed in range(1, runs + 1))
    rows = [figures_of(result) for result in results if result.reached_target]
    means = np.mean(rows, axis=0).tolist() if rows else [np.nan] * (4 + len(CAUSES))
    return Means(len(rows), *means[:4], dict(zip(CAUSES, means[4:], strict=True)))


def figures_of(result: hpga.Result) -> list[float]:
    ledgers = result.ledgers.cpes[: result.settings.individuals]
    shares = [
        100 * sum(each[cause] for each in ledgers for cause in causes) / len(ledgers)
        for causes in CAUSES.values()
    ]
    times = 1e3 * result.simulated_seconds, 1e6 * seconds_a_generation(result)
    return [result.generations, result.nfev, *times, *np.divide(shares, result.cycles.total)]


Measured = dict[tuple[str, int], dict[str, Means]]


def table_3(measured: Measured, runs: int) -> Table:
    columns = [Column("function"), Column("population", "d")]
    for name in ALGORITHMS.values():
        columns += [Column(f"{name} reached", "d"), Column(f"{name} iterations", ",.0f")]
        columns += [
            Column(f"{name} iterations, paper", ",d"),
            Column(f"{name} evaluations", ",.0f"),
        ]
        columns += [Column(f"{name} ms", ".2f"), Column(f"{name} µs an iteration", ".2f")]
    columns += [Column("TLBO's speed-up", ".2f"), Column("TLBO's speed-up, paper", ".2f")]
    rows = []
    for (function, population), pair in measured.items():
        printed, row = PAPER[function][POPULATIONS.index(population)], [function, population]
        for ours, iterations in zip(pair.values(), printed[::2], strict=True):
            row += [ours.reached, ours.iterations, iterations, ours.evaluations]
            row += [ours.milliseconds, ours.iteration_microseconds]
        speedup = pair["jaya"].milliseconds / pair["tlbo"].milliseconds
        rows.append([*row, speedup, printed[1] / printed[3]])
    return Table(f"Table 3: means of those of {runs} runs that reach the error", columns, rows)


def stalls_table(pair: dict[str, Means]) -> Table:
    columns = [Column("machine"), Column("cause")]
    columns += [Column(f"{name} (%)", ".1f") for name in ALGORITHMS.values()]
    rows = [
        (machine, cause, *(shares[algorithm][cause] for algorithm in ALGORITHMS))
        for machine, shares in breakdowns(pair).items()
        for cause in shares["jaya"]
    ]
    return Table("Fig. 6: where the time goes", columns, rows)


def breakdowns(pair: dict[str, Means]) -> dict[str, dict[str, dict[str, float]]]:
    """By machine, algorithm and cause."""
    function, population = STALLS_OF
    return {
        f"SW26010: a CPE's cycles on {function}, population {population}": {
            algorithm: means.shares for algorithm, means in pair.items()
        },
        "The paper's GPU: stalls": {
            algorithm: known | {"other": 100 - sum(known.values())}
            for algorithm, known in PAPER_STALLS.items()
        },
    }


def plot(measured: Measured) -> Figure:
    figure = Figure(figsize=(11, 6.5), dpi=80, layout="constrained")
    panels = figure.subplot_mosaic("aa;bc", height_ratios=(5, 2))
    axes, printed = panels["a"], np.concatenate(list(PAPER.values()))
    places = np.arange(len(measured))
    for number, (algorithm, name) in enumerate(ALGORITHMS.items()):
        ours = [pair[algorithm].iterations for pair in measured.values()]
        across = places + 0.4 * number - 0.2
        axes.bar(across, ours, 0.4, color=("tab:purple", "tab:olive")[number], label=name, log=True)
        axes.plot(across, printed[:, 2 * number], "k_", ms=14, label="paper" if number else None)
    labels = [f"{size}\n{function * (size == POPULATIONS[1])}" for function, size in measured]
    axes.set_xticks(places, labels)
    axes.set(title="Table 3, by function and population", ylabel="iterations to the error")
    axes.legend(ncols=3, loc="upper left")
    for key, (machine, shares) in zip("bc", breakdowns(measured[STALLS_OF]).items(), strict=True):
        axes, ends = panels[key], np.zeros(len(ALGORITHMS))
        for cause, colour in zip(shares["jaya"], COLOURS, strict=False):
            widths = [shares[algorithm][cause] for algorithm in ALGORITHMS]
            bars = axes.barh(
                list(ALGORITHMS.values()), widths, left=ends, color=colour, label=cause
            )
            axes.bar_label(bars, [f"{w:.0f}" * (w > 3) for w in widths], label_type="center")
            ends += widths
        axes.set(title=f"{machine} (%)", xlim=(0, 100))
        axes.legend(ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.25), frameon=False)
    return figure


def main() -> None:
    chosen = options(__doc__, runs=(3, 32), most_iterations=(50_000, 50_000))
    measured = {
        (function, population): {
            algorithm: measure(function, population, algorithm, chosen.runs, chosen.most_iterations)
            for algorithm in ALGORITHMS
        }
        for function in FUNCTIONS
        for population in POPULATIONS
    }
    publish(table_3(measured, chosen.runs), chosen.out / "tlbo_jaya_table3.csv")
    publish(stalls_table(measured[STALLS_OF]), chosen.out / "tlbo_jaya_stalls.csv")
    plot(measured).savefig(chosen.out / "tlbo_jaya.png")


if __name__ == "__main__":
    main()

"""Table 1: accuracy under both decoders, and time under three ways to organise migration.

By default the times are those of the second generation on all 8,192 islands, scaled to 2,000.
--full runs everything to the end, which takes about a day on two cores. Nothing is fitted.
"""

import numpy as np
from common import options, publish
from matplotlib.figure import Figure
from paper import GENERATIONS, ISLANDS, TWELVE

import hpga
from swkit.output.tables import Column, Table

# Xiao et al. (2020), Table 1, row by row: HPGA's accuracy, HPGA's seconds, GA-DM's seconds.
PUBLISHED = [
    (99_460, 633, 1789),
    (12_240, 804, 2189),
    (120, 576, 2068),
    (9150, 1031, 2185),
    (1580, 1084, 2165),
    (1700, 1051, 2254),
    (17_180, 1050, 2153),
    (76_740, 1064, 2472),
    (580, 1120, 2773),
    (610, 868, 2137),
    (3660, 890, 2374),
    (14_630, 887, 2431),
]
MODES = ["parallel", "sequential", "master"]
DECODERS = ["as-printed", "exact"]


def by_mode(function: int, decoder: str, islands: int, generations: int) -> list[hpga.Result]:
    """One evolution, priced three ways."""
    sweep = hpga.sweep(
        vary={"migration.mode": MODES},
        problem=f"cec2013:{function}",
        islands=islands,
        generations=generations,
        decoder=decoder,
        set={"crossover.rate": 0.9},
    )
    return [point.result for point in sweep.points]


def plot(rows: list[tuple], scale: str, timed_islands: int) -> Figure:
    names, *columns = zip(*rows, strict=True)
    figure = Figure(figsize=(11, 4.2), dpi=80, layout="constrained")
    errors, times = figure.subplots(1, 2)
    labels = ["paper", *(f"{decoder} decoder" for decoder in DECODERS)]
    labels += ["paper, HPGA", "paper, GA-DM", *MODES]
    markers = ["k_", "o", "s", "k_", "kx", "o", "s", "^"]
    for n, (column, label, marker) in enumerate(zip(columns, labels, markers, strict=True)):
        size = 16 if marker == "k_" else 6
        (errors if n < 3 else times).semilogy(np.array(names), column, marker, label=label, ms=size)
    errors.set(title=f"Error: {scale}")
    times.set(title=f"Seconds: {timed_islands:,} islands, {GENERATIONS:,} generations")
    for axes in (errors, times):
        axes.grid(alpha=0.3)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.08), ncols=3, frameon=False)
    return figure


def main() -> None:
    chosen = options(
        __doc__,
        functions=(TWELVE, TWELVE),
        islands=(8, ISLANDS[-1]),
        generations=(200, GENERATIONS),
        timed_islands=(ISLANDS[-1], ISLANDS[-1]),
    )
    rows = []
    for function in chosen.functions:
        runs = [by_mode(function, each, chosen.islands, chosen.generations) for each in DECODERS]
        seconds = [result.simulated_seconds for result in runs[0]]
        if (chosen.islands, chosen.generations) != (chosen.timed_islands, GENERATIONS):
            # The first generation is unlike the rest: it overlaps with none before it.
            one, two = (by_mode(function, DECODERS[0], chosen.timed_islands, n) for n in (1, 2))
            seconds = [
                (longer.simulated_seconds - shorter.simulated_seconds) * GENERATIONS
                for shorter, longer in zip(one, two, strict=True)
            ]
        accuracy, *their_seconds = PUBLISHED[TWELVE.index(function)]
        errors = [results[0].best.error for results in runs]
        rows.append((f"F{function}", accuracy, *errors, *their_seconds, *seconds))
    columns = [Column("function"), Column("paper's accuracy", ",d")]
    columns += [Column(f"error, {decoder}", ",.6g") for decoder in DECODERS]
    columns += [Column("paper's HPGA (s)", ",d"), Column("paper's GA-DM (s)", ",d")]
    columns += [Column(f"{mode} (s)", ",.3g") for mode in MODES]
    scale = f"{chosen.islands:,} islands, {chosen.generations:,} generations"
    publish(Table(f"Table 1. Errors: {scale}", columns, rows), chosen.out / "table1.csv")
    plot(rows, scale, chosen.timed_islands).savefig(chosen.out / "table1.png")


if __name__ == "__main__":
    main()

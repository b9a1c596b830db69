"""Fig. 9: weak scaling (a), beside the MPE-only "single island model" (b); then all of TaihuLight.

Times are for a generation, without the set-up and the finish. --full takes hours.
"""

from common import options, publish, seconds_a_generation
from matplotlib.figure import Figure
from paper import GENERATIONS, ISLANDS, SIX

import hpga
from swkit.output.tables import Column, Table

ALGORITHMS = {"cellular": "-o", "mpe-only": "--s"}
TAIHULIGHT_CORE_GROUPS = 163_840


def microseconds(function: int, **settings: object) -> float:
    result = hpga.run(problem=f"cec2013:{function}", progress=True, **settings)
    return 1e6 * seconds_a_generation(result)


def plot(times: dict[tuple[int, str], list[float]], islands: list[int]) -> Figure:
    figure = Figure(figsize=(11, 4), dpi=80, layout="constrained")
    weak, both = figure.subplots(1, 2)
    for place, ((function, algorithm), row) in enumerate(times.items()):
        style = {"color": f"C{place // 2}", "label": f"F{function}", "ms": 4}
        both.loglog(islands, row, ALGORITHMS[algorithm], **style)
        if algorithm == "cellular":
            weak.semilogx(islands, [row[0] / each for each in row], "-o", **style)
    weak.set(title="(a) Weak scaling", ylabel=f"T({islands[0]}) / T(islands)", ylim=(0, 1.1))
    both.set(title="(b) HPGA (solid) and MPE only (dashed)", ylabel="µs a generation")
    for axes in (weak, both):
        axes.set_xticks(islands, [f"{each:,}" for each in islands])
        axes.set_xlabel("islands")
        axes.grid(alpha=0.3)
    weak.legend(ncols=3, loc="lower left")
    return figure


def main() -> None:
    chosen = options(
        __doc__,
        functions=(SIX, SIX),
        islands=(ISLANDS, ISLANDS),
        generations=(4, GENERATIONS),
        whole_machine=(TAIHULIGHT_CORE_GROUPS, TAIHULIGHT_CORE_GROUPS),
    )
    islands, generations = chosen.islands, chosen.generations
    times = {
        (function, algorithm): [
            microseconds(function, algorithm=algorithm, islands=n, generations=generations)
            for n in islands
        ]
        for function in chosen.functions
        for algorithm in ALGORITHMS
    }
    columns = [Column("function"), Column("algorithm")]
    columns += [Column(f"{n:,} islands (µs)", ",.1f") for n in islands]
    columns.append(Column("efficiency", ".3f"))
    rows = [(f"F{f}", algorithm, *row, row[0] / row[-1]) for (f, algorithm), row in times.items()]
    title = f"Fig. 9: a generation at D = 100, mean of {generations:,}"
    publish(Table(title, columns, rows), chosen.out / "fig09.csv")
    plot(times, islands).savefig(chosen.out / "fig09.png")

    sizes = [*islands, chosen.whole_machine]
    row = [microseconds(1, dim=2, islands=n, generations=generations) for n in sizes]
    columns = [Column("islands", ",d"), Column("µs", ",.1f"), Column("efficiency", ".3f")]
    rows = [(n, each, row[0] / each) for n, each in zip(sizes, row, strict=True)]
    publish(Table("F1 at D = 2", columns, rows), chosen.out / "fig09_whole_machine.csv")


if __name__ == "__main__":
    main()

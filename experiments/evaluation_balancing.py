"""Both examples of Aizpurua and others, beside their Tables 2 and 4; then with poorer estimates.

The first table of each example and its Gantt chart are for seed 1.

The individuals are assumed, and cannot be the paper's. At 60 pipes, 24 of them need 571 s on 128
cores, more than any balanced time in its Table 4. And 24 alike fill 8 groups evenly, which leaves
little to gain.
"""

from pathlib import Path
from statistics import mean

from common import options, publish
from matplotlib.figure import Figure

import hpga
from hpga.balancers.results import EvaluationBalance
from swkit.output.tables import Column, Table

EXAMPLES = Path(__file__).parent.parent / "examples" / "balancing"
# Seconds in each generation: standard, balanced, and scheduling where it is given.
PAPER = {
    "example1": [
        *((177.67, 103.73, None), (181.59, 95.74, None), (199.53, 96.70, None)),
        *((195.73, 128.95, None), (185.30, 129.17, None), (161.10, 108.46, None)),
    ],
    "example2": [
        *((420.94, 356.64, 28.39), (392.13, 358.03, 46.78), (426.23, 386.76, 44.62)),
        *((488.78, 429.28, 37.27), (460.35, 420.94, 29.55), (494.45, 460.92, 30.62)),
        *((454.74, 429.56, 40.06), (625.18, 489.38, 28.67), (494.50, 489.59, 50.13)),
        *((494.52, 432.84, 44.96), (557.06, 495.66, 33.53)),
    ],
}
ESTIMATES = {"exact": {}, "20% error": {"estimate_error": 0.2}, "learned": {"estimate": "learned"}}
PLANNERS = ("greedy", "ga")


def beside_the_paper(example: str, ours: Table) -> Table:
    paper = PAPER[example]
    totals = [None if None in column else sum(column) for column in zip(*paper, strict=True)]
    columns = [Column(f"paper's {name}", ",.2f") for name in ("standard", "balanced", "scheduling")]
    rows = [
        (*row, *theirs, 1 - theirs[1] / theirs[0])
        for row, theirs in zip(ours.rows, [*paper, totals], strict=True)
    ]
    columns = [*ours.columns, *columns, Column("paper saves", ".1%")]
    return Table(f"{example}: {ours.title}", columns, rows)


def saving(result: EvaluationBalance, strategy: str) -> float:
    seconds, standard = (
        sum(generation.strategies[name].seconds for generation in result.generations)
        for name in (strategy, "standard")
    )
    return 1 - seconds / standard


def plot(tables: dict[str, Table]) -> Figure:
    figure = Figure(figsize=(10, 3.6), dpi=90, layout="constrained")
    for axes, (example, table) in zip(figure.subplots(1, 2), tables.items(), strict=True):
        names = [column.name for column in table.columns]
        rows = [dict(zip(names, row, strict=True)) for row in table.rows[:-1]]
        for name in (*PLANNERS, "paper"):
            axes.plot([100 * row[f"{name} saves"] for row in rows], "-o", ms=4, label=name)
        most = [100 * (1 - row["bound"] / row["standard"]) for row in rows]
        axes.plot(most, "k--", lw=1, label="at our lower bound")
        axes.set(title=example, xlabel="generation", ylabel="time saved (%)")
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def main() -> None:
    chosen = options(__doc__, seeds=(1, 10))
    tables, rows = {}, []
    for example in PAPER:
        for estimate, settings in ESTIMATES.items():
            results = [
                hpga.balance_evaluations(EXAMPLES / f"{example}.toml", seed=seed, **settings)
                for seed in range(1, 1 + chosen.seeds)
            ]
            savings = [mean(saving(result, name) for result in results) for name in PLANNERS]
            rows.append((example, estimate, *savings))
            if not settings:
                tables[example] = beside_the_paper(example, results[0].table())
                publish(tables[example], chosen.out / f"evaluation_{example}.csv")
                results[0].gantt(0).savefig(chosen.out / f"evaluation_{example}_gantt.png")
    columns = [Column("example"), Column("estimate"), *(Column(name, ".1%") for name in PLANNERS)]
    title = f"Time saved over all generations, mean of seeds 1 to {chosen.seeds}"
    publish(Table(title, columns, rows), chosen.out / "evaluation_estimates.csv")
    plot(tables).savefig(chosen.out / "evaluation_savings.png")


if __name__ == "__main__":
    main()

"""Figs. 6 to 9 of Zhang and others (2014): 29,328 shots on 60 servers, with three sizes of task.

The speeds are assumed, and so are the servers that fail and the hour at which they do.

How the paper is read:
- Polling gives the next task to whichever server is free.
- A gene <n, l, p> is a task, its shots and its server's speed. A server that is down has p = 0,
  gets nothing, and is left out of the fitness. Eq. 6's root is taken over the mean for all servers.
- The operators are HPGA's roulette, one-point crossover and bit flips, and the fittest survive.
  The paper's deterministic sampling and its threshold on utilisation are not modelled.
"""

from statistics import mean

from common import options, publish
from matplotlib.figure import Figure

import hpga
from swkit.output.tables import Column, Table

S2090, S1070 = 1, 60
START_HOURS = 10
# For how many hours each server is down.
CASES = {
    "no failure": {},
    "one down 12 h": {S1070: 12},
    "two down 12 h": {S1070: 12, S2090: 12},
    "one down 24 h": {S1070: 24},
}
STRATEGIES = ("static", "polling", "greedy", "ga")
DRAWN = ("two down 12 h", 24)


def plot(rows: list[tuple], task_sizes: list[int]) -> Figure:
    figure = Figure(figsize=(11, 3.8), dpi=90, layout="constrained")
    panels = figure.subplots(1, len(task_sizes), sharey=True, squeeze=False)[0]
    for axes, task_size in zip(panels, task_sizes, strict=True):
        _, cases, *hours, bounds, _ = zip(*(r for r in rows if r[0] == task_size), strict=True)
        middles = range(len(cases))
        for place, (name, heights) in enumerate(zip(STRATEGIES, hours, strict=True)):
            axes.bar([x + 0.2 * place - 0.3 for x in middles], heights, 0.2, label=name)
        ends = [x - 0.45 for x in middles], [x + 0.45 for x in middles]
        axes.hlines(bounds, *ends, color="black", ls="--", lw=1, label="lower bound")
        axes.set_xticks(middles, [case.replace(" down ", " down\n") for case in cases])
        axes.set_title(f"{task_size} shots a task")
    panels[0].set_ylabel("hours, at assumed speeds")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def main() -> None:
    chosen = options(__doc__, seeds=(1, 10), task_sizes=([6, 24, 96], [6, 24, 96]))
    rows = []
    for task_size in chosen.task_sizes:
        for case, down in CASES.items():
            outages = [
                {"server": server, "start_hours": START_HOURS, "hours": hours}
                for server, hours in down.items()
            ]
            results = [
                hpga.balance_shots(shots_per_task=task_size, outages=outages, seed=seed)
                for seed in range(1, 1 + chosen.seeds)
            ]
            seconds = [mean(r.strategies[name].seconds for r in results) for name in STRATEGIES]
            hours = [each / 3600 for each in (*seconds, results[0].lower_bound_seconds)]
            scheduling = mean(result.strategies["ga"].scheduling_seconds for result in results)
            rows.append((task_size, case, *hours, scheduling))
            if (case, task_size) == DRAWN:
                results[0].gantt().savefig(chosen.out / "shots_gantt.png")
    columns = [Column("shots a task", "d"), Column("case")]
    columns += [Column(name, ".1f") for name in (*STRATEGIES, "bound", "ga plans (s)")]
    title = f"Hours for 29,328 shots, mean of seeds 1 to {chosen.seeds}"
    publish(Table(title, columns, rows), chosen.out / "shots.csv")
    plot(rows, chosen.task_sizes).savefig(chosen.out / "shots.png")


if __name__ == "__main__":
    main()

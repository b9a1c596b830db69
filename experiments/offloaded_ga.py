"""The simple GA of Yoshimi et al., with its evaluations offloaded: speed, granularity, break-even.

Times are for evaluating one generation. Teams are slow to simulate, so only --full tries them on
every population. It also adds 16 and 64 core groups and more task sizes, and takes several minutes.

Without repeats, every evaluation is the function's routine in C. With them, that routine is timed
on the kind of core that evaluates, and each individual is charged so many times its cycles.

In the table of granularity, 1/10 is a team of ten CPEs for each individual. Such teams use 40 of
the 64 CPEs. With repeats, a member is charged the routine's time on its own variables, and for
Rosenbrock on one neighbour too. A tile takes a get and a put, and the core group serves one DMA
command in 24 cycles, which limits light evaluations in small tasks. Large tasks leave CPEs idle.

The least cycles at which offloading pays are taken to be the same on both kinds of core. Decoding
adds 128 on the MPE and about 470 on a CPE. To estimate the break-even by hand, take n individuals
in tasks of k, at m cycles each on the MPE and c on a CPE, decoding included. The MPE takes n m, and
the offload about 36,600 + 24 n / k + k c. That gives 134 individuals for Rastrigin (m = 300,
c = 864, k = 3), and 5,200 cycles for 8 individuals. For 400, a second core group costs 43,000
cycles of messages and saves each CPE 3 evaluations of 7, which gives 13,900. The tests hold the
simulator to these three estimates.
"""

import argparse
import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product

from common import options, publish
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import hpga
import swsim
from hpga.problems.catalog import find_problem
from hpga.problems.settings import ProblemSettings
from swkit.output.tables import Column, Table

FUNCTIONS = ("rastrigin", "rosenbrock")
GA = {"dim": 10, "bits_per_gene": 10, "islands": 1, "generations": 1, "preset": "paper"}
MPE_ALONE = 0
"""As a number of core groups."""
MACHINE = swsim.load_machine()
SAMPLE = 64
"""Individuals over which a routine is timed."""

Problem = str | hpga.Problem


def lasting(function: str, cycles: float, dim: int = GA["dim"]) -> hpga.Problem:
    """The function, with so many cycles in place of its routine. Decoding still runs."""
    objective = find_problem(ProblemSettings(problem=function, dim=dim, machine=MACHINE))
    bounds = list(zip(objective.lower, objective.upper, strict=True))
    return hpga.Problem(objective, bounds, cost=cycles, vectorized=True)


@cache
def routine_cycles(function: str, dim: int, is_on_mpe: bool) -> float:
    """Of one evaluation without its decoding: what the routine adds to one core's time."""
    settings = GA | {"dim": dim, "population": SAMPLE, "algorithm": "mpe-only"}
    if not is_on_mpe:
        settings |= {"algorithm": "master-slave", "offload": {"items_per_task": SAMPLE}}
    real, free = (
        hpga.run(problem=problem, **settings).cycles.by_phase["evaluate"]
        for problem in (function, lasting(function, 0, dim))
    )
    return (real - free) / SAMPLE


def repeated(function: str, repeats: int, groups: int, team: int = 1) -> Problem:
    """Its evaluation takes as long as `repeats` of them, on the cores that will do it."""
    if repeats == 1:
        return function
    # A member is charged its share of the genes, but a routine is not that much faster on fewer.
    genes = math.ceil(GA["dim"] / team)
    neighbours = function == "rosenbrock" and team > 1  # A term needs the next variable too.
    cycles = routine_cycles(function, genes + neighbours, groups == MPE_ALONE)
    return lasting(function, repeats * cycles * GA["dim"] / genes)


def phase_cycles(problem: Problem, population: int, groups: int, **grain: int) -> dict[str, int]:
    """Unless `grain` says otherwise, each CPE has one task."""
    settings = {"algorithm": "mpe-only"}
    if groups != MPE_ALONE:
        even = math.ceil(population / groups / MACHINE.mesh.size)
        offload = {"core_groups": groups, "items_per_task": even} | grain
        settings = {"algorithm": "master-slave", "offload": offload}
    return dict(hpga.run(problem=problem, population=population, **GA, **settings).cycles.by_phase)


def routine_table() -> Table:
    columns = [Column("function"), Column("MPE", ",.0f"), Column("CPE", ",.0f")]
    columns += [Column("MPE, with decoding", ",.0f")]
    rows = [
        (
            function,
            *(routine_cycles(function, GA["dim"], is_on_mpe) for is_on_mpe in (True, False)),
            phase_cycles(function, SAMPLE, MPE_ALONE)["evaluate"] / SAMPLE,
        )
        for function in FUNCTIONS
    ]
    return Table("Cycles of one evaluation", columns, rows)


def speed_table(cases: Sequence[tuple[str, int, int]], core_groups: Sequence[int]) -> Table:
    rows = []
    for function, repeats, population in cases:
        alone, *others = (
            phase_cycles(repeated(function, repeats, groups), population, groups)
            for groups in (MPE_ALONE, *core_groups)
        )
        gains = [alone["evaluate"] / each["evaluate"] for each in others]
        whole = [sum(each.values()) - each["setup"] - each["finish"] for each in (alone, others[0])]
        milliseconds = 1e3 * alone["evaluate"] / MACHINE.clock_hz
        rows.append((function, repeats, population, milliseconds, *gains, whole[0] / whole[1]))
    columns = [*_case_columns(), Column("MPE (ms)", ",.2f")]
    columns += [Column(f"{n} CG", ".1f") for n in core_groups]
    columns.append(Column(f"{core_groups[0]} CG, with breeding", ".1f"))
    return Table("Speed-up over the MPE alone, by core groups (CG)", columns, rows)


def grain_table(cases: Sequence[tuple[str, int, int]], chosen: argparse.Namespace) -> Table:
    grains = [(team, 1) for team in chosen.teams] + [(1, items) for items in chosen.items_per_task]
    rows = []
    for function, repeats, population in cases:
        problem, gains = repeated(function, repeats, MPE_ALONE), []
        alone = phase_cycles(problem, population, MPE_ALONE)["evaluate"]
        for team, items in grains:
            if team > 1 and population > chosen.most_for_teams:
                gains.append(None)
                continue
            problem = repeated(function, repeats, 1, team)
            cycles = phase_cycles(problem, population, 1, cpes_per_item=team, items_per_task=items)
            gains.append(alone / cycles["evaluate"])
        rows.append((function, repeats, population, *gains))
    names = [f"1/{team}" if team > 1 else str(items) for team, items in grains]
    columns = [*_case_columns(), *(Column(name, ".1f") for name in names)]
    return Table("Speed-up on one core group, by individuals in a CPE's task", columns, rows)


def least_population(function: str) -> int:
    """With which one core group beats the MPE."""
    return _least(range(2, 257), lambda population: _pays(function, population, 1))


def least_cycles(population: int, groups: int) -> int:
    """Of an evaluation, for `groups` to beat one core group fewer. It is rounded up to a ten."""
    return _least(
        range(0, 81_920, 10),
        lambda cycles: _pays(lasting(FUNCTIONS[0], cycles), population, groups),
    )


def break_even_table(populations: Sequence[int]) -> Table:
    columns = [Column("individuals", ",d")]
    columns += [Column(name, ",d") for name in ("1 CG beats the MPE", "2 CG beat 1")]
    # While each individual has a CPE of its own, a second core group has nothing to offer.
    rows = [
        (n, least_cycles(n, 1), least_cycles(n, 2) if n > MACHINE.mesh.size else None)
        for n in populations
    ]
    return Table("The least cycles of an evaluation at which offloading pays", columns, rows)


def _pays(problem: Problem, population: int, groups: int) -> bool:
    more, fewer = (phase_cycles(problem, population, n)["evaluate"] for n in (groups, groups - 1))
    return more < fewer


def _least(candidates: range, is_enough: Callable[[int], bool]) -> int:
    return candidates[bisect_left(candidates, True, key=is_enough)]


def _case_columns() -> list[Column]:
    return [Column("function"), Column("repeats", ",d"), Column("individuals", ",d")]


def plot(speeds: Table, grains: Table, break_even: Table) -> Figure:
    figure = Figure(figsize=(12, 7.5), dpi=80, layout="constrained")
    panels = figure.subplot_mosaic([[f"{f} speed", f"{f} grain", "even"] for f in FUNCTIONS])
    for function in FUNCTIONS:
        _draw_gains(panels[f"{function} speed"], speeds, function, slice(4, -1), "core groups")
        across = "individuals in a CPE's task"
        _draw_gains(panels[f"{function} grain"], grains, function, slice(3, None), across)
    even = panels["even"]
    for place, column in enumerate(break_even.columns[1:], 1):
        points = [(row[0], row[place]) for row in break_even.rows if row[place] is not None]
        even.plot(*zip(*points, strict=True), "-o", color=f"C{2 + place}", label=column.name)
    even.set(xscale="log", xlabel="individuals", ylabel="cycles of an evaluation")
    even.set_yscale("symlog", linthresh=100)
    even.set(title="Offloading pays above the line", ylim=(-10, 1e5))
    even.grid(alpha=0.3)
    even.legend()
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _draw_gains(axes: Axes, table: Table, function: str, gains: slice, across: str) -> None:
    names = [column.name.removesuffix(" CG") for column in table.columns[gains]]
    populations = sorted({row[2] for row in table.rows})
    for row in table.rows:
        name, repeats, population, *_ = row
        if name == function:
            style, colour = "--s" if repeats == 1 else "-o", f"C{populations.index(population)}"
            label = f"{population:,} individuals, x {repeats:,}"
            axes.semilogy(names, row[gains], style, color=colour, ms=4, label=label)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set(title=function.title(), xlabel=across, ylabel="speed-up over the MPE")
    axes.grid(alpha=0.3)


def main() -> None:
    chosen = options(
        __doc__,
        populations=([400, 2000, 4000], [400, 2000, 4000]),
        repeats=([1, 1000], [1, 1000]),
        core_groups=([1, 2, 4], [1, 2, 4, 16, 64]),
        teams=([10, 5, 2], [10, 5, 2]),
        most_for_teams=(400, 4000),
        items_per_task=([1, 4, 16, 50, 200], [1, 2, 4, 8, 16, 25, 50, 100, 200, 500]),
    )
    cases = list(product(FUNCTIONS, chosen.repeats, chosen.populations))
    starts = [(function, least_population(function)) for function in FUNCTIONS]
    columns = [Column("function"), Column("individuals", ",d")]
    tables = {
        "routines": routine_table(),
        "speed": speed_table(cases, chosen.core_groups),
        "granularity": grain_table(cases, chosen),
        "least_work": break_even_table(sorted({2, 8, 32, 128, *chosen.populations})),
        "least_population": Table("The least population at which offloading pays", columns, starts),
    }
    for name, table in tables.items():
        publish(table, chosen.out / f"offloaded_ga_{name}.csv")
    figure = plot(tables["speed"], tables["granularity"], tables["least_work"])
    figure.savefig(chosen.out / "offloaded_ga.png")


if __name__ == "__main__":
    main()

"""What the two balancers return, and how that is tabulated, drawn and saved."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Final

from pydantic import Field

from hpga.balancers.cluster import GanttBar, Outcome, StrategyComparison
from hpga.balancers.evaluations.settings import EvaluationSettings
from hpga.balancers.shots.settings import HOUR_SECONDS, ShotSettings
from swkit.inputs.units import counted
from swkit.output.plotting import plain_text, save_figure
from swkit.output.tables import Cell, Column, Table
from swkit.storage.files import write_csv
from swkit.storage.results import write_record
from swsim.internal import Versioned

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_UNIT_SECONDS: Final = {"s": 1, "h": HOUR_SECONDS}
_COLOURS: Final = {"schedule": "tab:orange", "lost": "tab:red", "down": "black"}
_LABELS: Final = {"schedule": "scheduling (row 0)", "lost": "work lost", "down": "server down"}
_WORK_COLOURS: Final = ("#4878a8", "#8fb8de", "#4f9d8f", "#a3d1b5", "#8577b5", "#c5bde3", "#9aa0a6")

FILES: Final = ("balance.json", "schedule.csv", "gantt.png")

_HEADER: Final = (
    *("generation", "strategy", "core_group", "activity"),
    *("start_seconds", "end_seconds", "first_item", "items"),
)


class Generation(StrategyComparison):
    """The outcomes of "standard", "greedy" and "ga" on one generation.

    `sizes` has the size of each individual, from which the time law gives its evaluation time.
    """

    sizes: list[float] = Field(repr=False)


class EvaluationBalance(Versioned):
    """The result of `hpga.balance_evaluations`.

    `generations[g].strategies[name]` is the `Outcome` of "standard", "greedy" or "ga" in generation
    g, with its `seconds`, `scheduling_seconds`, `utilization` and `schedule`.
    `generations[g].lower_bound_seconds` is a time that no schedule can beat. `settings` has every
    setting, defaults included. All times are simulated. `to_json()` gives all but the schedules.
    """

    generations: list[Generation]
    """The initial evaluation comes first."""
    settings: EvaluationSettings = Field(repr=False)

    def table(self) -> Table:
        """A row for each generation, and a last row, "all", for their sum.

        The columns are each strategy's seconds, the lower bound, the share of the standard
        strategy's time that each scheduler saves, and the seconds that each spends planning.
        """
        columns = [Column("generation")]
        columns += [Column(name, ",.2f") for name in ("standard", "greedy", "ga", "bound")]
        columns += [Column("greedy saves", ".1%"), Column("ga saves", ".1%")]
        columns += [Column("greedy plans", ".2g"), Column("ga plans", ".2g")]
        groups = {str(number): [each] for number, each in enumerate(self.generations)}
        groups["all"] = self.generations
        rows: list[list[Cell]] = [
            [name, *_generation_cells(group)] for name, group in groups.items()
        ]
        title = f"Simulated seconds on {self.settings.cores} cores, scheduling included"
        return Table(title, columns, rows)

    def gantt(self, generation: int = -1) -> "Figure":
        """A Matplotlib figure of one generation: a panel for each strategy, a row for each core.

        `generation` indexes `generations`, so the default is the last. Raises IndexError if there
        is no such generation.
        """
        return _gantt_chart(self.generations[generation], self.settings.cores, "core", "s")


def _generation_cells(generations: list[Generation]) -> list[float]:
    standard, greedy, ga = (
        sum(each.strategies[name].seconds for each in generations)
        for name in ("standard", "greedy", "ga")
    )
    bound = sum(each.lower_bound_seconds for each in generations)
    scheduling = [
        sum(each.strategies[name].scheduling_seconds for each in generations)
        for name in ("greedy", "ga")
    ]
    return [standard, greedy, ga, bound, 1 - greedy / standard, 1 - ga / standard, *scheduling]


class ShotBalance(Versioned, StrategyComparison):
    """The result of `hpga.balance_shots`.

    `strategies[name]` is the `Outcome` of "static", "polling", "greedy" or "ga", with its
    `seconds`, `scheduling_seconds`, `utilization` and `schedule`. Its `seconds` is infinite, and
    null in JSON, if shots wait for a server that never returns. `lower_bound_seconds` is a time
    that no schedule can beat. `settings` has every setting, defaults included. All times are
    simulated. `to_json()` gives all but the schedules.
    """

    settings: ShotSettings = Field(repr=False)

    def table(self) -> Table:
        """A row for each strategy, and a last row for the lower bound.

        The columns are the hours taken (or "never"), the excess over the bound, the utilization,
        the seconds spent scheduling and the number of shots done.
        """
        settings = self.settings
        columns = [Column("strategy"), Column("hours", ",.2f"), Column("over the bound", ".1%")]
        columns += [Column("utilization", ".1%"), Column("scheduling (s)", ".2g")]
        columns.append(Column("shots done", ",d"))
        rows = [[name, *self._cells(outcome)] for name, outcome in self.strategies.items()]
        rows.append(["lower bound", self.lower_bound_seconds / HOUR_SECONDS, *[None] * 4])
        title = (
            f"{counted(settings.shots, 'shot')} on {counted(settings.server_count, 'server')}"
            f"{' of assumed speeds' if settings.speeds_are_assumed else ''}, "
            f"with {counted(len(settings.outages), 'outage')}"
        )
        return Table(title, columns, rows)

    def gantt(self) -> "Figure":
        """A Matplotlib figure with a panel for each strategy and a row for each server."""
        # Each outage as it was set, whether or not it struck a task.
        outages = []
        for each in self.settings.outages:
            hours = each.start_hours, each.start_hours + (each.hours or math.inf)
            start_seconds, end_seconds = (hour * HOUR_SECONDS for hour in hours)
            outages.append(GanttBar(each.server, "down", start_seconds, end_seconds))
        return _gantt_chart(self, self.settings.server_count, "server", "h", outages)

    def _cells(self, outcome: Outcome) -> list[Cell]:
        shots = sum(len(each.items) for each in outcome.schedule if each.activity == "work")
        if math.isinf(outcome.seconds):
            return ["never", None, None, outcome.scheduling_seconds, shots]
        excess = outcome.seconds / self.lower_bound_seconds - 1
        hours = outcome.seconds / HOUR_SECONDS
        return [hours, excess, outcome.utilization, outcome.scheduling_seconds, shots]


def save(result: EvaluationBalance | ShotBalance, folder: Path) -> None:
    """Write `FILES` into an existing folder: the result, every Gantt bar, and the chart."""
    figures, schedule, chart = (folder / name for name in FILES)
    write_record(figures, result)
    comparisons: Sequence[StrategyComparison] = (
        [result] if isinstance(result, ShotBalance) else result.generations
    )
    rows = (
        (generation, name, *bar, items.start if items else None, len(items))
        for generation, comparison in enumerate(comparisons)
        for name, outcome in comparison.strategies.items()
        for *bar, items in outcome.schedule
    )
    write_csv(schedule, _HEADER, rows)
    figure = result.gantt()
    save_figure(chart, figure, figure.dpi)


@plain_text()
def _gantt_chart(
    comparison: StrategyComparison,
    workers: int,
    worker_label: str,
    unit: str,
    outages: Sequence[GanttBar] = (),
) -> "Figure":
    """Draw a panel for each strategy, with time in `unit`. `outages` appear in every panel."""
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    outcomes, unit_seconds = comparison.strategies, _UNIT_SECONDS[unit]
    edge_seconds = 1.03 * max(each.seconds for each in outcomes.values() if each.seconds < math.inf)
    outages = [each._replace(end_seconds=min(each.end_seconds, edge_seconds)) for each in outages]
    figure = Figure(figsize=(11, 4.5), dpi=90, layout="constrained")
    panels = figure.subplots(1, len(outcomes), sharex=True, sharey=True)
    for axes, (name, outcome) in zip(panels, outcomes.items(), strict=True):
        _draw_bars(axes, [*outcome.schedule, *outages], unit_seconds)
        bound = comparison.lower_bound_seconds / unit_seconds
        line = axes.axvline(bound, color="black", ls="--", lw=1, label="lower bound")
        took = f"{outcome.seconds / unit_seconds:,.4g} {unit}"
        axes.set_title(f"{name}: {took if math.isfinite(outcome.seconds) else 'never ends'}")
        axes.set_xlabel(f"time ({unit})")
    panels[0].set(xlim=(0, edge_seconds / unit_seconds), ylabel=worker_label)
    panels[0].set_ylim(workers + 0.5, -0.5)
    panels[0].locator_params(axis="y", integer=True)
    seen = {
        each.activity for outcome in outcomes.values() for each in [*outcome.schedule, *outages]
    }
    patches = [
        Patch(color=_COLOURS[kind], label=_LABELS[kind]) for kind in _COLOURS if kind in seen
    ]
    figure.legend(handles=[line, *patches], loc="outside lower center", ncols=4)
    return figure


def _draw_bars(axes: "Axes", bars: Sequence[GanttBar], unit_seconds: float) -> None:
    from matplotlib.collections import PolyCollection

    def corners(bar: GanttBar) -> list[tuple[float, float]]:
        left, right = bar.start_seconds / unit_seconds, bar.end_seconds / unit_seconds
        top, bottom = bar.core_group - 0.5, bar.core_group + 0.5
        return [(left, top), (right, top), (right, bottom), (left, bottom)]

    ranks = {item: rank for rank, item in enumerate(sorted({bar.items.start for bar in bars}))}
    fills = [
        _COLOURS.get(bar.activity) or _WORK_COLOURS[ranks[bar.items.start] % len(_WORK_COLOURS)]
        for bar in bars
    ]
    # An edge of its own colour keeps a short bar in sight.
    edges = [_COLOURS.get(bar.activity, "white") for bar in bars]
    widths = [0.2 if bar.activity == "work" else 1 for bar in bars]
    shapes = list(map(corners, bars))
    axes.add_collection(PolyCollection(shapes, facecolor=fills, edgecolor=edges, linewidth=widths))

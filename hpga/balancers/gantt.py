"""Gantt charts: a panel for each strategy, and a row for each core group."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Final

from hpga.balancers.records import Comparison, Stretch
from swkit.output.plotting import plain_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_UNIT_SECONDS: Final = {"s": 1, "h": 3600}
_COLOURS: Final = {"schedule": "tab:orange", "lost": "tab:red", "down": "black"}
_LABELS: Final = {"schedule": "scheduling (row 0)", "lost": "work lost", "down": "server down"}
_WORK_COLOURS: Final = ("#4878a8", "#8fb8de", "#4f9d8f", "#a3d1b5", "#8577b5", "#c5bde3", "#9aa0a6")


@plain_text()
def gantt_chart(
    comparison: Comparison, workers: int, noun: str, unit: str, outages: Sequence[Stretch] = ()
) -> "Figure":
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
    panels[0].set(xlim=(0, edge_seconds / unit_seconds), ylabel=noun)
    panels[0].set_ylim(workers + 0.5, -0.5)
    panels[0].locator_params(axis="y", integer=True)
    seen = {
        each.activity for outcome in outcomes.values() for each in [*outcome.schedule, *outages]
    }
    keys = [Patch(color=_COLOURS[kind], label=_LABELS[kind]) for kind in _COLOURS if kind in seen]
    figure.legend(handles=[line, *keys], loc="outside lower center", ncols=4)
    return figure


def _draw_bars(axes: "Axes", bars: Sequence[Stretch], unit_seconds: float) -> None:
    from matplotlib.collections import PolyCollection

    def corners(bar: Stretch) -> list[tuple[float, float]]:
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

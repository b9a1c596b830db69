"""A sweep as plots: each metric over the grid, the Pareto front, phases and utilisation."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import stdev
from typing import Any, Final

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from swkit.output.colours import SERIES
from swkit.output.panels import Panel, legend_below, width_inches
from swsim.records.bottleneck import share_in_play
from swsim.records.studies import Metric, Point, Sweep
from swsim.reports.studies.bars import phase_panel, rows_of
from swsim.reports.studies.labels import GridAxis, grid_axes, short_names, spaced
from swsim.reports.studies.tables import used_resources
from swsim.studies.lines import parameter_of
from swsim.studies.sweep_findings import is_too_large
from swsim.studies.sweeps import mean_of, repeat_groups
from swsim.studies.workload import failing_status

_MAX_CURVES: Final = 6
_MAX_ROWS: Final = 16
_MAX_RESOURCES: Final = 6
_MARKERS: Final = "osD^vP<>"
_DIFFERS, _PAST, _FAILED, _MISSED = "work differs", "past a limit", "failed", "missed the target"
_RING: Final[dict[str, Any]] = {"ms": 11, "mfc": "none", "color": "black", "mew": 0.8}
_HALO: Final = [withStroke(linewidth=2.4, foreground="white")]
"""So that a mark shows on the darkest cell of a map."""
_FLAGS: Final[dict[str, dict[str, Any]]] = {
    _DIFFERS: {"marker": "o", **_RING},
    _PAST: {"marker": "s", **_RING},
    _FAILED: {"marker": "x", "color": "firebrick"},
    _MISSED: {"marker": "+", "color": "firebrick", "ms": 8},
}


@dataclass(frozen=True)
class _Cell:
    """The repeats of one point of the grid."""

    runs: Sequence[Point]

    @property
    def first(self) -> Point:
        return self.runs[0]

    def mean(self, metric: Metric) -> float:
        mean = mean_of(self.runs, metric)
        return math.nan if mean is None else mean

    def spread(self, metric: Metric) -> float:
        is_known = len(self.runs) > 1 and not math.isnan(self.mean(metric))
        return stdev(run.values[metric.name] or 0 for run in self.runs) if is_known else 0

    @property
    def flags(self) -> list[str]:
        runs = [] if is_too_large(self.first) else self.runs
        has = {
            _DIFFERS: self.first.work_differs,
            _PAST: self.first.past_limits,
            _FAILED: any(run.error or failing_status(run.result) for run in runs),
            _MISSED: any(None in run.values.values() for run in runs),
        }
        return [flag for flag in has if has[flag]]

    def name(self, axes: Sequence[GridAxis]) -> str:
        return ", ".join(axis.label(self.first.set) for axis in axes)


def sweep_panels(sweep: Sweep) -> list[Panel]:
    """With many curves, a metric is a heat map."""
    cells = [_Cell(runs) for runs in repeat_groups(sweep.points, sweep.repeats)]
    axes, metrics = grid_axes(sweep.vary), sweep.metric_specs[: len(sweep.metrics)]
    is_map = math.prod(len(axis.ordered) for axis in axes[1:]) > _MAX_CURVES
    panels = [
        Panel(
            f"The Pareto front of {metrics[0].label} and {other.label}",
            partial(_draw_front, sweep, cells, axes, metrics[0], other),
            4.8,
        )
        for other in metrics[1:]
    ]
    panels += [
        Panel(
            f"{metric.label} over the grid",
            partial(_draw_map if is_map else _draw_curves, sweep, cells, axes, metric),
            4.8 if is_map else 4,
        )
        for metric in metrics
    ]
    shown, of = _few(cells, axes, metrics[0])
    if not any(cell.first.result for cell in shown):
        return panels
    labels = ["\n".join(textwrap.wrap(cell.name(axes), 26)) for cell in shown]
    labels = [
        label + (f" ({cell.flags[-1]})" if cell.first.error else "")
        for label, cell in zip(labels, shown, strict=True)
    ]
    results = [cell.first.result for cell in shown]
    panels.append(phase_panel(labels, [x.cycles.by_phase if x else {} for x in results], of))
    if resources := used_resources(sweep)[:_MAX_RESOURCES]:
        draw = partial(_draw_utilisation, labels, results, resources, of)
        panels.append(Panel("How busy each resource is", draw, panels[-1].height_inches))
    return panels


def _few(cells: list[_Cell], axes: list[GridAxis], metric: Metric) -> tuple[list[_Cell], str]:
    """As many as can have a bar each, and a heading for their labels."""
    of = ", ".join(axis.title for axis in axes)
    if len(cells) <= _MAX_ROWS:
        return cells, of
    sign = -1 if metric.higher_is_better else 1
    best = min(
        cells, key=lambda x: (bool(x.flags), np.nan_to_num(sign * x.mean(metric), nan=math.inf))
    )
    line = [cell for cell in cells if cell.name(axes[1:]) == best.name(axes[1:])]
    line = line[:: math.ceil(len(line) / _MAX_ROWS)]
    return line, f"{of}\n({len(line)} of the {len(cells):,} points)"


def _draw_curves(
    sweep: Sweep, cells: list[_Cell], grid: list[GridAxis], metric: Metric, part: FigureBase
) -> None:
    """Along the longest axis of the grid, with a curve for each setting of the rest."""
    (across, *others), axes = grid, part.subplots()
    places = across.ordered if across.is_numeric else list(range(len(across.ordered)))
    curves, entries = defaultdict(list), list[tuple[object, str]]()
    for cell in sorted(cells, key=lambda cell: across.index(cell.first.set)):
        curves[cell.name(others)].append(cell)
    for (name, curve), colour, marker in zip(curves.items(), SERIES, _MARKERS, strict=False):
        drawn = axes.errorbar(
            [places[across.index(cell.first.set)] for cell in curve],
            [cell.mean(metric) for cell in curve],
            [cell.spread(metric) for cell in curve] if sweep.repeats > 1 else None,
            fmt=f"{marker}-" if across.is_numeric else marker,
            ms=4,
            color=colour,
        )
        if keys := ", ".join(axis.title for axis in others):
            entries.append((drawn, textwrap.fill(f"{keys}: {name}", 44)))
    entries += _draw_limit(axes.axhline, sweep, metric)
    _scale(axes.yaxis, metric, [cell.mean(metric) for cell in cells])
    floor = axes.get_ylim()[0]
    spots = [
        (places[across.index(cell.first.set)], np.nan_to_num(cell.mean(metric), nan=floor))
        for cell in cells
    ]
    entries += _draw_flags(axes, cells, spots)
    if across.is_log:
        axes.set_xscale("log")
        axes.set_xticks([], minor=True)
    elif not across.is_numeric:
        axes.set_xlim(-0.5, len(places) - 0.5)
    _tick(axes, across, places, np.log(places) if across.is_log else places, part)
    axes.grid(alpha=0.3)
    _note_idle_keys(axes, sweep)
    legend_below(part, entries)


def _draw_map(
    sweep: Sweep, cells: list[_Cell], grid: list[GridAxis], metric: Metric, part: FigureBase
) -> None:
    """The longest axis of the grid runs across, and all the others up."""
    (across, *others), axes = grid, part.subplots()
    rising = sorted(cells, key=lambda cell: [axis.index(cell.first.set) for axis in others])
    rows = {name: row for row, name in enumerate(dict.fromkeys(x.name(others) for x in rising))}
    spots = [(across.index(cell.first.set), rows[cell.name(others)]) for cell in cells]
    values = np.full((len(rows), len(across.ordered)), np.nan)
    for cell, (col, row) in zip(cells, spots, strict=True):
        values[row, col] = cell.mean(metric)
    # The best is brightest.
    shades = colormaps["viridis" if metric.higher_is_better else "viridis_r"]
    shades = shades.with_extremes(bad="#d9dcdf")
    image = axes.imshow(values, cmap=shades, origin="lower", aspect="auto", interpolation="none")
    scale = part.colorbar(image, label=metric.label)
    _format_ticks(scale.ax.yaxis, values)
    cols = range(len(across.ordered))
    _tick(axes, across, cols, cols, part)
    kept = spaced(range(len(rows)), _MAX_ROWS)
    axes.set_yticks(kept, [list(rows)[row] for row in kept], fontsize="small")
    axes.set_ylabel(textwrap.fill(", ".join(axis.title for axis in others), 44))
    _note_idle_keys(axes, sweep)
    legend_below(part, _draw_flags(axes, cells, spots, most_points=130 / max(values.shape)))


def _draw_front(
    sweep: Sweep, cells: list[_Cell], grid: list[GridAxis], x: Metric, y: Metric, part: FigureBase
) -> None:
    """A small front names its points."""
    axes = part.subplots()
    cells = [cell for cell in cells if not math.isnan(cell.mean(x) + cell.mean(y))]
    front = sorted((cell for cell in cells if cell.first.is_pareto), key=lambda cell: cell.mean(x))

    def plot(chosen: Sequence[_Cell], *style: str, **more: Any) -> Line2D:
        return axes.plot(
            *([cell.mean(each) for cell in chosen] for each in (x, y)), *style, **more
        )[0]

    beaten = [cell for cell in cells if not cell.first.is_pareto]
    entries: list[tuple[object, str]] = []
    if len(sweep.metrics) == 2:  # With more, the front is no line.
        plot(front, "-", color="grey", linewidth=0.8)
    if 0 < len(front) <= len(SERIES):
        names = short_names([cell.name(grid) for cell in front], 40)
        for cell, name, colour, marker in zip(front, names, SERIES, _MARKERS, strict=False):
            entries.append((plot([cell], marker, color=colour, zorder=3), name))
    elif front:
        entries.append((plot(front, "o", color=SERIES[0], ms=5, zorder=3), "on the front"))
    if beaten:
        entries.append((plot(beaten, "o", color="#aaaaaa", ms=4), "off the front"))
    entries += _draw_flags(axes, cells, [(cell.mean(x), cell.mean(y)) for cell in cells])
    entries += _draw_limit(axes.axvline, sweep, x) + _draw_limit(axes.axhline, sweep, y)
    for axis, metric in ((axes.xaxis, x), (axes.yaxis, y)):
        _scale(axis, metric, [cell.mean(metric) for cell in cells])
    heading = f"The Pareto front over {', '.join(axis.title for axis in grid)}"
    axes.set_title(textwrap.fill(heading, round(11 * width_inches(part))), fontsize="small")
    axes.grid(alpha=0.3)
    legend_below(part, entries)


def _draw_utilisation(
    labels: list[str], results: list[Any], resources: list[str], of: str, part: FigureBase
) -> None:
    axes, entries = rows_of(part, labels), list[tuple[object, str]]()
    for name, marker, colour in zip(resources, _MARKERS, SERIES, strict=False):
        shares = [
            share_in_play(result, name) if result and name in result.utilisation else math.nan
            for result in results
        ]
        (line,) = axes.plot(shares, range(len(shares)), marker, color=colour, fillstyle="none")
        entries.append((line, name))
    axes.set(xlabel="busy, of the time in kernels\n(the network: of the run)", xlim=(-0.03, 1.03))
    axes.set_title(of, loc="left", fontsize="small", wrap=True)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    legend_below(part, entries)


def _draw_flags(
    axes: Axes,
    cells: Sequence[_Cell],
    spots: Sequence[tuple[float, float]],
    most_points: float = 11,
) -> list[tuple[object, str]]:
    """A mark of at most `most_points` on each cell that a reader should not take at face value."""
    entries: list[tuple[object, str]] = []
    for flag, style in _FLAGS.items():
        if marked := [spot for cell, spot in zip(cells, spots, strict=True) if flag in cell.flags]:
            small: dict[str, Any] = style | {"ms": min(style.get("ms", 6), most_points)}
            small |= {"linestyle": "", "clip_on": False, "path_effects": _HALO}
            axes.plot(*zip(*marked, strict=True), **small)
            entries.append((Line2D([], [], linestyle="", **style), flag))
    return entries


def _draw_limit(draw_line: Any, sweep: Sweep, metric: Metric) -> list[tuple[object, str]]:
    if metric.name not in sweep.limits:
        return []
    line = draw_line(sweep.limits[metric.name], color="firebrick", linestyle="--", linewidth=0.8)
    return [(line, f"limit of {metric.name}")]


def _scale(axis: Axis, metric: Metric, values: Sequence[float]) -> None:
    """Fit it to the values, but never so closely that a trifle looks large."""
    axis.set_label_text(metric.label)
    axes: Any = axis.axes
    letter = "x" if axis is axes.xaxis else "y"
    if not (known := [value for value in values if math.isfinite(value)]):
        return
    if max(known) > 50 * min(known) > 0:
        axes.set(**{f"{letter}scale": "log"})
    else:
        low, high = getattr(axes, f"get_{letter}lim")()
        pad = max(0, 0.1 * max(map(abs, known)) - (high - low)) / 2
        axes.set(**{f"{letter}lim": (low - pad, high + pad)})
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    _format_ticks(axis, known)


def _format_ticks(axis: Axis, values: Any) -> None:
    largest = np.nanmax(np.abs(np.append(values, 0)))
    axis.set_major_formatter("{x:,.6g}" if largest < 1e4 else EngFormatter(sep=""))


def _tick(axes: Axes, across: GridAxis, places: Any, drawn_at: Any, part: FigureBase) -> None:
    """As many of its values as have room."""
    letters = max(map(len, across.labels)) + 2
    room = int(10 * (width_inches(part) - 2) // letters)
    is_slanted = not across.is_numeric and room < len(places)
    kept = spaced(drawn_at, 3 * int(width_inches(part)) if is_slanted else room)
    slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if is_slanted else {}
    axes.set_xticks([places[n] for n in kept], [across.labels[n] for n in kept], **slant)
    axes.set_xlabel(textwrap.fill(across.title, 50))


def _note_idle_keys(axes: Axes, sweep: Sweep) -> None:
    idle = [f"{parameter_of(key)} was never read" for key in sweep.unread]
    idle += [f"{name.replace('machine.', '')} changed no cycle" for name in sweep.no_effect]
    axes.set_title("\n".join(idle), color="firebrick", fontsize="medium")

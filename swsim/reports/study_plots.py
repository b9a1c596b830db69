"""Sweeps and sensitivities as plots."""

import math
import textwrap
from collections import defaultdict
from pathlib import Path
from statistics import stdev
from typing import Any, Final

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from swkit.inputs.grid import axis_value, keys_of
from swkit.inputs.units import counted
from swkit.output.plotting import drawable, plain_text, save_png
from swsim.records.bottleneck import share_in_play
from swsim.records.studies import Sensitivity, Sweep
from swsim.reports.studies import used_resources
from swsim.studies.sweeps import mean_of, repeat_groups

_MAX_LEGEND_ENTRIES: Final = 12
_MAX_TICKS: Final = 12
_MAX_BARS: Final = 20
_MAX_RESOURCES: Final = 6
_MAX_FINDINGS: Final = 4
_BESIDE: Final[dict[str, Any]] = {
    "loc": "upper left",
    "bbox_to_anchor": (1, 1),
    "fontsize": "small",
}


@plain_text()
def save_sweep_plot(sweep: Sweep, path: Path) -> None:
    """Write a PNG of the metric across the grid, and of each point's phases and utilisation."""
    resources = used_resources(sweep)[:_MAX_RESOURCES]
    figure = Figure(figsize=(12, 8 if resources else 5), layout="constrained")
    figure.suptitle(sweep.title)
    rows: Any = [["metric", "phases"], *([["metric", "resources"]] if resources else [])]
    panels = figure.subplot_mosaic(rows)
    _draw_lines(panels["metric"], sweep)
    _draw_phases(panels["phases"], sweep)
    if resources:
        _draw_utilisation(panels["resources"], sweep, resources)
    _save(figure, sweep.findings[:_MAX_FINDINGS], path)


@plain_text()
def save_sensitivity_plot(study: Sensitivity, path: Path) -> None:
    """Write a PNG with a pair of bars for each of the parameters that matter most."""
    effects = [effect for effect in study.parameters[:_MAX_BARS] if effect.effect]
    figure = Figure(figsize=(9, 2.2 + 0.3 * len(effects)), layout="constrained")
    figure.suptitle(study.title)
    axes = figure.subplots()
    for way, shift in (("halved", -0.2), ("doubled", 0.2)):
        changes = [getattr(effect, way).change or 0 for effect in effects]
        axes.barh([place + shift for place in range(len(effects))], changes, 0.4, label=way)
    labels = [
        effect.key
        + (" (ASSUMED)" if effect.status == "assumed" else "")
        + (" (work differs)" if effect.work_differs else "")
        for effect in effects
    ]
    axes.set_yticks(range(len(effects)), labels)
    axes.invert_yaxis()
    axes.axvline(0, color="black", linewidth=0.8)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(f"change in {study.metric_spec.label}")
    axes.grid(axis="x", alpha=0.3)
    axes.legend(loc="lower right")
    unread = sum(effect.unread for effect in study.parameters)
    left_out = [f"The run never read {counted(unread, 'parameter')}."] if unread else []
    _save(figure, [*left_out, *study.findings[-1:]], path)


def _draw_lines(axes: Axes, sweep: Sweep) -> None:
    """The metric along the longest axis of the grid, with a line for each setting of the rest."""
    across = max(sweep.vary, key=lambda name: len(sweep.vary[name]))
    ticks, key = sweep.vary[across], keys_of([across])[0]
    is_numeric = not any(isinstance(tick, str | bool) for tick in ticks)
    curves = defaultdict(list)
    for group in repeat_groups(sweep.points, sweep.repeats):
        setting, mean = group[0].set, mean_of(group)
        others = [f"{_short(n)} = {axis_value(setting, n)}" for n in sweep.vary if n != across]
        spread = stdev(run.value or 0 for run in group) if mean and sweep.repeats > 1 else 0
        place = setting[key] if is_numeric else ticks.index(setting[key])
        curves[", ".join(others)].append((place, math.nan if mean is None else mean, spread))
    for label, points in curves.items():
        places, means, spreads = zip(*sorted(points), strict=True)
        style = "o-" if is_numeric else "o"
        axes.errorbar(places, means, spreads, fmt=style, ms=4, label=label)
    if not is_numeric:
        axes.set_xticks(range(len(ticks)), [drawable(tick) for tick in ticks], rotation=20)
        axes.set_xlim(-0.5, len(ticks) - 0.5)
    elif min(ticks) > 0 and max(ticks) >= 8 * min(ticks) and len(ticks) <= _MAX_TICKS:
        axes.set_xscale("log")
        axes.set_xticks(ticks, [f"{tick:,g}" for tick in ticks])
        axes.set_xticks([], minor=True)
    axes.set_ylim(0, axes.get_ylim()[1] * 1.08)
    axes.set(xlabel=_short(across), ylabel=sweep.metric_spec.label)
    idle = [f"{_short(key)} was never read" for key in sweep.unread]
    idle += [f"{_short(name)} changed no cycle" for name in sweep.no_effect]
    axes.set_title("\n".join(idle), color="firebrick")
    axes.grid(alpha=0.3)
    if 1 < len(curves) <= _MAX_LEGEND_ENTRIES:
        axes.legend(fontsize="small")


def _draw_phases(axes: Axes, sweep: Sweep) -> None:
    firsts = sweep.points[:: sweep.repeats]
    phases: list[dict[str, float]] = [
        {} if point.error else point.result.cycles.by_phase for point in firsts
    ]
    tops = [0.0] * len(firsts)
    names = list(dict.fromkeys(name for each in phases for name in each))
    for name in names:
        cycles = [each.get(name, 0) for each in phases]
        axes.bar(range(len(firsts)), cycles, bottom=tops)
        tops = [top + more for top, more in zip(tops, cycles, strict=True)]
    _label_points(axes, sweep)
    axes.set(ylabel="cycles by phase", ylim=(0, 1.05 * max(tops) or 1))
    if any(phases):
        # Left to find the labels, a legend would drop those that begin with an underscore.
        axes.legend(axes.containers, names, reverse=True, **_BESIDE)


def _draw_utilisation(axes: Axes, sweep: Sweep, resources: list[str]) -> None:
    results = [point.result for point in sweep.points[:: sweep.repeats]]
    for name, marker in zip(resources, "osD^vx", strict=False):
        shares = [
            share_in_play(result, name) if result and name in result.utilisation else math.nan
            for result in results
        ]
        # In a grid, neighbours in the order of the points need not be neighbours on any axis.
        line = "-" if len(sweep.vary) == 1 else ""
        axes.plot(shares, marker + line, ms=5, fillstyle="none", label=name)
    _label_points(axes, sweep)
    axes.set(ylabel="busy, of the time in kernels\n(the network: of the run)", ylim=(0, 1.05))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", alpha=0.3)
    axes.legend(**_BESIDE)


def _label_points(axes: Axes, sweep: Sweep) -> None:
    firsts = sweep.points[:: sweep.repeats]
    every = math.ceil(len(firsts) / (2 * _MAX_TICKS))
    labels = [
        ", ".join(drawable(axis_value(point.set, name)) for name in sweep.vary)
        + (" (failed)" if point.error else "")
        for point in firsts
    ]
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "fontsize": "small"}
    axes.set_xticks(range(0, len(firsts), every), labels[::every], **slant)
    axes.set(xlabel=", ".join(map(_short, sweep.vary)), xlim=(-0.6, len(firsts) - 0.4))


def _save(figure: Figure, findings: list[str], path: Path) -> None:
    figure.supxlabel(
        textwrap.fill(" ".join(findings), round(13 * figure.get_figwidth())), fontsize="small"
    )
    save_png(path, figure, dpi=100)


def _short(name: str) -> str:
    return name.replace("machine.", "")

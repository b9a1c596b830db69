"""The figure of a study file: each design's speed-up and energy."""

import math
import textwrap
from collections.abc import Sequence
from functools import partial
from itertools import cycle
from typing import Any, Final

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from swkit.output.colours import SERIES
from swkit.output.panels import Panel, legend_below, width_inches
from swsim.records.studies import DesignOutcome, DesignStudy
from swsim.reports.studies.labels import short_names

_TITLES: Final = {
    "speedup": "speed-up\n(more is better)",
    "energy_ratio": "energy\n(less is better)",
}
_MARKERS: Final = "osD^vP<"
_MEAN: Final[dict[str, Any]] = {"facecolor": "#d0d4d9", "edgecolor": "#555555", "linewidth": 0.5}
_HATCH: Final = "////"


def design_panel(study: DesignStudy) -> Panel:
    """A bar for each design's geometric mean, and a mark for each workload."""
    height = 1.3 + 0.48 * len(study.designs) + 0.08 * len(study.workloads)
    return Panel("Each design's speed-up and energy", partial(_draw, study), height)


def _draw(study: DesignStudy, part: FigureBase) -> None:
    designs, pair = study.designs, part.subplots(1, 2, sharey=True)
    names = short_names([design.name for design in designs], round(4.5 * width_inches(part)))
    labels = [f"{name}\n{_budget(design)}" for name, design in zip(names, designs, strict=True)]
    pair[0].set_yticks(range(len(designs)), labels, fontsize="small")
    pair[0].set_ylim(len(designs) - 0.5, -0.5)
    styles: list[dict[str, Any]] = [
        {"marker": marker, "color": colour, "linestyle": "", "ms": 4}
        for _, marker, colour in zip(study.workloads, cycle(_MARKERS), cycle(SERIES), strict=False)
    ]
    for axes, (field, title) in zip(pair, _TITLES.items(), strict=True):
        ratios = [1.0, *_draw_means(axes, designs, field)]
        for place, (workload, style) in enumerate(zip(study.workloads, styles, strict=True)):
            own = [getattr(each.runs.get(workload), field, None) or math.nan for each in designs]
            shift = 0.55 * ((place + 0.5) / len(styles) - 0.5)
            axes.plot(own, [row + shift for row in range(len(designs))], **style)
            ratios += [ratio for ratio in own if not math.isnan(ratio)]
        _scale(axes, ratios, ticks=round(0.7 * width_inches(part)))
        axes.set_xlabel(title, fontsize="small")
    entries: list[tuple[object, str]] = [
        (Line2D([], [], **style), name)
        for style, name in zip(styles, short_names(list(study.workloads)), strict=True)
    ]
    entries.append((Patch(**_MEAN), "geometric mean"))
    if any(design.past_limits and design.speedup for design in designs):
        entries.append((Patch(hatch=_HATCH, **_MEAN), "past a limit"))
    legend_below(part, entries)


def _budget(design: DesignOutcome) -> str:
    power = f", {design.node_watts:,.0f} W" if design.node_watts else ""
    differs = ", work differs" if any(run.work_differs for run in design.runs.values()) else ""
    free = ", partly not priced" if design.not_priced else ""
    return textwrap.fill(f"{design.area_mm2:,.0f} mm²{power}{differs}{free}", 34)


def _draw_means(axes: Axes, designs: Sequence[DesignOutcome], field: str) -> list[float]:
    """Each is also written beside the plot, where no mark can hide it."""
    means = []
    for row, design in enumerate(designs):
        if mean := getattr(design, field):
            hatch = _HATCH if design.past_limits else None
            axes.barh(row, mean - 1, 0.7, left=1, hatch=hatch, **_MEAN)
            means.append(mean)
        words = f"{mean:.2f}" if mean else "failed" if design.runs else "too large"
        place = {"transform": axes.get_yaxis_transform(), "va": "center", "fontsize": "small"}
        axes.text(1.03, row, textwrap.fill(words, 6), place)
    return means


def _scale(axes: Axes, ratios: Sequence[float], ticks: int) -> None:
    """Logarithmic, so that half and double are equally far from 1."""
    low, high = min(*ratios, 0.95), max(*ratios, 1.05)
    margin = (high / low) ** 0.06
    low, high = low / margin, high * margin
    axes.set(xscale="log", xlim=(low, high))
    choices = [[1 + step * n for n in range(-9, 21)] for step in (0.05, 0.1, 0.25, 0.5)]
    choices += [[float(base) ** n for n in range(-12, 13)] for base in (2, 4, 10, 100)]
    spanning = (each for each in choices if each[0] <= low and high <= each[-1])
    within = ([tick for tick in each if low <= tick <= high] for each in spanning)
    chosen = next((each for each in within if len(each) <= ticks), [1.0])
    axes.set_xticks(chosen, [f"{tick:.3g}" for tick in chosen], fontsize="small")
    axes.set_xticks([], minor=True)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.grid(axis="x", alpha=0.3)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(axis="y", length=0)

"""The validation as a table and as plots."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType

from swkit.output.plotting import plain_text, save_figure
from swkit.output.terminal import plain_table
from swsim.records.validation import SeriesErrors, Validation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SIZES_FOR_A_LINEAR_AXIS = 20
_COLOURS = 10


def validation_table(validation: Validation) -> RenderableType:
    """A row for each series, with its errors and whether they meet its target."""
    headers = "series", "points", "mean error", "worst error", "target", "", "role"
    table = plain_table(*headers, numbers=(1, 2, 3, 4))
    for series in validation.series:
        target = verdict = ""
        if series.target is not None:
            target = f"{series.target:.0%}"
            verdict = "met" if series.meets_targets else "MISSED"
        if series.worst_target is not None:
            target += f", {series.worst_target:.0%}"
        errors = f"{series.mean_error:.1%}", f"{series.worst_error:.1%}"
        role = "fitted" if series.fitted else "predicted"
        table.add_row(series.name, str(series.points), *errors, target, verdict, role)
    return table


@plain_text()
def save_validation_plot(validation: Validation, path: Path) -> None:
    """Write a PNG with a panel for each series: simulated lines, and measured points."""
    from matplotlib.figure import Figure  # Slow to load, and a table does not need it.

    cols = min(3, len(validation.series))
    rows = math.ceil(len(validation.series) / cols)
    figure = Figure(figsize=(5.2 * cols, 3.8 * rows + 0.4), layout="constrained")
    figure.suptitle(f"{validation.machine.name}: simulated (lines), measured (circles)")
    for place, series in enumerate(validation.series, start=1):
        _draw(figure.add_subplot(rows, cols, place), series)
    save_figure(path, figure, dpi=90)


def _draw(axes: "Axes", series: SeriesErrors) -> None:
    curves = list(dict.fromkeys(value.curve for value in series.values))
    has_sizes = len(curves) < len(series.values)
    # Where the colours would repeat, curves that differ only before their first comma share one.
    labels = [curve.split(", ", 1)[-1] if len(curves) > _COLOURS else curve for curve in curves]
    legend = list(dict.fromkeys(labels))
    for place, (curve, label) in enumerate(zip(curves, labels, strict=True)):
        values = [value for value in series.values if value.curve == curve]
        sizes = [value.bytes for value in values] if has_sizes else [place]
        style: dict[str, Any] = {} if has_sizes else {"marker": "_", "markersize": 40}
        if labels.index(label) == place:
            style["label"] = label
        colour = f"C{legend.index(label)}"
        axes.plot(sizes, [value.simulated for value in values], color=colour, **style)
        axes.plot(sizes, [value.measured for value in values], "o", ms=4, mfc="none", color=colour)
    measured = [value.measured for value in series.values]
    if max(measured) > 10 * min(measured):
        axes.set_yscale("log")
    else:
        axes.set_ylim(0, 1.15 * axes.get_ylim()[1])
    if has_sizes:
        _scale_sizes(axes, [value.bytes for value in series.values])
        axes.set_xlabel(f"{series.bytes_of} size (bytes)")
        axes.legend(fontsize="x-small", ncols=2 if len(legend) > 5 else 1)
    else:
        axes.set_xticks(range(len(curves)), curves)
        axes.set_xlim(-0.7, len(curves) - 0.3)
    axes.set_ylabel(series.unit)
    axes.set_title(f"{series.name}: mean error {series.mean_error:.1%}", fontsize="medium")
    axes.grid(alpha=0.3)


def _scale_sizes(axes: "Axes", sizes: list[int]) -> None:
    if len(set(sizes)) < _SIZES_FOR_A_LINEAR_AXIS:
        axes.set_xscale("symlog", base=2, linthresh=1)  # A message may have no bytes.
        axes.set_xlim(0.8 * min(sizes) - 0.3, 1.25 * max(sizes))
        ticks = [4**n for n in range(16) if min(sizes) <= 4**n <= max(sizes)]
        axes.set_xticks(
            ticks if len(ticks) > 1 else sorted(set(sizes))[:: len(set(sizes)) // 6 + 1]
        )
        axes.xaxis.set_major_formatter(lambda size, _: _short(size))


def _short(size: float) -> str:
    if size >= 2**20:
        return f"{size / 2**20:g}M"
    return f"{size / 1024:g}K" if size >= 1024 else f"{size:g}"

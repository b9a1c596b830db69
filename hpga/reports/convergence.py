"""The convergence plot."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from hpga.reports.summary import headline
from hpga.runs.result import Result
from swkit.output.plotting import plain_text, save_figure, svg_of

_CURVES = (("best_value", "best ever seen", "-"), ("mean_value", "population mean", "--"))
# Penalties near the largest float overflow Matplotlib's axes. They are left out, as infinity is.
_LARGEST_DRAWN = 1e150


@plain_text()
def save_convergence_plot(result: Result, path: Path) -> None:
    """Write a PNG of the best and mean value against generations, evaluations and time."""
    figure = _convergence(result, inches=(10, 3.8))
    figure.suptitle(headline(result))
    save_figure(path, figure, dpi=120)


@plain_text()
def convergence_svg(result: Result, is_narrow: bool = False) -> bytes:
    """The same plot as SVG, without its title. Equal runs give equal bytes.

    A narrow one has its panels one above another.
    """
    return svg_of(_convergence(result, inches=(4.2, 7) if is_narrow else (10, 3)))


def _convergence(result: Result, inches: tuple[float, float]) -> Figure:
    history, best = result.history, result.best
    optimum = 0.0 if best.error is None else best.value - best.error
    figure = Figure(figsize=inches, layout="constrained")
    is_stacked = inches[0] < inches[1]
    panels = figure.subplots(*((3, 1) if is_stacked else (1, 3)), sharey=True)
    measures = {
        "generation": history["generation"],
        "evaluations": history["evaluations"],
        "simulated time (ms)": history["simulated_seconds"] * 1e3,
    }
    marker = "o" if len(history) < 20 else None
    for axes, (label, across) in zip(panels, measures.items(), strict=True):
        for column, name, style in _CURVES:
            values = np.where(abs(history[column]) <= _LARGEST_DRAWN, history[column], np.nan)
            axes.plot(across, values - optimum, style, label=name, marker=marker)
        axes.set_xlabel(label)
        axes.grid(alpha=0.3)
    by_generation, by_evaluations, by_time = panels
    if (history["best_value"] > optimum).all() and best.value <= _LARGEST_DRAWN:
        by_generation.set_yscale("log")
    for axes in panels if is_stacked else [by_generation]:
        axes.set_ylabel("value" if best.error is None else "error (value - optimum)")
    for axes in (by_generation, by_evaluations):
        axes.xaxis.set_major_locator(
            MaxNLocator(5, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
        )
    by_evaluations.xaxis.set_major_formatter(EngFormatter(sep=""))
    by_time.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    by_generation.legend()
    return figure

"""How the searches of a sweep converge, as bands."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Final

import numpy as np
from matplotlib.figure import FigureBase

from swkit.output.colours import SERIES
from swkit.output.panels import Panel, legend_below
from swsim.records.studies import Quality, Sweep
from swsim.reports.studies.labels import short_names
from swsim.studies.quality import ERROR, SOLVED, quality_metric

_MAX_PROBLEMS: Final = 6
_ACROSS: Final = {"evaluations": "evaluations", "seconds": "simulated seconds"}
_LINES: Final = ("-", "--", "-.", ":")


def convergence_panels(sweep: Sweep) -> list[Panel]:
    """Two for each of the first problems."""
    by_problem = defaultdict(list)
    for each in sweep.quality:
        by_problem[each.problem].append(each)
    return [
        Panel(f"Convergence against {label}", partial(_draw, sweep, rivals, across), 4.2)
        for rivals in list(by_problem.values())[:_MAX_PROBLEMS]
        for across, label in _ACROSS.items()
    ]


def _draw(sweep: Sweep, rivals: Sequence[Quality], across: str, part: FigureBase) -> None:
    axes, entries, metric = part.subplots(), list[tuple[object, str]](), quality_metric(sweep)
    shown = sorted(sorted(rivals, key=lambda x: x.median)[: len(SERIES)], key=rivals.index)
    names, lowest, highest = short_names([each.name for each in shown], 40), np.inf, -np.inf
    for place, (each, name, colour) in enumerate(zip(shown, names, SERIES, strict=False)):
        places, *values = each.bands[across]
        low, middle, high = np.clip(values, SOLVED if metric == ERROR else -np.inf, None)
        axes.fill_between(places, low, high, color=colour, alpha=0.2, linewidth=0)
        (line,) = axes.plot(places, middle, _LINES[place % len(_LINES)], color=colour)
        entries += [(line, name)] if name else []
        lowest, highest = np.fmin.reduce([lowest, *low]), np.fmax.reduce([highest, *high])
    axes.set(xscale="log", xlabel=_ACROSS[across], ylabel=metric.label)
    if highest > 20 * lowest > 0:
        axes.set_yscale("log")
    heading = [rivals[0].problem]
    heading += [f"median and quartiles of {sweep.repeats} runs"] if sweep.repeats > 1 else []
    heading += [f"the best {len(shown)} of {len(rivals):,}"] if len(shown) < len(rivals) else []
    axes.set_title(textwrap.fill("; ".join(filter(None, heading)), 56), fontsize="small")
    axes.grid(alpha=0.3)
    legend_below(part, entries)

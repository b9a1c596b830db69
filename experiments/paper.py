"""What the scripts for the HPGA paper's figures share."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import hpga

# The paper names none of its functions. These are inferred from Table 1: see docs/paper.md.
TWELVE = [1, 6, 9, 10, 12, 13, 15, 19, 24, 25, 27, 28]
SIX = [1, 6, 10, 12, 15, 19]
ISLANDS = [2, 16, 128, 1024, 8192]
GENERATIONS = 2000


def mean_errors(function: int, runs: int, **settings: object) -> np.ndarray:
    """By generation: the best error so far, averaged over seeds from 1."""
    results = [
        hpga.run(problem=f"cec2013:{function}", seed=seed, progress=True, **settings)
        for seed in range(1, runs + 1)
    ]
    return np.mean([each.history["best_value"] - each.fun + each.best.error for each in results], 0)


def function_panels(functions: Sequence[int], title: str) -> tuple[Figure, dict[int, Axes]]:
    cols = min(len(functions), 4 if len(functions) > 6 else 3)
    rows = math.ceil(len(functions) / cols)
    figure = Figure(figsize=(11, 0.9 + 2.3 * rows), dpi=80, layout="constrained")
    figure.suptitle(title, x=0.01, ha="left")
    panels = {each: figure.add_subplot(rows, cols, n) for n, each in enumerate(functions, 1)}
    for function, axes in panels.items():
        name = f"F{function}, {hpga.problems.cec2013(function, 2).title}"
        axes.set_title(textwrap.shorten(name, 30, placeholder="..."), fontsize=10)
        axes.grid(alpha=0.3)
    return figure, panels


def save_panels(figure: Figure, across: str, up: str, path: Path) -> None:
    figure.supxlabel(across)
    figure.supylabel(up)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper right", ncols=5, fontsize=9, frameon=False)
    figure.savefig(path)

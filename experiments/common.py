"""What the experiments share: their options, and how they save their findings."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swsim.reports.tables import Table

# The run that the three worked studies vary.
RUN = {"dim": 100, "islands": 16, "generations": 200}
PROBLEMS = {"F1": "cec2013:1", "F12": "cec2013:12"}
TITLES = {"F1": "F1, sphere", "F12": "F12, rotated Rastrigin"}

_PHASE_GROUPS = {
    "exchange": ("exchange",),
    "evaluate": ("evaluate",),
    "migrate and wait": ("migrate", "migration_wait"),
    "the rest": ("setup", "breed", "mutate", "reduce", "finish"),
}
_COLOURS = ("tab:orange", "tab:blue", "tab:green", "tab:gray")


def options(
    description: str | None, has_full: bool = True, **sizes: tuple[Any, Any]
) -> argparse.Namespace:
    """Each of `sizes` is a number or a list: by default, and with --full. It gets a flag too."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--out", type=Path, default="results", metavar="DIR", help="for CSV and PNG (results)"
    )
    if has_full:
        parser.add_argument("--full", action="store_true", help="at the paper's scale")
    for name, (quick, full) in sizes.items():
        nargs = "+" if isinstance(quick, list) else None
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            type=int,
            nargs=nargs,
            metavar="N",
            help=f"{quick}; in full, {full}",
        )
    chosen = parser.parse_args()
    for name, (quick, full) in sizes.items():
        if getattr(chosen, name) is None:
            setattr(chosen, name, full if has_full and chosen.full else quick)
    chosen.out.mkdir(parents=True, exist_ok=True)
    return chosen


def publish(table: Table, path: Path) -> None:
    path.write_text(table.to_csv(), encoding="utf-8")
    print(table.to_markdown())


def panels(bars: int) -> tuple[Figure, dict[str, Axes]]:
    """A panel of horizontal bars for each problem."""
    figure = Figure(figsize=(9, 1.5 + 0.3 * bars), dpi=90, layout="constrained")
    by_problem = dict(zip(PROBLEMS, figure.subplots(1, len(PROBLEMS), sharey=True), strict=True))
    for name, axes in by_problem.items():
        axes.set_title(TITLES[name])
        axes.yaxis.set_inverted(True)
        axes.spines[["top", "right"]].set_visible(False)
        axes.margins(x=0.15)
    return figure, by_problem


def save_phase_bars(
    times: Mapping[str, Mapping[str, Mapping[str, float]]], unit: str, path: Path
) -> None:
    """`times` is by problem, bar and phase."""
    figure, by_problem = panels(max(map(len, times.values())))
    for name, axes in by_problem.items():
        bars, ends = times[name], [0.0] * len(times[name])
        for (group, phases), colour in zip(_PHASE_GROUPS.items(), _COLOURS, strict=True):
            widths = [sum(by_phase[phase] for phase in phases) for by_phase in bars.values()]
            drawn = axes.barh(list(bars), widths, left=ends, color=colour, label=group)
            ends = [end + width for end, width in zip(ends, widths, strict=True)]
        axes.bar_label(drawn, [f"{end:.1f}" for end in ends], padding=3)
        axes.set(xlabel=unit, xlim=(0, 1.15 * max(ends)))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path)

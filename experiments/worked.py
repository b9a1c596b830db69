"""What the three worked studies share: the run that they vary, and their bar charts."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swkit.output.colours import THE_REST, phase_colours

RUN = {"dim": 100, "islands": 16, "generations": 200}
PROBLEMS = {"F1": "cec2013:1", "F12": "cec2013:12"}
TITLES = {"F1": "F1, sphere", "F12": "F12, rotated Rastrigin"}

_PHASE_GROUPS = {
    "exchange": ("exchange",),
    "evaluate": ("evaluate",),
    "migrate and wait": ("migrate", "migration_wait"),
    "the rest": ("setup", "breed", "mutate", "reduce", "finish"),
}
_COLOURS = phase_colours(["exchange", "evaluate", "migrate", THE_REST]).values()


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

"""The plots that are rows of bars: phases, and a sensitivity."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Final

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from swkit.output.colours import MAX_PHASES, SERIES, THE_REST, phase_colours
from swkit.output.panels import Panel, legend_below
from swsim.records.studies import Effect, Sensitivity
from swsim.reports.studies.labels import short_names

_MAX_EFFECTS: Final = 20


def rows_of(part: FigureBase, labels: Sequence[str]) -> Axes:
    """Axes with a row for each label, from the top down."""
    axes = part.subplots()
    axes.set_yticks(range(len(labels)), labels, fontsize="small")
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.grid(axis="x", alpha=0.3)
    axes.set_axisbelow(True)
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], min_n_ticks=3))
    return axes


def phase_panel(labels: Sequence[str], runs: Sequence[Mapping[str, float]], of: str = "") -> Panel:
    """A stacked bar of each run's cycles by phase. `of` says what the labels are."""
    totals = sum(map(Counter, runs), Counter[str]())
    longest = {name for name, _ in totals.most_common(MAX_PHASES)}
    rows = [dict.fromkeys(totals, 0) | dict(run) for run in runs]
    columns = {name: [row[name] for row in rows] for name in totals if name in longest}
    if rest := totals.keys() - longest:
        columns[THE_REST] = [sum(row[name] for name in rest) for row in rows]

    def draw(part: FigureBase) -> None:
        axes, ends = rows_of(part, labels), [0.0] * len(runs)
        for name, colour in phase_colours(columns).items():
            axes.barh(range(len(runs)), columns[name], left=ends, color=colour)
            ends = [end + more for end, more in zip(ends, columns[name], strict=True)]
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.set(xlabel="cycles by phase", xlim=(0, 1.03 * max(ends) or 1))
        axes.set_title(of, loc="left", fontsize="small", wrap=True)
        names = short_names(list(columns)) if columns else []
        legend_below(part, list(zip(axes.containers, names, strict=True)))

    return Panel("Cycles by phase", draw, 1.7 + 0.22 * len(runs) + 0.05 * len(columns))


def sensitivity_panel(study: Sensitivity) -> Panel:
    """A pair of bars for each parameter that matters most, and words where a run gave no figure."""
    moving = [effect for effect in study.parameters if effect.effect][:_MAX_EFFECTS]
    failing = [each for each in study.parameters if None in (each.halved.value, each.doubled.value)]
    effects = list({each.key: each for each in [*moving, *failing[:_MAX_EFFECTS]]}.values())

    def draw(part: FigureBase) -> None:
        axes = rows_of(part, [_effect_label(effect) for effect in effects] or ["no effect"])
        for way, shift, colour in zip(("halved", "doubled"), (-0.2, 0.2), SERIES, strict=False):
            runs = [getattr(effect, way) for effect in effects]
            places = [place + shift for place in range(len(effects))]
            axes.barh(places, [run.change or 0 for run in runs], 0.4, color=colour)
            for place, run in zip(places, runs, strict=True):
                if run.value is None:
                    axes.plot(0, place, "x", color=colour, ms=5)
                    words = f"  {way}: {'fails' if run.error else 'misses'}"
                    axes.text(0, place, words, color=colour, va="center", fontsize="x-small")
        axes.axvline(0, color="black", linewidth=0.8)
        low, high = axes.get_xlim()
        axes.set_xlim(low, max(high, -0.7 * low) if failing else high)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_xlabel(f"change in {study.metric_spec.label}")
        if effects:
            legend_below(part, list(zip(axes.containers, ("halved", "doubled"), strict=True)))

    return Panel("The effect of each parameter", draw, 1.5 + 0.36 * len(effects))


def _effect_label(effect: Effect) -> str:
    holds = {"ASSUMED": effect.status == "assumed", "work differs": effect.work_differs}
    notes = list(filter(holds.get, holds))
    return effect.key + (f"\n({', '.join(notes)})" if notes else "")

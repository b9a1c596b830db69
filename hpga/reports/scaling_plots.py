"""The plots of a scaling study."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.ticker import PercentFormatter

from hpga.studies.scaling import Scaling
from swkit.output.colours import SERIES
from swkit.output.panels import Panel, legend_below


def scaling_panels(study: Scaling) -> list[Panel]:
    """Time, speed-up and efficiency, each against the core groups."""
    draws = {"Simulated time": _draw_times, "Speed-up": _draw_speedups, "Efficiency": _draw_shares}
    return [
        Panel(f"{name} against core groups", partial(draw, study), 3.3)
        for name, draw in draws.items()
    ]


def _draw_times(study: Scaling, part: FigureBase) -> None:
    axes, sizes = _over_core_groups(study, part)
    axes.plot(sizes, [point.simulated_seconds * 1e3 for point in study.points], "o-")
    axes.set_ylabel("simulated time (ms)")
    if study.mode == "strong":
        axes.set_yscale("log")
    else:
        axes.set_ylim(0, axes.get_ylim()[1] * 1.1)


def _draw_speedups(study: Scaling, part: FigureBase) -> None:
    axes, sizes = _over_core_groups(study, part)
    axes.plot(sizes, [size / sizes[0] for size in sizes], "--", color="grey", label="ideal")
    axes.plot(sizes, [point.speedup for point in study.points], "o-", label="simulated")
    axes.set(ylabel="scaled speed-up" if study.mode == "weak" else "speed-up", yscale="log")
    axes.legend()


def _draw_shares(study: Scaling, part: FigureBase) -> None:
    axes, sizes = _over_core_groups(study, part)
    fields = {"efficiency": "efficiency", "communication": "communication_share"}
    fields |= {"swaps": "swap_share"} if study.mode == "strong" else {}
    for name, field in fields.items():
        axes.plot(sizes, [getattr(point, field) for point in study.points], "o-", label=name)
    axes.set_ylim(0, 1.1 * max(point.efficiency for point in study.points))
    axes.set_ylabel("efficiency; share of the time")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend_below(part, list(zip(*axes.get_legend_handles_labels(), strict=True)))


def _over_core_groups(study: Scaling, part: FigureBase) -> tuple[Axes, list[int]]:
    axes, sizes = part.subplots(), [point.core_groups for point in study.points]
    axes.set_prop_cycle(color=SERIES)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.set_xlabel("core groups")
    axes.grid(alpha=0.3)
    network = study.settings.machine.network
    chip = network.core_groups_per_chip
    for name, size in {
        "one chip": chip,
        "one supernode": chip * network.chips_per_supernode,
    }.items():
        if sizes[0] <= size <= sizes[-1]:
            axes.axvline(size, color="grey", linestyle=":")
            place = {"transform": axes.get_xaxis_transform(), "ha": "right", "va": "center"}
            axes.text(size, 0.55, name, place, rotation=90, color="grey")
    return axes, sizes

"""A scaling study as a table, a CSV file and a plot."""

from pathlib import Path
from typing import Final

from rich.console import Group, RenderableType
from rich.text import Text

from hpga.studies.scaling import Scaling, ScalingPoint
from swkit.inputs.units import counted, format_seconds
from swkit.output.plotting import plain_text, save_png
from swkit.output.terminal import plain_table
from swkit.storage.files import write_csv
from swkit.storage.results import write_record

FILES = _JSON, _CSV, _PLOT = "scaling.json", "scaling.csv", "scaling.png"

_NOTE: Final = (
    "These are simulated times. MPI ranks and threads change only how long the host takes."
)


def scaling_table(study: Scaling) -> RenderableType:
    """What `hpga scaling` prints."""
    headers = ["groups", "chips", "supernodes", "time", "speed-up", "efficiency", "comm."]
    if study.mode == "strong":
        headers.append("swaps")
    table = plain_table(*headers, numbers=range(len(headers)))
    for point in study.points:
        sizes = (f"{size:,}" for size in (point.core_groups, point.chips, point.supernodes))
        shares = (f"{share:.1%}" for share in _shares(point, study).values())
        table.add_row(
            *sizes, format_seconds(point.simulated_seconds), f"{point.speedup:,.2f}", *shares
        )
    notes = [_NOTE]
    if study.points[0].swap_share and study.points[-1].efficiency > 1:
        notes.append("Efficiency passes 100% since a core group with one island swaps nothing.")
    return Group(Text(_title(study), style="bold"), "", table, "", *notes)


def save_scaling(study: Scaling, folder: Path) -> None:
    """Write the study's `FILES` into `folder`."""
    write_record(folder / _JSON, study)
    rows = (point.model_dump().values() for point in study.points)
    write_csv(folder / _CSV, ScalingPoint.model_fields, rows)
    _save_plot(study, folder / _PLOT)


def _title(study: Scaling) -> str:
    settings = study.settings
    width = settings.placement.width
    each = "a core group" if width == 1 else f"for every {width:,} core groups"
    work = f"one island {each}" if study.mode == "weak" else counted(settings.islands, "island")
    at_most = "" if settings.target is None else "at most "
    return (
        f"{study.mode.capitalize()} scaling of {settings.problem} at D = {settings.dim}: "
        f"{work}, {at_most}{counted(settings.generations, 'generation')}"
    )


def _shares(point: ScalingPoint, study: Scaling) -> dict[str, float]:
    shares = {"efficiency": point.efficiency, "communication": point.communication_share}
    return shares | ({"swaps": point.swap_share} if study.mode == "strong" else {})


@plain_text()
def _save_plot(study: Scaling, path: Path) -> None:
    from matplotlib.figure import Figure  # Slow to load, and a table does not need it.
    from matplotlib.ticker import PercentFormatter

    points, network = study.points, study.settings.machine.network
    sizes = [point.core_groups for point in points]
    figure = Figure(figsize=(13, 4.2), layout="constrained")
    figure.suptitle(_title(study))
    times, speedups, shares = figure.subplots(1, 3)
    times.plot(sizes, [point.simulated_seconds * 1e3 for point in points], "o-")
    times.set_ylabel("simulated time (ms)")
    if study.mode == "strong":
        times.set_yscale("log")
    else:
        times.set_ylim(0, times.get_ylim()[1] * 1.1)
    speedups.plot(sizes, [size / sizes[0] for size in sizes], "--", color="grey", label="ideal")
    speedups.plot(sizes, [point.speedup for point in points], "o-", label="simulated")
    speedups.set(ylabel="scaled speed-up" if study.mode == "weak" else "speed-up", yscale="log")
    for name in _shares(points[0], study):
        shares.plot(sizes, [_shares(point, study)[name] for point in points], "o-", label=name)
    shares.set_ylim(0, 1.1 * max(point.efficiency for point in points))
    shares.set_ylabel("efficiency, and shares of the time")
    shares.yaxis.set_major_formatter(PercentFormatter(1))
    chip = network.core_groups_per_chip
    boundaries = {"one chip": chip, "one supernode": chip * network.chips_per_supernode}
    for axes in (times, speedups, shares):
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:,g}")
        axes.set_xlabel("core groups")
        axes.grid(alpha=0.3)
        for name, size in boundaries.items():
            if sizes[0] <= size <= sizes[-1]:
                axes.axvline(size, color="grey", linestyle=":")
                place = {"transform": axes.get_xaxis_transform(), "ha": "right", "va": "center"}
                axes.text(size, 0.55, name, place, rotation=90, color="grey")
    speedups.legend()
    shares.legend()
    save_png(path, figure, dpi=100)

"""A scaling study as a table, a CSV file, a plot and a page."""

from pathlib import Path
from typing import Final

from rich.console import Group, RenderableType
from rich.text import Text

from hpga.studies.scaling import Scaling, ScalingPoint
from swkit.inputs.units import counted, format_seconds
from swkit.output.blocks import Listing
from swkit.output.tables import Cell, Column, Table
from swkit.storage.files import write_csv, write_text
from swkit.storage.results import write_record

FILES = _JSON, _CSV, _PLOT, _PAGE = "scaling.json", "scaling.csv", "scaling.png", "scaling.html"

_NOTE: Final = (
    "These are simulated times. MPI ranks and threads change only how long the host takes."
)


def scaling_text(study: Scaling) -> RenderableType:
    """What `hpga scaling` prints."""
    return Group(_table(study), "", *map(Text, _findings(study)))


def save_scaling(study: Scaling, folder: Path, command: Listing) -> None:
    """Write the study's `FILES` into `folder`."""
    # These are slow to load, and a table does not need them.
    from hpga.reports.scaling_plots import scaling_panels
    from swkit.output.panels import figure_of
    from swkit.output.plotting import save_figure
    from swsim.internal import study_page

    write_record(folder / _JSON, study)
    rows = (point.model_dump().values() for point in study.points)
    write_csv(folder / _CSV, ScalingPoint.model_fields, rows)
    title, panels = _title(study), scaling_panels(study)
    save_figure(folder / _PLOT, figure_of(panels, title), dpi=100)
    write_text(
        folder / _PAGE, study_page(title, _findings(study), [_table(study)], panels, command)
    )


def _table(study: Scaling) -> Table:
    columns = [Column(name, ",d") for name in ("groups", "chips", "supernodes")]
    columns += [Column("time", "s"), Column("speed-up", ",.2f")]
    shares = {"efficiency": "efficiency", "comm.": "communication_share"}
    shares |= {"swaps": "swap_share"} if study.mode == "strong" else {}
    rows: list[list[Cell]] = [
        [
            *(point.core_groups, point.chips, point.supernodes),
            *(format_seconds(point.simulated_seconds), point.speedup),
            *(getattr(point, field) for field in shares.values()),
        ]
        for point in study.points
    ]
    return Table(_title(study), columns + [Column(name, ".1%") for name in shares], rows)


def _findings(study: Scaling) -> list[str]:
    first, last = study.points[0], study.points[-1]
    findings = []
    if first is not last:
        findings.append(
            f"From {first.core_groups:,} to {last.core_groups:,} core groups, the efficiency is "
            f"{last.efficiency:.1%}, and communication goes from {first.communication_share:.1%} "
            f"to {last.communication_share:.1%} of the time."
        )
    if first.swap_share and last.efficiency > 1:
        findings.append("Efficiency passes 100% since a core group with one island swaps nothing.")
    return [*findings, _NOTE]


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

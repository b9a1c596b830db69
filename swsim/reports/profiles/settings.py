"""What the run was given: its settings, its machine, and what that machine only assumes."""

from typing import Final

from swkit.inputs.units import counted
from swkit.output.blocks import Block, ReportSection
from swkit.output.tables import Cell, Column, Table
from swsim.machine.description import Machine
from swsim.reports.machines import parameter_rows
from swsim.reports.profiles.profile import Profile

_PART_TITLES: Final = {
    "clock_hz": "Clock and mesh",
    "mesh": "Clock and mesh",
    "cpe": "CPE",
    "mpe": "MPE",
    "regbus": "Register buses",
    "barrier": "Barriers",
    "memory": "Main memory",
    "dma": "DMA",
    "network": "Network",
    "energy": "Energy",
    "area": "Area",
}
_PARAMETER: Final = (
    Column("parameter", width=0.3),
    Column("value", ",.12g", 0.12),
    Column("unit", None, 0.11),
)


def assumed_section(profile: Profile) -> ReportSection:
    """The assumed parameters, and how much of the total rests on them."""
    title, machine = "Assumed parameters", profile.result.settings.machine
    rows = [
        [row["key"], row["value"], row["unit"], row["source"]]
        for row in parameter_rows(machine)
        if row["status"] == "assumed"
    ]
    if not rows:
        return ReportSection(title, ["Every parameter of this machine is published or fitted."])
    cycles = profile.result.cycles
    note = (
        f"Of the total, {cycles.assumed_share:.1%} rests on assumed parameters: those "
        f"that are neither published nor fitted to measurements. This machine has "
        f"{counted(len(rows), 'such parameter')}. A run need not use them all; the sensitivity "
        "command ranks them by their effect."
    )
    if (declared_share := cycles.declared_share) is not None:
        note += (
            f" Whatever the parameters, {declared_share:.1%} rests on operation counts or cycles "
            "that the program declares, which no instruction has confirmed."
        )
    table = Table("What is assumed, and why", [*_PARAMETER, Column("basis", width=0.47)], rows)
    return ReportSection(title, [note, table])


def settings_section(profile: Profile) -> ReportSection:
    """The command that repeats the run, and the settings that it used."""
    widths = {"setting": 0.22, "value": 0.2, "meaning": 0.58}
    columns = [Column(name, width=width) for name, width in widths.items()]
    rows = [[key, str(value), meaning] for key, value, meaning in profile.settings]
    blocks: list[Block] = [profile.command, *filter(None, [profile.machine_file])]
    return ReportSection("Settings", [*blocks, Table("Resolved settings", columns, rows)])


def machine_section(machine: Machine) -> ReportSection:
    """Every parameter, in a table for each part of the machine, so that each fits a page."""
    columns = [*_PARAMETER, Column("status", width=0.1), Column("meaning", width=0.37)]
    parts: dict[str, list[list[Cell]]] = {}
    for row in parameter_rows(machine):
        part = row["key"].partition(".")[0]
        cells = [row[name] for name in ("key", "value", "unit", "status", "meaning")]
        parts.setdefault(_PART_TITLES.get(part, part), []).append(cells)
    tables = [Table(title, columns, rows) for title, rows in parts.items()]
    return ReportSection(f"The machine: {machine.name}", tables)

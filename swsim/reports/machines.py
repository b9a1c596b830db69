"""A machine's parameters, with where each comes from."""

from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from swkit.output.tables import Column
from swsim.machine.description import PARAMETERS, Machine

_STATUS_STYLES = {"published": "green", "fitted": "cyan", "assumed": "yellow"}


def parameter_rows(machine: Machine) -> list[dict[str, Any]]:
    """The key, value, unit, meaning, status and source of each parameter."""
    return [
        {"key": key, "value": machine[key], **vars(parameter), **vars(machine.provenance[key])}
        for key, parameter in PARAMETERS.items()
    ]


def parameter_list(machine: Machine) -> RenderableType:
    """What `swsim machine show` prints."""
    entries: list[RenderableType] = []
    for row in parameter_rows(machine):
        unit = "" if row["unit"] in ("count", "switch") else f" {row['unit']}"
        setting = f"{row['key']} = {Column('value').show(row['value'])}{unit}"
        status = row["status"], _STATUS_STYLES[row["status"]]
        entries.append(Text.assemble((setting, "bold"), "   ", status, f": {row['source']}"))
        entries.append(Padding(Text(row["meaning"]), (0, 0, 0, 4)))
    return Group(*entries)

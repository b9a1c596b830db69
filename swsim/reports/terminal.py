"""Tables for the terminal that both commands use."""

from collections.abc import Mapping
from pathlib import PurePath

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from swkit.inputs.units import counted, format_seconds
from swkit.output.terminal import plain_table
from swsim.records.results import CriticalPath, Cycles

_BAR_WIDTH = 24
_MAX_CORES, _MAX_LINES = 5, 8


def time_facts(cycles: Cycles, simulated_seconds: float) -> dict[str, str]:
    """The total, and what it rests on, as rows for `facts_table`."""
    declared = "not recorded by the release that began this run"
    if cycles.declared_share is not None:
        declared = f"{cycles.declared_share:.1%} rest on counts or cycles that the program states"
    return {
        "Simulated time": f"{cycles.total:,} cycles = {format_seconds(simulated_seconds)}",
        "Assumed share": f"{cycles.assumed_share:.1%} of them rest on assumed parameters",
        "Declared share": declared,
    }


def cycle_tables(cycles: Cycles, phases_of: str, causes_of: str) -> RenderableType:
    return Group(
        _shares(f"Phase ({phases_of})", cycles.by_phase, cycles.total),
        "",
        _shares(f"Cause ({causes_of})", cycles.by_cause, cycles.total),
    )


def critical_path_tables(path: CriticalPath | None) -> list[RenderableType]:
    """Nothing for a run that was not traced."""
    if path is None:
        return []
    causes = {cause: cycles for cause, cycles in path.by_cause.items() if cycles}
    cores = dict(list(path.by_core.items())[:_MAX_CORES])
    if others := len(path.by_core) - len(cores):
        cores[counted(others, "other core")] = path.length - sum(cores.values())
    lines = plain_table("Line", "cycles", "share", "cause", "", numbers=(1, 2))
    lines.columns[0].min_width, lines.columns[1].min_width = 22, len(f"{path.length:,}")
    for each in path.by_line[:_MAX_LINES]:
        place = f"{PurePath(each.file).name}:{each.line}" if each.line else "-"
        share = f"{each.cycles / path.length:.1%}"
        lines.add_row(Text(place), f"{each.cycles:,}", share, each.cause, Text(each.text))
    title = Text(f"Critical path: {counted(path.length, 'cycle')}", style="bold")
    by_cause, by_core = _shares("Cause", causes, path.length), _shares("Core", cores, path.length)
    return ["", title, "", by_cause, "", by_core, "", lines]


def _shares(title: str, parts: Mapping[str, float], total: int) -> Table:
    table = plain_table(title, "cycles", "share", "", numbers=(1, 2))
    table.columns[0].min_width, table.columns[1].min_width = 22, len(f"{total:,}")
    for name, cycles in parts.items():
        share = cycles / max(total, 1)
        bar = Text("#" * round(share * _BAR_WIDTH), style="cyan")
        table.add_row(Text(name), f"{cycles:,.0f}", f"{share:.1%}", bar)
    return table

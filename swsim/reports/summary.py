"""The result of a run, as both commands print it."""

from collections.abc import Mapping
from pathlib import PurePath

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from swkit.inputs.units import counted, format_seconds, format_si
from swkit.output.terminal import facts_table, plain_table
from swsim.records.bottleneck import hardware_limit, share_in_play
from swsim.records.ledger import listed_causes
from swsim.records.resources import RESOURCES
from swsim.records.results import CriticalPath, Result, TimedResult
from swsim.reports.c_summary import instruction_tables
from swsim.reports.c_wording import ending

_BAR_WIDTH = 24
_MAX_CORES, _MAX_LINES = 5, 8


def result_summary(
    result: TimedResult,
    heading: RenderableType,
    outcome: Mapping[str, str],
    details: Mapping[str, str],
    *,
    phases_of: str,
    causes_of: str,
) -> RenderableType:
    """A run in the terminal: its facts, its cycles, its use of the hardware, any critical path.

    The facts are `outcome`, then the simulated time and what it rests on, then `details`.
    `phases_of` and `causes_of` say whose cycles the two tables divide up, as in "mean CPE".
    """
    cycles, seconds = result.cycles, format_seconds(result.simulated_seconds)
    declared = "not recorded by the release that began this run"
    if cycles.declared_share is not None:
        declared = f"{cycles.declared_share:.1%} rest on counts or cycles that the program states"
    time = {
        "Simulated time": f"{cycles.total:,} cycles = {seconds}",
        "Assumed share": f"{cycles.assumed_share:.1%} of them rest on assumed parameters",
        "Declared share": declared,
    }
    if energy := result.energy:
        time["Energy"] = (
            f"{format_si(energy.joules, 'J')} at {format_si(energy.watts, 'W')}; "
            f"{energy.assumed_share:.0%} rests on assumed prices"
        )
    facts = facts_table({**outcome, **time, **details})
    phases = _shares(f"Phase ({phases_of})", cycles.by_phase, cycles.total)
    by_cause = {cause: cycles.by_cause[cause] for cause in listed_causes(cycles.by_cause)}
    causes = _shares(f"Cause ({causes_of})", by_cause, cycles.total)
    path = _critical_path_tables(result.critical_path) if result.critical_path else []
    return Group(heading, "", facts, "", phases, "", causes, *_resources(result), *path)


def program_summary(result: Result) -> RenderableType:
    """What `swsim run` prints."""
    settings, facts = result.settings, {}
    peaks = [core.ldm_peak_bytes for core in result.cores if core.ldm_peak_bytes is not None]
    if peaks:
        facts["LDM"] = f"{max(peaks):,} of {settings.machine.cpe.ldm_bytes:,} bytes at the peak"
    groups = counted(len({core.core_group for core in result.cores}), "core group")
    heading = Text(f"{settings.program} on {groups} of {settings.machine.name}", style="bold")
    whose = "mean CPE" if peaks else "mean MPE"
    outcome = {"Exit status": ending(result)} if settings.c else {}
    common = result_summary(result, heading, outcome, facts, phases_of=whose, causes_of=whose)
    # What a C program printed last may not have ended its line.
    return Group(*([""] if settings.c else []), common, *instruction_tables(result))


def _resources(result: TimedResult) -> list[RenderableType]:
    table = plain_table(
        "Resource (busiest)", "cycles", "share", "of kernels", "", numbers=(1, 2, 3)
    )
    total = result.cycles.total
    table.columns[0].min_width, table.columns[1].min_width = 22, len(f"{total:,}")
    for name, share in result.utilisation.items():
        in_play = share_in_play(result, name)
        is_network = name in RESOURCES and RESOURCES[name].family == "network"
        figures = f"{share * total:,.0f}", f"{share:.1%}", "" if is_network else f"{in_play:.1%}"
        table.add_row(Text(name), *figures, Text("#" * round(in_play * _BAR_WIDTH), style="cyan"))
    parts: list[RenderableType] = ["", table] if table.rows else []
    return [*parts, "", Text(sentences)] if (sentences := hardware_limit(result)) else parts


def _critical_path_tables(path: CriticalPath) -> list[RenderableType]:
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

"""What a summary adds for C and assembly: the spawns, the top of the profile, and the warnings."""

from collections.abc import Sequence
from typing import Final

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from swkit.inputs.units import counted
from swkit.output.terminal import plain_table
from swsim.records.results import CodeProfile, Result, Spawn
from swsim.reports.c_wording import (
    main_causes,
    place,
    rows_of,
    spawn_groups,
    total_cycles,
    warning_lines,
)

_MOST_SPAWNS, _MOST_ROWS, _MOST_WARNINGS = 8, 5, 10
_LEAST_SHARE: Final = 0.01
_TEXT_WIDTH: Final = 60


def instruction_tables(result: Result) -> list[RenderableType]:
    """Each after an empty line. There are none unless C or assembly ran."""
    parts: list[RenderableType] = []
    if result.spawns:
        parts.append(_spawns(result.spawns))
    if result.profile and result.profile.functions:
        parts += _profile(result.profile)
    if lines := warning_lines(result):
        if len(lines) > _MOST_WARNINGS:
            rest = counted(len(lines) - _MOST_WARNINGS, "more warning")
            lines[_MOST_WARNINGS:] = [f"and {rest}, which --json and the report list"]
        parts.append(Text("\n".join(lines)))
    return [each for part in parts for each in ("", part)]


def _spawns(spawns: Sequence[Spawn]) -> Table:
    if len(spawns) <= _MOST_SPAWNS:
        table = plain_table("Spawn", "cycles", "from cycle", "core group", numbers=(1, 2, 3))
        for each in spawns:
            figures = each.cycles, each.start, each.core_group
            table.add_row(Text(each.function), *(f"{figure:,}" for figure in figures))
    else:
        table = plain_table("Spawns of", "cycles", "spawns", "least", "most", numbers=range(1, 5))
        groups = spawn_groups(spawns)
        shown = [*groups[:_MOST_SPAWNS]]
        if rest := groups[_MOST_SPAWNS:]:
            cycles = [each for group in rest for each in group.cycles]
            shown.append(rest[0]._replace(function=counted(len(rest), "other"), cycles=cycles))
        for function, cycles in shown:
            totals = (f"{of(cycles):,}" for of in (sum, len, min, max))
            table.add_row(Text(function), *totals)
    table.columns[0].min_width = 22
    return table


def _profile(profile: CodeProfile) -> list[Table]:
    """Of the CPEs, unless none ran."""
    core = "cpe" if rows_of(profile.functions, "cpe") else "mpe"
    total = total_cycles(profile, core)
    whose = f"{core.upper()} time"
    functions = plain_table(f"Function ({whose})", "share", "IPC", "of peak", "", numbers=(1, 2, 3))
    lines = plain_table(f"Line ({whose})", "share", "mostly", "", numbers=(1,))
    for row in rows_of(profile.functions, core)[:_MOST_ROWS]:
        if (share := row.cycles / total) >= _LEAST_SHARE:
            figures = (
                f"{share:.1%}",
                f"{row.instructions_per_cycle:.2f}",
                f"{row.share_of_peak:.1%}",
            )
            functions.add_row(Text(row.function), *figures, main_causes(row.by_cause, 2))
    for row in [row for row in rows_of(profile.lines, core) if row.file][:_MOST_ROWS]:
        if (share := row.cycles / total) >= _LEAST_SHARE:
            text = Text(" ".join(row.text.split()))
            text.truncate(_TEXT_WIDTH, overflow="ellipsis")
            cause = max(row.by_cause, key=row.by_cause.__getitem__)
            lines.add_row(Text(place(row)), f"{share:.1%}", cause, text)
    functions.columns[0].min_width = lines.columns[0].min_width = 22
    return [table for table in (functions, lines) if table.rows]

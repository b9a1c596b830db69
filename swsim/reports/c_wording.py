"""What the summary and the report both say of C and assembly."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from swkit.inputs.units import counted
from swsim.records.results import CodeProfile, ProfileRow, ProgramWarning, Result, Spawn


class SpawnGroup(NamedTuple):
    """All the spawns of one function."""

    function: str
    cycles: list[int]
    """Of each."""


def ending(result: Result) -> str:
    """How a C program ended."""
    if result.exit_status is None:
        joins = result.settings.c and result.settings.c.spawns
        return f"none: stopped after {counted(joins, 'spawn')}, as asked" if joins else "none"
    return f"{result.exit_status}: the program reports a failure" if result.exit_status else "0"


def spawn_groups(spawns: Sequence[Spawn]) -> list[SpawnGroup]:
    """The one with the most cycles first."""
    cycles = defaultdict(list)
    for spawn in spawns:
        cycles[spawn.function].append(spawn.cycles)
    return sorted(map(SpawnGroup._make, cycles.items()), key=lambda group: -sum(group.cycles))


def warning_lines(result: Result) -> list[str]:
    """A line for each of its warnings, in the form of a compiler's."""
    return [
        f"{warning_place(each)}: warning: {each.message} "
        f"({'once,' if each.count == 1 else f'{each.count:,} times, first'} on {each.core} "
        f"at cycle {each.cycle:,})"
        for each in result.warnings
    ]


def warning_place(warning: ProgramWarning) -> str:
    """Its file and line."""
    return f"{warning.file}:{warning.line}" if warning.file else "library"


def place(row: ProfileRow) -> str:
    """Its file and lines."""
    if not row.file:
        return "library"
    return f"{row.file}:{row.line}" + (f"-{row.last_line}" if row.last_line > row.line else "")


def main_causes(by_cause: Mapping[str, float], most: int) -> str:
    """The largest with their shares, as in "dma_wait 80%, compute 12%"."""
    total = sum(by_cause.values()) or 1
    largest = sorted(by_cause.items(), key=lambda item: -item[1])[:most]
    return ", ".join(f"{cause} {n / total:.0%}" for cause, n in largest if n / total >= 0.01)


def rows_of(rows: Sequence[ProfileRow], core: str) -> list[ProfileRow]:
    """Those of one kind of core."""
    return [row for row in rows if row.core == core]


def total_cycles(profile: CodeProfile, core: str) -> int:
    """Of one kind of core. It is at least 1, to divide by."""
    return max(sum(row.cycles for row in rows_of(profile.functions, core)), 1)

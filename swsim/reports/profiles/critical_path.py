"""The critical path of a traced run: by cause, core and source line."""

from collections.abc import Sequence
from typing import Final

from swkit.output.blocks import Bars, ReportSection
from swkit.output.tables import Cell, Column, Table
from swsim.records.results import CriticalPath
from swsim.reports.profiles.cycles import cause_bar, cause_label
from swsim.reports.profiles.profile import short_location

_MAX_ROWS: Final = 10


def critical_path_section(path: CriticalPath) -> ReportSection:
    """A bar of the path's causes, and its largest parts by cause, core and line."""
    note = (
        "This is the chain of work and waits that set the finish time. It is "
        f"{path.length:,} cycles long, and shares are of that."
    )
    causes = [(cause_label(cause), cycles) for cause, cycles in path.by_cause.items() if cycles]
    lines = [
        (
            short_location(each.file, each.line) if each.line else "no line",
            each.cycles,
            cause_label(each.cause),
            each.text,
        )
        for each in path.by_line
    ]
    details = Column("cause"), Column("source", width=0.42)
    blocks = (
        note,
        Bars([cause_bar("critical path", path.by_cause, path.length)]),
        _largest("cause", causes, path.length),
        _largest("core", list(path.by_core.items()), path.length),
        _largest("line", lines, path.length, *details),
    )
    return ReportSection("Critical path", blocks)


def _largest(
    kind: str,
    parts: Sequence[tuple[str, int, *tuple[str, ...]]],
    length: int,
    *details: Column,
) -> Table:
    """Each part is a name, cycles and details. One last row gathers all the small ones."""
    ranked = sorted(parts, key=lambda part: -part[1])
    if len(ranked) > _MAX_ROWS + 1:
        small = ranked[_MAX_ROWS:]
        blanks = ("",) * len(details)
        ranked[_MAX_ROWS:] = [(f"{len(small):,} more", sum(part[1] for part in small), *blanks)]
    rows: list[list[Cell]] = [
        [name, cycles, 100 * cycles / max(length, 1), *rest] for name, cycles, *rest in ranked
    ]
    columns = [Column(kind), Column("cycles", ",d"), Column("%", ".1f"), *details]
    return Table(f"Critical path by {kind}", columns, rows)

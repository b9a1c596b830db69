"""The sections for C and assembly: warnings, spawns, and the profile by function, loop and line."""

from collections.abc import Sequence
from typing import Final

from swkit.inputs.units import counted
from swkit.output.blocks import Bars, Block, ReportSection
from swkit.output.tables import Cell, Column, Table
from swsim.records.results import CodeProfile, ProfileRow, ProgramWarning, Result
from swsim.reports.c_wording import (
    main_causes,
    place,
    rows_of,
    spawn_groups,
    total_cycles,
    warning_place,
)
from swsim.reports.profiles.cycles import cause_bar, cause_label

_MOST_ROWS, _MOST_MPE_ROWS, _MOST_BARS, _MOST_SPAWNS = 15, 6, 8, 20
_LEAST_SHARE: Final = 0.001
_MOST_SOURCE_CHARACTERS: Final = 120
_SHARES: Final = Column("cycles", ",d"), Column("%", ".1f")
_RATES: Final = Column("IPC", ".2f"), Column("GFlop/s", ",.1f"), Column("% of peak", ".1f")
_SOURCE: Final = Column("source", width=0.36, is_code=True)


def instruction_sections(result: Result) -> list[ReportSection]:
    """There are none unless C or assembly ran."""
    sections = [_warnings(result.warnings)] if result.warnings else []
    if result.spawns:
        sections.append(_spawns(result))
    if profile := result.profile:
        if rows_of(profile.functions, "cpe"):
            sections.append(ReportSection("Profile of the CPEs", _of_cpes(result, profile)))
        if rows_of(profile.functions, "mpe"):
            sections.append(ReportSection("Profile of the MPE", _of_mpe(profile)))
    return sections


def _warnings(warnings: Sequence[ProgramWarning]) -> ReportSection:
    columns = [Column("line"), Column("times", ",d"), Column("first on"), Column("at cycle", ",d")]
    rows: list[list[Cell]] = [
        [warning_place(each), each.count, each.core, each.cycle, each.message] for each in warnings
    ]
    table = Table("What the program did", [*columns, Column("warning", width=0.5)], rows)
    return ReportSection("Warnings", ["The chip lets these pass, but they may be mistakes.", table])


def _spawns(result: Result) -> ReportSection:
    note = (
        "A spawn's cycles run from its CPEs' start until the last of them finishes, without the "
        "MPE's cost of spawn and join."
    )
    spawns, groups = result.spawns, spawn_groups(result.spawns)
    blocks: list[Block] = [note]
    if len(spawns) > len(groups) or len(spawns) > _MOST_SPAWNS:
        names = ("spawns", "cycles", "least", "mean", "most")
        totals: list[list[Cell]] = [
            [function, len(each), sum(each), min(each), sum(each) / len(each), max(each)]
            for function, each in groups
        ]
        columns = [Column("function"), *(Column(name, ",.0f") for name in names)]
        blocks.append(Table("Spawns by function", columns, totals))
    if len(spawns) <= _MOST_SPAWNS:
        headings = ("core group", "from cycle", "cycles")
        columns = [Column("function"), *(Column(name, ",d") for name in headings)]
        rows: list[list[Cell]] = [[s.function, s.core_group, s.start, s.cycles] for s in spawns]
        blocks.append(Table("Each spawn", columns, rows))
    return ReportSection("Spawns", blocks)


def _of_cpes(result: Result, profile: CodeProfile) -> list[Block]:
    total = total_cycles(profile, "cpe")
    note = (
        f"Cycles and counts are summed over the CPEs, and shares are of the {total:,} cycles that "
        "they spent in C and assembly. A row leaves out the functions that it calls, and a loop "
        "has the loops within it. IPC is instructions a cycle, of at most "
        f"{result.settings.machine.cpe.issue_width}. GFlop/s is the rate of all those CPEs while "
        "they are in that code, and the peak is a vector multiply-add in every cycle. Spills are "
        "loads and stores that make up for a lack of registers. A direct access is a load or store "
        "of main memory."
    )
    functions, loops, lines = (
        _largest(rows_of(rows, "cpe"), total, _MOST_ROWS)
        for rows in (profile.functions, profile.loops, _own(profile.lines))
    )
    bars = [cause_bar(row.function, row.by_cause, total) for row in functions[:_MOST_BARS]]
    by_function = [[_function_name(r), *_figures(r, total), _causes(r, 3)] for r in functions]
    by_loop = [[f"{place(r)} in {r.function}", *_figures(r, total), _causes(r, 3)] for r in loops]
    by_line = [[r.file, r.line, *_figures(r, total), _causes(r, 1), _source(r)] for r in lines]
    columns = [*_SHARES, *_RATES, Column("spills", ",d"), Column("direct", ",d"), Column("mostly")]
    # A narrow column would break FILE:LINE within its number.
    where = Column("file", width=0.16), Column("line", "d")
    source = Column("source", width=0.25, is_code=True)
    tables = [
        Table("CPEs, by function", [Column("function"), *columns], by_function),
        Table("CPEs, by loop", [Column("loop"), *columns], by_loop),
        Table("CPEs, by line", [*where, *columns, source], by_line),
        _direct_accesses(rows_of(profile.lines, "cpe"), total),
    ]
    return [note, Bars(bars), *(table for table in tables if table.rows)]


def _of_mpe(profile: CodeProfile) -> list[Block]:
    total = total_cycles(profile, "mpe")
    note = (
        f"Shares are of the {counted(total, 'cycle')} of the MPE's threads, with their waits. "
        "The MPE's timing is assumed."
    )
    columns = [*_SHARES, _RATES[0], Column("mostly")]

    def figures(row: ProfileRow) -> list[Cell]:
        return [row.cycles, 100 * row.cycles / total, row.instructions_per_cycle, _causes(row)]

    functions, lines = (
        _largest(rows_of(rows, "mpe"), total, _MOST_MPE_ROWS)
        for rows in (profile.functions, _own(profile.lines))
    )
    by_function = [[_function_name(row), *figures(row)] for row in functions]
    by_line = [[place(row), *figures(row), _source(row)] for row in lines]
    tables = [
        Table("MPE, by function", [Column("function"), *columns], by_function),
        Table("MPE, by line", [Column("line"), *columns, _SOURCE], by_line),
    ]
    return [note, *(table for table in tables if table.rows)]


def _own(lines: Sequence[ProfileRow]) -> list[ProfileRow]:
    """The library has no lines, and is among the functions."""
    return [row for row in lines if row.file]


def _largest(rows: Sequence[ProfileRow], total: int, most: int) -> list[ProfileRow]:
    return [row for row in rows[:most] if row.cycles >= _LEAST_SHARE * total]


def _figures(row: ProfileRow, total: int) -> list[Cell]:
    rates = row.instructions_per_cycle, row.gflops, 100 * row.share_of_peak
    return [row.cycles, 100 * row.cycles / total, *rates, row.spills, row.direct_accesses]


def _direct_accesses(lines: Sequence[ProfileRow], total: int) -> Table:
    waits = [(row.by_cause.get("direct_access", 0), row) for row in lines if row.direct_accesses]
    rows: list[list[Cell]] = [
        [_line_name(row), row.direct_accesses, cycles, 100 * cycles / total, _source(row)]
        for cycles, row in sorted(waits, key=lambda pair: -pair[0])[:_MOST_ROWS]
    ]
    columns = [Column("line"), Column("accesses", ",d"), *_SHARES]
    source = Column("source", width=0.5, is_code=True)
    return Table("Direct loads and stores, which a DMA could replace", [*columns, source], rows)


def _function_name(row: ProfileRow) -> str:
    return f"{row.function} ({row.file or 'library'})"


def _line_name(row: ProfileRow) -> str:
    return place(row) if row.file else _function_name(row)


def _causes(row: ProfileRow, most: int = 2) -> str:
    return main_causes({cause_label(cause): n for cause, n in row.by_cause.items()}, most)


def _source(row: ProfileRow) -> str:
    text = " ".join(row.text.split())
    return text if len(text) <= _MOST_SOURCE_CHARACTERS else f"{text[:_MOST_SOURCE_CHARACTERS]}..."

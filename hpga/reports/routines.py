"""Which routines a run's cores spent their time in, and why those stalled."""

from collections.abc import Sequence
from typing import Final, NamedTuple

from rich.console import RenderableType
from rich.text import Text

from hpga.runs.result import Result, RoutineCycles
from swkit.output.blocks import Block, ReportSection
from swkit.output.tables import Column, Table
from swkit.output.terminal import plain_table

_ROWS_IN_A_REPORT, _ROWS_IN_A_TERMINAL = 12, 5
_LEAST_SHARE: Final = 0.002
_CORES: Final = {"cpe": "mean CPE", "mpe": "mean MPE"}
_WHY: Final = {
    "dependence": "waiting for an earlier result",
    "busy_pipe": "waiting for the divider",
    "branch": "taken branches",
    "barrier": "waiting at a barrier",
    "dma_wait": "waiting for DMA",
    "send_stall": "a full send buffer",
    "receive_stall": "waiting for a packet",
    "direct_access": "cache misses",
}
# One CPE waits for each tile, and the others for that one.
_WHY_IN: Final = {("next_tile", "barrier"): "waiting for the tile's DMA"}


class _HotRoutine(NamedTuple):
    name: str
    share: float
    """Of the run, on the mean core of its kind."""
    instructions_per_cycle: float
    stalls: str


def routines_section(result: Result) -> list[ReportSection]:
    """None if the result lists no routine."""
    columns = [
        Column("routine", is_code=True),
        Column("share of the run", ".1%"),
        Column("instructions a cycle", ".2f"),
        Column("why it stalls", width=0.45),
    ]
    tables: list[Block] = [
        Table(f"The hottest routines of the {title}", columns, rows[:_ROWS_IN_A_REPORT])
        for core, title in _CORES.items()
        if (rows := _hottest(result, core))
    ]
    note = (
        "The cycles are those of this C, from hpga/routines. A routine has the time of all that "
        "was inlined into it, and not that of what it calls. A stall is a cycle in which nothing "
        "issues. The rest of the run is spent between routines: at the barrier that ends each "
        "step, in migration, or idle."
    )
    return [ReportSection("Routines", [note, *tables])] if tables else []


def routine_findings(result: Result) -> list[str]:
    """A sentence on the hottest, if there is one."""
    ranked = [(row, title) for core, title in _CORES.items() for row in _hottest(result, core)]
    if not ranked:
        return []
    row, title = max(ranked, key=lambda each: each[0].share)
    stalls = f", and stalls for: {row.stalls}" if row.stalls else ""
    return [
        f"The hottest routine is {row.name}, with {row.share:.0%} of the {title}'s time. It issues "
        f"{row.instructions_per_cycle:.2f} instructions a cycle{stalls}."
    ]


def routine_tables(result: Result) -> list[RenderableType]:
    """For the terminal, each after an empty line."""
    parts: list[RenderableType] = []
    for core, title in _CORES.items():
        if rows := _hottest(result, core)[:_ROWS_IN_A_TERMINAL]:
            table = plain_table(f"Routine ({title})", "share", "IPC", "stalls", numbers=(1, 2))
            for name, share, per_cycle, stalls in rows:
                table.add_row(Text(name), f"{share:.1%}", f"{per_cycle:.2f}", stalls)
            parts += ["", table]
    return parts


def _hottest(result: Result, core: str) -> Sequence[_HotRoutine]:
    settings = result.settings
    cores = settings.placement.core_groups * (settings.machine.mesh.size if core == "cpe" else 1)
    return [
        _HotRoutine(each.function, share, each.instructions / each.cycles, _stalls(each))
        for each in result.routines
        if each.core == core
        and (share := each.cycles / cores / result.cycles.total) >= _LEAST_SHARE
    ]


def _stalls(routine: RoutineCycles) -> str:
    """The two largest, as shares of the routine's own time."""
    stalls = [(cycles, cause) for cause, cycles in routine.by_cause.items() if cause != "compute"]
    return ", ".join(
        f"{_WHY_IN.get((routine.function, cause), _WHY.get(cause, cause))} {share:.0%}"
        for cycles, cause in sorted(stalls, reverse=True)[:2]
        if (share := cycles / routine.cycles) >= 0.02
    )

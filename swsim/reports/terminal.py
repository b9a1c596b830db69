"""Tables for the terminal that both commands use."""

from collections.abc import Iterable, Mapping

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from swsim.records.results import Cycles
from swsim.support.units import format_seconds

_BAR_WIDTH = 24


def plain_table(*headers: str, numbers: Iterable[int] = ()) -> Table:
    """A table without rules. The columns at the places in `numbers` align right."""
    table = Table(box=None, pad_edge=False, header_style="bold")
    for place, header in enumerate(headers):
        table.add_column(header, justify="right" if place in numbers else "left", overflow="fold")
    return table


def facts_table(facts: Mapping[str, str]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for name, fact in facts.items():
        table.add_row(name, Text(fact))
    return table


def time_facts(cycles: Cycles, simulated_seconds: float) -> dict[str, str]:
    return {
        "Simulated time": f"{cycles.total:,} cycles = {format_seconds(simulated_seconds)}",
        "Assumed share": f"{cycles.assumed_share:.1%} of them rest on assumed parameters",
    }


def cycle_tables(cycles: Cycles, phases_of: str, causes_of: str) -> RenderableType:
    return Group(
        _shares(f"Phase ({phases_of})", cycles.by_phase, cycles.total),
        "",
        _shares(f"Cause ({causes_of})", cycles.by_cause, cycles.total),
    )


def _shares(title: str, parts: Mapping[str, float], total: int) -> Table:
    table = plain_table(title, "cycles", "share", "", numbers=(1, 2))
    table.columns[0].min_width, table.columns[1].min_width = 22, len(f"{total:,}")
    for name, cycles in parts.items():
        share = cycles / max(total, 1)
        bar = Text("#" * round(share * _BAR_WIDTH), style="cyan")
        table.add_row(Text(name), f"{cycles:,.0f}", f"{share:.1%}", bar)
    return table

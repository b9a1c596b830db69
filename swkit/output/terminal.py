"""Tables for a person at a terminal."""

from collections.abc import Iterable, Mapping

from rich.table import Table
from rich.text import Text


def plain_table(*headers: str, numbers: Iterable[int] = ()) -> Table:
    """A table without rules. The columns at the places in `numbers` align right."""
    table = Table(box=None, pad_edge=False, header_style="bold")
    for place, header in enumerate(headers):
        table.add_column(header, justify="right" if place in numbers else "left", overflow="fold")
    return table


def facts_table(facts: Mapping[str, str]) -> Table:
    """Two columns with no headings: each name in bold, and its fact."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for name, fact in facts.items():
        table.add_row(name, Text(fact))
    return table

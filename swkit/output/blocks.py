"""What a report is made of. A figure appears only in HTML, so its numbers are in a table too."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from swkit.output.tables import Table


class BarSegment(NamedTuple):
    """One coloured part of a stacked bar."""

    label: str
    share: float
    """Of the full width."""
    css_class: str
    """A class of the style sheet."""


class Bar(NamedTuple):
    """One stacked bar, with a label before it and a figure after it."""

    label: str
    segments: Sequence[BarSegment]
    figure: str


@dataclass(frozen=True)
class Bars:
    """Stacked bars, with a legend of their segments."""

    bars: Sequence[Bar]

    @property
    def legend(self) -> dict[str, str]:
        """The CSS class of each label that has a visible segment."""
        parts = (part for bar in self.bars for part in bar.segments)
        return {part.label: part.css_class for part in parts if part.share}


@dataclass(frozen=True)
class HeatMaps:
    """Tables with a row for each row of the mesh: its number, then a percentage for each CPE."""

    tables: Sequence[Table]
    css_class: str

    @property
    def darkest(self) -> float:
        """The percentage that gets the darkest shade in all the maps.

        It is at least 1, so that a trifle never looks alarming.
        """
        return max(1, *(max(self.values(table)) for table in self.tables))

    @staticmethod
    def values(table: Table) -> list[float]:
        """The percentages in a table, row by row."""
        return [float(cell or 0) for row in table.rows for cell in row[1:]]


@dataclass(frozen=True)
class Plot:
    """A figure, with a description for readers who cannot see it."""

    description: str
    draw_svg: Callable[[], bytes]
    """Called only for HTML, since Matplotlib is slow to load. Draw it on white: a dark page
    inverts its lightness."""
    draw_narrow_svg: Callable[[], bytes] | None = None
    """The same, about 4 inches wide, for a phone. Without it the wide one is shrunk."""


@dataclass(frozen=True)
class Listing:
    """Text to copy, exactly as it is."""

    title: str
    text: str


Block = str | Table | Bars | HeatMaps | Plot | Listing


@dataclass(frozen=True)
class ReportSection:
    """A heading, and the blocks beneath it. A string is a paragraph."""

    title: str
    blocks: Sequence[Block]

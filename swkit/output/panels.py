"""A plot that is drawn in two places: among others in a picture, and by itself on a page."""

import math
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Final

from matplotlib.figure import Figure, FigureBase

from swkit.output.blocks import Plot
from swkit.output.plotting import plain_text, svg_of

_WIDE_INCHES, _NARROW_INCHES = 7.2, 4.6
_LETTERS_AN_INCH: Final = 11


@dataclass(frozen=True)
class Panel:
    """`draw` fills a figure, or a part of one."""

    description: str
    """For readers who cannot see it."""
    draw: Callable[[FigureBase], None]
    height_inches: float = 3.6

    @property
    def block(self) -> Plot:
        """As a report holds it."""
        wide, narrow = (partial(self._svg, width) for width in (_WIDE_INCHES, _NARROW_INCHES))
        return Plot(self.description, wide, narrow)

    @plain_text()
    def figure(self, width_inches: float = _WIDE_INCHES) -> Figure:
        """By itself, with no title."""
        figure = Figure(figsize=(width_inches, self.height_inches), layout="constrained")
        self.draw(figure)
        return figure

    def _svg(self, width_inches: float) -> bytes:
        return svg_of(self.figure(width_inches))


@plain_text()
def figure_of(panels: Sequence[Panel], title: str, notes: Sequence[str] = ()) -> Figure:
    """The panels two abreast, under the title and above the notes."""
    across = min(2, len(panels)) or 1
    width = max(9, across * _WIDE_INCHES)
    rows = [panels[first : first + across] for first in range(0, len(panels), across)]
    heights = [max(panel.height_inches for panel in row) for row in rows] or [0.5]
    letters = math.floor(_LETTERS_AN_INCH * width)
    head = textwrap.wrap(title, letters, max_lines=3)
    foot = textwrap.wrap(" ".join(notes), round(1.2 * letters), max_lines=8)
    height = sum(heights) + 0.25 * len(head) + 0.17 * len(foot) + 0.2
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle("\n".join(head))
    if foot:
        figure.supxlabel("\n".join(foot), fontsize="small")
    parts = figure.subfigures(len(heights), across, squeeze=False, height_ratios=heights)
    for panel, part in zip(panels, parts.flat, strict=False):
        panel.draw(part)
    return figure


def legend_below(part: FigureBase, entries: Sequence[tuple[object, str]]) -> None:
    """In as many columns as fit. Each entry is an artist and its label."""
    if entries:
        handles, labels = zip(*entries, strict=True)
        columns = int(13 * width_inches(part) // (max(map(len, labels)) + 7))
        style = {"fontsize": "small", "frameon": False, "ncols": max(1, columns)}
        part.legend(handles, labels, loc="outside lower center", **style)


def width_inches(part: FigureBase) -> float:
    """Of a figure, or of a part of one."""
    return float(part.bbox.width / part.dpi)  # type: ignore[attr-defined]

"""The fixed schedule that brings every cell its neighbours, given only their offsets.

The buses run along rows and columns. So records first shift along the rows, once for each column
offset. Then each cell passes what it holds along its column, once for each remaining offset.
Where the machine has diagonal links, the four nearest diagonals take those instead.
"""

from dataclasses import dataclass

from hpga.evolution.neighborhoods import Offset
from swsim.hardware.regbus import Lane
from swsim.hardware.wiring import DIAGONALS

OWN: Offset = (0, 0)


@dataclass(frozen=True)
class Shift:
    """Every cell passes one record the same way, so each buffer has a single sender."""

    lane: Lane
    sends: Offset
    """Whose record a cell sends, as an offset from itself."""
    delivers: Offset
    """Whose record that is, as an offset from the cell that receives it."""

    @property
    def towards(self) -> Offset:
        return self.sends[0] - self.delivers[0], self.sends[1] - self.delivers[1]


def schedule(offsets: tuple[Offset, ...], has_diagonal_links: bool) -> tuple[Shift, ...]:
    """The same records are delivered with or without the links, so the LDM plan is the same."""
    linked = [offset for offset in offsets if has_diagonal_links and offset in DIAGONALS]
    cols = sorted({col for _, col in offsets} - {0})
    along_rows = [Shift("row", OWN, (0, col)) for col in cols]
    remaining = [offset for offset in offsets if offset not in linked]
    along_cols = [Shift("col", (0, col), (row, col)) for row, col in remaining if row]
    along_links = [Shift((-row, -col), OWN, (row, col)) for row, col in linked]
    return (*along_rows, *along_cols, *along_links)

"""The fixed schedule that brings every cell its neighbours, given only their offsets.

The buses run along rows and columns. So records first shift along the rows, once for each column
offset. Then each cell passes what it holds along its column, once for each remaining offset.
"""

from dataclasses import dataclass
from typing import Literal

from hpga.evolution.neighborhoods import Offset

OWN: Offset = (0, 0)


@dataclass(frozen=True)
class Shift:
    """Every cell passes one record the same way, so each buffer has a single sender."""

    axis: Literal["row", "col"]
    sends: Offset
    """Whose record a cell sends, as an offset from itself."""
    delivers: Offset
    """Whose record that is, as an offset from the cell that receives it."""

    @property
    def towards(self) -> Offset:
        return self.sends[0] - self.delivers[0], self.sends[1] - self.delivers[1]


def schedule(offsets: tuple[Offset, ...]) -> tuple[Shift, ...]:
    cols = sorted({col for _, col in offsets} - {0})
    along_rows = [Shift("row", OWN, (0, col)) for col in cols]
    along_cols = [Shift("col", (0, col), (row, col)) for row, col in offsets if row]
    return (*along_rows, *along_cols)

"""Whom a cell may mate with: a list of (row, column) offsets on a bounded mesh."""

from dataclasses import dataclass
from typing import Final

Offset = tuple[int, int]

NEIGHBORHOODS: Final[dict[str, tuple[Offset, ...]]] = {
    "moore": ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)),
    "von-neumann": ((-1, 0), (0, -1), (0, 1), (1, 0)),
}


@dataclass(frozen=True)
class Neighborhood:
    rows: int
    cols: int
    offsets: tuple[Offset, ...]

    def cell_at(self, cell: int, offset: Offset) -> int | None:
        """The cell at an offset from `cell`, or None past the edge."""
        row, col = cell // self.cols + offset[0], cell % self.cols + offset[1]
        return row * self.cols + col if 0 <= row < self.rows and 0 <= col < self.cols else None

    def neighbors(self, cell: int) -> dict[Offset, int]:
        """In the order of the offsets, which is the order of the roulette's slots."""
        found = {offset: self.cell_at(cell, offset) for offset in self.offsets}
        return {offset: other for offset, other in found.items() if other is not None}

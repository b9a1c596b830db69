"""Whom a cell may mate with: a list of (row, column) offsets."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Final

import numpy as np
from numpy.typing import NDArray

Offset = tuple[int, int]


def _offsets(is_near: Callable[[int, int], bool]) -> tuple[Offset, ...]:
    """Row by row, of those within two cells. A cell is not its own neighbour."""
    block = product(range(-2, 3), repeat=2)
    return tuple((row, col) for row, col in block if (row or col) and is_near(abs(row), abs(col)))


NEIGHBORHOODS: Final[dict[str, tuple[Offset, ...]]] = {
    "von-neumann": _offsets(lambda rows, cols: rows + cols == 1),
    "cross": _offsets(lambda rows, cols: rows == 0 or cols == 0),
    "moore": _offsets(lambda rows, cols: max(rows, cols) == 1),
    "diamond": _offsets(lambda rows, cols: rows + cols <= 2),
    "compact": _offsets(lambda rows, cols: True),
}


@dataclass(frozen=True)
class Neighborhood:
    """Some `offsets` on a mesh whose cells are numbered row by row. A torus has no edges."""

    rows: int
    cols: int
    offsets: tuple[Offset, ...]
    is_torus: bool = False

    def cell_at(self, cell: int, offset: Offset) -> int | None:
        """The cell at an offset from `cell`, or None past the edge."""
        row, col = cell // self.cols + offset[0], cell % self.cols + offset[1]
        if self.is_torus:
            row, col = row % self.rows, col % self.cols
        return row * self.cols + col if 0 <= row < self.rows and 0 <= col < self.cols else None

    def neighbors(self, cell: int) -> dict[Offset, int]:
        """The neighbours that `cell` has, by offset, in the order of the roulette's slots."""
        found = {offset: self.cell_at(cell, offset) for offset in self.offsets}
        return {offset: other for offset, other in found.items() if other is not None}

    @property
    def table(self) -> NDArray[np.int32]:
        """A row for each cell: how many neighbours it has, and then who they are."""
        table = np.zeros((self.rows * self.cols, 1 + len(self.offsets)), np.int32)
        for cell, row in enumerate(table):
            others = self.neighbors(cell).values()
            row[: 1 + len(others)] = len(others), *others
        return table

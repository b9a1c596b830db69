"""Many such islands as plain arrays."""

from hpga.algorithms.arrays import Islands
from hpga.algorithms.plan import Plan
from hpga.algorithms.resident.plan import CHAMPION_CELL, LEAVING_CELL, REPLACED_CELL


class ResidentIslands(Islands):
    def __init__(self, plan: Plan, islands: range, capacity: int) -> None:
        super().__init__(plan, islands, capacity)
        self.facts |= {
            LEAVING_CELL: self.leaving.cells,
            REPLACED_CELL: self.arriving.cells,
            CHAMPION_CELL: self.state.best_cell,
        }

"""Which CPE takes which items, and how many at a time fit in its LDM."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from swsim.hardware.ldm import aligned
from swsim.machine.description import Machine
from swsim.records.faults import LdmOverflow
from swsim.runtime.offload.layout import Layout


@dataclass(frozen=True)
class TeamMember:
    """A CPE's place in its team. Partial results flow along rows, then up the first column."""

    team: int
    place: int
    parent: int | None
    """The id of the CPE that takes this one's results. The team's leader has none."""
    children: Sequence[int]


class TilePlan:
    """Teams of CPEs take tasks in turn, and stream each through the LDM in tiles."""

    def __init__(
        self,
        machine: Machine,
        items: Layout,
        results: Layout,
        constants: Sequence[Layout],
        items_per_task: int | None,
        cpes_per_item: int,
        reserved_bytes: int,
    ) -> None:
        self.items, self.results, self.constants = items, results, constants
        self.parts = [items.part(place, cpes_per_item) for place in range(cpes_per_item)]
        self._machine, self._items_per_task = machine, items_per_task
        self._reserved_bytes = reserved_bytes
        teams = _teams(machine.mesh.rows, machine.mesh.cols, cpes_per_item)
        self._team_count = len(teams)
        self.members = {
            cpe: member for team, lines in enumerate(teams) for cpe, member in _members(team, lines)
        }
        # An item too large to hold twice goes without the overlap.
        self.buffer_count = 2 if self._max_items(buffer_count=2) else 1
        self._tile_items = self._max_items(self.buffer_count)
        if not self._tile_items:
            raise self._overflow()

    def tiles(self, team: int, count: int) -> list[range]:
        """The items that a team takes of its core group's `count`, an LDM's worth at a time."""
        task_items = self._items_per_task or math.ceil(count / self._team_count)
        starts = range(team * task_items, count, self._team_count * task_items)
        tasks = (range(start, min(start + task_items, count)) for start in starts)
        return [tile for task in tasks for tile in _cut(task, self._tile_items)]

    def buffer_bytes(self, count: int) -> int:
        """The most LDM that a CPE takes for items and results, of its core group's `count`."""
        tiles = self.tiles(0, count)
        item_bytes, result_bytes, _ = self._needs(len(tiles[0]), min(self.buffer_count, len(tiles)))
        return item_bytes + result_bytes

    def _max_items(self, buffer_count: int) -> int:
        ldm_bytes = self._machine.cpe.ldm_bytes
        counts = range(1, ldm_bytes + 1)
        return bisect_right(counts, ldm_bytes, key=lambda n: sum(self._needs(n, buffer_count)))

    def _needs(self, count: int, buffer_count: int) -> tuple[int, int, int]:
        """The LDM bytes for items, results and constants, with tiles of `count` items."""
        unit_bytes = self._machine.cpe.vector_bytes
        window_bytes = max(part.window_bytes for part in self.parts)
        result_buffers = buffer_count + 1 if len(self.parts) > 1 else buffer_count  # a teammate's
        return (
            buffer_count * aligned(count * window_bytes, unit_bytes),
            result_buffers * aligned(count * self.results.row_bytes, unit_bytes),
            self._reserved_bytes
            + sum(aligned(constant.row_bytes, unit_bytes) for constant in self.constants),
        )

    def _overflow(self) -> LdmOverflow:
        item_bytes, result_bytes, constant_bytes = needs = self._needs(1, buffer_count=1)
        problem = (
            f"one item needs {sum(needs):,} bytes of a CPE's {self._machine.cpe.ldm_bytes:,}: "
            f"{item_bytes:,} for itself, {result_bytes:,} for its result "
            f"and {constant_bytes:,} for the constants"
        )
        fix = "raise cpes_per_item to divide the item, or make results and constants smaller."
        return LdmOverflow(problem, fix)


def _teams(rows: int, cols: int, size: int) -> list[list[range]]:
    """Each team's CPE ids, row by row. A team takes part of one row, or rows of its own."""
    width, height = min(size, cols), math.ceil(size / cols)
    corners = [
        row * cols + col
        for row in range(0, rows - height + 1, height)
        for col in range(0, cols - width + 1, width)
    ]
    return [_cut(range(corner, corner + size), width) for corner in corners]


def _members(team: int, lines: Sequence[range]) -> list[tuple[int, TeamMember]]:
    leader, *heads = (line[0] for line in lines)
    members = [(leader, TeamMember(team, 0, None, [*lines[0][1:], *heads]))]
    members += [
        (line[0], TeamMember(team, line[0] - leader, leader, line[1:])) for line in lines[1:]
    ]
    members += [
        (cpe, TeamMember(team, cpe - leader, line[0], ())) for line in lines for cpe in line[1:]
    ]
    return members


def _cut(whole: range, size: int) -> list[range]:
    return [whole[start : start + size] for start in range(0, len(whole), size)]

"""The plan of Algorithm 2: its neighbourhood, the routes between neighbours, and its LDM."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass

from hpga.algorithms.ldm import FLOAT_BYTES, Buffer, Needs, padding, plan_ldm, stored_bytes
from hpga.algorithms.plan import (
    RESIDENT_FACTS,
    RESIDENT_SOURCES,
    BinaryPlan,
    Plan,
    check_cpes_can_hold_individuals,
    check_record_can_travel,
)
from hpga.evolution.neighborhoods import NEIGHBORHOODS, Neighborhood, Offset
from hpga.problems.objective import Objective
from hpga.settings.model import Settings
from swsim import InputError
from swsim.internal import DIAGONALS, Lane

# What the cost of mutating, and of evaluating mutants, depends on.
MAX_FLIPS, HAS_MUTANT = "max_flips", "has_mutant"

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
        """The offset of the receiver from the sender."""
        return self.sends[0] - self.delivers[0], self.sends[1] - self.delivers[1]


class NeighborlyPlan(Plan):
    """Adds the `neighborhood`, and the `shifts` that bring each cell its neighbours.

    Raises InputError unless there is one individual for each CPE.
    """

    def __init__(self, settings: Settings, objective: Objective) -> None:
        check_cpes_can_hold_individuals(settings, objective)
        _check_mesh(settings)
        super().__init__(settings, objective)
        machine, mesh = settings.machine, settings.machine.mesh
        offsets = NEIGHBORHOODS[settings.neighborhood]
        self.neighborhood = Neighborhood(mesh.rows, mesh.cols, offsets, settings.torus)
        # Diagonal links do not wrap round.
        self.shifts = schedule(offsets, machine.regbus.diagonal_links and not settings.torus)
        delivered = (*offsets, *(shift.delivers for shift in self.shifts))
        self.slots = list(dict.fromkeys(delivered))
        """Whose record each slot holds: the neighbours', and then any that are only relayed."""
        self.rule = b"".join(map(self._packed, self.shifts, [*self.shifts[1:], None]))

    def buffers(self, slot_bytes: int, best_purpose: str) -> tuple[list[Buffer], list[Buffer]]:
        """Those that are kept, and those that pass, with so many bytes for each record."""
        machine, offsets = self.machine, self.neighborhood.offsets
        uses_memory = self.settings.exchange == "memory"
        row_bytes = (
            machine.mesh.cols * stored_bytes(self.record_bytes, machine) if uses_memory else 0
        )
        kept = [
            Buffer("own", "own individual and child", slot_bytes),
            Buffer("child", "own individual and child", slot_bytes),
            Buffer("best", best_purpose, self.best_bytes),
        ]
        passing = [
            Buffer("others", "neighbours", len(self.slots) * slot_bytes),
            Buffer("wheel", "neighbours", (len(offsets) + 1) * FLOAT_BYTES),
            Buffer("landing", "a row of the mesh", row_bytes),
        ]
        return kept, passing

    @property
    def cell_fields(self) -> Mapping[str, float]:
        """The shape of the exchange too."""
        counts = {"shifts": len(self.shifts), "neighbors": len(self.neighborhood.offsets)}
        return {**super().cell_fields, **counts, "is_torus": self.neighborhood.is_torus}

    def _packed(self, shift: Shift, following: Shift | None) -> bytes:
        """As the `Shift` of hpga/routines/cell.h."""
        lane = ("row", "col", *DIAGONALS).index(shift.lane)
        ends_with_barrier = following is not None and following.lane == shift.lane
        source = -1 if shift.sends == OWN else self.slots.index(shift.sends)
        target = self.slots.index(shift.delivers)
        fields = lane, ends_with_barrier, *shift.sends, source, *shift.delivers, target
        return struct.pack("8b8x", *fields)


class CellularPlan(NeighborlyPlan, BinaryPlan):
    """Raises InputError unless a cell's neighbours fit the LDM."""

    facts = *RESIDENT_FACTS, MAX_FLIPS, HAS_MUTANT
    sources = *RESIDENT_SOURCES, "cellular.c"

    def __init__(self, settings: Settings, objective: Objective) -> None:
        super().__init__(settings, objective)
        slot_bytes = padding(self.machine)(self.record_bytes)
        buffers = self.buffers(slot_bytes, "point and best point")
        needs = Needs(self.evaluation, slot_bytes, len(self.rule), *buffers)
        self.ldm = plan_ldm(self.machine, objective, needs)
        if settings.exchange == "registers":
            check_record_can_travel(self.record_bytes, "Lower the dimension, or set wire=packed.")

    @property
    def most_evaluations(self) -> int:
        """A winner that then mutates is evaluated again."""
        return super().most_evaluations * (2 if self.settings.mutation.when == "after" else 1)


def schedule(offsets: tuple[Offset, ...], has_diagonal_links: bool) -> tuple[Shift, ...]:
    """The shifts that bring every cell the records at these offsets from it.

    The buses run along rows and columns. So records first shift along the rows, once for each
    column offset. Then each cell passes what it holds along its column, once for each remaining
    offset. Where the machine has diagonal links, the four nearest diagonals take those instead.
    The same records are delivered either way, so the LDM plan is the same.
    """
    linked = [offset for offset in offsets if has_diagonal_links and offset in DIAGONALS]
    cols = sorted({col for _, col in offsets} - {0})
    along_rows = [Shift("row", OWN, (0, col)) for col in cols]
    remaining = [offset for offset in offsets if offset not in linked]
    along_cols = [Shift("col", (0, col), (row, col)) for row, col in remaining if row]
    along_links = [Shift((-row, -col), OWN, (row, col)) for row, col in linked]
    return (*along_rows, *along_cols, *along_links)


def _check_mesh(settings: Settings) -> None:
    mesh = settings.machine.mesh
    if settings.individuals != mesh.size:
        raise InputError(
            f"population = {settings.population}: the {settings.algorithm} algorithm has one "
            f"individual on each of the {mesh.size} CPEs. Use --algorithm master-slave, or "
            "another mesh."
        )
    width = 1 + 2 * max(row for row, _ in NEIGHBORHOODS[settings.neighborhood])
    if settings.torus and min(mesh.rows, mesh.cols) < width:
        raise InputError(
            f"on a torus the {settings.neighborhood} neighbourhood needs a mesh of at least "
            f"{width} x {width}, or it would meet itself"
        )

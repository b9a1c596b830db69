"""Everything about a run that is settled before it starts, or else refused. Numba is not loaded."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.ldm import FLOAT_BYTES, Evaluation, LdmPlan, stored_bytes
from hpga.algorithms.state import Snapshot
from hpga.evolution.rules import CHOICES, CROSSOVERS, MUTATION_UNITS, Floats, Grid, Rules, levels
from hpga.evolution.wire import Wire
from hpga.problems.objective import ConstantTable, Objective
from hpga.settings.model import Settings
from swsim import InputError
from swsim.internal import MAX_CPES, MAX_RESPOS

# Where each CPE holds an individual, the cost of a DMA depends on which of them makes it.
RESIDENT_FACTS = EMIGRANT_CELL, REPLACED_CELL, BEST_EVER_CELL = "emigrant", "replaced", "best_ever"
RESIDENT_SOURCES: Final = "buses.c", "resident.c"

GRID_ROW: Final = 8
"""The variables in a row of the grid's table, as hpga/routines/bits.c reads it."""
_BYTE_PER_BIT, _PACKED = 1, 2

# These decide which steps are taken, and with which keys, but never what a step costs. A setting
# that is not listed is taken to matter.
_NO_COST: Final[dict[str, Any]] = {
    **dict.fromkeys(("problem", "bounds", "islands", "core_groups", "generations"), True),
    **dict.fromkeys(("target", "seed", "engine", "preset", "machine", "seismic", "rtm"), True),
    **dict.fromkeys(("max_evaluations", "x0"), True),
    "crossover": {"rate"},
    "mutation": {"rate"},
    "migration": {"topology", "every", "probability", "mode"},
}


class Plan:
    """A run's settings and objective, with what follows from them for one algorithm.

    A subclass sets `wire`, the layout of an individual, and `ldm`. Its constructor raises
    InputError for settings that the algorithm cannot run. It must price nothing: a step's cost is
    found by running the step.
    """

    gene_type: type[np.generic] = np.uint32
    wire: Wire
    ldm: LdmPlan
    facts: tuple[str, ...] = ()
    """The names of the numbers that the costs of its steps depend on: see `Step`."""
    uses_cpes = True
    sources: tuple[str, ...] = ()
    """The files of hpga/routines that its CPEs run, beside those that every algorithm has."""
    rule = b""
    """What those find at `cell->rule`."""

    def __init__(self, settings: Settings, objective: Objective) -> None:
        self.settings = settings.model_copy(update={"own_problem": None})
        self.objective, self.machine = objective, settings.machine
        self.placement, self.cells = settings.placement, settings.individuals
        self.best_bytes = stored_bytes((1 + objective.dim) * FLOAT_BYTES, self.machine)
        """The size of a best-ever record: a point, then its value."""
        self.code = objective.code and objective.code(objective.lower, objective.upper)
        floor = objective.floor if settings.selection.weights == "reciprocal" else None
        self.rules = Rules(
            seed=settings.seed,
            bits_per_gene=settings.bits_per_gene,
            lower_bound=math.nan if floor is None else float(floor),
            crossover_rate=settings.crossover.rate,
            mutation_rate=settings.mutation.rate,
            mutation_unit=MUTATION_UNITS.index(settings.mutation.per),
            crossover=CROSSOVERS.index(settings.crossover.kind),
            emigrants=CHOICES[settings.migration.emigrants],
            replaced=CHOICES[settings.migration.replace],
        )
        if settings.migration.size > self.max_immigrants:
            raise InputError(
                f"migration.size = {settings.migration.size}: migrants may replace at most half "
                f"of an island of {self.cells}"
            )

    @property
    def record_bytes(self) -> int:
        """The size of one individual with its fitness, in an LDM and as it migrates."""
        return self.wire.record_bytes

    @property
    def gene_count(self) -> int:
        """Of one individual."""
        return self.objective.dim

    @property
    def digest(self) -> str:
        """Changes with the user's code or data."""
        return self.objective.digest

    @property
    def notes(self) -> Sequence[str]:
        """Sentences for the result."""
        return ()

    @property
    def stored_settings(self) -> Settings:
        """As a result keeps them: without the user's functions."""
        return self.settings.model_copy(update={"own_operators": {}})

    @property
    def most_evaluations(self) -> int:
        """That one generation can make, on all the islands."""
        return self.cells * self.settings.islands

    @property
    def max_immigrants(self) -> int:
        """The most individuals of an island that one migration may replace."""
        return self.cells // 2

    @property
    def cost_key(self) -> object:
        """All that can change a step's cost, apart from the machine."""
        objective, settings = self.objective, self.settings.model_dump_json(exclude=_NO_COST)
        return settings, objective.floor is None, self.evaluation

    @property
    def evaluation(self) -> Evaluation:
        """What it takes to get from a record to its value."""
        return Evaluation(self.objective.dim, self.code, self.objective.stated)

    @property
    def evaluations_in_step(self) -> tuple[int, int]:
        """How many cores evaluate side by side, and how many points each takes before they meet."""
        return self.cells, 1

    @property
    def cell_fields(self) -> Mapping[str, float]:
        """Those of hpga/routines/cell.h that only this algorithm sets."""
        return {}

    def blank_snapshot(self, islands: int) -> Snapshot:
        """The state of so many islands before their first evaluation."""
        return Snapshot.blank(
            islands, self.cells, self.objective.dim, self.gene_type, self.gene_count
        )

    def points_of(self, genes: NDArray[Any]) -> Floats:
        """The point that each row of genes stands for."""
        return genes[:, : self.objective.dim].astype(np.float64)

    def genes_near(self, point: Floats) -> NDArray[Any]:
        """The first genes of the individual that is nearest to a point of the box."""
        return point


class BinaryPlan(Plan):
    """A plan whose chromosomes are bits. It sets `wire` and `grid`."""

    def __init__(self, settings: Settings, objective: Objective) -> None:
        super().__init__(settings, objective)
        bits, is_packed = settings.bits_per_gene, settings.wire == "packed"
        if objective.steps is not None:
            _check_levels(levels(objective.lower, objective.upper, objective.steps), bits)
        # The paper's equation divides by the range of one bit more than a gene has.
        span_bits = bits + 1 if settings.decoder == "as-printed" else bits
        lower, upper, is_gray = objective.lower, objective.upper, settings.encoding == "gray"
        self.grid = Grid.spanning(lower, upper, span_bits, objective.steps, is_gray)
        self.wire = Wire(objective.dim, bits, is_packed, self.machine.dma.alignment_bytes)

    @property
    def evaluation(self) -> Evaluation:
        """It begins with decoding."""
        packed_bytes = 0 if self.wire.is_packed else math.ceil(self.wire.length_bits / 8)
        return replace(super().evaluation, packed_bytes=packed_bytes, grid=self._grid_table())

    @property
    def cell_fields(self) -> Mapping[str, float]:
        """The wire and the grid."""
        lower, spacing, upper, steps, is_gray, _ = self.grid
        return {
            "wire": _PACKED if self.wire.is_packed else _BYTE_PER_BIT,
            "lower": lower[0],
            "spacing": spacing[0],
            "upper": upper[0],
            "is_gray": is_gray,
            "has_steps": bool(steps.any()),
        }

    def _grid_table(self) -> ConstantTable | None:
        """Where all the variables are alike, the cell's own fields serve."""
        columns = np.array(self.grid[: 4 if self.grid.steps.any() else 3])
        if len(columns) == 3 and (columns == columns[:, :1]).all():
            return None
        padded = np.pad(columns, ((0, 0), (0, -self.objective.dim % GRID_ROW)))
        rows = padded.reshape(len(columns), -1, GRID_ROW).transpose(1, 0, 2)
        return ConstantTable("bounds", len(rows), rows[0].nbytes, rows.copy)

    def points_of(self, genes: NDArray[Any]) -> Floats:
        """Decode each row of genes to its point. This loads Numba."""
        from hpga.evolution.operators import decode  # Numba is slow to load.

        points = np.empty(genes.shape)
        for individual, point in zip(genes.copy(), points, strict=True):
            decode(self.grid, individual, point)
        return points

    def genes_near(self, point: Floats) -> NDArray[Any]:
        """Those of the nearest point of the grid."""
        lower, spacing, _, steps, is_gray, _ = self.grid
        with np.errstate(divide="ignore", invalid="ignore"):
            distance = np.where(steps > 0, np.round((point - lower) / steps) + 0.5, point - lower)
            numbers = np.nan_to_num(distance / spacing, posinf=0)
        numbers = np.where(steps > 0, np.floor(numbers), np.round(numbers))
        genes = numbers.clip(0, 2**self.settings.bits_per_gene - 1).astype(np.uint32)
        return genes ^ (genes >> 1) if is_gray else genes


def check_is_continuous(settings: Settings, objective: Objective) -> None:
    """Raise InputError if the objective has integer variables."""
    if objective.steps is not None:
        raise InputError(
            f"{settings.algorithm} moves through real numbers, and {objective.name} has integer "
            "variables. Use --algorithm cellular."
        )


def check_cpes_can_hold_individuals(settings: Settings, objective: Objective) -> None:
    """Raise InputError if the mesh or the objective rules out an individual on each CPE."""
    mesh = settings.machine.mesh
    if not 2 <= mesh.size <= MAX_CPES:
        raise InputError(
            f"a {mesh.rows} x {mesh.cols} mesh cannot run the {settings.algorithm} algorithm: a "
            f"cell needs a neighbour, and the paper's 8-bit ids name at most {MAX_CPES} CPEs"
        )
    if objective.stated.cycles_per_value is not None:
        raise InputError(
            f"one evaluation of {objective.name} takes all the CPEs, so they cannot hold the "
            "individuals too. Use --algorithm master-slave."
        )


def check_record_can_travel(record_bytes: int, fix: str) -> None:
    """Raise InputError, ending with the advice `fix`, if packets cannot address a whole record."""
    if record_bytes > MAX_RESPOS:
        raise InputError(
            f"an individual of {record_bytes:,} bytes is past the reach of the "
            f"packet's 16-bit respos. {fix}"
        )


def _check_levels(counts: Floats, bits: int) -> None:
    if (max_levels := int(counts.max())) > 2**bits:
        needed = (max_levels - 1).bit_length()
        fix = f"Set bits_per_gene={needed}." if needed <= 32 else "Narrow its bounds."
        raise InputError(
            f"a variable has {max_levels:,} legal values, and {bits} bits reach {2**bits:,}. {fix}"
        )

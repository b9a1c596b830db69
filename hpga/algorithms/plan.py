"""Everything about a run that is settled before it starts, or else refused. Numba is not loaded."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Final, Protocol

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.costs import operator_costs
from hpga.algorithms.ldm_plan import FLOAT_BYTES, LdmPlan, padding
from hpga.algorithms.state import CoreState, MpeState, Snapshot
from hpga.algorithms.steps import Stage, Step
from hpga.evolution.rules import CHOICES, CROSSOVERS, MUTATION_UNITS, Floats, Grid, Rules, levels
from hpga.evolution.wire import Wire
from hpga.problems.objective import Objective
from hpga.settings.model import Settings
from swsim import Cpe, InputError, Mpe
from swsim.runtime.python.mpe import Kernel

if TYPE_CHECKING:
    from hpga.algorithms.arrays import Islands

# These decide which steps are taken, and with which keys, but never what a step costs.
_NO_COST: Final[dict[str, Any]] = {
    **dict.fromkeys(("problem", "bounds", "islands", "core_groups", "generations"), True),
    **dict.fromkeys(("target", "seed", "engine", "preset", "machine", "seismic", "rtm"), True),
    "crossover": {"rate"},
    "mutation": {"rate"},
    "migration": {"topology", "every", "probability", "mode"},
}


class Plan(ABC):
    gene_type: type[np.generic] = np.uint32
    wire: Wire
    ldm: LdmPlan
    uses_cpes = True

    def __init__(self, settings: Settings, objective: Objective) -> None:
        self.settings = settings.model_copy(update={"own_problem": None})
        self.objective, self.machine = objective, settings.machine
        self.placement, self.cells = settings.placement, settings.individuals
        self.best_bytes = padding(self.machine)((1 + objective.dim) * FLOAT_BYTES)
        """A value, then its point."""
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
        """Of one individual, as it migrates."""
        return self.wire.record_bytes

    @property
    def max_immigrants(self) -> int:
        return self.cells // 2

    @property
    def form(self) -> object:
        """In plans of one form, steps differ in cost only by the machine and the objective."""
        objective = self.objective
        stepped = 0 if objective.steps is None else np.count_nonzero(objective.steps)
        settings = self.settings.model_dump_json(exclude=_NO_COST)
        return settings, objective.floor is None, stepped

    def blank_snapshot(self, islands: int) -> Snapshot:
        return Snapshot.blank(islands, self.cells, self.objective.dim, self.gene_type)

    def points_of(self, genes: NDArray[Any]) -> Floats:
        """The point that each row of genes stands for."""
        return genes.astype(np.float64)

    @abstractmethod
    def algorithm(self) -> "Algorithm":
        """This loads Numba."""


class BinaryPlan(Plan):
    """For an algorithm whose chromosomes are bits."""

    def __init__(self, settings: Settings, objective: Objective) -> None:
        super().__init__(settings, objective)
        bits, is_packed = settings.bits_per_gene, settings.wire == "packed"
        if objective.steps is not None:
            _check_levels(
                int(levels(objective.lower, objective.upper, objective.steps).max()), bits
            )
        # The paper's equation divides by the range of one bit more than a gene has.
        span_bits = bits + (settings.decoder == "as-printed")
        self.grid = Grid.spanning(
            objective.lower,
            objective.upper,
            span_bits,
            objective.steps,
            settings.encoding == "gray",
        )
        self.wire = Wire(objective.dim, bits, is_packed, self.machine.dma.alignment_bytes)
        self.costs = operator_costs(self.wire, self.rules, self.grid)

    def points_of(self, genes: NDArray[Any]) -> Floats:
        from hpga.evolution.operators import decode  # Numba is slow to load.

        points = np.empty(genes.shape)
        for individual, point in zip(genes.copy(), points, strict=True):
            decode(self.grid, individual, point)
        return points


class Algorithm(Protocol):
    @property
    def plan(self) -> Plan: ...

    @property
    def steps(self) -> Mapping[Stage, tuple[Step, ...]]: ...

    def mpe_state(self, mpe: Mpe, kernel: Kernel, island: int | None) -> MpeState:
        """`island` is None for a run that is only timed."""

    def cpe_state(self, cpe: Cpe, mpe_state: Any) -> CoreState: ...

    def island_arrays(self, islands: range, capacity: int) -> "Islands":
        """`capacity` is the most migrants that can arrive on an island at once."""


def _check_levels(max_levels: int, bits: int) -> None:
    if max_levels > 2**bits:
        needed = (max_levels - 1).bit_length()
        fix = f"Set bits_per_gene={needed}." if needed <= 32 else "Narrow its bounds."
        raise InputError(
            f"a variable has {max_levels:,} legal values, and {bits} bits reach {2**bits:,}. {fix}"
        )

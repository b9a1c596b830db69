"""Everything about a run that is settled before it starts, or else refused."""

import math

from hpga.algorithms.cellular.costs import cell_costs
from hpga.algorithms.cellular.routes import schedule
from hpga.algorithms.ldm_plan import FLOAT_BYTES, padding, plan_ldm
from hpga.evolution.neighborhoods import NEIGHBORHOODS, Neighborhood
from hpga.evolution.rules import MUTATION_UNITS, Grid, Rules
from hpga.evolution.wire import Wire
from hpga.problems.objective import Objective
from hpga.settings.model import Settings
from swsim import InputError
from swsim.hardware.regbus import PACKET_BYTES
from swsim.runtime.packet import MAX_CPES, MAX_RESPOS

# What the CPEs learn by reductions, and the cost of a step may depend on.
FACTS = MOST_FLIPS, HAS_MUTANT, BEST_CELL, WORST_CELL, CHAMPION_CELL = (
    "most_flips",
    "has_mutant",
    "best_cell",
    "worst_cell",
    "champion_cell",
)


class Plan:
    def __init__(self, settings: Settings, objective: Objective) -> None:
        machine, mesh = settings.machine, settings.machine.mesh
        self.machine, self.objective, self.cells = machine, objective, mesh.size
        self.settings = settings
        uses_optimum = settings.selection.weights == "reciprocal"
        self.rules = Rules(
            seed=settings.seed,
            bits_per_gene=settings.bits_per_gene,
            lower_bound=(
                float(objective.optimum)
                if uses_optimum and objective.optimum is not None
                else math.nan
            ),
            crossover_rate=settings.crossover.rate,
            mutation_rate=settings.mutation.rate,
            mutation_unit=MUTATION_UNITS.index(settings.mutation.per),
        )
        self.grid = Grid.spanning(objective.lower, objective.upper, settings.bits_per_gene)
        self.neighborhood = Neighborhood(mesh.rows, mesh.cols, NEIGHBORHOODS[settings.neighborhood])
        self.shifts = schedule(self.neighborhood.offsets, machine.regbus.diagonal_links)
        is_packed = settings.wire == "packed"
        self.wire = Wire(
            objective.dim, settings.bits_per_gene, is_packed, machine.dma.alignment_bytes
        )
        self.costs = cell_costs(self.wire, self.rules)
        padded = padding(machine)
        self.best_bytes = padded((1 + objective.dim) * FLOAT_BYTES)
        """A value, then its point."""
        record_bytes, uses_memory = padded(self.wire.record_bytes), settings.exchange == "memory"
        own_sizes = {
            "own individual and child": 2 * record_bytes,
            "neighbours": len(self.shifts) * record_bytes,
            "a row of the mesh": padded(mesh.cols * self.wire.record_bytes) * uses_memory,
            "point and best point": padded(objective.dim * FLOAT_BYTES) + self.best_bytes,
            # Three copies of the value, and one early packet from each CPE of a row and column.
            "reductions": (3 + mesh.rows + mesh.cols) * padded(PACKET_BYTES),
        }
        self.ldm = plan_ldm(machine, objective, own_sizes)
        self._check_packet_limits()

    def _check_packet_limits(self) -> None:
        if not 2 <= self.cells <= MAX_CPES:
            mesh = self.machine.mesh
            raise InputError(
                f"a {mesh.rows} x {mesh.cols} mesh cannot run the cellular algorithm: a cell "
                f"needs a neighbour, and the paper's 8-bit ids name at most {MAX_CPES} CPEs"
            )
        if self.wire.record_bytes > MAX_RESPOS and self.settings.exchange == "registers":
            raise InputError(
                f"an individual of {self.wire.record_bytes:,} bytes is past the reach of the "
                "packet's 16-bit respos. Lower the dimension, or set wire=packed."
            )

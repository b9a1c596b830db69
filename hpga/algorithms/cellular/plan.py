"""The plan of Algorithm 2: its neighbourhood, routes and LDM."""

from hpga.algorithms.cellular.routes import schedule
from hpga.algorithms.ldm_plan import FLOAT_BYTES, padding, plan_ldm
from hpga.algorithms.plan import Algorithm, BinaryPlan
from hpga.algorithms.resident.plan import (
    check_cpes_can_hold_individuals,
    check_record_can_travel,
    ranking_bytes,
)
from hpga.evolution.neighborhoods import NEIGHBORHOODS, Neighborhood
from hpga.problems.objective import Objective
from hpga.settings.model import Settings
from swsim import InputError

# What the cost of mutating, and of evaluating mutants, depends on.
MAX_FLIPS, HAS_MUTANT = "max_flips", "has_mutant"


class CellularPlan(BinaryPlan):
    def __init__(self, settings: Settings, objective: Objective) -> None:
        check_cpes_can_hold_individuals(settings, objective)
        _check_mesh(settings)
        super().__init__(settings, objective)
        machine, mesh = settings.machine, settings.machine.mesh
        offsets = NEIGHBORHOODS[settings.neighborhood]
        self.neighborhood = Neighborhood(mesh.rows, mesh.cols, offsets, settings.torus)
        # Diagonal links do not wrap round.
        self.shifts = schedule(offsets, machine.regbus.diagonal_links and not settings.torus)
        padded = padding(machine)
        record_bytes, uses_memory = padded(self.record_bytes), settings.exchange == "memory"
        own_sizes = {
            "own individual and child": 2 * record_bytes,
            "neighbours": len(self.shifts) * record_bytes,
            "a row of the mesh": padded(mesh.cols * self.record_bytes) * uses_memory,
            "point and best point": padded(objective.dim * FLOAT_BYTES) + self.best_bytes,
            "reductions": ranking_bytes(machine),
        }
        self.ldm = plan_ldm(machine, objective, own_sizes)
        if not uses_memory:
            check_record_can_travel(self.record_bytes, "Lower the dimension, or set wire=packed.")

    def algorithm(self) -> Algorithm:
        from hpga.algorithms.cellular.algorithm import Cellular

        return Cellular(self)


def _check_mesh(settings: Settings) -> None:
    mesh = settings.machine.mesh
    if settings.individuals != mesh.size:
        raise InputError(
            f"population = {settings.population}: the cellular algorithm has one individual on "
            f"each of the {mesh.size} CPEs. Use --algorithm master-slave, or another mesh."
        )
    width = 1 + 2 * max(row for row, _ in NEIGHBORHOODS[settings.neighborhood])
    if settings.torus and min(mesh.rows, mesh.cols) < width:
        raise InputError(
            f"on a torus the {settings.neighborhood} neighbourhood needs a mesh of at least "
            f"{width} x {width}, or it would meet itself"
        )

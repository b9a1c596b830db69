"""The plan of TLBO or Jaya: its records and its LDM."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.ldm_plan import FLOAT_BYTES, padding, plan_ldm
from hpga.algorithms.plan import Algorithm, Plan
from hpga.algorithms.resident.plan import (
    check_cpes_can_hold_individuals,
    check_record_can_travel,
    ranking_bytes,
)
from hpga.algorithms.tlbo_jaya.costs import equation_costs
from hpga.evolution.wire import Record, Wire
from hpga.problems.objective import Objective
from hpga.settings.model import Settings
from swsim import InputError

# The keys of the steps that deliver an individual.
FACTS = BEST_CELL, WORST_CELL, PAIRING = "best_cell", "worst_cell", "pairing"


class RealWire(Wire):
    """A gene is a float64, which the CPEs compute on where it lies."""

    def write_genes(self, genes: NDArray[Any], record: Record) -> None:
        self.read_genes(record)[:] = genes

    def read_genes(self, record: Record) -> NDArray[Any]:
        return record[: self.chromosome_bytes].view(np.float64)


class TlboJayaPlan(Plan):
    gene_type = np.float64
    wire: RealWire

    def __init__(self, settings: Settings, objective: Objective) -> None:
        _check(settings, objective)
        super().__init__(settings, objective)
        machine, dim, padded = self.machine, objective.dim, padding(self.machine)
        self.is_tlbo = settings.algorithm == "tlbo"
        self.wire = RealWire(dim, 8 * FLOAT_BYTES, True, machine.dma.alignment_bytes)
        self.costs = equation_costs(dim)
        record_bytes, point_bytes = padded(self.record_bytes), padded(dim * FLOAT_BYTES)
        own_sizes = {
            "own individual and child": 2 * record_bytes,
            "teacher and mean" if self.is_tlbo else "best and worst": 2 * point_bytes,
            "partner": record_bytes * self.is_tlbo,
            "bounds": 2 * point_bytes,
            "best point": self.best_bytes,
            # The mean takes a partial sum and an incoming one.
            "reductions": ranking_bytes(machine) + 2 * point_bytes * self.is_tlbo,
        }
        self.ldm = plan_ldm(machine, objective, own_sizes)
        if self.is_tlbo:
            check_record_can_travel(self.record_bytes, "Lower the dimension.")

    def algorithm(self) -> Algorithm:
        from hpga.algorithms.tlbo_jaya.algorithm import TlboJaya

        return TlboJaya(self)


def _check(settings: Settings, objective: Objective) -> None:
    check_cpes_can_hold_individuals(settings, objective)
    name, cpes = settings.algorithm, settings.machine.mesh.size
    if objective.steps is not None:
        raise InputError(
            f"{name} moves through real numbers, and {objective.name} has integer variables. "
            "Use --algorithm cellular."
        )
    if settings.individuals > cpes:
        raise InputError(
            f"population = {settings.population}: {name} has one individual on a CPE, and a core "
            f"group has {cpes}. Use more islands, or a larger mesh."
        )

"""The plans of TLBO and Jaya: their LDM, and whom each learner learns from."""

import numpy as np

from hpga.algorithms.ldm import FLOAT_BYTES, Buffer, Needs, block_bytes, padding, plan_ldm
from hpga.algorithms.plan import (
    RESIDENT_FACTS,
    RESIDENT_SOURCES,
    Plan,
    check_cpes_can_hold_individuals,
    check_is_continuous,
    check_record_can_travel,
)
from hpga.evolution.wire import RealWire
from hpga.problems.objective import Objective
from hpga.settings.model import Settings
from swsim import InputError

# The keys of the steps that deliver an individual.
BEST_CELL, WORST_CELL, PAIRING = "best_cell", "worst_cell", "pairing"


class TlboJayaPlan(Plan):
    """Raises InputError for integer variables, or for more individuals than CPEs."""

    gene_type = np.float64
    facts = *RESIDENT_FACTS, BEST_CELL, WORST_CELL, PAIRING
    sources = *RESIDENT_SOURCES, "tlbo_jaya.c"
    wire: RealWire

    def __init__(self, settings: Settings, objective: Objective) -> None:
        _check(settings, objective)
        super().__init__(settings, objective)
        machine, dim, is_tlbo = self.machine, objective.dim, settings.algorithm == "tlbo"
        self.wire = RealWire(dim, 8 * FLOAT_BYTES, True, machine.dma.alignment_bytes)
        self.rule = np.array([objective.lower, objective.upper], np.float64).tobytes()
        # A record is a point too, which loops read and write in whole blocks.
        slot_bytes = padding(machine)(max(self.record_bytes, block_bytes(dim, machine.cpe)))
        kept = [
            Buffer("own", "own individual and child", slot_bytes),
            Buffer("child", "own individual and child", slot_bytes),
            Buffer("best", "best point", self.best_bytes),
        ]
        purpose = "teacher and mean" if is_tlbo else "best and worst"
        passing = [Buffer("others", purpose, (2 if is_tlbo else 1) * slot_bytes)]
        needs = Needs(self.evaluation, slot_bytes, len(self.rule), kept, passing, "bounds")
        self.ldm = plan_ldm(machine, objective, needs)
        if is_tlbo:
            check_record_can_travel(self.record_bytes, "Lower the dimension.")

    @property
    def most_evaluations(self) -> int:
        """TLBO has two stages."""
        return super().most_evaluations * (2 if self.settings.algorithm == "tlbo" else 1)


def pairing_of(generation: int, population: int) -> int:
    """The generation's pairing k, under which individual i learns from i + k + 1, wrapping round.

    The paper draws partners at random, which would give every generation a traffic pattern of its
    own. Round-robin has only population - 1, and an individual meets each of the others in turn.
    """
    return (generation - 1) % (population - 1)


def _check(settings: Settings, objective: Objective) -> None:
    check_cpes_can_hold_individuals(settings, objective)
    name, cpes = settings.algorithm, settings.machine.mesh.size
    check_is_continuous(settings, objective)
    if settings.individuals > cpes:
        raise InputError(
            f"population = {settings.population}: {name} has one individual on a CPE, and a core "
            f"group has {cpes}. Use more islands, or a larger mesh."
        )

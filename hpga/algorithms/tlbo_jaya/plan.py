"""The plans of TLBO and Jaya: their LDM, their operation counts, and the routes to partners."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hpga.algorithms.costs import COMPARE_VALUES, DRAW, OPEN_STREAM
from hpga.algorithms.ldm import FLOAT_BYTES, padding, plan_ldm
from hpga.algorithms.plan import (
    RESIDENT_FACTS,
    Plan,
    check_cpes_can_hold_individuals,
    check_record_can_travel,
    ranking_bytes,
)
from hpga.evolution.wire import RealWire
from hpga.problems.objective import Objective
from hpga.settings.model import Settings
from swsim import InputError, Ops

# The keys of the steps that deliver an individual.
BEST_CELL, WORST_CELL, PAIRING = "best_cell", "worst_cell", "pairing"


class TlboJayaPlan(Plan):
    """Adds the operations that a plain C version of each equation would execute.

    Raises InputError for integer variables, or for more individuals than CPEs.
    """

    gene_type = np.float64
    facts = *RESIDENT_FACTS, BEST_CELL, WORST_CELL, PAIRING
    wire: RealWire

    def __init__(self, settings: Settings, objective: Objective) -> None:
        _check(settings, objective)
        super().__init__(settings, objective)
        machine, dim, padded = self.machine, objective.dim, padding(self.machine)
        self.is_tlbo = is_tlbo = settings.algorithm == "tlbo"
        self.wire = RealWire(dim, 8 * FLOAT_BYTES, True, machine.dma.alignment_bytes)
        record_bytes, point_bytes = padded(self.record_bytes), padded(dim * FLOAT_BYTES)
        own_sizes = {
            "own individual and child": 2 * record_bytes,
            "teacher and mean" if is_tlbo else "best and worst": 2 * point_bytes,
            "partner": record_bytes if is_tlbo else 0,
            "bounds": 2 * point_bytes,
            "best point": padded(self.best_bytes),
            # The mean takes a partial sum and an incoming one.
            "reductions": ranking_bytes(machine) + (2 * point_bytes if is_tlbo else 0),
        }
        self.ldm = plan_ldm(machine, objective, own_sizes)
        if is_tlbo:
            check_record_can_travel(self.record_bytes, "Lower the dimension.")
        self.initialise_ops = _equation_ops(dim, draws=1, loads=0, flops=2)
        self.copy_ops = Ops(vector_bytes=2 * dim * FLOAT_BYTES)
        self.share_of_mean_ops = self.copy_ops + Ops(vector_flops=dim)
        # The teaching factor is rounded; two fused multiply-adds.
        self.teach_ops = _equation_ops(dim, draws=2, loads=3, flops=3)
        self.learn_ops = COMPARE_VALUES + _equation_ops(dim, draws=1, loads=2, flops=2)
        # abs, two differences and two fused multiply-adds.
        self.jaya_ops = _equation_ops(dim, draws=2, loads=3, flops=5)


class Hop(NamedTuple):
    """One individual's move along a row or a column, with CPEs named by id."""

    owner: int
    """Whose individual is on its way."""
    sender: int
    receiver: int


def pairing_of(generation: int, population: int) -> int:
    """The generation's pairing k, under which individual i learns from i + k + 1, wrapping round.

    The paper draws partners at random, which would give every generation a traffic pattern of its
    own. Round-robin has only population - 1, and an individual meets each of the others in turn.
    """
    return (generation - 1) % (population - 1)


@lru_cache(maxsize=256)
def rounds(pairing: int, population: int, cols: int) -> list[tuple[list[Hop], list[Hop]]]:
    """The routes that bring each learner its partner: for each round, row hops and column hops.

    An individual goes along its row to a corner, and then along that column. A corner holds one
    at a time, so that no CPE sends or receives twice in a list. Only where the last row is not
    full can two want the same corner, and so need a second round.
    """
    paths: list[dict[int, tuple[int, int]]] = []
    for learner in range(population):
        owner = (learner + pairing + 1) % population
        corner = owner - owner % cols + learner % cols
        if all(corner in by_corner for by_corner in paths):
            paths.append({})
        next(each for each in paths if corner not in each)[corner] = owner, learner
    return [
        (
            [Hop(owner, owner, via) for via, (owner, _) in by_corner.items() if via != owner],
            [Hop(owner, via, to) for via, (owner, to) in by_corner.items() if via != to],
        )
        for by_corner in paths
    ]


def _equation_ops(dim: int, draws: int, loads: int, flops: int) -> Ops:
    # Each variable has its own draws, so the loops are scalar. A turn has its control, loads two
    # bounds and compares with each, and stores the result.
    turn = Ops(int_ops=3, accesses=3)
    return OPEN_STREAM + (turn + DRAW * draws + Ops(accesses=loads, flops=flops)) * dim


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

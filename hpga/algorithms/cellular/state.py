"""What a CPE holds in its LDM, and what the MPE holds in main memory."""

import math

import numpy as np

from hpga.algorithms.cellular.plan import FACTS, Plan
from hpga.algorithms.cellular.routes import OWN
from hpga.algorithms.evaluation import Evaluator, ProblemData
from hpga.algorithms.ldm_plan import FLOAT_BYTES
from hpga.algorithms.steps import Outcome
from hpga.evolution.wire import Record
from swsim import Cpe, Mpe
from swsim.runtime.core_group import Kernel


class Manager:
    def __init__(self, plan: Plan, mpe: Mpe, kernel: Kernel, island: int | None) -> None:
        self.plan, self.mpe, self.kernel, self.island = plan, mpe, kernel, island
        self.problem = ProblemData(mpe, plan.objective, plan.ldm)
        self.emigrant = mpe.alloc(plan.wire.record_bytes, np.uint8)
        self.immigrant = mpe.alloc(plan.wire.record_bytes, np.uint8)
        self.population = mpe.alloc((plan.cells, plan.wire.record_bytes), np.uint8)
        self.best = mpe.alloc(plan.best_bytes // FLOAT_BYTES)

    def outcome(self) -> Outcome:
        wire = self.plan.wire
        return Outcome(
            genes=np.array([[wire.read_genes(record) for record in self.population]]),
            fitness=np.array([[wire.read_fitness(record) for record in self.population]]),
            best_value=self.best[:1],
            best_x=self.best[np.newaxis, 1 : 1 + wire.genes],
        )


class Cell:
    """A CPE knows nothing else. It reaches `memory` only by DMA."""

    def __init__(self, cpe: Cpe, manager: Manager) -> None:
        plan = manager.plan
        self.cpe, self.plan, self.memory = cpe, plan, manager
        self.island = manager.island or 0
        self.is_only_timed = manager.island is None
        self.generation = self.flips = self.evaluations = self.exchange_packets = 0
        self.facts = dict.fromkeys(FACTS, 0)
        self.neighbors = plan.neighborhood.neighbors(cpe.id)
        self.records = {
            offset: cpe.ldm.alloc(plan.wire.record_bytes, np.uint8)
            for offset in (OWN, *(shift.delivers for shift in plan.shifts))
        }
        """Its own individual, and those that the exchange brings, by their offsets."""
        self.child: Record = cpe.ldm.alloc(plan.wire.record_bytes, np.uint8)
        self.point = cpe.ldm.alloc((1, plan.objective.dim))
        self.best = cpe.ldm.alloc(plan.best_bytes // FLOAT_BYTES)
        """The best value that this cell has ever computed, then its point."""
        self.best[0] = math.nan
        self.evaluator = Evaluator(cpe, manager.problem)

    @property
    def own(self) -> Record:
        return self.records[OWN]

    @property
    def fitness(self) -> float:
        return self.plan.wire.read_fitness(self.own)

    @property
    def best_value(self) -> float:
        return float(self.best[0])

"""What a CPE holds in its LDM, and what the MPE holds in main memory."""

import math
from abc import ABC, abstractmethod

import numpy as np

from hpga.algorithms.evaluation import Evaluator, ProblemData
from hpga.algorithms.ldm_plan import FLOAT_BYTES
from hpga.algorithms.plan import Plan
from hpga.algorithms.resident.plan import FACTS
from hpga.algorithms.state import CoreState, MpeState, Snapshot
from hpga.evolution.rules import Floats
from hpga.evolution.selection import is_better, outranks
from hpga.evolution.wire import Record
from swsim import Cpe, Mpe
from swsim.runtime.python.mpe import Kernel


class Manager(MpeState):
    def __init__(self, plan: Plan, mpe: Mpe, kernel: Kernel, island: int | None) -> None:
        super().__init__(mpe, kernel, island, plan.record_bytes)
        self.plan = plan
        self.problem = ProblemData(mpe, plan.objective, plan.ldm)
        self.population = mpe.alloc((plan.cells, plan.wire.record_bytes), np.uint8)
        self.bests = mpe.alloc((plan.cells, plan.best_bytes // FLOAT_BYTES))
        self.best = mpe.alloc(plan.best_bytes // FLOAT_BYTES)
        self._evaluations = self._nan_evaluations = 0

    def count_evaluation(self, value: float) -> None:
        """The host's tally, which the simulated program never reads."""
        self._evaluations += 1
        self._nan_evaluations += math.isnan(value)

    def capture(self, island: Snapshot) -> None:
        island.evaluations[0], island.nan_evaluations[0] = self._evaluations, self._nan_evaluations

    def restore(self, island: Snapshot) -> None:
        self._evaluations, self._nan_evaluations = island.evaluations[0], island.nan_evaluations[0]

    def collect(self, island: Snapshot) -> None:
        wire = self.plan.wire
        island.genes[0] = [wire.read_genes(record) for record in self.population]
        island.fitness[0] = [wire.read_fitness(record) for record in self.population]
        island.best_value[0], island.best_x[0] = self.best[0], self.best[1 : 1 + wire.genes]


class Resident(CoreState, ABC):
    """A CPE knows nothing else. It reaches `memory` only by DMA."""

    def __init__(self, cpe: Cpe, manager: Manager, *more_facts: str) -> None:
        super().__init__(*FACTS, *more_facts)
        plan = manager.plan
        self.cpe, self.plan, self.memory, self.island = cpe, plan, manager, manager.island
        self.is_vacant = cpe.id >= plan.cells
        """Such a CPE has no individual, and only helps to move data."""
        self.was_chosen = False
        self.extremes = 0.0, 0.0
        """The island's best and worst values."""
        self.own, self.child = self.new_record(), self.new_record()
        self.best = cpe.ldm.alloc(plan.best_bytes // FLOAT_BYTES)
        """The best value that this cell has ever computed, then its point."""
        self.best[0] = math.nan
        self.evaluator = Evaluator(cpe, manager.problem)

    @abstractmethod
    def decoded(self, record: Record) -> Floats:
        """The point that a record stands for."""

    def new_record(self) -> Record:
        return self.cpe.ldm.alloc(self.plan.record_bytes, np.uint8)

    def keep_the_better(self) -> None:
        if is_better(self.plan.wire.read_fitness(self.child), self.fitness):
            self.own, self.child = self.child, self.own

    @property
    def fitness(self) -> float:
        return self.plan.wire.read_fitness(self.own)

    @property
    def best_value(self) -> float:
        return float(self.best[0])

    def capture(self, island: Snapshot) -> None:
        if self.is_vacant:
            return
        number, wire = self.cpe.id, self.plan.wire
        island.genes[0, number], island.fitness[0, number] = wire.read_genes(self.own), self.fitness
        if outranks(self.best_value, number, island.best_value[0], int(island.best_cell[0])):
            island.best_value[0], island.best_cell[0] = self.best_value, number
            island.best_x[0] = self.best[1 : 1 + wire.genes]

    def restore(self, island: Snapshot) -> None:
        """The other cells' bests can never win again, so only the island's best is restored."""
        if self.is_vacant:
            return
        number, wire = self.cpe.id, self.plan.wire
        wire.write_genes(island.genes[0, number], self.own)
        wire.write_fitness(island.fitness[0, number], self.own)
        if number == island.best_cell[0]:
            self.best[0], self.best[1 : 1 + wire.genes] = island.best_value[0], island.best_x[0]
        else:
            self.best[0] = math.nan  # A run that goes back must forget what it found since.

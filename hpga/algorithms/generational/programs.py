"""What the MPE runs in each step. The population stays in its main memory."""

import math

import numpy as np

from hpga.algorithms.costs import COMPARE_VALUES
from hpga.algorithms.evaluation import ProblemData, computing_cost
from hpga.algorithms.generational.arrays import GenerationalBatch, GenerationalIslands
from hpga.algorithms.generational.plan import FLIPS, TIMED_CYCLES, GenerationalPlan
from hpga.algorithms.state import MpeState, Snapshot
from hpga.evolution.rules import EXTREME
from swsim import Mpe, Ops
from swsim.runtime.python.mpe import Kernel
from swsim.runtime.python.processor import spend


class Master(MpeState):
    def __init__(
        self, plan: GenerationalPlan, mpe: Mpe, kernel: Kernel, island: int | None
    ) -> None:
        super().__init__(mpe, kernel, island, plan.record_bytes)
        self.plan, self.costs, self.size = plan, plan.costs, plan.cells
        self.problem = ProblemData(mpe, plan.objective, plan.ldm)
        own = range(self.island, self.island + 1)
        self.arrays = GenerationalIslands(plan, own, plan.max_immigrants)
        self.arrays.buffers.departures[:] = plan.settings.migration.size
        self.arrays.buffers.arrivals[:] = plan.max_immigrants
        self._batch = self.arrays.batch(1)

    @property
    def batch(self) -> GenerationalBatch:
        self._batch.aim(0, 1, self.generation)
        return self._batch

    def capture(self, island: Snapshot) -> None:
        island.copy_from(self.arrays.state)

    def restore(self, island: Snapshot) -> None:
        self.arrays.state.copy_from(island)


async def initialise(master: Master) -> None:
    master.batch.initialise()
    await master.mpe.compute(ops=master.costs.initialise * master.size)


async def breed(master: Master) -> None:
    master.batch.breed()
    search = COMPARE_VALUES * math.ceil(math.log2(master.size))
    each = master.costs.weigh_neighbor + search + master.costs.breed
    await master.mpe.compute(ops=each * master.size)


async def mutate(master: Master) -> int:
    master.batch.mutate()
    await master.mpe.compute(ops=master.costs.mutate * master.size)
    return int(master.arrays.facts[FLIPS][0])


async def evaluate_alone(master: Master) -> None:
    """The matrices are taken to be in the MPE's cache."""
    if not master.is_only_timed:
        master.batch.evaluate()
    objective = master.plan.objective
    each = computing_cost(objective, len(objective.cost.matrix_products), master.mpe.machine, "mpe")
    await master.mpe.compute(ops=master.costs.decode * master.size)
    await spend(master.mpe, each.times(master.size))


async def time_programs(master: Master) -> int:
    if not master.is_only_timed:
        master.batch.time_programs()
    await master.mpe.compute(ops=master.costs.decode * master.size)
    return int(master.arrays.facts[TIMED_CYCLES][0])


async def judge(master: Master) -> None:
    """Find the best and the worst, and keep a copy of the best point yet."""
    master.batch.judge()
    await master.mpe.compute(ops=COMPARE_VALUES * 2 * master.size + master.costs.judge)


async def choose_emigrant(master: Master) -> None:
    await master.mpe.compute(ops=_scan(master, master.plan.rules.emigrants))


async def hand_up(master: Master) -> None:
    if master.turn == 0:
        master.batch.emigrate()
    leaving, wire = master.arrays.leaving, master.plan.wire
    wire.write_genes(np.ascontiguousarray(leaving.genes[0, master.turn]), master.emigrant)
    wire.write_fitness(leaving.fitness[0, master.turn], master.emigrant)
    await master.mpe.compute(ops=master.costs.copy_record)


async def choose_replaced(master: Master) -> None:
    await master.mpe.compute(ops=_scan(master, master.plan.rules.replaced))


async def take_in(master: Master) -> None:
    if master.turn == 0:
        master.batch.make_room()
    state, wire = master.arrays.state, master.plan.wire
    cell = master.arrays.arriving.cells[0, master.turn]
    state.genes[0, cell] = wire.read_genes(master.immigrant)
    state.fitness[0, cell] = wire.read_fitness(master.immigrant)
    await master.mpe.compute(ops=master.costs.copy_record)


def _scan(master: Master, choice: int) -> Ops:
    return (COMPARE_VALUES + master.costs.score_migrant * (choice != EXTREME)) * master.size

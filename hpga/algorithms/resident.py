"""What the algorithms share whose individuals are resident in the LDMs, one on each CPE.

Such an algorithm gives its setup and its generation. This adds the steps around them: starting,
migrating, swapping and finishing.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Final

import numpy as np

from hpga.algorithms.arrays import Batch
from hpga.algorithms.buses import Ranking, rank
from hpga.algorithms.costs import comparison_ops, scoring_ops
from hpga.algorithms.ldm import FLOAT_BYTES, Evaluator, ProblemData
from hpga.algorithms.plan import BEST_EVER_CELL, EMIGRANT_CELL, REPLACED_CELL, Plan
from hpga.algorithms.state import CoreState, MpeState, Snapshot
from hpga.algorithms.steps import JOIN, SPAWN, Algorithm, Stage, Step, first_turn_for
from hpga.evolution.rules import EXTREME, Floats
from hpga.evolution.selection import is_better, migration_score, outranks
from hpga.evolution.streams import EMIGRATE, MAKE_ROOM
from hpga.evolution.wire import Record
from swsim import Cpe, Mpe, Ops
from swsim.internal import Kernel


def resident_algorithm(
    plan: Plan,
    cpe_type: "type[ResidentCpe]",
    batch_type: type[Batch],
    setup: Step,
    generation: Sequence[Step],
) -> Algorithm:
    """A whole algorithm, from the step that makes the random generation and those of each later.

    `plan.facts` must include RESIDENT_FACTS. If islands migrate, `generation` must end with
    PICK_BEST_AND_WORST.
    """
    start = SPAWN, Step("setup", _load_constants)
    swap_out, swap_in = Step("swap", _swap_out), Step("swap", _swap_in)
    swaps = plan.placement.is_shared or plan.settings.migration.mode == "master"
    if plan.settings.spawn == "every-generation":
        respawn = (replace(step, phase="spawn") for step in (swap_out, JOIN, *start, swap_in))
        generation = *respawn, *generation
    steps: dict[Stage, tuple[Step, ...]] = {
        Stage.START: start,
        Stage.SETUP: (setup,),
        Stage.GENERATION: tuple(generation),
        Stage.EMIGRATE: (
            Step("migrate", _choose_emigrant, first_turn=first_turn_for(plan.rules.emigrants)),
            Step("migrate", _put_emigrant, Batch.emigrate, _await_emigrant, key=EMIGRANT_CELL),
        ),
        Stage.SWAP_OUT: (swap_out,) if swaps else (),
        Stage.SWAP_IN: (swap_in,) if swaps else (),
        Stage.IMMIGRATE: (
            Step("migrate", _choose_replaced, first_turn=first_turn_for(plan.rules.replaced)),
            Step("migrate", _get_immigrant, Batch.immigrate, _signal_immigrant, key=REPLACED_CELL),
        ),
        Stage.FINISH: (
            Step("finish", _find_best_ever),
            Step("finish", _submit, key=BEST_EVER_CELL),
        ),
        Stage.STOP: (JOIN,),
    }
    return Algorithm(plan, steps, batch_type, partial(ResidentMpe, plan), cpe_type)


class ResidentMpe(MpeState):
    """The MPE's state: the main memory that the CPEs of one island read and write by DMA."""

    def __init__(self, plan: Plan, mpe: Mpe, kernel: Kernel, island: int | None) -> None:
        super().__init__(mpe, kernel, island, plan.record_bytes)
        self.plan = plan
        self.problem = ProblemData(mpe, plan.objective, plan.ldm)
        self.population = mpe.alloc((plan.cells, plan.wire.record_bytes), np.uint8)
        self.bests = mpe.alloc((plan.cells, plan.best_bytes // FLOAT_BYTES))
        self.best = mpe.alloc(plan.best_bytes // FLOAT_BYTES)
        self._evaluations = self._nan_evaluations = 0

    def count_evaluation(self, value: float) -> None:
        """Count an evaluation for the result. The simulated program never reads this count."""
        self._evaluations += 1
        self._nan_evaluations += math.isnan(value)

    def capture(self, island: Snapshot) -> None:
        """Add the counts of evaluations to a snapshot."""
        island.evaluations[0], island.nan_evaluations[0] = self._evaluations, self._nan_evaluations

    def restore(self, island: Snapshot) -> None:
        """Take them back from one."""
        self._evaluations, self._nan_evaluations = island.evaluations[0], island.nan_evaluations[0]

    def collect(self, island: Snapshot) -> None:
        """Write the population and the best, as they were submitted, over a snapshot."""
        wire = self.plan.wire
        island.genes[0] = [wire.read_genes(record) for record in self.population]
        island.fitness[0] = [wire.read_fitness(record) for record in self.population]
        island.best_value[0], island.best_x[0] = self.best[0], self.best[1 : 1 + wire.genes]


class ResidentCpe(CoreState, ABC):
    """One CPE's state: its LDM. It knows nothing else, and reaches `memory` only by DMA.

    It holds two records, its `own` individual and a `child`. A subclass adds its own buffers.
    """

    decoding_ops: Ops | None = None
    """What `decoded` costs, if anything."""

    def __init__(self, cpe: Cpe, memory: ResidentMpe) -> None:
        plan = memory.plan
        super().__init__(*plan.facts)
        self.cpe, self.plan, self.memory, self.island = cpe, plan, memory, memory.island
        self.is_vacant = cpe.id >= plan.cells
        """Such a CPE has no individual, and only helps to move data."""
        self.was_chosen = False
        """Whether an earlier turn of this migration chose this cell."""
        self.extremes = 0.0, 0.0
        """The island's best and worst values."""
        self.own, self.child = self.new_record(), self.new_record()
        self.best = cpe.ldm.alloc(plan.best_bytes // FLOAT_BYTES)
        """The best value that this cell has ever computed, then its point."""
        self.best[0] = math.nan
        self.evaluator = Evaluator(cpe, memory.problem)

    @abstractmethod
    def decoded(self, record: Record) -> Floats:
        """The point that a record stands for."""

    def new_record(self) -> Record:
        """Allocate LDM for one individual."""
        return self.cpe.ldm.alloc(self.plan.record_bytes, np.uint8)

    @property
    def fitness(self) -> float:
        """The value of the cell's own individual."""
        return self.plan.wire.read_fitness(self.own)

    @property
    def best_value(self) -> float:
        """The best value that this cell has ever computed."""
        return float(self.best[0])

    def capture(self, island: Snapshot) -> None:
        """Add this CPE's individual to a snapshot, and its best if that is the island's."""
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


async def evaluate(cell: ResidentCpe, record: Record, counts: bool = True) -> None:
    """Decode and evaluate a record, write its fitness into it, and note if it is the best yet.

    Every CPE must call this, since matrices are broadcast. Unless the result `counts`, the CPE
    only spends the time.
    """
    plan = cell.plan
    if cell.decoding_ops:
        await cell.cpe.compute(ops=cell.decoding_ops)
    await cell.evaluator.spend_evaluation(computes=not cell.is_vacant)
    if cell.is_vacant:
        return
    await cell.cpe.compute(ops=comparison_ops(plan.objective.dim))
    if not counts or cell.memory.is_only_timed:
        return
    point = cell.decoded(record)
    value = float(plan.objective(point[None])[0])
    plan.wire.write_fitness(value, record)
    if cell.generation == 0 or is_better(value, cell.best_value):
        cell.best[0], cell.best[1 : 1 + point.size] = value, point
    cell.memory.count_evaluation(value)


async def keep_the_better(cell: ResidentCpe) -> None:
    """Evaluate the child. It replaces the cell's own individual if it is strictly better."""
    await evaluate(cell, cell.child)
    if is_better(cell.plan.wire.read_fitness(cell.child), cell.fitness):
        cell.own, cell.child = cell.child, cell.own


async def rank_individuals(cell: ResidentCpe, value: float) -> Ranking:
    """Rank one value from each cell that is not vacant. Every CPE must call this."""
    return await rank(cell.cpe, None if cell.is_vacant else value)


async def _find_best_and_worst(cell: ResidentCpe) -> None:
    best, worst, *cells = await rank_individuals(cell, cell.fitness)
    cell.extremes, (cell.facts[EMIGRANT_CELL], cell.facts[REPLACED_CELL]) = (best, worst), cells


PICK_BEST_AND_WORST: Final = Step("reduce", _find_best_and_worst, Batch.find_best_and_worst)


async def _load_constants(cell: ResidentCpe) -> None:
    await cell.evaluator.load_constants()


async def _choose_emigrant(cell: ResidentCpe) -> None:
    cell.facts[EMIGRANT_CELL] = await _choose(cell, EMIGRATE, cell.plan.rules.emigrants)


async def _put_emigrant(cell: ResidentCpe) -> None:
    if _is_chosen(cell, EMIGRANT_CELL):
        await cell.cpe.dma_put(cell.own, cell.memory.emigrant)
        await cell.cpe.signal("emigrant")


async def _await_emigrant(state: ResidentMpe) -> None:
    await state.mpe.wait("emigrant")


async def _choose_replaced(cell: ResidentCpe) -> None:
    cell.facts[REPLACED_CELL] = await _choose(cell, MAKE_ROOM, cell.plan.rules.replaced)


async def _signal_immigrant(state: ResidentMpe) -> None:
    await state.mpe.signal("immigrant")


async def _get_immigrant(cell: ResidentCpe) -> None:
    await cell.cpe.wait("immigrant")
    if _is_chosen(cell, REPLACED_CELL):
        await cell.cpe.dma_get(cell.memory.immigrant, cell.own)


async def _choose(cell: ResidentCpe, purpose: int, choice: int) -> int:
    plan, place = cell.plan, (cell.island, cell.cpe.id, cell.generation)
    score = migration_score(plan.rules, purpose, *place, cell.fitness, cell.extremes)
    if choice != EXTREME and not cell.is_vacant:
        await cell.cpe.compute(ops=scoring_ops(plan.rules))
    is_taken = cell.turn > 0 and cell.was_chosen
    return (await rank_individuals(cell, math.nan if is_taken else score)).best_cell


def _is_chosen(cell: ResidentCpe, fact: str) -> bool:
    """No cell is chosen twice among one migration's turns."""
    is_chosen = cell.cpe.id == cell.facts[fact]
    cell.was_chosen = is_chosen or (cell.turn > 0 and cell.was_chosen)
    return is_chosen


async def _swap_out(cell: ResidentCpe) -> None:
    if cell.is_vacant:
        return
    individual = cell.cpe.dma_put(cell.own, cell.memory.population[cell.cpe.id])
    await cell.cpe.dma_put(cell.best, cell.memory.bests[cell.cpe.id])
    await individual
    cell.own[:] = cell.best[:] = 0


async def _swap_in(cell: ResidentCpe) -> None:
    if cell.is_vacant:
        return
    individual = cell.cpe.dma_get(cell.memory.population[cell.cpe.id], cell.own)
    await cell.cpe.dma_get(cell.memory.bests[cell.cpe.id], cell.best)
    await individual


async def _find_best_ever(cell: ResidentCpe) -> None:
    cell.facts[BEST_EVER_CELL] = (await rank_individuals(cell, cell.best_value)).best_cell


async def _submit(cell: ResidentCpe) -> None:
    if not cell.is_vacant:
        await cell.cpe.dma_put(cell.own, cell.memory.population[cell.cpe.id])
    if cell.cpe.id == cell.facts[BEST_EVER_CELL]:
        await cell.cpe.dma_put(cell.best, cell.memory.best)

"""What the algorithms share whose individuals are resident in the LDMs, one on each CPE.

Such an algorithm gives its setup and its generation. This adds the steps around them: starting,
migrating, swapping and finishing.
"""

import math
from collections.abc import Awaitable, Sequence
from dataclasses import replace
from functools import partial
from typing import Final

import numpy as np

from hpga.algorithms.arena import Arena, ProblemData
from hpga.algorithms.arrays import Batch
from hpga.algorithms.ldm import FLOAT_BYTES, stored_bytes
from hpga.algorithms.plan import BEST_EVER_CELL, EMIGRANT_CELL, REPLACED_CELL, Plan
from hpga.algorithms.state import CoreState, MpeState, Snapshot
from hpga.algorithms.steps import JOIN, SPAWN, Algorithm, Stage, Step, first_turn_for
from hpga.evolution.selection import outranks
from hpga.evolution.streams import EMIGRATE, MAKE_ROOM
from swsim import Cpe, Mpe
from swsim.internal import BadPayload, Kernel, bits_of


def resident_algorithm(
    plan: Plan,
    cpe_type: "type[ResidentCpe]",
    batch_type: type[Batch],
    setup: Step,
    generation: Sequence[Step],
    preparing: Sequence[Step] = (),
) -> Algorithm:
    """A whole algorithm, from the step that makes the random generation and those of each later.

    `plan.facts` must include RESIDENT_FACTS. If islands migrate, `generation` must end with
    PICK_BEST_AND_WORST. The steps of `preparing` follow the loading of the LDM.
    """
    start = SPAWN, Step("setup", _load_constants), *preparing
    swap_out, swap_in = Step("swap", _swap_out), Step("swap", _swap_in)
    swaps = plan.placement.is_shared or plan.settings.migration.mode == "master"
    if plan.settings.spawn == "every-generation":
        # The LDM keeps its contents from one kernel to the next.
        generation = replace(JOIN, phase="spawn"), replace(SPAWN, phase="spawn"), *generation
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
        self.problem = ProblemData(plan, self.island)
        record_bytes, row_bytes = plan.record_bytes, stored_bytes(plan.record_bytes, plan.machine)
        self.rows = mpe.alloc((plan.cells, row_bytes), np.uint8)
        """The population, padded so that each record is aligned."""
        self.population = self.rows[:, :record_bytes]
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
        island.best_value[0], island.best_x[0] = self.best[wire.genes], self.best[: wire.genes]


class ResidentCpe(CoreState):
    """One CPE's state: its LDM. It knows nothing else, and reaches `memory` only by DMA."""

    def __init__(self, cpe: Cpe, memory: ResidentMpe) -> None:
        plan = memory.plan
        super().__init__(*plan.facts)
        self.cpe, self.plan, self.memory = cpe, plan, memory
        self.is_vacant = cpe.id >= plan.cells
        """Such a CPE has no individual, and only helps to move data."""
        self.was_chosen = False
        """Whether an earlier turn of this migration chose this cell."""
        ldm = cpe.ldm.static("HPGA", plan.ldm.arena_bytes, np.uint8)
        self.arena = arena = Arena(cpe, ldm, memory.problem)
        self.fields, self.own = arena.fields, arena.view("own")[: plan.record_bytes]
        self.best = arena.view("best").view(np.float64)
        """The best point that this cell has ever evaluated, then its value."""
        if memory.is_only_timed:
            arena.preload()

    def call(self, routine: str, *arguments: int) -> Awaitable[int]:
        """Run a routine of hpga/routines on this cell, in this generation."""
        self.fields.generation = self.generation
        return self.arena.call(routine, *arguments)

    def count_packets(self, packets: int) -> None:
        """Note what a routine got from other cells. Raises BadPayload if it found a bad header."""
        if packets < 0:
            raise BadPayload("a packet's header is not that of the record that was expected")
        self.exchange_packets += packets

    @property
    def fitness(self) -> float:
        """The value of the cell's own individual."""
        return self.plan.wire.read_fitness(self.own)

    @property
    def best_value(self) -> float:
        """The best value that this cell has ever computed."""
        return float(self.best[self.plan.wire.genes])

    def capture(self, island: Snapshot) -> None:
        """Add this CPE's individual to a snapshot, and its best if that is the island's."""
        if self.is_vacant:
            return
        number, wire = self.cpe.id, self.plan.wire
        island.genes[0, number], island.fitness[0, number] = wire.read_genes(self.own), self.fitness
        if outranks(self.best_value, number, island.best_value[0], int(island.best_cell[0])):
            island.best_value[0], island.best_cell[0] = self.best_value, number
            island.best_x[0] = self.best[: wire.genes]

    def restore(self, island: Snapshot) -> None:
        """The other cells' bests can never win again, so only the island's best is restored."""
        if self.is_vacant:
            return
        number, wire = self.cpe.id, self.plan.wire
        wire.write_genes(island.genes[0, number], self.own)
        wire.write_fitness(island.fitness[0, number], self.own)
        if number == island.best_cell[0]:
            self.best[: wire.genes + 1] = *island.best_x[0], island.best_value[0]
        else:
            self.best[wire.genes] = (
                math.nan
            )  # A run that goes back must forget what it found since.


async def evaluate(cell: ResidentCpe, name: str = "own", counts: bool = True) -> None:
    """Evaluate a record, "own" or "child". Write its fitness into it, and note if it is the best.

    Every CPE must call this, since tables are broadcast. Unless the result `counts`, the CPE only
    spends the time.
    """
    if _has_exact_code(cell.plan):
        await cell.call("evaluate", cell.arena.address(name), counts)
    else:
        await _evaluate_on_the_host(cell, name, counts)
    if counts:
        _count_evaluation(cell, name)


async def keep_the_better(cell: ResidentCpe) -> None:
    """Evaluate the child. It replaces the cell's own individual if it is strictly better."""
    if _has_exact_code(cell.plan):
        await cell.call("challenge")
        _count_evaluation(cell, "child")
    else:
        await evaluate(cell, "child")
        await cell.call("keep_the_better")


def _has_exact_code(plan: Plan) -> bool:
    return bool(plan.code and plan.code.is_exact)


def _count_evaluation(cell: ResidentCpe, name: str) -> None:
    if not cell.is_vacant:
        record = cell.arena.view(name)[: cell.plan.record_bytes]
        cell.memory.count_evaluation(cell.plan.wire.read_fitness(record))


async def _evaluate_on_the_host(cell: ResidentCpe, name: str, counts: bool) -> None:
    """The CPE decodes the point and spends the time, and the host gives the value."""
    arena, plan, record = cell.arena, cell.plan, cell.arena.address(name)
    point = await (cell.call("skip_tiles") if cell.is_vacant else cell.call("point_of", record))
    if not plan.code:
        await arena.spend_stated(0 if cell.is_vacant else 1)
    if cell.is_vacant:
        return
    if plan.code:
        await cell.call("objective", point)
    value = math.nan
    if counts and not cell.memory.is_only_timed:
        x = (
            arena.point
            if point != record
            else plan.wire.read_genes(arena.view(name))[: plan.objective.dim]
        )
        value = float(plan.objective(x[None])[0])
    await cell.call("judge", record, bits_of(value), counts)


async def _find_best_and_worst(cell: ResidentCpe) -> None:
    await cell.call("pick_best_and_worst")
    cell.facts[EMIGRANT_CELL] = cell.fields.best_cell
    cell.facts[REPLACED_CELL] = cell.fields.worst_cell


PICK_BEST_AND_WORST: Final = Step("reduce", _find_best_and_worst, Batch.find_best_and_worst)


async def _load_constants(cell: ResidentCpe) -> None:
    await cell.arena.load()
    cell.best[cell.fields.dim] = math.nan


async def _choose_emigrant(cell: ResidentCpe) -> None:
    cell.facts[EMIGRANT_CELL] = await _choose(cell, EMIGRATE)


async def _put_emigrant(cell: ResidentCpe) -> None:
    if _is_chosen(cell, EMIGRANT_CELL):
        await cell.cpe.dma_put(cell.own, cell.memory.emigrant)
        await cell.cpe.signal("emigrant")


async def _await_emigrant(state: ResidentMpe) -> None:
    await state.mpe.wait("emigrant")


async def _choose_replaced(cell: ResidentCpe) -> None:
    cell.facts[REPLACED_CELL] = await _choose(cell, MAKE_ROOM)


async def _signal_immigrant(state: ResidentMpe) -> None:
    await state.mpe.signal("immigrant")


async def _get_immigrant(cell: ResidentCpe) -> None:
    await cell.cpe.wait("immigrant")
    if _is_chosen(cell, REPLACED_CELL):
        await cell.cpe.dma_get(cell.memory.immigrant, cell.own)


async def _choose(cell: ResidentCpe, purpose: int) -> int:
    await cell.call("choose_migrant", purpose, cell.turn > 0 and cell.was_chosen)
    return int(cell.fields.best_cell)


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
    await cell.call("find_best_ever")
    cell.facts[BEST_EVER_CELL] = cell.fields.best_cell


async def _submit(cell: ResidentCpe) -> None:
    if not cell.is_vacant:
        await cell.cpe.dma_put(cell.own, cell.memory.population[cell.cpe.id])
    if cell.cpe.id == cell.facts[BEST_EVER_CELL]:
        await cell.cpe.dma_put(cell.best, cell.memory.best)

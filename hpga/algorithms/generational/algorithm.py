"""The paper's Algorithm 1: the MPE breeds a whole new population each generation.

`generational` lists the steps, and what the MPE runs in them follows. The population stays in its
main memory. To evaluate on the CPEs, swsim's offload takes chromosomes there and values back.
The MPE keeps its island as arrays, and is charged what its routines took in a rehearsal.
"""

from collections.abc import Awaitable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Final

import numpy as np
from numpy.typing import DTypeLike, NDArray

import swsim
from hpga.algorithms.arena import ProblemData
from hpga.algorithms.arrays import Islands
from hpga.algorithms.generational.loops import GenerationalBatch
from hpga.algorithms.generational.plan import FLIPS, TIMED_CYCLES, GenerationalPlan
from hpga.algorithms.generational.rehearsing import mpe_work
from hpga.algorithms.generational.workers import OffloadedEvaluation, checksums
from hpga.algorithms.state import MpeState, Snapshot
from hpga.algorithms.stated import stated_work
from hpga.algorithms.steps import Algorithm, Count, Stage, Step, first_turn_for
from hpga.evolution.rules import PER_INDIVIDUAL
from hpga.evolution.wire import Record
from swsim import Mpe
from swsim.internal import Cost, Kernel, Measured, replay, submit_routine

# Of a program that was simulated apart. Only its length is known here, and not what that rests on.
_TIMED_CYCLE: Final = Measured.of_computing(Cost(1), {})


def generational(plan: GenerationalPlan) -> Algorithm:
    """Algorithm 1 as steps of the MPE. None spawns a kernel: the offload has its own."""
    rules, flips = plan.rules, Count(FLIPS, Step("mutate", on_mpe=_flip_once))
    counted, evaluation = (
        None if rules.mutation_unit == PER_INDIVIDUAL else flips,
        _evaluation(plan),
    )
    ranking = Step("reduce", on_mpe=rank, on_batch=GenerationalBatch.rank)
    steps = dict.fromkeys(Stage, ()) | {
        Stage.SETUP: (
            Step("setup", on_mpe=initialise, on_batch=GenerationalBatch.randomise),
            replace(evaluation, phase="setup"),
            replace(ranking, phase="setup"),
        ),
        Stage.GENERATION: (
            Step("breed", on_mpe=breed, on_batch=GenerationalBatch.breed),
            Step("mutate", on_mpe=mutate, on_batch=GenerationalBatch.mutate, count=counted),
            evaluation,
            ranking,
        ),
        Stage.EMIGRATE: (
            Step("migrate", on_mpe=choose_emigrant, first_turn=first_turn_for(rules.emigrants)),
            Step("migrate", on_mpe=put_emigrant, on_batch=GenerationalBatch.emigrate),
        ),
        Stage.IMMIGRATE: (
            Step("migrate", on_mpe=choose_replaced, first_turn=first_turn_for(rules.replaced)),
            Step("migrate", on_mpe=get_immigrant, on_batch=GenerationalBatch.immigrate),
        ),
    }
    return Algorithm(plan, steps, GenerationalBatch, partial(Master, plan))


def _evaluation(plan: GenerationalPlan) -> Step:
    if plan.is_timing_a_program:
        cycles = Count(TIMED_CYCLES, Step("evaluate", on_mpe=_wait_a_cycle))
        on_batch = GenerationalBatch.time_programs
        return Step("evaluate", on_mpe=time_programs, on_batch=on_batch, count=cycles)
    program = evaluate_alone
    if plan.uses_cpes:
        program = evaluate_in_teams if plan.settings.offload.cpes_per_item > 1 else evaluate_on_cpes
    return Step("evaluate", on_mpe=program, on_batch=GenerationalBatch.evaluate)


class Master(MpeState):
    """The MPE's state. It keeps its one island as arrays, and runs the compiled loops on them."""

    def __init__(
        self, plan: GenerationalPlan, mpe: Mpe, kernel: Kernel, island: int | None
    ) -> None:
        super().__init__(mpe, kernel, island, plan.record_bytes)
        self.plan, self.problem = plan, ProblemData(plan, self.island)
        own = range(self.island, self.island + 1)
        self.arrays = Islands(plan, GenerationalBatch, own, plan.max_immigrants)
        self.arrays.buffers.departures[:] = plan.settings.migration.size
        self.arrays.buffers.arrivals[:] = plan.max_immigrants
        self._batch = GenerationalBatch(self.arrays, 1)

    @property
    def batch(self) -> GenerationalBatch:
        """The compiled steps, set to this island and generation."""
        self._batch.aim(0, 1, self.generation)
        return self._batch

    @cached_property
    def work(self) -> dict[str, Measured]:
        """What each of the MPE's tasks costs."""
        return mpe_work(self.plan)

    @cached_property
    def stated_work(self) -> Measured:
        """One evaluation of an objective that has no code among the routines."""
        return stated_work(self.plan)

    def spend(self, task: str, times: int = 1) -> Awaitable[None]:
        """Pass the time of one of those."""
        return replay(self.mpe, self.work[task].times(times))

    def capture(self, island: Snapshot) -> None:
        """Copy the whole island into a snapshot."""
        island.copy_from(self.arrays.state)

    def restore(self, island: Snapshot) -> None:
        """Copy it back."""
        self.arrays.state.copy_from(island)


async def initialise(master: Master) -> None:
    """Draw a random population."""
    master.batch.randomise()
    await master.spend("initialise")


async def breed(master: Master) -> None:
    """Make a child for every place, from parents that a roulette over the whole island chooses."""
    master.batch.breed()
    await master.spend("breed")


async def mutate(master: Master) -> None:
    """Mutate the children."""
    master.batch.mutate()
    await master.spend("mutate")
    if master.plan.rules.mutation_unit != PER_INDIVIDUAL and not master.is_only_timed:
        await master.spend("flip", int(master.arrays.facts[FLIPS][0]))


async def evaluate_alone(master: Master) -> None:
    """Decode and evaluate on the MPE."""
    plan = master.plan
    if not master.is_only_timed:
        master.batch.evaluate()
    await master.spend("evaluate")
    if "read" in master.work:
        await master.spend("read")
    if not plan.code:
        await replay(master.mpe, master.stated_work.times(plan.cells))


async def time_programs(master: Master) -> None:
    """Evaluate where a value is a program's time, and wait for as long as all those take."""
    await master.spend("evaluate")
    if not master.is_only_timed:
        master.batch.time_programs()
        await replay(master.mpe, _TIMED_CYCLE.times(int(master.arrays.facts[TIMED_CYCLES][0])))


async def evaluate_on_cpes(master: Master) -> None:
    """Decode and evaluate on the CPEs. They take tasks in turn, each fetching its next early."""
    master.batch.trials.values[:] = await _offload(master, _records(master), np.float64)


async def evaluate_in_teams(master: Master) -> None:
    """Each CPE of a team gets some genes of every individual, and the team adds up its results.

    An objective is one function of a whole point, and adding its terms in another order would
    change the last bits. So the partial sums are checksums, of a float's size, which show that
    every gene arrived and every result came back. The values come from the host.
    """
    wire = master.plan.wire
    bits = _records(master)[:, : wire.chromosome_bytes]
    sums = await _offload(master, bits.reshape(len(bits), wire.genes, -1), np.uint64)
    if (wrong := np.flatnonzero(sums != checksums(wire, bits, slice(None)))).size:
        raise swsim.ProgramFault(f"individual {wrong[0]} was corrupted on its way through a team")
    if not master.is_only_timed:
        master.batch.evaluate()


async def rank(master: Master) -> None:
    """Find the best and the worst, and keep a copy of the best."""
    master.batch.rank()
    await master.spend("rank")


async def choose_emigrant(master: Master) -> None:
    """Pay for the scan that finds one emigrant. `put_emigrant` makes the choice."""
    await master.spend("emigrant")


async def put_emigrant(master: Master) -> None:
    """Copy this turn's emigrant to `master.emigrant`. The first turn chooses them all."""
    if master.turn == 0:
        master.batch.emigrate()
    leaving, wire = master.arrays.leaving, master.plan.wire
    wire.write_genes(np.ascontiguousarray(leaving.genes[0, master.turn]), master.emigrant)
    wire.write_fitness(leaving.fitness[0, master.turn], master.emigrant)
    await master.spend("copy")


async def choose_replaced(master: Master) -> None:
    """Pay for the scan that finds one individual to replace. `get_immigrant` makes the choice."""
    await master.spend("replaced")


async def get_immigrant(master: Master) -> None:
    """Copy `master.immigrant` into the population. The first turn chooses all the places."""
    if master.turn == 0:
        master.batch.make_room()
    state, wire = master.arrays.state, master.plan.wire
    cell = master.arrays.arriving.cells[0, master.turn]
    state.genes[0, cell] = wire.read_genes(master.immigrant)
    state.fitness[0, cell] = wire.read_fitness(master.immigrant)
    await master.spend("copy")


async def _flip_once(master: Master) -> None:
    await master.spend("flip")


async def _wait_a_cycle(master: Master) -> None:
    await replay(master.mpe, _TIMED_CYCLE)


async def _offload(master: Master, items: Record, result_dtype: DTypeLike) -> NDArray[Any]:
    offload = master.plan.settings.offload
    job = await submit_routine(
        master.mpe,
        items,
        OffloadedEvaluation(master.problem, master.is_only_timed),
        result_dtype=result_dtype,
        items_per_task=offload.items_per_task,
        cpes_per_item=offload.cpes_per_item,
        core_groups=offload.core_groups,
    )
    return await job.collect()


def _records(master: Master) -> Record:
    wire = master.plan.wire
    records = np.zeros((master.plan.cells, wire.record_bytes), np.uint8)
    if not master.is_only_timed:
        for genes, record in zip(master.arrays.state.genes[0], records, strict=True):
            wire.write_genes(genes, record)
    return records

"""The paper's Algorithm 1: the MPE breeds a whole new population each generation.

`generational` lists the steps, and what the MPE runs in them follows. The population stays in its
main memory. To evaluate on the CPEs, swsim's offload takes chromosomes there and values back.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

import swsim
from hpga.algorithms.arrays import Islands
from hpga.algorithms.costs import COMPARE_VALUES, comparison_ops, scoring_ops
from hpga.algorithms.generational.loops import GenerationalBatch
from hpga.algorithms.generational.misses import breeding_misses, objective_misses, record_misses
from hpga.algorithms.generational.plan import FLIPS, TIMED_CYCLES, GenerationalPlan, reserved_bytes
from hpga.algorithms.ldm import Evaluator, ProblemData, computing_cost, evaluation_ops
from hpga.algorithms.state import MpeState, Snapshot
from hpga.algorithms.steps import Algorithm, Count, Stage, Step, first_turn_for
from hpga.evolution import operators
from hpga.evolution.rules import EXTREME, Floats
from hpga.evolution.wire import Record
from swsim import Mpe, Ops
from swsim.internal import Cost, Kernel, Meter, Routine, price, spend, submit_routine, whole_cycles


def generational(plan: GenerationalPlan) -> Algorithm:
    """Algorithm 1 as steps of the MPE. None spawns a kernel: the offload has its own."""
    rules, flips = plan.rules, Count(FLIPS, each=plan.costs.flip)
    evaluation = _evaluation(plan)
    ranking = Step("reduce", on_mpe=rank, on_batch=GenerationalBatch.rank)
    steps = dict.fromkeys(Stage, ()) | {
        Stage.SETUP: (
            Step("setup", on_mpe=initialise, on_batch=GenerationalBatch.randomise),
            replace(evaluation, phase="setup"),
            replace(ranking, phase="setup"),
        ),
        Stage.GENERATION: (
            Step("breed", on_mpe=breed, on_batch=GenerationalBatch.breed),
            Step("mutate", on_mpe=mutate, on_batch=GenerationalBatch.mutate, count=flips),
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
        cycles = Count(TIMED_CYCLES, each=Cost(1, declared_cycles=1))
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
        self.plan, self.costs, self.size = plan, plan.costs, plan.cells
        self.problem = ProblemData(mpe, plan.objective, plan.ldm)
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

    def capture(self, island: Snapshot) -> None:
        """Copy the whole island into a snapshot."""
        island.copy_from(self.arrays.state)

    def restore(self, island: Snapshot) -> None:
        """Copy it back."""
        self.arrays.state.copy_from(island)


async def initialise(master: Master) -> None:
    """Draw a random population."""
    master.batch.randomise()
    await master.mpe.compute(ops=master.costs.initialise * master.size)
    await spend(master.mpe, record_misses(master.plan))


async def breed(master: Master) -> None:
    """Make a child for every place, from parents that a roulette over the whole island chooses."""
    master.batch.breed()
    search = COMPARE_VALUES * math.ceil(math.log2(master.size))
    each = master.costs.weigh_neighbor + search + master.costs.breed
    await master.mpe.compute(ops=each * master.size)
    await spend(master.mpe, breeding_misses(master.plan))


async def mutate(master: Master) -> int:
    """Mutate the children. Returns the bits flipped, which the engine charges for."""
    master.batch.mutate()
    await master.mpe.compute(ops=master.costs.mutate * master.size)
    return int(master.arrays.facts[FLIPS][0])


async def evaluate_alone(master: Master) -> None:
    """Decode and evaluate on the MPE."""
    if not master.is_only_timed:
        master.batch.evaluate()
    objective = master.plan.objective
    ops = evaluation_ops(objective, len(objective.cost.matrix_products))
    each = computing_cost(objective, ops, master.mpe.machine, "mpe")
    await _decode(master)
    await spend(master.mpe, each.times(master.size))
    await spend(master.mpe, objective_misses(master.plan))


async def time_programs(master: Master) -> int:
    """Evaluate where a value is a program's time. Returns the cycles of all those programs."""
    if not master.is_only_timed:
        master.batch.time_programs()
    await _decode(master)
    return int(master.arrays.facts[TIMED_CYCLES][0])


async def evaluate_on_cpes(master: Master) -> None:
    """Decode and evaluate on the CPEs. They take tasks in turn, each fetching its next early."""
    values = await _offload(master, partial(_values, master), _records(master), np.float64)
    master.batch.trials.values[:] = values


async def evaluate_in_teams(master: Master) -> None:
    """Each CPE of a team gets some genes of every individual, and the team adds up its results.

    An objective is one function of a whole point, and adding its terms in another order would
    change the last bits. So the partial sums are checksums, of a float's size, which show that
    every gene arrived and every result came back. The values come from the shared objective.
    """
    wire = master.plan.wire
    bits = _records(master)[:, : wire.chromosome_bytes].reshape(master.size, wire.genes, -1)
    # Odd weights: a change to any one byte changes the sum, even modulo 2**64.
    weights = np.arange(1, 2 * wire.chromosome_bytes, 2, dtype=np.uint64).reshape(wire.genes, -1)

    def checksums(rows: Record, part: slice) -> NDArray[np.uint64]:
        return np.asarray(rows.reshape(len(rows), -1) @ weights[part].ravel())

    sums = await _offload(master, checksums, bits, np.uint64)
    if (wrong := np.flatnonzero(sums != checksums(bits, slice(None)))).size:
        raise swsim.ProgramFault(f"individual {wrong[0]} was corrupted on its way through a team")
    if not master.is_only_timed:
        master.batch.evaluate()


async def rank(master: Master) -> None:
    """Find the best and the worst, and keep a copy of the best point yet."""
    master.batch.rank()
    keeping = comparison_ops(master.plan.objective.dim)
    await master.mpe.compute(ops=COMPARE_VALUES * 2 * master.size + keeping)


async def choose_emigrant(master: Master) -> None:
    """Pay for the scan that finds one emigrant. `put_emigrant` makes the choice."""
    await master.mpe.compute(ops=_scan(master, master.plan.rules.emigrants))


async def put_emigrant(master: Master) -> None:
    """Copy this turn's emigrant to `master.emigrant`. The first turn chooses them all."""
    if master.turn == 0:
        master.batch.emigrate()
    leaving, wire = master.arrays.leaving, master.plan.wire
    wire.write_genes(np.ascontiguousarray(leaving.genes[0, master.turn]), master.emigrant)
    wire.write_fitness(leaving.fitness[0, master.turn], master.emigrant)
    await master.mpe.compute(ops=master.costs.copy_record)


async def choose_replaced(master: Master) -> None:
    """Pay for the scan that finds one individual to replace. `get_immigrant` makes the choice."""
    await master.mpe.compute(ops=_scan(master, master.plan.rules.replaced))


async def get_immigrant(master: Master) -> None:
    """Copy `master.immigrant` into the population. The first turn chooses all the places."""
    if master.turn == 0:
        master.batch.make_room()
    state, wire = master.arrays.state, master.plan.wire
    cell = master.arrays.arriving.cells[0, master.turn]
    state.genes[0, cell] = wire.read_genes(master.immigrant)
    state.fitness[0, cell] = wire.read_fitness(master.immigrant)
    await master.mpe.compute(ops=master.costs.copy_record)


async def _decode(master: Master) -> None:
    await master.mpe.compute(ops=master.costs.decode * master.size)
    await spend(master.mpe, record_misses(master.plan))


def _scan(master: Master, choice: int) -> Ops:
    scoring = Ops() if choice == EXTREME else scoring_ops(master.plan.rules)
    return (COMPARE_VALUES + scoring) * master.size


async def _offload(
    master: Master, function: Callable[..., Any], items: Record, result_dtype: DTypeLike
) -> NDArray[Any]:
    offload = master.plan.settings.offload
    job = await submit_routine(
        master.mpe,
        function,
        items,
        _Evaluation(master),
        result_dtype=result_dtype,
        items_per_task=offload.items_per_task,
        cpes_per_item=offload.cpes_per_item,
        core_groups=offload.core_groups,
    )
    return await job.collect()


def _records(master: Master) -> Record:
    wire = master.plan.wire
    records = np.zeros((master.size, wire.record_bytes), np.uint8)
    if not master.is_only_timed:
        for genes, record in zip(master.arrays.state.genes[0], records, strict=True):
            wire.write_genes(genes, record)
    return records


def _values(master: Master, records: Record) -> Floats:
    plan = master.plan
    if master.is_only_timed:
        return np.zeros(len(records))
    points = np.empty((len(records), plan.objective.dim))
    for record, point in zip(records, points, strict=True):
        operators.decode(plan.grid, plan.wire.read_genes(record), point)
    return plan.objective(points)


class _Evaluation(Routine):
    """What the offload's CPEs hold in their LDMs, and pay for each individual."""

    def __init__(self, master: Master) -> None:
        self._plan, self._problem = master.plan, master.problem
        self.ldm_bytes = reserved_bytes(master.plan.ldm)
        self.is_lockstep = bool(master.problem.tiles)

    async def begin(self, cpe: swsim.Cpe) -> Meter:
        evaluator = Evaluator(cpe, self._problem)
        cpe.ldm.alloc(self._plan.ldm.sizes["point"], np.uint8)
        await evaluator.load_constants()
        decoding = price(self._plan.costs.decode, cpe.machine, "cpe")
        both = list(zip(decoding, evaluator.resident_cost(), strict=True))

        async def streaming_matrices(individuals: float) -> None:
            for _ in range(round(individuals)):
                await spend(cpe, decoding)
                await evaluator.spend_evaluation()

        async def all_at_once(individuals: float) -> None:
            await spend(cpe, Cost(*(whole_cycles(individuals * sum(each)) for each in both)))

        return streaming_matrices if self.is_lockstep else all_at_once

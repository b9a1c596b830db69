"""The steps: the exchange of Algorithm 2, the operators, and the better of parent and child."""

from functools import lru_cache

import numpy as np

from hpga.algorithms import resident
from hpga.algorithms.cellular.algorithm import exchange_steps
from hpga.algorithms.real.loops import RealBatch
from hpga.algorithms.real.plan import RealPlan
from hpga.algorithms.resident import ResidentCpe, resident_algorithm
from hpga.algorithms.stated import declared_work
from hpga.algorithms.steps import Algorithm, Step
from hpga.operators.breeding import Brood
from hpga.operators.operator import ChosenOperator
from hpga.operators.pricing import placeholder, sampled_work
from hpga.problems.objective import EvaluationCost
from swsim import Ops
from swsim.internal import Measured, TimingCache, replay


def real(plan: RealPlan) -> Algorithm:
    """Raises `InputError` for an operator or a routine that fails on a trial."""
    breeding_work(plan)  # Now, so that a bad one is reported as such, and not as a core's fault.
    routes, exchange = exchange_steps(plan)
    generation = [
        exchange,
        Step("breed", breed, RealBatch.breed, after=routes),
        Step("evaluate", resident.keep_the_better, RealBatch.keep_the_better),
    ]
    if plan.settings.migrates:
        generation.append(resident.PICK_BEST_AND_WORST)
    setup = Step("setup", initialise, RealBatch.initialise)
    return resident_algorithm(plan, RealCell, RealBatch, setup, generation, (routes,))


class RealCell(ResidentCpe):
    """A CPE that also holds its neighbours' records, each in a slot."""

    plan: RealPlan


async def initialise(cell: RealCell) -> None:
    """Draw a random point, and evaluate it."""
    await cell.call("draw_individual", len(cell.plan.traits))
    await resident.evaluate(cell)


async def breed(cell: RealCell) -> None:
    """The operators see what is in this LDM. They run on the host, in the CPE's time."""
    plan, arena, wire = cell.plan, cell.arena, cell.plan.wire
    await cell.call("gather_neighbors", arena.address("operators"))
    await replay(cell.cpe, breeding_work(plan))
    child = arena.view("child")[: wire.chromosome_bytes].view(np.float64)
    if not cell.memory.is_only_timed:
        slots = arena.view("others").reshape(len(plan.slots), -1)[:, : plan.record_bytes]
        near = [slots[plan.slots.index(each)] for each in plan.neighborhood.neighbors(cell.cpe.id)]
        genes = np.array([[wire.read_genes(record) for record in (cell.own, *near)]])
        fitness = np.array([[wire.read_fitness(record) for record in (cell.own, *near)]])
        neighbors = np.array([[len(near), *range(1, len(near) + 1)]], np.int32)
        keys = cell.memory.island, cell.cpe.id, plan.settings.seed, cell.generation
        plan.sampling.breeder.breed(Brood(genes, fitness, neighbors, *keys), child[np.newaxis])
    await cell.call("clip_child")


@lru_cache(maxsize=4)
def breeding_work(plan: RealPlan) -> Measured:
    """Of one child. It has two parents, and so two selections."""
    each = {role: _work_of(chosen, plan) for role, chosen in plan.operators.items()}
    return Measured.sum_of([*each.values(), *([each["selection"]] if "selection" in each else [])])


def _work_of(chosen: ChosenOperator, plan: RealPlan) -> Measured:
    dim, sampling = plan.objective.dim, plan.sampling
    if chosen.routine:
        cache = TimingCache(plan.machine)
        piece = plan.operators_digest, chosen.role, plan.box.tobytes(), sampling.neighbors
        return cache.once(piece, lambda: sampled_work(chosen, sampling, cache.machine))
    if (cost := chosen.cost_at(dim)) is None:
        declared = EvaluationCost(placeholder(chosen, dim), is_assumed=True)
    else:
        declared = EvaluationCost(cost) if isinstance(cost, Ops) else EvaluationCost(cycles=cost)
    return declared_work(declared, plan.machine, "cpe")

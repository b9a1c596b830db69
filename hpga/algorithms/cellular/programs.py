"""What the simulated cores run in each step, bar the exchange."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import swsim
from hpga.algorithms.cellular import costs
from hpga.algorithms.cellular.plan import BEST_CELL, CHAMPION_CELL, HAS_MUTANT, WORST_CELL
from hpga.algorithms.cellular.routes import OWN
from hpga.algorithms.cellular.state import Cell, Manager
from hpga.evolution import operators
from hpga.evolution.wire import Record

# The best and the worst so far, in the 24 data bytes of one packet.
_RANKS = np.dtype([("best", "f8"), ("worst", "f8"), ("best_cell", "i4"), ("worst_cell", "i4")])


async def load_constants(cell: Cell) -> None:
    await cell.evaluator.load_constants()


async def initialise(cell: Cell) -> None:
    genes = np.empty(cell.plan.wire.genes, np.uint32)
    operators.initialise(cell.plan.rules, cell.island, cell.cpe.id, genes)
    cell.plan.wire.write_genes(genes, cell.own)
    await cell.cpe.compute(ops=cell.plan.costs.initialise)
    await _evaluate(cell, cell.own)


async def breed(cell: Cell) -> None:
    plan, wire = cell.plan, cell.plan.wire
    candidates = [cell.records[offset] for offset in cell.neighbors]
    fitness = np.array([wire.read_fitness(record) for record in candidates])
    first, second, cut_bit = operators.plan_child(
        plan.rules, cell.island, cell.cpe.id, cell.generation, fitness, wire.length_bits
    )
    child = np.empty(wire.genes, np.uint32)
    parents = wire.read_genes(candidates[first]), wire.read_genes(candidates[second])
    operators.cross(*parents, cut_bit, wire.bits_per_gene, child)
    wire.write_genes(child, cell.child)
    await cell.cpe.compute(ops=plan.costs.weigh_neighbor * len(candidates) + plan.costs.breed)


async def keep_the_better(cell: Cell) -> None:
    await _evaluate(cell, cell.child)
    if operators.is_better(cell.plan.wire.read_fitness(cell.child), cell.fitness):
        cell.records[OWN], cell.child = cell.child, cell.own


async def mutate(cell: Cell) -> int:
    genes = cell.plan.wire.read_genes(cell.own)
    cell.flips = operators.mutate(cell.plan.rules, cell.island, cell.cpe.id, cell.generation, genes)
    cell.plan.wire.write_genes(genes, cell.own)
    await cell.cpe.compute(ops=cell.plan.costs.mutate)
    return cell.flips


async def poll_mutants(cell: Cell) -> None:
    flag = cell.cpe.ldm.alloc(1, np.int32)
    flag[0] = cell.flips > 0
    await swsim.reduce(cell.cpe, flag, "max", ops=costs.COMBINE_FLAGS)
    cell.facts[HAS_MUTANT] = int(flag[0])
    cell.cpe.ldm.free(flag)


async def evaluate_mutants(cell: Cell) -> None:
    """Every CPE takes part, since the matrices are broadcast. Only a mutant's result counts."""
    await _evaluate(cell, cell.own, counts=cell.flips > 0)


async def find_best_and_worst(cell: Cell) -> None:
    cell.facts[BEST_CELL], cell.facts[WORST_CELL] = await _rank(cell, cell.fitness)


async def hand_up_best(cell: Cell) -> None:
    if cell.cpe.id == cell.facts[BEST_CELL]:
        await cell.cpe.dma_put(cell.own, cell.memory.emigrant)
        await cell.cpe.signal("emigrant")


async def await_emigrant(manager: Manager) -> None:
    await manager.mpe.wait("emigrant")


async def announce_immigrant(manager: Manager) -> None:
    await manager.mpe.signal("immigrant")


async def replace_worst(cell: Cell) -> None:
    await cell.cpe.wait("immigrant")
    if cell.cpe.id == cell.facts[WORST_CELL]:
        await cell.cpe.dma_get(cell.memory.immigrant, cell.own)


async def swap_out(cell: Cell) -> None:
    """Make room for the next island of this core group."""
    individual = cell.cpe.dma_put(cell.own, cell.memory.population[cell.cpe.id])
    await cell.cpe.dma_put(cell.best, cell.memory.bests[cell.cpe.id])
    await individual
    cell.own[:] = cell.best[:] = 0


async def swap_in(cell: Cell) -> None:
    individual = cell.cpe.dma_get(cell.memory.population[cell.cpe.id], cell.own)
    await cell.cpe.dma_get(cell.memory.bests[cell.cpe.id], cell.best)
    await individual


async def find_champion(cell: Cell) -> None:
    cell.facts[CHAMPION_CELL], _ = await _rank(cell, cell.best_value)


async def hand_in(cell: Cell) -> None:
    await cell.cpe.dma_put(cell.own, cell.memory.population[cell.cpe.id])
    if cell.cpe.id == cell.facts[CHAMPION_CELL]:
        await cell.cpe.dma_put(cell.best, cell.memory.best)


async def _evaluate(cell: Cell, record: Record, counts: bool = True) -> None:
    plan = cell.plan
    await cell.cpe.compute(ops=plan.costs.decode)
    await cell.evaluator.spend_evaluation()
    await cell.cpe.compute(ops=plan.costs.judge)
    if not counts or cell.is_only_timed:
        return
    operators.decode(plan.grid, plan.wire.read_genes(record), cell.point[0])
    value = float(plan.objective(cell.point)[0])
    plan.wire.write_fitness(value, record)
    if not cell.evaluations or operators.is_better(value, cell.best_value):
        cell.best[0], cell.best[1 : 1 + cell.point.size] = value, cell.point[0]
    cell.evaluations += 1


async def _rank(cell: Cell, value: float) -> tuple[int, int]:
    """The cells with the best and the worst value. Ties go to the lowest id."""
    ranks = cell.cpe.ldm.alloc(1, _RANKS)
    ranks[0] = value, value, cell.cpe.id, cell.cpe.id
    await swsim.reduce(cell.cpe, ranks, _merge_ranks, ops=costs.COMPARE_RANKS)
    _, _, best_cell, worst_cell = ranks.item()
    cell.cpe.ldm.free(ranks)
    return best_cell, worst_cell


def _merge_ranks(one: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
    best, worst, best_cell, worst_cell = one.item()
    rival_best, rival_worst, rival_best_cell, rival_worst_cell = other.item()
    if operators.outranks(rival_best, rival_best_cell, best, best_cell):
        best, best_cell = rival_best, rival_best_cell
    # With the ids crossed over, a tie for worst also goes to the lowest.
    if operators.outranks(worst, rival_worst_cell, rival_worst, worst_cell):
        worst, worst_cell = rival_worst, rival_worst_cell
    return np.array([(best, worst, best_cell, worst_cell)], _RANKS)

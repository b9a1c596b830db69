"""What the CPEs run to evaluate, rank, swap and hand in their individuals."""

from hpga.algorithms.costs import judging_ops
from hpga.algorithms.ranking import Ranking, rank
from hpga.algorithms.resident.plan import CHAMPION_CELL, LEAVING_CELL, REPLACED_CELL
from hpga.algorithms.resident.state import Resident
from hpga.evolution.selection import is_better
from hpga.evolution.wire import Record


async def load_constants(cell: Resident) -> None:
    await cell.evaluator.load_constants()


async def evaluate(cell: Resident, record: Record, counts: bool = True) -> None:
    plan = cell.plan
    await cell.evaluator.spend_evaluation(computes=not cell.is_vacant)
    if cell.is_vacant:
        return
    await cell.cpe.compute(ops=judging_ops(plan.objective.dim))
    if not counts or cell.memory.is_only_timed:
        return
    point = cell.decoded(record)
    value = float(plan.objective(point[None])[0])
    plan.wire.write_fitness(value, record)
    if cell.generation == 0 or is_better(value, cell.best_value):
        cell.best[0], cell.best[1 : 1 + point.size] = value, point
    cell.memory.count_evaluation(value)


async def rank_individuals(cell: Resident, value: float) -> Ranking:
    return await rank(cell.cpe, None if cell.is_vacant else value)


async def find_best_and_worst(cell: Resident) -> None:
    best, worst, *cells = await rank_individuals(cell, cell.fitness)
    cell.extremes, (cell.facts[LEAVING_CELL], cell.facts[REPLACED_CELL]) = (best, worst), cells


async def swap_out(cell: Resident) -> None:
    if cell.is_vacant:
        return
    individual = cell.cpe.dma_put(cell.own, cell.memory.population[cell.cpe.id])
    await cell.cpe.dma_put(cell.best, cell.memory.bests[cell.cpe.id])
    await individual
    cell.own[:] = cell.best[:] = 0


async def swap_in(cell: Resident) -> None:
    if cell.is_vacant:
        return
    individual = cell.cpe.dma_get(cell.memory.population[cell.cpe.id], cell.own)
    await cell.cpe.dma_get(cell.memory.bests[cell.cpe.id], cell.best)
    await individual


async def find_champion(cell: Resident) -> None:
    cell.facts[CHAMPION_CELL] = (await rank_individuals(cell, cell.best_value)).best_cell


async def hand_in(cell: Resident) -> None:
    if not cell.is_vacant:
        await cell.cpe.dma_put(cell.own, cell.memory.population[cell.cpe.id])
    if cell.cpe.id == cell.facts[CHAMPION_CELL]:
        await cell.cpe.dma_put(cell.best, cell.memory.best)

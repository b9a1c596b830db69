"""What the CPEs run in each step, bar the exchange and migration."""

import numpy as np

import swsim
from hpga.algorithms.cellular.plan import CHAMPION_CELL, HAS_MUTANT, LEAVING_CELL, REPLACED_CELL
from hpga.algorithms.cellular.routes import OWN
from hpga.algorithms.cellular.state import Cell
from hpga.algorithms.costs import COMBINE_FLAGS
from hpga.algorithms.ranking import rank
from hpga.evolution import operators, selection
from hpga.evolution.wire import Record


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
    wheel = np.array([wire.read_fitness(record) for record in candidates])
    selection.accumulate_weights(wheel, plan.rules.lower_bound)
    place = cell.island, cell.cpe.id, cell.generation
    first, second = selection.choose_parents(plan.rules, *place, wheel)
    child = np.empty(wire.genes, np.uint32)
    parents = wire.read_genes(candidates[first]), wire.read_genes(candidates[second])
    operators.cross(plan.rules, *place, *parents, child)
    wire.write_genes(child, cell.child)
    await cell.cpe.compute(ops=plan.costs.weigh_neighbor * len(candidates) + plan.costs.breed)


async def keep_the_better(cell: Cell) -> None:
    await _evaluate(cell, cell.child)
    if selection.is_better(cell.plan.wire.read_fitness(cell.child), cell.fitness):
        cell.records[OWN], cell.child = cell.child, cell.own


async def mutate(cell: Cell) -> int:
    return await _mutate(cell, cell.own)


async def mutate_child(cell: Cell) -> int:
    return await _mutate(cell, cell.child)


async def poll_mutants(cell: Cell) -> None:
    flag = cell.cpe.ldm.alloc(1, np.int32)
    flag[0] = cell.flips > 0
    await swsim.reduce(cell.cpe, flag, "max", ops=COMBINE_FLAGS)
    cell.facts[HAS_MUTANT] = int(flag[0])
    cell.cpe.ldm.free(flag)


async def evaluate_mutants(cell: Cell) -> None:
    """Every CPE takes part, since the matrices are broadcast. Only a mutant's result counts."""
    await _evaluate(cell, cell.own, counts=cell.flips > 0)


async def find_best_and_worst(cell: Cell) -> None:
    best, worst, *cells = await rank(cell.cpe, cell.fitness)
    cell.extremes, (cell.facts[LEAVING_CELL], cell.facts[REPLACED_CELL]) = (best, worst), cells


async def swap_out(cell: Cell) -> None:
    individual = cell.cpe.dma_put(cell.own, cell.memory.population[cell.cpe.id])
    await cell.cpe.dma_put(cell.best, cell.memory.bests[cell.cpe.id])
    await individual
    cell.own[:] = cell.best[:] = 0


async def swap_in(cell: Cell) -> None:
    individual = cell.cpe.dma_get(cell.memory.population[cell.cpe.id], cell.own)
    await cell.cpe.dma_get(cell.memory.bests[cell.cpe.id], cell.best)
    await individual


async def find_champion(cell: Cell) -> None:
    cell.facts[CHAMPION_CELL] = (await rank(cell.cpe, cell.best_value)).best_cell


async def hand_in(cell: Cell) -> None:
    await cell.cpe.dma_put(cell.own, cell.memory.population[cell.cpe.id])
    if cell.cpe.id == cell.facts[CHAMPION_CELL]:
        await cell.cpe.dma_put(cell.best, cell.memory.best)


async def _mutate(cell: Cell, record: Record) -> int:
    genes = cell.plan.wire.read_genes(record)
    cell.flips = operators.mutate(cell.plan.rules, cell.island, cell.cpe.id, cell.generation, genes)
    cell.plan.wire.write_genes(genes, record)
    await cell.cpe.compute(ops=cell.plan.costs.mutate)
    return cell.flips


async def _evaluate(cell: Cell, record: Record, counts: bool = True) -> None:
    plan = cell.plan
    await cell.cpe.compute(ops=plan.costs.decode)
    await cell.evaluator.spend_evaluation()
    await cell.cpe.compute(ops=plan.costs.judge)
    if not counts or cell.memory.is_only_timed:
        return
    operators.decode(plan.grid, plan.wire.read_genes(record), cell.point[0])
    value = float(plan.objective(cell.point)[0])
    plan.wire.write_fitness(value, record)
    if cell.generation == 0 or selection.is_better(value, cell.best_value):
        cell.best[0], cell.best[1 : 1 + cell.point.size] = value, cell.point[0]
    cell.memory.count_evaluation(value)

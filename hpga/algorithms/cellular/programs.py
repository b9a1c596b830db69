"""What the CPEs run to breed and mutate."""

import numpy as np

import swsim
from hpga.algorithms.cellular.plan import HAS_MUTANT
from hpga.algorithms.cellular.state import Cell
from hpga.algorithms.costs import COMBINE_FLAGS
from hpga.algorithms.resident.programs import evaluate
from hpga.evolution import operators, selection
from hpga.evolution.wire import Record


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
    cell.keep_the_better()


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


async def _mutate(cell: Cell, record: Record) -> int:
    genes = cell.plan.wire.read_genes(record)
    cell.flips = operators.mutate(cell.plan.rules, cell.island, cell.cpe.id, cell.generation, genes)
    cell.plan.wire.write_genes(genes, record)
    await cell.cpe.compute(ops=cell.plan.costs.mutate)
    return cell.flips


async def _evaluate(cell: Cell, record: Record, counts: bool = True) -> None:
    await cell.cpe.compute(ops=cell.plan.costs.decode)
    await evaluate(cell, record, counts)

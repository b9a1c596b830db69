"""What the simulated cores run for each migrant."""

import math

from hpga.algorithms.costs import scoring_ops
from hpga.algorithms.resident.plan import LEAVING_CELL, REPLACED_CELL
from hpga.algorithms.resident.programs import rank_individuals
from hpga.algorithms.resident.state import Manager, Resident
from hpga.evolution.rules import EXTREME
from hpga.evolution.selection import migration_score
from hpga.evolution.streams import EMIGRATE, MAKE_ROOM


async def choose_emigrant(cell: Resident) -> None:
    cell.facts[LEAVING_CELL] = await _choose(cell, EMIGRATE, cell.plan.rules.emigrants)


async def hand_up(cell: Resident) -> None:
    if _is_chosen(cell, LEAVING_CELL):
        await cell.cpe.dma_put(cell.own, cell.memory.emigrant)
        await cell.cpe.signal("emigrant")


async def await_emigrant(manager: Manager) -> None:
    await manager.mpe.wait("emigrant")


async def choose_replaced(cell: Resident) -> None:
    cell.facts[REPLACED_CELL] = await _choose(cell, MAKE_ROOM, cell.plan.rules.replaced)


async def announce_immigrant(manager: Manager) -> None:
    await manager.mpe.signal("immigrant")


async def take_in(cell: Resident) -> None:
    await cell.cpe.wait("immigrant")
    if _is_chosen(cell, REPLACED_CELL):
        await cell.cpe.dma_get(cell.memory.immigrant, cell.own)


async def _choose(cell: Resident, purpose: int, choice: int) -> int:
    plan, place = cell.plan, (cell.island, cell.cpe.id, cell.generation)
    score = migration_score(plan.rules, purpose, *place, cell.fitness, cell.extremes)
    if choice != EXTREME and not cell.is_vacant:
        await cell.cpe.compute(ops=scoring_ops(plan.rules))
    is_taken = cell.turn and cell.was_chosen
    return (await rank_individuals(cell, math.nan if is_taken else score)).best_cell


def _is_chosen(cell: Resident, fact: str) -> bool:
    """No cell is chosen twice among one migration's turns."""
    is_chosen = cell.cpe.id == cell.facts[fact]
    cell.was_chosen = is_chosen or (cell.turn > 0 and cell.was_chosen)
    return is_chosen

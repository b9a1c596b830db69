"""The paper's Algorithm 2: one individual on each CPE, mating with its neighbours.

`cellular` lists the steps, with the line numbers of the paper's listing. What each CPE runs in
them follows, in the same order: the work itself is in hpga/routines. loops.py does the same work on
whole islands for the fast engine.
"""

from typing import Final

from hpga.algorithms import resident
from hpga.algorithms.cellular.loops import CellularBatch
from hpga.algorithms.cellular.plan import HAS_MUTANT, MAX_FLIPS, CellularPlan, NeighborlyPlan
from hpga.algorithms.resident import ResidentCpe, resident_algorithm
from hpga.algorithms.steps import Algorithm, Count, Step
from hpga.evolution.rules import PER_INDIVIDUAL


def cellular(plan: CellularPlan) -> Algorithm:
    """Algorithm 2 as steps. All CPEs take each step at once: that is the loop of line 22."""
    settings = plan.settings
    flips = None if plan.rules.mutation_unit == PER_INDIVIDUAL else Count(MAX_FLIPS, _ONE_FLIP)
    # 13-16: Phase 1, initialisation.
    setup = Step("setup", initialise, CellularBatch.initialise)
    routes, exchanging = exchange_steps(plan)
    # 18-20: Phase 2, the main loop.
    generation = [
        # 23: for each of the eight neighbours.
        exchanging,
        # 24, 25: roulette wheel selection, and crossover.
        Step("breed", breed, CellularBatch.breed, after=routes),
    ]
    # 26, 27: evaluate the fitness, and keep the better of the old and the new.
    replacement = Step("evaluate", resident.keep_the_better, CellularBatch.keep_the_better)
    if settings.mutation.when == "after":
        generation += [
            replacement,
            # 29: mutation. The listing does not say so, but a mutant needs a new fitness.
            Step("mutate", mutate, CellularBatch.mutate, count=flips),
            Step("mutate", poll_mutants),
            Step("evaluate", evaluate_mutants, CellularBatch.evaluate_in_place, only_if=HAS_MUTANT),
        ]
    else:  # Not the paper's order: the child mutates first, so one evaluation is enough.
        mutation = Step("mutate", mutate_child, CellularBatch.mutate_children, count=flips)
        generation += [mutation, replacement]
    # 30: pick the best and worst.
    generation.append(resident.PICK_BEST_AND_WORST)
    # 31-34: migration, and 36, 37: Phase 3, submit. TLBO and Jaya have the same.
    return resident_algorithm(plan, Cell, CellularBatch, setup, generation, (routes,))


def exchange_steps(plan: NeighborlyPlan) -> tuple[Step, Step]:
    """The one that finds the routes, once, and the exchange itself."""
    routes = Step("setup", find_routes)
    if plan.settings.exchange == "registers":
        return routes, Step("exchange", exchange, after=routes)
    return routes, Step("exchange", exchange_through_memory)


class Cell(ResidentCpe):
    """A CPE that also holds its neighbours' records, each in a slot."""

    plan: CellularPlan


async def find_routes(cell: Cell) -> None:
    """Work out this cell's part in the exchange, and which neighbours it has."""
    await cell.call("find_routes")


async def initialise(cell: Cell) -> None:
    """Draw a random individual, and evaluate it."""
    await cell.call("draw_genes", cell.cpe.id, cell.arena.address("own"))
    await resident.evaluate(cell)


async def exchange(cell: Cell) -> None:
    """Bring each neighbour's record into its slot, over the buses in the paper's packets."""
    cell.count_packets(await cell.call("exchange"))


async def exchange_through_memory(cell: Cell) -> None:
    """The same by DMA, through main memory: what the register buses are measured against.

    Commands queue at one server and bytes at one controller, so this spends few of either. The CPEs
    of a row share each command, and fetch a row of the mesh once between them. If each CPE got its
    own neighbours, there would be eight times the gets and nearly three times the bytes.
    """
    cpe, plan, arena = cell.cpe, cell.plan, cell.arena
    row_bytes, neighbors = cell.memory.rows.shape[1], plan.neighborhood.neighbors(cpe.id)
    mesh_rows = cell.memory.rows.reshape(cpe.rows, -1)
    own = arena.view("own")[:row_bytes]
    await cpe.dma_put(own, mesh_rows[cpe.row], mode="row", piece_bytes=row_bytes)
    await cpe.sync()
    # One row at a time, since three would crowd the LDM. Other rows' gets fill the pauses.
    for down in sorted({down for down, _ in plan.neighborhood.offsets}):
        if (other := plan.neighborhood.cell_at(cpe.id, (down, 0))) is not None:
            row = mesh_rows[other // cpe.cols]
            await cpe.dma_get(row, arena.view("landing"), mode="row-broadcast")
            for offset in (offset for offset in neighbors if offset[0] == down):
                source = arena.address("landing") + neighbors[offset] % cpe.cols * row_bytes
                slot = (
                    arena.address("others") + plan.slots.index(offset) * plan.ldm.needs.slot_bytes
                )
                await arena.call_plain("copy", slot, source, cell.fields.record_words)
            await cpe.sync("row")  # The next broadcast overwrites every CPE's copy.


async def breed(cell: Cell) -> None:
    """Choose two parents among the neighbours by roulette, and cross them into the child."""
    await cell.call("breed")


async def mutate(cell: Cell) -> None:
    """Mutate the cell's own individual."""
    await _mutate(cell, cell.arena.address("own"))


async def mutate_child(cell: Cell) -> None:
    """The same, for the child."""
    await _mutate(cell, cell.arena.address("child"))


async def poll_mutants(cell: Cell) -> None:
    """Tell every CPE whether any has a mutant, by a reduction."""
    cell.facts[HAS_MUTANT] = await cell.call("any_cell", cell.fields.flips)


async def evaluate_mutants(cell: Cell) -> None:
    """Evaluate on every CPE, since tables are broadcast. Only a mutant's result counts."""
    await resident.evaluate(cell, counts=cell.fields.flips > 0)


async def _mutate(cell: Cell, record: int) -> None:
    """Each flip is a call of its own, and so costs the same."""
    has_more = await cell.call("begin_mutation", cell.cpe.id, record)
    while has_more and not cell.memory.is_only_timed:
        has_more = await cell.call("flip_next", record)


async def _flip_once(cell: Cell) -> None:
    if cell.cpe.id == 0:
        cell.fields.next_unit = 0
        await cell.call("flip_next", cell.arena.address("child"))


_ONE_FLIP: Final = Step("mutate", _flip_once, ends_at_barrier=False)

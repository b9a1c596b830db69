"""The paper's Algorithm 2: one individual on each CPE, mating with its neighbours.

`cellular` lists the steps, with the line numbers of the paper's listing. What each CPE runs in
them follows, in the same order. loops.py does the same work on whole islands for the fast engine.
"""

from itertools import zip_longest

import numpy as np

import swsim
from hpga.algorithms import resident
from hpga.algorithms.buses import pack, send_and_receive, unpack
from hpga.algorithms.cellular.loops import CellularBatch
from hpga.algorithms.cellular.plan import HAS_MUTANT, MAX_FLIPS, OWN, CellularPlan, Shift
from hpga.algorithms.costs import COMBINE_FLAGS
from hpga.algorithms.resident import ResidentCpe, ResidentMpe, resident_algorithm
from hpga.algorithms.steps import Algorithm, Count, Step
from hpga.evolution import operators, selection
from hpga.evolution.rules import Floats
from hpga.evolution.wire import Record
from swsim import Cpe


def cellular(plan: CellularPlan) -> Algorithm:
    """Algorithm 2 as steps. All CPEs take each step at once: that is the loop of line 22."""
    settings, flips = plan.settings, Count(MAX_FLIPS, each=plan.costs.flip)
    # 13-16: Phase 1, initialisation.
    setup = Step("setup", initialise, CellularBatch.initialise)
    # 18-20: Phase 2, the main loop.
    generation = [
        # 23: for each of the eight neighbours.
        Step("exchange", exchange if settings.exchange == "registers" else exchange_through_memory),
        # 24, 25: roulette wheel selection, and crossover.
        Step("breed", breed, CellularBatch.breed),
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
    return resident_algorithm(plan, Cell, CellularBatch, setup, generation)


class Cell(ResidentCpe):
    """What a CPE holds beside its own individual and the child: its neighbours, and a point."""

    plan: CellularPlan

    def __init__(self, cpe: Cpe, memory: ResidentMpe) -> None:
        super().__init__(cpe, memory)
        self.decoding_ops = self.plan.costs.decode
        self.flips = 0
        """The bits that its latest mutation flipped."""
        self.neighbors = self.plan.neighborhood.neighbors(cpe.id)
        self.records = {shift.delivers: self.new_record() for shift in self.plan.shifts}
        """The individuals that the exchange brings, by their offsets."""
        self._point = cpe.ldm.alloc(self.plan.objective.dim)

    def decoded(self, record: Record) -> Floats:
        """The point that a record's bits stand for, in this CPE's LDM."""
        operators.decode(self.plan.grid, self.plan.wire.read_genes(record), self._point)
        return self._point


async def initialise(cell: Cell) -> None:
    """Draw a random individual, and evaluate it."""
    genes = np.empty(cell.plan.wire.genes, np.uint32)
    operators.initialise(cell.plan.rules, cell.island, cell.cpe.id, genes)
    cell.plan.wire.write_genes(genes, cell.own)
    await cell.cpe.compute(ops=cell.plan.costs.initialise)
    await resident.evaluate(cell, cell.own)


async def exchange(cell: Cell) -> None:
    """Bring each neighbour's record into `cell.records`, over the buses in the paper's packets.

    Eight neighbours do not by themselves rule out deadlock, as the paper says they do: puts block.
    This schedule does. In a shift each buffer has one sender, no cell runs further ahead of its
    gets than the buffers hold, and a barrier keeps the next shift's packets out. A diagonal link
    serves one shift, and needs no barrier.
    """
    cpe, wire, shifts = cell.cpe, cell.plan.wire, cell.plan.shifts
    for shift, following in zip_longest(shifts, shifts[1:]):
        packets, receiver = _outgoing(cell, shift)
        owner = cell.plan.neighborhood.cell_at(cpe.id, shift.delivers)
        got = await send_and_receive(cpe, wire, shift.lane, packets, receiver, owner is not None)
        if owner is not None:
            unpack(wire, got, cell.records[shift.delivers], owner, cpe.id)
        if shift.delivers in cell.neighbors:  # Otherwise this cell only relays it.
            cell.exchange_packets += len(got)
        if following and following.lane == shift.lane:
            await cpe.sync("row" if shift.lane == "row" else "col")


def _outgoing(cell: Cell, shift: Shift) -> tuple[list[bytes], int | None]:
    """The packets that a cell sends in a shift, and their receiver. At an edge there are none."""
    own_id, mesh = cell.cpe.id, cell.plan.neighborhood
    owner, receiver = mesh.cell_at(own_id, shift.sends), mesh.cell_at(own_id, shift.towards)
    if owner is None or receiver is None:
        return [], None
    record = cell.own if shift.sends == OWN else cell.records[shift.sends]
    return pack(cell.plan.wire, record, owner, receiver), receiver


async def exchange_through_memory(cell: Cell) -> None:
    """The same by DMA, through main memory: what the register buses are measured against.

    Commands queue at one server and bytes at one controller, so this spends few of either. The CPEs
    of a row share each command, and fetch a row of the mesh once between them. If each CPE got its
    own neighbours, there would be eight times the gets and nearly three times the bytes.
    """
    cpe, plan, record_bytes = cell.cpe, cell.plan, cell.plan.wire.record_bytes
    mesh_rows = cell.memory.population.reshape(cpe.rows, cpe.cols, record_bytes)
    await cpe.dma_put(cell.own, mesh_rows[cpe.row], mode="row", piece_bytes=record_bytes)
    await cpe.sync()
    # One row at a time, since three would crowd the LDM. Other rows' gets fill the pauses.
    landing = cpe.ldm.alloc((cpe.cols, record_bytes), mesh_rows.dtype)
    for down in sorted({down for down, _ in plan.neighborhood.offsets}):
        if (other := plan.neighborhood.cell_at(cpe.id, (down, 0))) is not None:
            await cpe.dma_get(mesh_rows[other // cpe.cols], landing, mode="row-broadcast")
            wanted = [offset for offset in cell.neighbors if offset[0] == down]
            for offset in wanted:
                cell.records[offset][:] = landing[cell.neighbors[offset] % cpe.cols]
            await cpe.compute(ops=plan.costs.copy_record * len(wanted))
            await cpe.sync("row")  # The next broadcast overwrites every CPE's copy.
    cpe.ldm.free(landing)


async def breed(cell: Cell) -> None:
    """Choose two parents among the neighbours by roulette, and cross them into `cell.child`."""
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


async def mutate(cell: Cell) -> int:
    """Mutate the cell's own individual. Returns the bits flipped, which the engine charges for."""
    return await _mutate(cell, cell.own)


async def mutate_child(cell: Cell) -> int:
    """The same, for the child."""
    return await _mutate(cell, cell.child)


async def poll_mutants(cell: Cell) -> None:
    """Tell every CPE whether any has a mutant, by a reduction."""
    flag = cell.cpe.ldm.alloc(1, np.int32)
    flag[0] = cell.flips > 0
    await swsim.reduce(cell.cpe, flag, "max", ops=COMBINE_FLAGS)
    cell.facts[HAS_MUTANT] = int(flag[0])
    cell.cpe.ldm.free(flag)


async def evaluate_mutants(cell: Cell) -> None:
    """Evaluate on every CPE, since matrices are broadcast. Only a mutant's result counts."""
    await resident.evaluate(cell, cell.own, counts=cell.flips > 0)


async def _mutate(cell: Cell, record: Record) -> int:
    genes = cell.plan.wire.read_genes(record)
    cell.flips = operators.mutate(cell.plan.rules, cell.island, cell.cpe.id, cell.generation, genes)
    cell.plan.wire.write_genes(genes, record)
    await cell.cpe.compute(ops=cell.plan.costs.mutate)
    return cell.flips

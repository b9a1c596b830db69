"""What the CPEs run in each step. Vacant ones take part in all that uses the buses."""

import swsim
from hpga.algorithms.resident.packets import pack, trade, unpack
from hpga.algorithms.resident.programs import evaluate, rank_individuals
from hpga.algorithms.tlbo_jaya import equations
from hpga.algorithms.tlbo_jaya.partners import Shift, pairing_of, rounds
from hpga.algorithms.tlbo_jaya.plan import BEST_CELL, PAIRING, WORST_CELL
from hpga.algorithms.tlbo_jaya.state import JayaMember, Learner, Member
from hpga.evolution.rules import Floats
from hpga.evolution.wire import Record
from swsim.hardware.regbus import Lane


async def initialise(cell: Member) -> None:
    if not cell.is_vacant:
        equations.initialise(cell.draws, cell.box, cell.x)
        await cell.cpe.compute(ops=cell.plan.costs.initialise)
    await evaluate(cell, cell.own)


async def find_keys(cell: Member) -> None:
    """All that this generation's traffic depends on."""
    ranks = await rank_individuals(cell, cell.fitness)
    cell.facts[BEST_CELL], cell.facts[WORST_CELL] = ranks.best_cell, ranks.worst_cell
    cell.facts[PAIRING] = pairing_of(cell.generation, cell.plan.cells)


async def broadcast_best(cell: Member) -> None:
    await _broadcast(cell, cell.facts[BEST_CELL], cell.leader)


async def broadcast_worst(cell: JayaMember) -> None:
    await _broadcast(cell, cell.facts[WORST_CELL], cell.laggard)


async def find_mean(cell: Learner) -> None:
    """Shares are scaled before the sum, lest it overflow. Adding 0 leaves no share at -0."""
    cell.mean[:] = 0.0 if cell.is_vacant else cell.x * (1 / cell.plan.cells) + 0.0
    await cell.cpe.compute(ops=cell.plan.costs.share_of_mean)
    await swsim.reduce(cell.cpe, cell.mean)


async def teach(cell: Learner) -> None:
    if not cell.is_vacant:
        equations.teach(cell.draws, cell.box, cell.x, cell.leader, cell.mean, cell.new_x)
        await cell.cpe.compute(ops=cell.plan.costs.teach)


async def fetch_partner(cell: Learner) -> None:
    own_id = cell.cpe.id
    schedule = rounds(cell.facts[PAIRING], cell.plan.cells, cell.cpe.cols)
    for number, (along_row, along_col) in enumerate(schedule):
        if number:
            await cell.cpe.sync()  # Keeps the next senders' packets out of the buffers.
        # The child's buffer is free between the two stages, and holds what is only passing.
        is_passing = own_id in along_col.by_sender
        await _shift(cell, "row", along_row, cell.own, cell.child if is_passing else cell.partner)
        passing = cell.child if own_id in along_row.by_receiver else cell.own
        await _shift(cell, "col", along_col, passing, cell.partner)


async def learn(cell: Learner) -> None:
    if not cell.is_vacant:
        partner = cell.decoded(cell.partner), cell.plan.wire.read_fitness(cell.partner)
        equations.learn(cell.draws, cell.box, cell.x, cell.fitness, *partner, cell.new_x)
        await cell.cpe.compute(ops=cell.plan.costs.learn)


async def jaya(cell: JayaMember) -> None:
    if not cell.is_vacant:
        equations.jaya(cell.draws, cell.box, cell.x, cell.leader, cell.laggard, cell.new_x)
        await cell.cpe.compute(ops=cell.plan.costs.jaya)


async def keep_the_better(cell: Member) -> None:
    await evaluate(cell, cell.child)
    cell.keep_the_better()


async def _broadcast(cell: Member, root: int, point: Floats) -> None:
    if cell.cpe.id == root:
        point[:] = cell.x
        await cell.cpe.compute(ops=cell.plan.costs.copy_point)
    await swsim.broadcast(cell.cpe, point, root)


async def _shift(cell: Learner, lane: Lane, shift: Shift, source: Record, target: Record) -> None:
    own_id = cell.cpe.id
    leaving, arriving = shift.by_sender.get(own_id), shift.by_receiver.get(own_id)
    packets = pack(cell.plan.wire, source, leaving.owner, leaving.receiver) if leaving else []
    receiver = leaving.receiver if leaving else None
    received = await trade(cell, lane, packets, receiver, arriving is not None)
    if arriving:
        unpack(cell.plan.wire, received, target, arriving.owner, own_id)
        cell.exchange_packets += len(received) * (target is cell.partner)

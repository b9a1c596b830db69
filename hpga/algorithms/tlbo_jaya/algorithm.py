"""TLBO and Jaya: Algorithms 1 and 4 of Rico-Garcia et al. Their iteration is a generation here.

`tlbo` and `jaya` list the steps, and what each CPE runs in them follows. Vacant CPEs take part in
all that uses the buses. The equations are in loops.py.
"""

import numpy as np

import swsim
from hpga.algorithms import resident
from hpga.algorithms.buses import pack, send_and_receive, unpack
from hpga.algorithms.resident import ResidentCpe, ResidentMpe, resident_algorithm
from hpga.algorithms.steps import Algorithm, Step
from hpga.algorithms.tlbo_jaya import loops
from hpga.algorithms.tlbo_jaya.loops import TlboJayaBatch
from hpga.algorithms.tlbo_jaya.plan import (
    BEST_CELL,
    PAIRING,
    WORST_CELL,
    Hop,
    TlboJayaPlan,
    pairing_of,
    rounds,
)
from hpga.evolution.rules import Floats
from hpga.evolution.selection import is_better
from hpga.evolution.streams import BREED, INITIALISE, MUTATE, open_stream
from hpga.evolution.wire import Record
from swsim import Cpe
from swsim.internal import Lane


def tlbo(plan: TlboJayaPlan) -> Algorithm:
    """TLBO as steps: the teacher stage, and then the learner stage."""
    generation = [
        Step("reduce", find_keys, TlboJayaBatch.find_keys),
        Step("exchange", broadcast_best, key=BEST_CELL),
        Step("reduce", find_mean),
        Step("breed", teach, TlboJayaBatch.teach),
        Step("evaluate", resident.keep_the_better, TlboJayaBatch.keep_the_better),
        Step("exchange", fetch_partner, key=PAIRING),
        Step("breed", learn, TlboJayaBatch.learn),
        Step("evaluate", resident.keep_the_better, TlboJayaBatch.keep_the_better),
    ]
    return _algorithm(plan, generation)


def jaya(plan: TlboJayaPlan) -> Algorithm:
    """Jaya as steps."""
    generation = [
        Step("reduce", find_keys, TlboJayaBatch.find_keys),
        Step("exchange", broadcast_best, key=BEST_CELL),
        Step("exchange", broadcast_worst, key=WORST_CELL),
        Step("breed", move, TlboJayaBatch.move),
        Step("evaluate", resident.keep_the_better, TlboJayaBatch.keep_the_better),
    ]
    return _algorithm(plan, generation)


def _algorithm(plan: TlboJayaPlan, generation: list[Step]) -> Algorithm:
    if plan.settings.migrates:
        generation = [*generation, resident.PICK_BEST_AND_WORST]
    setup = Step("setup", initialise, TlboJayaBatch.initialise)
    return resident_algorithm(plan, Member, TlboJayaBatch, setup, generation)


class Member(ResidentCpe):
    """What a CPE holds beside its own individual and the child: the bounds, and others' points."""

    plan: TlboJayaPlan

    def __init__(self, cpe: Cpe, memory: ResidentMpe) -> None:
        super().__init__(cpe, memory)
        objective = self.plan.objective
        self.box = cpe.ldm.alloc((2, objective.dim))
        self.box[:] = objective.lower, objective.upper
        self.best_x = cpe.ldm.alloc(objective.dim)
        """The point of the island's best individual: TLBO's teacher."""
        if self.plan.is_tlbo:
            self.mean, self.partner = cpe.ldm.alloc(objective.dim), self.new_record()
        else:
            self.worst_x = cpe.ldm.alloc(objective.dim)

    def decoded(self, record: Record) -> Floats:
        """The genes are the point itself."""
        return self.plan.wire.read_genes(record)

    @property
    def x(self) -> Floats:
        """The point of its own individual, where it lies in the LDM."""
        return self.decoded(self.own)

    @property
    def new_x(self) -> Floats:
        """The child's point, likewise."""
        return self.decoded(self.child)

    def stream(self, purpose: int) -> np.uint64:
        """This cell's random numbers in this generation, for one purpose."""
        place = self.island, self.cpe.id, self.generation
        return np.uint64(open_stream(self.plan.rules.seed, *place, purpose))


async def initialise(cell: Member) -> None:
    """Draw a random point, and evaluate it."""
    if not cell.is_vacant:
        loops.random_point(cell.stream(INITIALISE), cell.box, cell.x)
        await cell.cpe.compute(ops=cell.plan.initialise_ops)
    await resident.evaluate(cell, cell.own)


async def find_keys(cell: Member) -> None:
    """Find all that this generation's traffic depends on: best cell, worst cell and pairing."""
    ranks = await resident.rank_individuals(cell, cell.fitness)
    cell.facts[BEST_CELL], cell.facts[WORST_CELL] = ranks.best_cell, ranks.worst_cell
    cell.facts[PAIRING] = pairing_of(cell.generation, cell.plan.cells)


async def broadcast_best(cell: Member) -> None:
    """Give every CPE the best individual's point."""
    await _broadcast(cell, cell.facts[BEST_CELL], cell.best_x)


async def broadcast_worst(cell: Member) -> None:
    """Give every CPE the worst individual's point."""
    await _broadcast(cell, cell.facts[WORST_CELL], cell.worst_x)


async def find_mean(cell: Member) -> None:
    """Give every CPE the mean of the island's points.

    Shares are scaled before the sum, lest it overflow. Adding 0 leaves no share at -0.
    """
    cell.mean[:] = 0.0 if cell.is_vacant else cell.x * (1 / cell.plan.cells) + 0.0
    await cell.cpe.compute(ops=cell.plan.share_of_mean_ops)
    await swsim.reduce(cell.cpe, cell.mean)


async def teach(cell: Member) -> None:
    """Make the child by the teacher's equation."""
    if not cell.is_vacant:
        loops.teacher_move(cell.stream(BREED), cell.box, cell.x, cell.best_x, cell.mean, cell.new_x)
        await cell.cpe.compute(ops=cell.plan.teach_ops)


async def fetch_partner(cell: Member) -> None:
    """Bring each learner its partner's record, along a row and then a column."""
    own_id = cell.cpe.id
    schedule = rounds(cell.facts[PAIRING], cell.plan.cells, cell.cpe.cols)
    for number, (along_row, along_col) in enumerate(schedule):
        if number:
            await cell.cpe.sync()  # Keeps the next senders' packets out of the buffers.
        # The child's buffer is free between the two stages, and holds what is only passing.
        is_passing = any(hop.sender == own_id for hop in along_col)
        await _shift(cell, "row", along_row, cell.own, cell.child if is_passing else cell.partner)
        passing = cell.child if any(hop.receiver == own_id for hop in along_row) else cell.own
        await _shift(cell, "col", along_col, passing, cell.partner)


async def learn(cell: Member) -> None:
    """Make the child by the learner's equation."""
    if not cell.is_vacant:
        is_ahead = is_better(cell.fitness, cell.plan.wire.read_fitness(cell.partner))
        partner = cell.decoded(cell.partner)
        loops.learner_move(cell.stream(MUTATE), cell.box, cell.x, partner, is_ahead, cell.new_x)
        await cell.cpe.compute(ops=cell.plan.learn_ops)


async def move(cell: Member) -> None:
    """Make the child by Jaya's equation."""
    if not cell.is_vacant:
        loops.jaya_move(cell.stream(BREED), cell.box, cell.x, cell.best_x, cell.worst_x, cell.new_x)
        await cell.cpe.compute(ops=cell.plan.jaya_ops)


async def _broadcast(cell: Member, root: int, point: Floats) -> None:
    if cell.cpe.id == root:
        point[:] = cell.x
        await cell.cpe.compute(ops=cell.plan.copy_ops)
    await swsim.broadcast(cell.cpe, point, root)


async def _shift(cell: Member, lane: Lane, hops: list[Hop], source: Record, target: Record) -> None:
    cpe, wire = cell.cpe, cell.plan.wire
    leaving = next((hop for hop in hops if hop.sender == cpe.id), None)
    arriving = next((hop for hop in hops if hop.receiver == cpe.id), None)
    packets = pack(wire, source, leaving.owner, leaving.receiver) if leaving else []
    receiver = leaving.receiver if leaving else None
    received = await send_and_receive(cpe, wire, lane, packets, receiver, arriving is not None)
    if arriving:
        unpack(wire, received, target, arriving.owner, cpe.id)
    if target is cell.partner:
        cell.exchange_packets += len(received)

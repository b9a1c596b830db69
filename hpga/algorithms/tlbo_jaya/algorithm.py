"""TLBO and Jaya: Algorithms 1 and 4 of Rico-Garcia et al. Their iteration is a generation here.

`tlbo` and `jaya` list the steps, and what each CPE runs in them follows. Vacant CPEs take part in
all that uses the buses. The equations are in hpga/routines/tlbo_jaya.c, and for the fast engine in
loops.py.
"""

from hpga.algorithms import resident
from hpga.algorithms.resident import ResidentCpe, resident_algorithm
from hpga.algorithms.steps import Algorithm, Step
from hpga.algorithms.tlbo_jaya.loops import TlboJayaBatch
from hpga.algorithms.tlbo_jaya.plan import BEST_CELL, PAIRING, WORST_CELL, TlboJayaPlan, pairing_of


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
    return resident_algorithm(plan, ResidentCpe, TlboJayaBatch, setup, generation)


async def initialise(cell: ResidentCpe) -> None:
    """Draw a random point, and evaluate it."""
    await cell.call("draw_point")
    await resident.evaluate(cell)


async def find_keys(cell: ResidentCpe) -> None:
    """Find all that this generation's traffic depends on: best cell, worst cell and pairing."""
    await cell.call("pick_best_and_worst")
    cell.facts[BEST_CELL], cell.facts[WORST_CELL] = cell.fields.best_cell, cell.fields.worst_cell
    cell.facts[PAIRING] = pairing_of(cell.generation, cell.plan.cells)


async def broadcast_best(cell: ResidentCpe) -> None:
    """Give every CPE the best individual's point."""
    await cell.call("share_point", cell.facts[BEST_CELL], cell.arena.address("others"))


async def broadcast_worst(cell: ResidentCpe) -> None:
    """Give every CPE the worst individual's point, in its child."""
    await cell.call("share_point", cell.facts[WORST_CELL], cell.arena.address("child"))


async def find_mean(cell: ResidentCpe) -> None:
    """Give every CPE the mean of the island's points."""
    await cell.call("find_mean")


async def teach(cell: ResidentCpe) -> None:
    """Make the child by the teacher's equation."""
    await cell.call("teach")


async def fetch_partner(cell: ResidentCpe) -> None:
    """Bring each learner its partner's record, along a row and then a column."""
    cell.count_packets(await cell.call("fetch_partner", cell.facts[PAIRING]))


async def learn(cell: ResidentCpe) -> None:
    """Make the child by the learner's equation."""
    await cell.call("learn")


async def move(cell: ResidentCpe) -> None:
    """Make the child by Jaya's equation."""
    await cell.call("jaya_move")

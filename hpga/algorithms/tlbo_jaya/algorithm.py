"""The paper's Algorithms 1 and 4, step by step. Its iteration is a generation here."""

from hpga.algorithms.resident.state import Manager
from hpga.algorithms.resident.steps import (
    RANK_FOR_MIGRATION,
    computing,
    evaluating,
    reducing,
    resident_steps,
)
from hpga.algorithms.steps import BUSES, CPE, Step
from hpga.algorithms.tlbo_jaya import programs
from hpga.algorithms.tlbo_jaya.arrays import TlboJayaBatch, TlboJayaIslands
from hpga.algorithms.tlbo_jaya.plan import BEST_CELL, PAIRING, WORST_CELL, TlboJayaPlan
from hpga.algorithms.tlbo_jaya.state import JayaMember, Learner, Member
from swsim import Cpe, Mpe
from swsim.runtime.python.mpe import Kernel


class TlboJaya:
    def __init__(self, plan: TlboJayaPlan) -> None:
        setup = evaluating("setup", programs.initialise, TlboJayaBatch.initialise)
        self.plan, self.steps = plan, resident_steps(plan, setup, _generation(plan))

    def mpe_state(self, mpe: Mpe, kernel: Kernel, island: int | None) -> Manager:
        return Manager(self.plan, mpe, kernel, island)

    def cpe_state(self, cpe: Cpe, mpe_state: Manager) -> Member:
        return (Learner if self.plan.is_tlbo else JayaMember)(cpe, mpe_state)

    def island_arrays(self, islands: range, capacity: int) -> TlboJayaIslands:
        return TlboJayaIslands(self.plan, islands, capacity)


def _generation(plan: TlboJayaPlan) -> list[Step]:
    steps = [
        reducing("reduce", programs.find_keys, TlboJayaBatch.find_keys),
        Step("exchange", programs.broadcast_best, key=BEST_CELL, uses=CPE + BUSES),
    ]
    keep = evaluating("evaluate", programs.keep_the_better, TlboJayaBatch.keep_the_better)
    if plan.is_tlbo:
        steps += [
            reducing("reduce", programs.find_mean),
            computing("breed", programs.teach, TlboJayaBatch.teach),
            keep,
            Step("exchange", programs.fetch_partner, key=PAIRING, uses=BUSES),
            computing("breed", programs.learn, TlboJayaBatch.learn),
            keep,
        ]
    else:
        steps += [
            Step("exchange", programs.broadcast_worst, key=WORST_CELL, uses=CPE + BUSES),
            computing("breed", programs.jaya, TlboJayaBatch.jaya),
            keep,
        ]
    return steps + [RANK_FOR_MIGRATION] * plan.settings.migrates

"""What a CPE holds beside its own individual."""

from hpga.algorithms.resident.state import Manager, Resident
from hpga.algorithms.tlbo_jaya.equations import Turn
from hpga.algorithms.tlbo_jaya.plan import FACTS, TlboJayaPlan
from hpga.evolution.rules import Floats
from hpga.evolution.wire import Record
from swsim import Cpe


class Member(Resident):
    plan: TlboJayaPlan

    def __init__(self, cpe: Cpe, manager: Manager) -> None:
        super().__init__(cpe, manager, *FACTS)
        objective = self.plan.objective
        self.box = cpe.ldm.alloc((2, objective.dim))
        self.box[:] = objective.lower, objective.upper
        self.leader = cpe.ldm.alloc(objective.dim)
        """The point of the best individual."""

    def decoded(self, record: Record) -> Floats:
        return self.plan.wire.read_genes(record)

    @property
    def x(self) -> Floats:
        return self.decoded(self.own)

    @property
    def new_x(self) -> Floats:
        return self.decoded(self.child)

    @property
    def draws(self) -> Turn:
        return Turn(self.plan.rules.seed, self.island, self.cpe.id, self.generation)


class Learner(Member):
    def __init__(self, cpe: Cpe, manager: Manager) -> None:
        super().__init__(cpe, manager)
        self.mean, self.partner = cpe.ldm.alloc(self.plan.objective.dim), self.new_record()


class JayaMember(Member):
    def __init__(self, cpe: Cpe, manager: Manager) -> None:
        super().__init__(cpe, manager)
        self.laggard = cpe.ldm.alloc(self.plan.objective.dim)
        """The point of the worst individual."""

"""What a CPE holds beside its own individual."""

from hpga.algorithms.cellular.plan import HAS_MUTANT, MAX_FLIPS, CellularPlan
from hpga.algorithms.resident.state import Manager, Resident
from hpga.evolution import operators
from hpga.evolution.rules import Floats
from hpga.evolution.wire import Record
from swsim import Cpe


class Cell(Resident):
    plan: CellularPlan

    def __init__(self, cpe: Cpe, manager: Manager) -> None:
        super().__init__(cpe, manager, MAX_FLIPS, HAS_MUTANT)
        self.flips = 0
        self.neighbors = self.plan.neighborhood.neighbors(cpe.id)
        self.records = {shift.delivers: self.new_record() for shift in self.plan.shifts}
        """The individuals that the exchange brings, by their offsets."""
        self._point = cpe.ldm.alloc(self.plan.objective.dim)

    def decoded(self, record: Record) -> Floats:
        operators.decode(self.plan.grid, self.plan.wire.read_genes(record), self._point)
        return self._point

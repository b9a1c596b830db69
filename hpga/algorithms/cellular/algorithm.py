"""Algorithm 2, step by step."""

from hpga.algorithms.cellular import programs
from hpga.algorithms.cellular.arrays import CellularBatch, CellularIslands
from hpga.algorithms.cellular.exchange import exchange
from hpga.algorithms.cellular.memory_exchange import exchange_through_memory
from hpga.algorithms.cellular.plan import HAS_MUTANT, MAX_FLIPS, CellularPlan
from hpga.algorithms.cellular.state import Cell
from hpga.algorithms.resident.state import Manager
from hpga.algorithms.resident.steps import (
    RANK_FOR_MIGRATION,
    computing,
    evaluating,
    reducing,
    resident_steps,
)
from hpga.algorithms.steps import BUSES, MEMORY, Count, Step
from swsim import Cpe, Mpe
from swsim.runtime.python.mpe import Kernel


class Cellular:
    def __init__(self, plan: CellularPlan) -> None:
        setup = evaluating("setup", programs.initialise, CellularBatch.initialise)
        self.plan, self.steps = plan, resident_steps(plan, setup, _generation(plan))

    def mpe_state(self, mpe: Mpe, kernel: Kernel, island: int | None) -> Manager:
        return Manager(self.plan, mpe, kernel, island)

    def cpe_state(self, cpe: Cpe, mpe_state: Manager) -> Cell:
        return Cell(cpe, mpe_state)

    def island_arrays(self, islands: range, capacity: int) -> CellularIslands:
        return CellularIslands(self.plan, islands, capacity)


def _generation(plan: CellularPlan) -> list[Step]:
    flips = Count(MAX_FLIPS, each=plan.costs.flip)
    exchanges = {
        "registers": Step("exchange", exchange, uses=BUSES),
        "memory": Step("exchange", exchange_through_memory, uses=(*MEMORY, "cpe.vector_")),
    }
    keep = evaluating("evaluate", programs.keep_the_better, CellularBatch.keep_the_better)
    orders = {
        "before": [
            computing("mutate", programs.mutate_child, CellularBatch.mutate_children, count=flips),
            keep,
        ],
        "after": [
            keep,
            computing("mutate", programs.mutate, CellularBatch.mutate, count=flips),
            reducing("mutate", programs.poll_mutants),
            evaluating(
                "evaluate",
                programs.evaluate_mutants,
                CellularBatch.evaluate_in_place,
                only_if=HAS_MUTANT,
            ),
        ],
    }
    return [
        exchanges[plan.settings.exchange],
        computing("breed", programs.breed, CellularBatch.breed),
        *orders[plan.settings.mutation.when],
        RANK_FOR_MIGRATION,
    ]

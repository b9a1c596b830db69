"""Algorithm 2, step by step."""

from hpga.algorithms.cellular import programs
from hpga.algorithms.cellular.arrays import Batch, Islands
from hpga.algorithms.cellular.exchange import exchange
from hpga.algorithms.cellular.plan import (
    BEST_CELL,
    CHAMPION_CELL,
    HAS_MUTANT,
    MOST_FLIPS,
    WORST_CELL,
    Plan,
)
from hpga.algorithms.cellular.state import Cell, Manager
from hpga.algorithms.steps import JOIN, SPAWN, Count, Step
from swsim import Cpe, Mpe
from swsim.runtime.core_group import Kernel


class Cellular:
    def __init__(self, plan: Plan) -> None:
        self._plan, self.machine = plan, plan.machine
        self.migrant_bytes, self.best_bytes = plan.wire.record_bytes, plan.best_bytes
        self.ldm_bytes = plan.ldm.sizes
        flips = Count(MOST_FLIPS, each=plan.costs.flip)

        self.setup: tuple[Step, ...] = (
            SPAWN,
            Step("setup", programs.initialise, Batch.initialise),
        )
        self.generation: tuple[Step, ...] = (
            Step("exchange", exchange),
            Step("breed", programs.breed, Batch.breed),
            Step("evaluate", programs.keep_the_better, Batch.keep_the_better),
            Step("mutate", programs.mutate, Batch.mutate, count=flips),
            Step("mutate", programs.poll_mutants),
            Step(
                "evaluate", programs.evaluate_mutants, Batch.evaluate_in_place, only_if=HAS_MUTANT
            ),
            Step("reduce", programs.find_best_and_worst, Batch.find_best_and_worst),
        )
        self.emigrate: tuple[Step, ...] = (
            Step(
                "migrate",
                programs.hand_up_best,
                Batch.hand_up_best,
                on_mpe=programs.await_emigrant,
                key=BEST_CELL,
            ),
        )
        self.immigrate: tuple[Step, ...] = (
            Step(
                "migrate",
                programs.replace_worst,
                Batch.replace_worst,
                on_mpe=programs.announce_immigrant,
                key=WORST_CELL,
            ),
        )
        self.finish: tuple[Step, ...] = (
            Step("finish", programs.find_champion),
            Step("finish", programs.hand_in, key=CHAMPION_CELL),
            JOIN,
        )

    def mpe_state(self, mpe: Mpe, kernel: Kernel, island: int | None) -> Manager:
        return Manager(self._plan, mpe, kernel, island)

    def cpe_state(self, cpe: Cpe, mpe_state: Manager) -> Cell:
        return Cell(cpe, mpe_state)

    def island_arrays(self, islands: range) -> Islands:
        return Islands(self._plan, islands)

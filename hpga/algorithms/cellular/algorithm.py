"""Algorithm 2, step by step."""

from collections.abc import Mapping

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
from hpga.algorithms.steps import JOIN, SPAWN, Count, Part, Step
from swsim import Cpe, Mpe
from swsim.runtime.core_group import Kernel


class Cellular:
    def __init__(self, plan: Plan) -> None:
        self._plan, self.machine = plan, plan.machine
        self.migrant_bytes, self.best_bytes = plan.wire.record_bytes, plan.best_bytes
        self.placement, self.dim = plan.settings.placement, plan.objective.dim
        flips = Count(MOST_FLIPS, each=plan.costs.flip)

        evaluate_mutants = Step(
            "evaluate", programs.evaluate_mutants, Batch.evaluate_in_place, only_if=HAS_MUTANT
        )
        emigrate = Step(
            "migrate",
            programs.hand_up_best,
            Batch.hand_up_best,
            programs.await_emigrant,
            key=BEST_CELL,
        )
        immigrate = Step(
            "migrate",
            programs.replace_worst,
            Batch.replace_worst,
            programs.announce_immigrant,
            key=WORST_CELL,
        )
        self.steps: Mapping[Part, tuple[Step, ...]] = {
            Part.START: (SPAWN, Step("setup", programs.load_constants)),
            Part.SETUP: (Step("setup", programs.initialise, Batch.initialise),),
            Part.GENERATION: (
                Step("exchange", exchange),
                Step("breed", programs.breed, Batch.breed),
                Step("evaluate", programs.keep_the_better, Batch.keep_the_better),
                Step("mutate", programs.mutate, Batch.mutate, count=flips),
                Step("mutate", programs.poll_mutants),
                evaluate_mutants,
                Step("reduce", programs.find_best_and_worst, Batch.find_best_and_worst),
            ),
            Part.EMIGRATE: (emigrate,),
            Part.SWAP_OUT: (Step("swap", programs.swap_out),) * self.placement.is_shared,
            Part.SWAP_IN: (Step("swap", programs.swap_in),) * self.placement.is_shared,
            Part.IMMIGRATE: (immigrate,),
            Part.FINISH: (
                Step("finish", programs.find_champion),
                Step("finish", programs.hand_in, key=CHAMPION_CELL),
            ),
            Part.STOP: (JOIN,),
        }

    def mpe_state(self, mpe: Mpe, kernel: Kernel, island: int | None) -> Manager:
        return Manager(self._plan, mpe, kernel, island)

    def cpe_state(self, cpe: Cpe, mpe_state: Manager) -> Cell:
        return Cell(cpe, mpe_state)

    def island_arrays(self, islands: range) -> Islands:
        return Islands(self._plan, islands)

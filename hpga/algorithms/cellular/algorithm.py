"""Algorithm 2, step by step."""

from collections.abc import Mapping
from functools import partial

from hpga.algorithms.cellular import programs
from hpga.algorithms.cellular.arrays import Batch, Islands
from hpga.algorithms.cellular.exchange import exchange
from hpga.algorithms.cellular.memory_exchange import exchange_through_memory
from hpga.algorithms.cellular.plan import (
    BEST_CELL,
    CHAMPION_CELL,
    HAS_MUTANT,
    MOST_FLIPS,
    WORST_CELL,
    Plan,
)
from hpga.algorithms.cellular.state import Cell, Manager
from hpga.algorithms.steps import BUSES, CPE, JOIN, MEMORY, SPAWN, Count, Part, Step
from swsim import Cpe, Mpe
from swsim.runtime.core_group import Kernel


class Cellular:
    def __init__(self, plan: Plan) -> None:
        self._plan, self.machine = plan, plan.machine
        self.migrant_bytes, self.best_bytes = plan.wire.record_bytes, plan.best_bytes
        self.placement, self.dim = plan.settings.placement, plan.objective.dim
        self.form: object = plan.settings.model_dump_json(exclude={"machine", "core_groups"})
        self.steps = _steps(plan)

    def mpe_state(self, mpe: Mpe, kernel: Kernel, island: int | None) -> Manager:
        return Manager(self._plan, mpe, kernel, island)

    def cpe_state(self, cpe: Cpe, mpe_state: Manager) -> Cell:
        return Cell(cpe, mpe_state)

    def island_arrays(self, islands: range) -> Islands:
        return Islands(self._plan, islands)


def _steps(plan: Plan) -> Mapping[Part, tuple[Step, ...]]:
    flips = Count(MOST_FLIPS, each=plan.costs.flip)
    evaluating = partial(Step, uses=CPE + MEMORY)
    reducing = partial(Step, uses=CPE + BUSES)
    moving = partial(Step, uses=MEMORY)
    swaps = plan.settings.placement.is_shared
    exchanges = {
        "registers": Step("exchange", exchange, uses=BUSES),
        "memory": Step("exchange", exchange_through_memory, uses=(*MEMORY, "cpe.vector_")),
    }
    return {
        Part.START: (SPAWN, evaluating("setup", programs.load_constants)),
        Part.SETUP: (evaluating("setup", programs.initialise, Batch.initialise),),
        Part.GENERATION: (
            exchanges[plan.settings.exchange],
            Step("breed", programs.breed, Batch.breed, uses=CPE),
            evaluating("evaluate", programs.keep_the_better, Batch.keep_the_better),
            Step("mutate", programs.mutate, Batch.mutate, count=flips, uses=CPE),
            reducing("mutate", programs.poll_mutants),
            evaluating(
                "evaluate", programs.evaluate_mutants, Batch.evaluate_in_place, only_if=HAS_MUTANT
            ),
            reducing("reduce", programs.find_best_and_worst, Batch.find_best_and_worst),
        ),
        Part.EMIGRATE: (
            moving(
                "migrate",
                programs.hand_up_best,
                Batch.hand_up_best,
                programs.await_emigrant,
                key=BEST_CELL,
            ),
        ),
        Part.SWAP_OUT: (moving("swap", programs.swap_out),) * swaps,
        Part.SWAP_IN: (moving("swap", programs.swap_in),) * swaps,
        Part.IMMIGRATE: (
            moving(
                "migrate",
                programs.replace_worst,
                Batch.replace_worst,
                programs.announce_immigrant,
                key=WORST_CELL,
            ),
        ),
        Part.FINISH: (
            reducing("finish", programs.find_champion),
            moving("finish", programs.hand_in, key=CHAMPION_CELL),
        ),
        Part.STOP: (JOIN,),
    }

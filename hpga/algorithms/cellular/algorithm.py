"""Algorithm 2, step by step."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from hpga.algorithms.cellular import migration, programs
from hpga.algorithms.cellular.arrays import CellularBatch, CellularIslands
from hpga.algorithms.cellular.exchange import exchange
from hpga.algorithms.cellular.memory_exchange import exchange_through_memory
from hpga.algorithms.cellular.plan import (
    CHAMPION_CELL,
    HAS_MUTANT,
    LEAVING_CELL,
    MOST_FLIPS,
    REPLACED_CELL,
    CellularPlan,
)
from hpga.algorithms.cellular.state import Cell, Manager
from hpga.algorithms.steps import BUSES, CPE, JOIN, MEMORY, SPAWN, Count, Part, Step
from hpga.evolution.rules import EXTREME
from swsim import Cpe, Mpe
from swsim.machine.pricing import price
from swsim.runtime.core_group import Kernel

_computing = partial(Step, uses=CPE)
_evaluating = partial(Step, uses=CPE + MEMORY, evaluates=True)
_reducing = partial(Step, uses=CPE + BUSES)
_moving = partial(Step, uses=MEMORY)


class Cellular:
    def __init__(self, plan: CellularPlan) -> None:
        self.plan, self.steps = plan, _steps(plan)

    def mpe_state(self, mpe: Mpe, kernel: Kernel, island: int | None) -> Manager:
        return Manager(self.plan, mpe, kernel, island)

    def cpe_state(self, cpe: Cpe, mpe_state: Manager) -> Cell:
        return Cell(cpe, mpe_state)

    def island_arrays(self, islands: range, capacity: int) -> CellularIslands:
        return CellularIslands(self.plan, islands, capacity)


def _steps(plan: CellularPlan) -> Mapping[Part, tuple[Step, ...]]:
    settings, rules = plan.settings, plan.rules
    start = SPAWN, _evaluating("setup", programs.load_constants)
    swap_out, swap_in = _moving("swap", programs.swap_out), _moving("swap", programs.swap_in)
    swaps = plan.placement.is_shared or settings.migration.mode == "master"
    respawn: tuple[Step, ...] = ()
    if settings.spawn == "every-generation":
        respawn = tuple(replace(step, phase="spawn") for step in (swap_out, JOIN, *start, swap_in))
    # The generation's own reduction has found the very best and worst already.
    choosing = partial(_reducing, "migrate")
    return {
        Part.START: start,
        Part.SETUP: (_evaluating("setup", programs.initialise, CellularBatch.initialise),),
        Part.GENERATION: (*respawn, *_generation(plan)),
        Part.EMIGRATE: (
            choosing(migration.choose_emigrant, first_turn=rules.emigrants == EXTREME),
            _moving(
                "migrate",
                migration.hand_up,
                CellularBatch.emigrate,
                migration.await_emigrant,
                key=LEAVING_CELL,
            ),
        ),
        Part.SWAP_OUT: (swap_out,) * swaps,
        Part.SWAP_IN: (swap_in,) * swaps,
        Part.IMMIGRATE: (
            choosing(migration.choose_replaced, first_turn=rules.replaced == EXTREME),
            _moving(
                "migrate",
                migration.take_in,
                CellularBatch.immigrate,
                migration.announce_immigrant,
                key=REPLACED_CELL,
            ),
        ),
        Part.FINISH: (
            _reducing("finish", programs.find_champion),
            _moving("finish", programs.hand_in, key=CHAMPION_CELL),
        ),
        Part.STOP: (JOIN,),
    }


def _generation(plan: CellularPlan) -> list[Step]:
    flips = Count(MOST_FLIPS, each=price(plan.costs.flip, plan.machine, "cpe"))
    exchanges = {
        "registers": Step("exchange", exchange, uses=BUSES),
        "memory": Step("exchange", exchange_through_memory, uses=(*MEMORY, "cpe.vector_")),
    }
    keep = _evaluating("evaluate", programs.keep_the_better, CellularBatch.keep_the_better)
    orders = {
        "before": [
            _computing("mutate", programs.mutate_child, CellularBatch.mutate_children, count=flips),
            keep,
        ],
        "after": [
            keep,
            _computing("mutate", programs.mutate, CellularBatch.mutate, count=flips),
            _reducing("mutate", programs.poll_mutants),
            _evaluating(
                "evaluate",
                programs.evaluate_mutants,
                CellularBatch.evaluate_in_place,
                only_if=HAS_MUTANT,
            ),
        ],
    }
    return [
        exchanges[plan.settings.exchange],
        _computing("breed", programs.breed, CellularBatch.breed),
        *orders[plan.settings.mutation.when],
        _reducing("reduce", programs.find_best_and_worst, CellularBatch.find_best_and_worst),
    ]

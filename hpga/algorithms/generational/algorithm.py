"""Algorithm 1, step by step."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NoReturn

from hpga.algorithms.generational import programs
from hpga.algorithms.generational.arrays import GenerationalBatch, GenerationalIslands
from hpga.algorithms.generational.offload import evaluate_in_teams, evaluate_on_cpes
from hpga.algorithms.generational.plan import FLIPS, TIMED_CYCLES, GenerationalPlan
from hpga.algorithms.generational.programs import Master
from hpga.algorithms.steps import BUSES, CPE, MEMORY, MPE, Count, Stage, Step
from hpga.evolution.rules import EXTREME
from swsim import Cpe, Mpe
from swsim.machine.pricing import Cost
from swsim.runtime.python.mpe import Kernel

_on_mpe = partial(Step, on_cpe=None, uses=MPE)


class Generational:
    def __init__(self, plan: GenerationalPlan) -> None:
        self.plan, self.steps = plan, _steps(plan)

    def mpe_state(self, mpe: Mpe, kernel: Kernel, island: int | None) -> Master:
        return Master(self.plan, mpe, kernel, island)

    def cpe_state(self, cpe: Cpe, mpe_state: Master) -> NoReturn:
        raise AssertionError("no step spawns the kernel: the offload has one of its own")

    def island_arrays(self, islands: range, capacity: int) -> GenerationalIslands:
        return GenerationalIslands(self.plan, islands, capacity)


def _steps(plan: GenerationalPlan) -> Mapping[Stage, tuple[Step, ...]]:
    rules, evaluate = plan.rules, _evaluation(plan)
    flips = Count(FLIPS, each=plan.costs.flip)
    judge = _on_mpe("reduce", on_mpe=programs.judge, on_batch=GenerationalBatch.judge)
    migrating = partial(_on_mpe, "migrate")
    return dict.fromkeys(Stage, ()) | {
        Stage.SETUP: (
            _on_mpe("setup", on_mpe=programs.initialise, on_batch=GenerationalBatch.initialise),
            replace(evaluate, phase="setup"),
            replace(judge, phase="setup"),
        ),
        Stage.GENERATION: (
            _on_mpe("breed", on_mpe=programs.breed, on_batch=GenerationalBatch.breed),
            _on_mpe(
                "mutate", on_mpe=programs.mutate, on_batch=GenerationalBatch.mutate, count=flips
            ),
            evaluate,
            judge,
        ),
        Stage.EMIGRATE: (
            migrating(on_mpe=programs.choose_emigrant, first_turn=rules.emigrants == EXTREME),
            migrating(on_mpe=programs.hand_up, on_batch=GenerationalBatch.emigrate),
        ),
        Stage.IMMIGRATE: (
            migrating(on_mpe=programs.choose_replaced, first_turn=rules.replaced == EXTREME),
            migrating(on_mpe=programs.take_in, on_batch=GenerationalBatch.immigrate),
        ),
    }


def _evaluation(plan: GenerationalPlan) -> Step:
    evaluating = partial(_on_mpe, "evaluate", on_batch=GenerationalBatch.evaluate, evaluates=True)
    if plan.is_timing_a_program:
        return evaluating(
            on_mpe=programs.time_programs,
            on_batch=GenerationalBatch.time_programs,
            count=Count(TIMED_CYCLES, each=Cost(1, declared_cycles=1)),
        )
    if not plan.uses_cpes:
        return evaluating(on_mpe=programs.evaluate_alone)
    offload = plan.settings.offload
    uses = MPE + CPE + MEMORY + ("network.",) * (offload.core_groups > 1)
    if offload.cpes_per_item > 1:
        return evaluating(on_mpe=evaluate_in_teams, uses=uses + BUSES)
    return evaluating(on_mpe=evaluate_on_cpes, uses=uses)

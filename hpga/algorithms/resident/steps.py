"""The steps that surround a generation: starting, migrating, swapping and finishing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Final

from hpga.algorithms.arrays import Batch
from hpga.algorithms.plan import Plan
from hpga.algorithms.resident import migration, programs
from hpga.algorithms.resident.plan import CHAMPION_CELL, LEAVING_CELL, REPLACED_CELL
from hpga.algorithms.steps import BUSES, CPE, JOIN, MEMORY, SPAWN, Stage, Step
from hpga.evolution.rules import EXTREME

computing = partial(Step, uses=CPE)
evaluating = partial(Step, uses=CPE + MEMORY, evaluates=True)
reducing = partial(Step, uses=CPE + BUSES)
_moving = partial(Step, uses=MEMORY)

RANK_FOR_MIGRATION: Final = reducing(
    "reduce", programs.find_best_and_worst, Batch.find_best_and_worst
)


def resident_steps(
    plan: Plan, setup: Step, generation: Sequence[Step]
) -> Mapping[Stage, tuple[Step, ...]]:
    """If islands migrate, `generation` must end with RANK_FOR_MIGRATION."""
    settings, rules = plan.settings, plan.rules
    start = SPAWN, evaluating("setup", programs.load_constants)
    swap_out, swap_in = _moving("swap", programs.swap_out), _moving("swap", programs.swap_in)
    swaps = plan.placement.is_shared or settings.migration.mode == "master"
    respawn: tuple[Step, ...] = ()
    if settings.spawn == "every-generation":
        respawn = tuple(replace(step, phase="spawn") for step in (swap_out, JOIN, *start, swap_in))
    # The generation's own reduction has found the very best and worst already.
    choosing = partial(reducing, "migrate")
    return {
        Stage.START: start,
        Stage.SETUP: (setup,),
        Stage.GENERATION: (*respawn, *generation),
        Stage.EMIGRATE: (
            choosing(migration.choose_emigrant, first_turn=rules.emigrants == EXTREME),
            _moving(
                "migrate",
                migration.hand_up,
                Batch.emigrate,
                migration.await_emigrant,
                key=LEAVING_CELL,
            ),
        ),
        Stage.SWAP_OUT: (swap_out,) * swaps,
        Stage.SWAP_IN: (swap_in,) * swaps,
        Stage.IMMIGRATE: (
            choosing(migration.choose_replaced, first_turn=rules.replaced == EXTREME),
            _moving(
                "migrate",
                migration.take_in,
                Batch.immigrate,
                migration.announce_immigrant,
                key=REPLACED_CELL,
            ),
        ),
        Stage.FINISH: (
            reducing("finish", programs.find_champion),
            _moving("finish", programs.hand_in, key=CHAMPION_CELL),
        ),
        Stage.STOP: (JOIN,),
    }

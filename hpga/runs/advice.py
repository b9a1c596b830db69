"""Warnings about a run that is legal, and probably not what its user meant."""

import warnings
from collections.abc import Iterable
from typing import Final

import numpy as np

from hpga.algorithms.plan import BinaryPlan, Plan
from hpga.runs.result import Result
from hpga.settings.algorithms import ALGORITHMS
from hpga.settings.model import Settings
from hpga.settings.unused import unused_settings

# A finer grid is never looked into, since that takes evaluations.
_COARSE_STEP: Final = 1e-3
_MOST_VARIABLES_TRIED: Final = 16
_NOTABLE_GAIN: Final = 0.01


def warn_of_ignored(settings: Settings, given_keys: Iterable[str]) -> None:
    """Of those that the user set, and that the algorithm never reads."""
    ignores, unused = ALGORITHMS[settings.algorithm].ignores, unused_settings(settings)
    keys = [
        key for key in given_keys if key in unused and {key, key.partition(".")[0]} & {*ignores}
    ]
    if keys:
        warnings.warn(
            f"the algorithm {settings.algorithm} ignores {', '.join(keys)}.", stacklevel=1
        )


def warn_of_coarse_grid(plan: Plan, result: Result) -> None:
    """If a point between the best one and the next on the grid is clearly better."""
    objective = plan.objective
    is_users_box = plan.settings.bounds is not None
    if not (isinstance(plan, BinaryPlan) and is_users_box and np.isfinite(result.fun)):
        return
    steps = np.where(plan.grid.steps > 0, 0, plan.grid.spacing)
    coarse = [j for j in np.argsort(-steps)[:_MOST_VARIABLES_TRIED] if steps[j] > _COARSE_STEP]
    fractions, gain = np.array([-1, 1, -0.5, 0.5, -0.25, 0.25]), 0.0
    for j in coarse:
        points = np.tile(result.x, (len(fractions), 1))
        points[:, j] = np.clip(
            result.x[j] + fractions * steps[j], objective.lower[j], objective.upper[j]
        )
        values = np.fmin(objective(points), np.inf)
        # What a whole step would gain is the search's fault.
        gain += max(0, min(result.fun, *values[:2]) - values[2:].min())
    if gain > max(_NOTABLE_GAIN * abs(result.fun - (objective.floor or 0)), _COARSE_STEP):
        warnings.warn(
            f"the grid limits the answer: with {plan.settings.bits_per_gene} bits a variable its "
            f"step is up to {steps.max():.3g}, and better points lie between. Narrow the bounds, "
            'raise bits_per_gene, or use algorithm="de", which has no grid.',
            stacklevel=1,
        )

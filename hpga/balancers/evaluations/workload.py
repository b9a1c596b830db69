"""The individuals to be evaluated, and the errors in their estimates."""

from statistics import NormalDist
from typing import Final

import numpy as np

from hpga.balancers.evaluations.settings import EvaluationSettings
from hpga.balancers.genetic import Breeder
from hpga.evolution.rules import Floats

# Generation g has streams g * STREAMS + these.
SIZES, ERRORS, SCHEDULING, STREAMS = range(4)

_SIZE_BITS: Final = 10
_FLIPS_PER_CHILD: Final = 0.1
_ERROR_BITS: Final = 32


def batches_of(settings: EvaluationSettings) -> list[list[float]]:
    """Unless they are given, the sizes evolve as in the paper's second example: on a parabola."""
    if settings.size_range is None:
        return settings.batches or []
    least, most = settings.size_range
    best = (least + most) / 2 if settings.best_size is None else settings.best_size
    grid = np.linspace(least, most, 2**_SIZE_BITS)
    breeder = Breeder(settings.seed, SIZES, 1, _SIZE_BITS, _FLIPS_PER_CHILD)
    populations = [breeder.at_random(settings.population)]
    for generation in range(1, settings.generations + 1):
        misses = grid[populations[-1][:, 0]] - best
        populations.append(breeder.children_of(populations[-1], misses**2, generation))
    return [grid[population[:, 0]].tolist() for population in populations]


def error_factors(settings: EvaluationSettings, generation: int, individuals: int) -> Floats:
    """Log-normal, with a median of 1."""
    breeder = Breeder(settings.seed, generation * STREAMS + ERRORS, 1, _ERROR_BITS)
    fractions = (breeder.at_random(individuals)[:, 0] + 0.5) / 2**_ERROR_BITS
    normals = np.array([NormalDist().inv_cdf(fraction) for fraction in fractions])
    factors: Floats = np.exp(settings.estimate_error * normals)
    return factors

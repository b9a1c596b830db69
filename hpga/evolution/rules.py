"""The settings that the operators read, in the form that compiled code takes."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

Genes = NDArray[np.uint32]
Floats = NDArray[np.float64]

MUTATION_UNITS: Final = ("individual", "gene", "bit")
PER_INDIVIDUAL, PER_GENE, PER_BIT = range(len(MUTATION_UNITS))
CROSSOVERS: Final = ("one-point", "two-point", "uniform")
ONE_POINT, TWO_POINT, UNIFORM = range(len(CROSSOVERS))
EXTREME, PROPORTIONAL, RANDOM = range(3)
CHOICES: Final = {"best": EXTREME, "worst": EXTREME, "proportional": PROPORTIONAL, "random": RANDOM}


class Rules(NamedTuple):
    """The operators' settings as numbers. A choice is one of this module's constants."""

    seed: int
    bits_per_gene: int
    lower_bound: float
    """The least value of the objective, for reciprocal weights. NaN asks for window weights."""
    crossover_rate: float
    mutation_rate: float
    mutation_unit: int
    crossover: int = ONE_POINT
    emigrants: int = EXTREME
    replaced: int = EXTREME


class Grid(NamedTuple):
    """The points that genes can stand for.

    Number n means lower + n * spacing, or lower + floor(n * spacing) * step where there is a step.
    """

    lower: Floats
    spacing: Floats
    upper: Floats
    steps: Floats
    is_gray: bool
    is_plain: bool
    """Neither Gray code nor steps."""

    @classmethod
    def spanning(
        cls,
        lower: Floats,
        upper: Floats,
        bits: int,
        steps: Floats | None = None,
        is_gray: bool = False,
    ) -> "Grid":
        """The grid on which genes of so many `bits` cover the box, with an Objective's `steps`."""
        spacing, is_plain = (upper - lower) / (2**bits - 1), steps is None and not is_gray
        steps = np.zeros_like(lower) if steps is None else steps.astype(np.float64)
        spacing = np.where(steps > 0, levels(lower, upper, steps) / 2**bits, spacing)
        return cls(lower.copy(), spacing, upper.copy(), steps, is_gray, is_plain)


def levels(lower: Floats, upper: Floats, steps: Floats) -> Floats:
    """How many values each variable with a step can take. The others get 1."""
    return 1 + np.floor((upper - lower) / np.where(steps > 0, steps, np.inf))

"""The settings that the operators read, in the form that compiled code takes."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

Genes = NDArray[np.uint32]
Floats = NDArray[np.float64]

MUTATION_UNITS: Final = ("individual", "gene", "bit")
PER_INDIVIDUAL, PER_GENE, PER_BIT = range(len(MUTATION_UNITS))


class Rules(NamedTuple):
    seed: int
    bits_per_gene: int
    lower_bound: float
    """The least value of the objective, for reciprocal weights. NaN asks for window weights."""
    crossover_rate: float
    mutation_rate: float
    mutation_unit: int


class Grid(NamedTuple):
    """The points that genes can stand for: gene n means lower + n * spacing."""

    lower: Floats
    spacing: Floats
    upper: Floats

    @classmethod
    def spanning(cls, lower: Floats, upper: Floats, bits_per_gene: int) -> "Grid":
        return cls(lower.copy(), (upper - lower) / (2**bits_per_gene - 1), upper.copy())

"""`hpga.Problem`."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hpga.problems.bounds import as_pairs
from swkit.errors import InputError, shortened
from swsim.machine.limits import MAX_CYCLES
from swsim.machine.ops import Ops


@dataclass(frozen=True, eq=False)
class Problem:
    """A function to minimise over a box."""

    fun: Callable[..., Any]
    """From a point, as a NumPy array, to a number. It may be compiled by Numba."""
    bounds: Any = None
    """A (lower, upper) pair for each variable, both included."""
    _: KW_ONLY
    cost: Ops | float | None = None
    """Of one evaluation on a CPE, as `swsim.Ops` or cycles. Without it a cost is assumed."""
    vectorized: bool = False
    """Whether `fun` takes n points as the rows of an array, and returns n values."""
    integrality: ArrayLike | None = None
    """For each variable, or for all, whether it takes only whole numbers."""

    def __post_init__(self) -> None:
        if not callable(self.fun):
            raise InputError(f"the objective should be a function, not {self.fun!r}")
        if self.bounds is not None:
            try:
                object.__setattr__(self, "bounds", as_pairs(self.bounds))
            except ValueError as error:
                raise InputError(f"bounds {error}") from None
        is_cycles = isinstance(self.cost, Real) and 0 <= self.cost <= MAX_CYCLES
        if not (self.cost is None or isinstance(self.cost, Ops) or is_cycles):
            raise InputError(
                f"cost = {shortened(repr(self.cost))}: should be swsim.Ops(...), "
                f"or cycles from 0 to {MAX_CYCLES:.0e}"
            )
        if self.integrality is not None and not np.isin(self.integrality, (0, 1)).all():
            raise InputError(f"integrality = {self.integrality!r}: should hold True and False")

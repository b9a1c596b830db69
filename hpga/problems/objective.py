"""What the algorithms need to know about a function to minimise."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from swsim import InputError, Ops

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class EvaluationCost:
    """What one evaluation asks of a CPE, whichever branches it takes."""

    ops: Ops
    """All the work except the products with D x D matrices."""
    matrix_products: tuple[int, ...] = ()
    """For each matrix-vector product in turn, the number of the matrix that it uses."""
    constant_bytes: int = 0
    """Shift vectors and coefficients, which stay in the LDM. Matrices are not included."""
    scratch_bytes: int = 0
    """Work vectors, beside the point itself."""
    cycles: float = 0
    """Declared as such, and so the same on any core of any machine."""
    is_assumed: bool = False
    """Whether `ops` is a guess, since nobody counted them."""
    cycles_per_value: float | None = None
    """Set where the value is a time: that of a program which takes the whole core group.

    An evaluation then lasts its value. One that is not finite was not run, and takes no time.
    """


@dataclass(frozen=True, eq=False)
class Objective:
    """A function over a box. Call it with an (n, dim) array of points to get n values."""

    name: str
    """As the `problem` setting spells it."""
    title: str
    lower: Floats = field(repr=False)
    upper: Floats = field(repr=False)
    optimum: float | None
    """The least value, where it is known."""
    cost: EvaluationCost = field(repr=False)
    evaluate_into: Callable[[Floats, Floats], None] = field(repr=False)
    """Fill n values from C-ordered (n, dim) points, unchecked. Safe to call from many threads.

    A point's value must not depend on the other points or on their number.
    """
    lower_bound: float | None = field(default=None, repr=False)
    """No value is below this, where the optimum itself is not known."""
    steps: Floats | None = field(default=None, repr=False)
    """For each variable, 0, or the distance between its legal values, counted from `lower`."""
    digest: str = field(default="", repr=False)
    """Changes with the user's code or data."""
    is_foreign: bool = field(default=False, repr=False)
    """Whether it is the user's own function, which is called for one island at a time, and from
    several threads only if they are asked for.
    """

    @property
    def dim(self) -> int:
        """The number of variables."""
        return len(self.lower)

    @property
    def floor(self) -> float | None:
        """A value that none is below: the optimum, or else the lower bound, or else None."""
        return self.lower_bound if self.optimum is None else self.optimum

    def __call__(self, points: ArrayLike) -> Floats:
        """The value at each row of `points`. Raises InputError unless their shape is (n, dim)."""
        rows = np.require(points, np.float64, ["C_CONTIGUOUS", "WRITEABLE", "ALIGNED"])
        if rows.ndim != 2 or rows.shape[1] != self.dim:
            raise InputError(
                f"{self.name} takes points as an array of shape (n, {self.dim}), not {rows.shape}"
            )
        values = np.empty(len(rows))
        self.evaluate_into(rows, values)
        return values

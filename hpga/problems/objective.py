"""What the algorithms need to know about a function to minimise."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from swsim import InputError, Ops

if TYPE_CHECKING:
    from hpga.problems.own.sampling import SampledCode

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class ConstantTable:
    """Data that an evaluation reads row by row. The planner keeps it in the LDM, or streams it."""

    purpose: str
    """What a plan of the LDM calls it, such as "matrices"."""
    rows: int
    row_bytes: int
    contents: Callable[[], NDArray[np.generic]] = field(compare=False, repr=False)
    """Gives an array of so many bytes, in the order of the rows. The last row may be short."""


@dataclass(frozen=True)
class EvaluationCode:
    """A built-in objective as C, in hpga/routines. Its time does not depend on the point."""

    source: str
    """The name of the file, which defines `objective`."""
    constants: bytes = field(repr=False)
    """As that file declares them. They stay in the LDM."""
    work_lengths: tuple[int, ...] = ()
    """The doubles of each work vector."""
    tables: tuple[ConstantTable, ...] = ()
    reads: tuple[int, ...] = ()
    """The numbers of the tables, in the order in which an evaluation reads them."""
    stack_vectors: int = 0
    """The stack that it needs beyond what decoding does, in vectors."""
    is_exact: bool = True
    """Whether its values are those of `evaluate_into`, to the bit. If not, it only gives time."""


@dataclass(frozen=True)
class EvaluationCost:
    """What an evaluation costs where it has no code among the routines."""

    ops: Ops = Ops()  # noqa: RUF009 (frozen)
    cycles: float = 0
    """Declared as such, and so the same on any core of any machine."""
    is_assumed: bool = False
    """Whether `ops` is a placeholder, since nobody counted them."""
    data: ConstantTable | None = None
    """Each evaluation reads it once, at an even pace."""
    sampled: "SampledCode | None" = None
    """The user's C, whose runs on a simulated core stand in for `ops` and `cycles`."""
    working_bytes: int = 0
    """Of the LDM, for that code's stack and variables."""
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
    evaluate_into: Callable[[Floats, Floats], None] = field(repr=False)
    """Fill n values from C-ordered (n, dim) points, unchecked. Safe to call from many threads.

    A point's value must not depend on the other points or on their number.
    """
    code: Callable[[Floats, Floats], EvaluationCode] | None = field(default=None, repr=False)
    """Takes the lower and the upper bounds. Without it, `stated` gives an evaluation's time."""
    stated: EvaluationCost = field(default=EvaluationCost(), repr=False)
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

"""Each function's box, optimum and cost. Operations are counted by the rules of `cec.costs`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

from swsim.machine.ops import Ops

# Loop control, the load of one coordinate, and one step of a running sum.
_TERM: Final = Ops(int_ops=1, accesses=1, chained_flops=1)
# The weight i is converted from the loop's counter.
_WEIGHT: Final = Ops(int_ops=1)


@dataclass(frozen=True, kw_only=True)
class Function:
    title: str
    category: str = "unimodal"
    box: tuple[float, float]
    """Of every variable."""
    optimum: float = 0.0
    default_dim: int
    has_fixed_dim: bool = False
    each: Ops = Ops()  # noqa: RUF009 (frozen)
    """One turn of the loop over the variables."""
    skipped: int = 0
    """How many turns the loop has fewer than there are variables."""
    once: Ops = Ops()  # noqa: RUF009

    def ops(self, dim: int) -> Ops:
        return self.each * (dim - self.skipped) + self.once


FUNCTIONS: Final[Mapping[str, Function]] = {
    "sphere": Function(title="Sphere", box=(-100, 100), default_dim=16, each=_TERM),
    "sum-squares": Function(
        title="Sum of squares", box=(-10, 10), default_dim=16, each=_TERM + _WEIGHT + Ops(flops=1)
    ),
    "easom": Function(
        title="Easom",
        category="multimodal",
        box=(-100, 100),
        optimum=-1.0,
        default_dim=2,
        has_fixed_dim=True,
        # Two offsets, the sum of their squares, two negations and two products.
        once=Ops(accesses=2, flops=8, sins=2, exps=1),
    ),
    "matyas": Function(
        title="Matyas",
        box=(-10, 10),
        default_dim=2,
        has_fixed_dim=True,
        once=Ops(accesses=2, flops=5),
    ),
    "zakharov": Function(
        title="Zakharov",
        box=(-5, 10),
        default_dim=10,
        # Two running sums. Then s = 0.5 * s; q = s * s; (squares + q) + q * q.
        each=_TERM + _WEIGHT + Ops(chained_flops=1),
        once=Ops(flops=4),
    ),
    "rosenbrock": Function(
        title="Rosenbrock",
        category="multimodal",
        box=(-2.048, 2.048),
        default_dim=10,
        # t = a * a - b; u = a - 1; (100 * t) * t + u * u.
        each=_TERM + Ops(accesses=1, flops=5),
        skipped=1,
    ),
    "rastrigin": Function(
        title="Rastrigin",
        category="multimodal",
        box=(-5.12, 5.12),
        default_dim=10,
        # sum += x * x - 10 * cos(2π * x); the tens are added once.
        each=_TERM + Ops(flops=3, sins=1),
        once=Ops(flops=1),
    ),
}

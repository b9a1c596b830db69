"""Each classic function's box, optimum and cost, and its entry in the catalog.

Operations are counted by the rules of `cec.costs`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Final

import numpy as np

from hpga.problems.cec.costs import RASTRIGIN, ROSENBROCK, TERM, LoopCost
from hpga.problems.family import Family, ProblemSummary
from hpga.problems.objective import EvaluationCost, Floats, Objective
from hpga.problems.settings import ProblemSettings
from swsim import InputError, Ops

# The weight i is converted from the loop's counter.
_WEIGHT: Final = Ops(int_ops=1)


@dataclass(frozen=True, kw_only=True)
class ClassicFunction:
    """All that is known of a function without compiling it. Its formula is in `kernels`."""

    title: str
    category: str = "unimodal"
    box: tuple[float, float]
    """Of every variable."""
    optimum: float = 0.0
    default_dim: int
    has_fixed_dim: bool = False
    cost: LoopCost


FUNCTIONS: Final[Mapping[str, ClassicFunction]] = {
    "sphere": ClassicFunction(title="Sphere", box=(-100, 100), default_dim=16, cost=LoopCost(TERM)),
    "sum-squares": ClassicFunction(
        title="Sum of squares",
        box=(-10, 10),
        default_dim=16,
        cost=LoopCost(TERM + _WEIGHT + Ops(flops=1)),
    ),
    "easom": ClassicFunction(
        title="Easom",
        category="multimodal",
        box=(-100, 100),
        optimum=-1.0,
        default_dim=2,
        has_fixed_dim=True,
        # Two offsets, the sum of their squares, two negations and two products.
        cost=LoopCost(once=Ops(accesses=2, flops=8, sins=2, exps=1)),
    ),
    "matyas": ClassicFunction(
        title="Matyas",
        box=(-10, 10),
        default_dim=2,
        has_fixed_dim=True,
        cost=LoopCost(once=Ops(accesses=2, flops=5)),
    ),
    "zakharov": ClassicFunction(
        title="Zakharov",
        box=(-5, 10),
        default_dim=10,
        # Two running sums. Then s = 0.5 * s; q = s * s; (squares + q) + q * q.
        cost=LoopCost(TERM + _WEIGHT + Ops(chained_flops=1), once=Ops(flops=4)),
    ),
    "rosenbrock": ClassicFunction(
        title="Rosenbrock",
        category="multimodal",
        box=(-2.048, 2.048),
        default_dim=10,
        cost=ROSENBROCK,
    ),
    "rastrigin": ClassicFunction(
        title="Rastrigin",
        category="multimodal",
        box=(-5.12, 5.12),
        default_dim=10,
        cost=RASTRIGIN,
    ),
}


def _normalise(name: str, argument: str, _: Path) -> str:
    if argument:
        raise InputError(f"write just {name}, and give its dimension by --dim")
    return argument


def _build(name: str, _: str, settings: ProblemSettings) -> Objective:
    function, dim = FUNCTIONS[name], settings.dim
    if function.has_fixed_dim and dim != function.default_dim:
        raise InputError(f"dim = {dim}: {name} has {function.default_dim} variables")
    if dim < (min_dim := function.cost.skipped + 1):
        raise InputError(f"dim = {dim}: {name} needs at least {min_dim} variables")
    lower, upper = (np.full(dim, bound, np.float64) for bound in function.box)
    return Objective(
        name=name,
        title=function.title,
        lower=lower,
        upper=upper,
        optimum=function.optimum,
        cost=EvaluationCost(function.cost.ops(dim)),
        evaluate_into=partial(_evaluate_into, name.replace("-", "_")),
    )


def _evaluate_into(kernel: str, rows: Floats, values: Floats) -> None:
    from hpga.problems.classic import kernels  # Numba is slow to import.

    getattr(kernels, kernel)(rows, values)


def _family(name: str, function: ClassicFunction) -> Family:
    dims = [function.default_dim] if function.has_fixed_dim else []
    summary = ProblemSummary(name, function.title, function.category, function.optimum, dims)
    defaults = {"dim": function.default_dim}
    return Family(partial(_normalise, name), partial(_build, name), [summary], defaults)


CLASSICS = {name: _family(name, function) for name, function in FUNCTIONS.items()}

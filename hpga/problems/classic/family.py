"""Each classic function's box, optimum and code, and its entry in the catalog."""

import math
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Final

import numpy as np

from hpga.problems.family import Family, ProblemSummary
from hpga.problems.huge_angles import pieces_for
from hpga.problems.objective import EvaluationCode, Floats, Objective
from hpga.problems.settings import ProblemSettings
from swsim import InputError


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
    min_dim: int = 1


# In the order of hpga/routines/classic.c.
FUNCTIONS: Final[Mapping[str, ClassicFunction]] = {
    "sphere": ClassicFunction(title="Sphere", box=(-100, 100), default_dim=16),
    "sum-squares": ClassicFunction(
        title="Sum of squares",
        box=(-10, 10),
        default_dim=16,
    ),
    "easom": ClassicFunction(
        title="Easom",
        category="multimodal",
        box=(-100, 100),
        optimum=-1.0,
        default_dim=2,
        has_fixed_dim=True,
    ),
    "matyas": ClassicFunction(
        title="Matyas",
        box=(-10, 10),
        default_dim=2,
        has_fixed_dim=True,
    ),
    "zakharov": ClassicFunction(
        title="Zakharov",
        box=(-5, 10),
        default_dim=10,
    ),
    "rosenbrock": ClassicFunction(
        title="Rosenbrock",
        category="multimodal",
        box=(-2.048, 2.048),
        default_dim=10,
        min_dim=2,
    ),
    "rastrigin": ClassicFunction(
        title="Rastrigin",
        category="multimodal",
        box=(-5.12, 5.12),
        default_dim=10,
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
    if dim < function.min_dim:
        raise InputError(f"dim = {dim}: {name} needs at least {function.min_dim} variables")
    lower, upper = (np.full(dim, bound, np.float64) for bound in function.box)
    return Objective(
        name=name,
        title=function.title,
        lower=lower,
        upper=upper,
        optimum=function.optimum,
        code=partial(_code, name),
        evaluate_into=partial(_evaluate_into, name.replace("-", "_")),
    )


def _code(name: str, lower: Floats, upper: Floats) -> EvaluationCode:
    """Easom's values on the host come from its C library, which no code of ours can equal."""
    largest = max(1, *abs(lower), *abs(upper)) if name == "easom" else 1
    pieces, has_sines = pieces_for(math.log2(largest)), name in ("easom", "rastrigin")
    return EvaluationCode(
        "classic.c",
        struct.pack("<2q", list(FUNCTIONS).index(name), len(pieces)) + pieces.tobytes(),
        work_lengths=(1,) if has_sines else (),
        is_exact=name != "easom",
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

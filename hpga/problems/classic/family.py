"""The classic functions in the catalog, each under its plain name."""

from functools import partial
from pathlib import Path

import numpy as np

from hpga.problems.classic.functions import FUNCTIONS
from hpga.problems.family import Family, ProblemSummary
from hpga.problems.objective import EvaluationCost, Floats, Objective
from hpga.problems.settings import ProblemSettings
from swkit.errors import InputError


def _spell(name: str, argument: str, _: Path) -> str:
    if argument:
        raise InputError(f"write just {name}, and give its dimension by --dim")
    return argument


def _build(name: str, _: str, settings: ProblemSettings) -> Objective:
    function, dim = FUNCTIONS[name], settings.dim
    if function.has_fixed_dim and dim != function.default_dim:
        raise InputError(f"dim = {dim}: {name} has {function.default_dim} variables")
    if dim <= function.skipped:
        raise InputError(f"dim = {dim}: {name} needs at least {function.skipped + 1} variables")
    lower, upper = (np.full(dim, bound, np.float64) for bound in function.box)
    return Objective(
        name=name,
        title=function.title,
        lower=lower,
        upper=upper,
        optimum=function.optimum,
        cost=EvaluationCost(function.ops(dim)),
        evaluate_into=partial(_evaluate_into, name.replace("-", "_")),
    )


def _evaluate_into(kernel: str, rows: Floats, values: Floats) -> None:
    from hpga.problems.classic import kernels  # Numba is slow to import.

    getattr(kernels, kernel)(rows, values)


def _summaries(name: str) -> list[ProblemSummary]:
    function = FUNCTIONS[name]
    dims = [function.default_dim] * function.has_fixed_dim
    return [ProblemSummary(name, function.title, function.category, function.optimum, dims)]


CLASSICS = {
    name: Family(
        partial(_spell, name),
        partial(_build, name),
        partial(_summaries, name),
        defaults={"dim": function.default_dim},
    )
    for name, function in FUNCTIONS.items()
}

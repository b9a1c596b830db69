"""The CEC2013 functions as objectives, and their entry in the catalog."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from numbers import Integral
from pathlib import Path

import numpy as np

from hpga.problems.cec.code import evaluation_code, matrix_products
from hpga.problems.cec.suite import BOUND, DIMENSIONS, FUNCTIONS
from hpga.problems.family import Family, ProblemSummary
from hpga.problems.objective import Floats, Objective
from swsim import InputError, Ops


@dataclass(frozen=True)
class CostSummary:
    """A function's routine, summed up for a user's own program. HPGA itself runs the routine."""

    ops: Ops
    """An integer operation for each cycle on the SW26010, apart from the matrix products."""
    matrix_products: tuple[int, ...]
    """For each matrix-vector product in turn, the number of the matrix that it uses."""
    constant_bytes: int
    """Centres and precomputed tables, without the matrices."""
    scratch_bytes: int
    """Work vectors, beside the point itself."""


class CecObjective(Objective):
    """One of the suite."""

    @cached_property
    def cost(self) -> CostSummary:
        """What an evaluation asks of a CPE. The first use runs one on the simulator."""
        from hpga.algorithms.lone_evaluation import evaluation_cycles

        function = FUNCTIONS[int(self.name.partition(":")[2])]
        code = evaluation_code(function, self.lower, self.upper)
        unrotated = replace(self, code=partial(evaluation_code, replace(function, rotated=False)))
        ops = Ops(int_ops=evaluation_cycles(unrotated))
        return CostSummary(ops, code.reads, len(code.constants), 8 * sum(code.work_lengths))


def cec2013(number: int, dim: int) -> CecObjective:
    """One function of the CEC2013 suite, over [-100, 100] in every variable.

    Args:
        number: The function's number, from 1 to 28.
        dim: The number of variables: 2, 5, or a multiple of 10 up to 100.

    Returns:
        An objective. Call it with an (n, dim) array of points to get n values, or give it to
            `hpga.run` as the problem. It has `title`, `dim`, the bounds `lower` and `upper`, and
            `optimum`, the least value. The first call compiles it.

    Raises:
        InputError: If the suite has no such function or dimension. Calling the objective raises it
            for points of another shape, and if the suite's data is missing or damaged.
    """
    name = _function_name(number)
    if not _is_whole(dim) or dim not in DIMENSIONS:
        raise InputError(
            f"CEC2013 has no data for dimension {dim!r}. "
            f"Its dimensions are {', '.join(map(str, DIMENSIONS))}."
        )
    number, dim = int(number), int(dim)
    function = FUNCTIONS[number]
    return CecObjective(
        name=name,
        title=function.title,
        lower=np.full(dim, -BOUND),
        upper=np.full(dim, BOUND),
        optimum=function.optimum,
        code=partial(evaluation_code, function),
        evaluate_into=partial(_evaluate_into, number, dim),
    )


def _function_name(number: int) -> str:
    """The function as the `problem` setting spells it. Refuses a number that the suite lacks."""
    if not _is_whole(number) or number not in FUNCTIONS:
        raise InputError(
            f"CEC2013 has no function {number!r}. Its functions are 1 to {len(FUNCTIONS)}."
        )
    return f"cec2013:{number}"


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _evaluate_into(number: int, dim: int, rows: Floats, values: Floats) -> None:
    _evaluator(number, dim)(rows, values)


@cache
def _evaluator(number: int, dim: int) -> Callable[[Floats, Floats], None]:
    from hpga.problems.cec.evaluation import make_evaluator  # Numba is slow to import.

    return make_evaluator(FUNCTIONS[number], dim)


def _normalise(function: str, _: Path) -> str:
    if not (digits := re.fullmatch(r"[fF]?([0-9]{1,9})", function)):
        cause = f"{function!r} is not a function's number"
    elif int(digits[1]) not in FUNCTIONS:
        cause = f"CEC2013 has no function {int(digits[1])}"
    else:
        return str(int(digits[1]))
    raise InputError(
        f"{cause}. Write cec2013:N with N from 1 to {len(FUNCTIONS)}, as in cec2013:12."
    )


_SUMMARIES = [
    ProblemSummary(
        name=_function_name(number),
        title=function.title,
        category=function.category,
        optimum=function.optimum,
        dims=DIMENSIONS,
        matrices=len(set(matrix_products(function))),
    )
    for number, function in FUNCTIONS.items()
]
CEC2013 = Family(_normalise, lambda number, given: cec2013(int(number), given.dim), _SUMMARIES)

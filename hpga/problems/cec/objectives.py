"""A CEC2013 function as an `Objective`."""

from collections.abc import Callable
from functools import cache, partial
from numbers import Integral

import numpy as np

from hpga.problems.cec.costs import evaluation_cost
from hpga.problems.cec.suite import BOUND, DIMENSIONS, FUNCTIONS
from hpga.problems.objective import Floats, Objective
from swkit.errors import InputError


def cec2013(number: int, dim: int) -> Objective:
    """Function `number` (1 to 28) of the CEC2013 suite, over [-100, 100] in `dim` dimensions.

    It is compiled when it is first called.
    """
    name = function_name(number)
    if not _is_whole(dim) or dim not in DIMENSIONS:
        raise InputError(
            f"CEC2013 has no data for dimension {dim!r}. "
            f"Its dimensions are {', '.join(map(str, DIMENSIONS))}."
        )
    number, dim = int(number), int(dim)
    function = FUNCTIONS[number]
    return Objective(
        name=name,
        title=function.title,
        lower=np.full(dim, -BOUND),
        upper=np.full(dim, BOUND),
        optimum=function.optimum,
        cost=evaluation_cost(function, dim),
        evaluate_into=partial(_evaluate_into, number, dim),
    )


def function_name(number: int) -> str:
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

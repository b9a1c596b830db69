"""The built-in problems, by the names that settings and commands use."""

import re
from dataclasses import dataclass

from hpga.problems.cec.costs import matrix_products
from hpga.problems.cec.objectives import cec2013, function_name
from hpga.problems.cec.suite import FUNCTIONS, Category
from hpga.problems.objective import Objective
from swsim.support.errors import InputError


@dataclass(frozen=True)
class ProblemSummary:
    """What holds for a problem in every dimension."""

    name: str
    title: str
    category: Category
    optimum: float
    matrices: int
    """How many distinct D x D matrices an evaluation reads."""


def list_problems() -> list[ProblemSummary]:
    return [
        ProblemSummary(
            name=function_name(number),
            title=function.title,
            category=function.category,
            optimum=function.optimum,
            matrices=len(set(matrix_products(function))),
        )
        for number, function in FUNCTIONS.items()
    ]


def find_problem(name: str, dim: int) -> Objective:
    """The problem called `name`, such as "cec2013:12" or "CEC2013:F12"."""
    return cec2013(_function_number(name), dim)


def canonical_name(name: str) -> str:
    """The one spelling that results use: "cec2013:12" for "CEC2013:F12"."""
    return function_name(_function_number(name))


def _function_number(name: str) -> int:
    suite, colon, function = name.partition(":")
    if not colon:
        cause = "it is not of the form suite:number"
    elif suite.lower() != "cec2013":
        cause = f"there is no suite {suite!r}"
    elif not (digits := re.fullmatch(r"[fF]?([0-9]{1,9})", function)):
        cause = f"{function!r} is not a function's number"
    elif int(digits[1]) not in FUNCTIONS:
        cause = f"CEC2013 has no function {int(digits[1])}"
    else:
        return int(digits[1])
    raise InputError(
        f"Unknown problem {name!r}: {cause}. "
        f"Write cec2013:N with N from 1 to {len(FUNCTIONS)}, as in cec2013:12."
    )

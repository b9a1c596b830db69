"""CEC2013 in the catalog."""

import re
from pathlib import Path

from hpga.problems.cec.costs import matrix_products
from hpga.problems.cec.objectives import cec2013, function_name
from hpga.problems.cec.suite import DIMENSIONS, FUNCTIONS
from hpga.problems.family import Family, ProblemSummary
from swkit.errors import InputError


def _spell(function: str, _: Path) -> str:
    if not (digits := re.fullmatch(r"[fF]?([0-9]{1,9})", function)):
        cause = f"{function!r} is not a function's number"
    elif int(digits[1]) not in FUNCTIONS:
        cause = f"CEC2013 has no function {int(digits[1])}"
    else:
        return str(int(digits[1]))
    raise InputError(
        f"{cause}. Write cec2013:N with N from 1 to {len(FUNCTIONS)}, as in cec2013:12."
    )


def _summaries() -> list[ProblemSummary]:
    return [
        ProblemSummary(
            name=function_name(number),
            title=function.title,
            category=function.category,
            optimum=function.optimum,
            dims=DIMENSIONS,
            matrices=len(set(matrix_products(function))),
        )
        for number, function in FUNCTIONS.items()
    ]


CEC2013 = Family(_spell, lambda number, settings: cec2013(int(number), settings.dim), _summaries)

"""Fitting faults and pages to a student: without the marking's source, or advice for its runs."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Final, TypeVar

from swkit.errors import ProgramFault
from swsim.lessons.submission import Submission
from swsim.records.events import Site
from swsim.records.faults import OverBudget, quote

Function = TypeVar("Function", bound=Callable[..., Any])

_NO_FILE: Final = "<the marking>"
_CALLED_BY_US: Final = re.compile(rf"\n *called at {_NO_FILE}:\d+")
_RAISE_THE_BUDGET: Final = re.compile(r", or raise the budget with .*")
_OUR_LINE: Final = re.compile(rf"{_NO_FILE}:\d+")


def unquoted(function: Function) -> Function:
    """Mark a function of the marking that calls a CPE's operations: its lines are in no file."""
    function.__code__ = function.__code__.replace(co_filename=_NO_FILE)
    return function


@contextmanager
def fixed_budget() -> Iterator[None]:
    """Keep a run that goes over a lesson's budget from advising a larger one."""
    try:
        yield
    except OverBudget as fault:
        fault.args = (_RAISE_THE_BUDGET.sub(".", fault.args[0]),)
        raise


def for_the_student(error: Exception, submission: Submission) -> str:
    """The error's report, without the marking's lines. A fault's gains a line of the student's."""
    report = _OUR_LINE.sub("the check's own code", _CALLED_BY_US.sub("", str(error)))
    if isinstance(error, ProgramFault) and submission.last_line:
        site = Site(str(submission.file.absolute()), submission.last_line)
        if f"{site.short_file}:" not in report:
            return f"{report}\nThe last line of yours to run was {quote(site)}"
    return report

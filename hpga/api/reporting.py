"""The report of a run."""

import os

from hpga.reports.profile import run_report
from hpga.runs.result import Result
from hpga.runs.storage import load
from swsim.reports.profiles.document import Report


def report(result: Result | str | os.PathLike[str]) -> Report:
    """Explain a run, given its result or its folder. `save` writes the report to a file."""
    return run_report(result if isinstance(result, Result) else load(result))

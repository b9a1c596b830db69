"""The report of a run."""

import os

from hpga.reports.profile import run_report
from hpga.runs.result import Result
from hpga.runs.storage import load
from swsim.internal import Report


def report(result: Result | str | os.PathLike[str]) -> Report:
    """Explain where a run's cycles went and how it converged, and return that as a `Report`.

    `result` is what `hpga.run` returned, or the `out` folder of a run. Nothing is written until you
    `save` the report. Raises `InputError` as `hpga.load` does.
    """
    return run_report(result if isinstance(result, Result) else load(result))

"""The report of a program's run."""

from swkit.storage.files import StrPath
from swsim.records.results import Result
from swsim.records.storage import load
from swsim.reports.profiles.document import Report
from swsim.reports.profiles.programs import program_report


def report(result: Result | StrPath) -> Report:
    """Explain where a program's cycles went, and return that as a `Report`.

    `result` is what `swsim.run` returned, or the folder of `swsim run --out`. Nothing is written
    until you `save` the report. Raises `InputError` as `swsim.load` does.
    """
    return program_report(result if isinstance(result, Result) else load(result))

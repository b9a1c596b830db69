"""The report of a program's run."""

from swkit.storage.files import StrPath
from swsim.records.results import Result
from swsim.records.storage import load
from swsim.reports.profiles.document import Report
from swsim.reports.profiles.programs import program_report


def report(result: Result | StrPath) -> Report:
    """Explain a result, or the one in a folder. Nothing is written until you `save` the report."""
    return program_report(result if isinstance(result, Result) else load(result))

"""Running a student's program, and marking it. Neither ever writes to that program."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final

from swsim.lessons.lesson import Lesson
from swsim.lessons.submission import Mistake, Submission
from swsim.records.faults import OverBudget
from swsim.reports.viewer.page import viewer_page
from swsim.support.errors import InputError, ProgramFault
from swsim.support.files import claim_folder, read_text, write_text
from swsim.tracing.options import TRACE

_MAX_OUTPUT_LINES: Final = 200


@dataclass(frozen=True)
class Showing:
    program: Path
    is_edited: bool
    output: str
    fault: ProgramFault | None
    page: Path | None
    """None if the program had to be stopped."""


@dataclass(frozen=True)
class Verdict:
    message: str
    error: Mistake | ProgramFault | InputError | None
    """None if the solution is right."""
    page: Path | None


def run_lesson(lesson: Lesson, folder: Path) -> Showing:
    """Run the folder's program, which is the starter if there was none, and write its page."""
    claim_folder(folder, [], overwrite=True)
    program, starter = folder / lesson.starter.name, read_text(lesson.starter)
    with suppress(FileExistsError), program.open("xb") as file:
        file.write(starter.encode())
    is_edited = read_text(program).splitlines() != starter.splitlines()
    fault, printed = None, io.StringIO()
    with _trace_file() as trace:
        try:
            with redirect_stdout(printed):
                lesson.simulate(Submission(program, lesson.max_lines, trace))
        except ProgramFault as error:
            fault = error
        page = _write_page(lesson, trace, fault, folder / f"{lesson.name}.html")
    return Showing(program, is_edited, _shortened(printed.getvalue()), fault, page)


def check_solution(lesson: Lesson, file: Path, folder: Path | None = None) -> Verdict:
    """With a `folder`, a wrong solution leaves there the page of the case that it failed."""
    read_text(file)  # A file that cannot be read is no answer, right or wrong.
    if folder:
        claim_folder(folder, [], overwrite=True)
    with _trace_file() as trace:
        submission = Submission(file, lesson.max_lines, trace if folder else None)
        try:
            with redirect_stdout(io.StringIO()):
                return Verdict(lesson.mark(submission), None, None)
        except (Mistake, ProgramFault, InputError) as error:
            case = f"The check tried {submission.case}.\n" if submission.case else ""
            page = folder and _write_page(
                lesson, trace, error, folder / f"{lesson.name}-check.html"
            )
            return Verdict(f"{case}{error}", error, page)


@contextmanager
def _trace_file() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(folder) / TRACE


def _write_page(lesson: Lesson, trace: Path, error: Exception | None, page: Path) -> Path | None:
    if isinstance(error, OverBudget) or not trace.exists():
        return None
    write_text(page, viewer_page(trace, title=f"Lesson {lesson.number}: {lesson.title}"))
    return page


def _shortened(output: str) -> str:
    lines = output.splitlines()
    if len(lines) > _MAX_OUTPUT_LINES:
        lines[_MAX_OUTPUT_LINES:] = [f"... and {len(lines) - _MAX_OUTPUT_LINES:,} more lines"]
    return "\n".join(lines)

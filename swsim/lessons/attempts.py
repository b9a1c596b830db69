"""Running a student's program, and marking it. Neither ever writes to that program."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final

from swkit.errors import InputError, ProgramFault
from swkit.storage.files import claim_folder, read_text, write_text
from swsim.analysis.options import TRACE
from swsim.lessons.lesson import Lesson
from swsim.lessons.quoting import fixed_budget, for_the_student
from swsim.lessons.submission import Mistake, Submission
from swsim.records.faults import OverBudget
from swsim.reports.viewer.page import page_of
from swsim.reports.viewer.reading import read_replay

_MAX_OUTPUT_LINES: Final = 200


@dataclass(frozen=True)
class LessonRun:
    """What came of running a lesson's program: what it printed, any fault, and its page."""

    program: Path
    is_edited: bool
    output: str
    fault: ProgramFault | None
    page: Path | None
    """None if the program had to be stopped."""


@dataclass(frozen=True)
class Verdict:
    """The mark of a solution, with the viewer's page of the failed case if one was written."""

    message: str
    error: Exception | None
    """None if the solution is right."""
    page: Path | None


def run_lesson(lesson: Lesson, folder: Path) -> LessonRun:
    """Run the folder's program, which is the starter if there was none, and write its page."""
    claim_folder(folder, [], overwrite=True)
    program, starter = folder / lesson.starter.name, read_text(lesson.starter)
    for name in (program.name, *lesson.companions):
        with suppress(FileExistsError), (folder / name).open("xb") as file:
            file.write(read_text(lesson.starters / name).encode())
    is_edited = read_text(program).splitlines() != starter.splitlines()
    # Tracing is slow, so a run without it finds out first whether the program ends.
    output, fault = _simulate(lesson, program, None)
    if isinstance(fault, OverBudget):
        return LessonRun(program, is_edited, output, fault, None)
    with _trace_file() as trace:
        output, fault = _simulate(lesson, program, trace)
        page = _write_page(lesson, trace, folder / f"{lesson.name}.html")
    return LessonRun(program, is_edited, output, fault, page)


def check_solution(
    lesson: Lesson, file: Path, folder: Path | None = None, seed: int = 0
) -> Verdict:
    """Mark the solution in `file`. Raises `InputError` if it cannot be read.

    With a `folder`, a wrong solution leaves there the page of the case that it failed. One
    `seed` gives the same sizes and data on every host.
    """
    read_text(file)  # A file that cannot be read is no answer, right or wrong.
    if folder:
        claim_folder(folder, [], overwrite=True)
    message, error = _mark(lesson, Submission(file, lesson.max_lines, None, seed))
    if not (folder and error) or isinstance(error, OverBudget):
        return Verdict(message, error, None)
    with _trace_file() as trace:
        submission = Submission(file, lesson.max_lines, trace, seed)
        message, error = _mark(lesson, submission)
        page = folder / f"{lesson.name}-check.html"
        if submission.counter_example is None:
            return Verdict(message, error, _write_page(lesson, trace, page))
    write_text(page, submission.counter_example)
    return Verdict(message, error, page)


def _simulate(lesson: Lesson, file: Path, trace: Path | None) -> tuple[str, ProgramFault | None]:
    fault = None
    with redirect_stdout(io.StringIO()) as printed:
        try:
            with fixed_budget():
                lesson.simulate(Submission(file, lesson.max_lines, trace))
        except ProgramFault as error:
            fault = error
    return _shortened(printed.getvalue()), fault


def _mark(lesson: Lesson, submission: Submission) -> tuple[str, Exception | None]:
    try:
        with redirect_stdout(io.StringIO()), fixed_budget():
            return lesson.mark(submission), None
    except (Mistake, ProgramFault, InputError) as error:
        case = f"The check tried {submission.case}.\n" if submission.case else ""
        return f"{case}{for_the_student(error, submission)}", error


@contextmanager
def _trace_file() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(folder) / TRACE


def _write_page(lesson: Lesson, trace: Path, page: Path) -> Path | None:
    if not trace.exists():  # The program was refused before it was simulated.
        return None
    write_text(page, page_of(read_replay(trace), title=f"Lesson {lesson.number}: {lesson.title}"))
    return page


def _shortened(output: str) -> str:
    lines = output.splitlines()
    if len(lines) > _MAX_OUTPUT_LINES:
        lines[_MAX_OUTPUT_LINES:] = [f"... and {len(lines) - _MAX_OUTPUT_LINES:,} more lines"]
    return "\n".join(lines)

"""The `lesson` subcommand: list the course, or show, run or mark one lesson."""

import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from swkit.cli.app import Json
from swkit.errors import InputError, exit_status
from swkit.output.printing import as_argument, printable, shell_path

if TYPE_CHECKING:
    from swsim.lessons.lesson import Lesson

app = typer.Typer()


@app.command("lesson", epilog="Example: swsim lesson 1 --out lab")
def lesson_command(
    name: Annotated[
        str | None,
        typer.Argument(help="A lesson's name or number. Alone, it shows the question to predict."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Run the lesson's program in DIR, which is made if it is missing, and write its "
            "viewer page. With --check, write the page of the case that fails.",
        ),
    ] = None,
    check: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Mark your solution to the exercise.")
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(metavar="N", help="With --check, draw other sizes and data. By default 0."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Take the course on register communication and the pipeline."""
    from swkit.storage.files import user_path
    from swsim.lessons.catalog import find, lessons

    out, check = (path and user_path(path) for path in (out, check))
    if name is None and check and check.stem in (lesson.name for lesson in lessons()):
        name = check.stem
    if name is None and (out or check):
        given = f"--check {_typed(check)}" if check else f"--out {_typed(out or Path())}"
        raise InputError(f"say which lesson, as in `swsim lesson 1 {given}`")
    if seed is not None and not check:
        raise InputError("--seed is for marking: give --check FILE too")
    if name is None:
        _list(list(lessons()), as_json)
    elif check:
        _check(find(name), check, out, seed or 0, as_json)
    elif out:
        _run(find(name), out, as_json)
    else:
        _introduce(find(name), as_json)


def _list(lessons: list["Lesson"], as_json: bool) -> None:
    rows = [f"{lesson.number:2}  {lesson.name:<11} {lesson.title}" for lesson in lessons]
    paragraphs = ["\n".join(rows), "Begin with: swsim lesson 1"]
    _print({"lessons": list(map(_heading, lessons))} if as_json else paragraphs)


def _introduce(lesson: "Lesson", as_json: bool) -> None:
    source = lesson.starter.read_text(encoding="utf-8")
    texts = {"idea": lesson.idea, "question": lesson.question, "exercise": lesson.exercise}
    paragraphs = [
        _title(lesson),
        _wrapped(lesson.idea),
        textwrap.indent(source.rstrip(), "    "),
        _wrapped(f"Predict: {lesson.question}"),
        f"Then run it: swsim lesson {lesson.name} --out lab",
    ]
    _print(_heading(lesson) | texts | {"source": source} if as_json else paragraphs)


def _run(lesson: "Lesson", folder: Path, as_json: bool) -> None:
    from swsim.lessons.attempts import run_lesson

    attempt = run_lesson(lesson, folder)
    facts = {
        "program": str(attempt.program),
        "edited": attempt.is_edited,
        "output": attempt.output,
        "fault": attempt.fault and str(attempt.fault),
        "page": attempt.page and str(attempt.page),
    }
    program, edits = attempt.program, ", with your edits" if attempt.is_edited else ""
    paragraphs = [
        _title(lesson),
        "" if edits else _wrapped(f"Question: {lesson.question}"),
        f"Running {program}{edits}:",
        output := textwrap.indent(attempt.output, "    "),
        textwrap.indent(str(attempt.fault or ""), "    "),
        "" if edits else _wrapped(f"Answer: {lesson.answer}"),
        _wrapped(f"Exercise: {lesson.exercise}"),
        (f"To step through the run, open {attempt.page} in a browser.\n" if attempt.page else "")
        + f"Edit {program}, then: swsim lesson {lesson.name} --check {_typed(program)}",
    ]
    paragraphs = [text if text == output else printable(text) for text in paragraphs]
    _print(_heading(lesson) | facts if as_json else paragraphs)
    if attempt.fault and not isinstance(attempt.fault, lesson.intended_faults):
        raise typer.Exit(exit_status(attempt.fault))


def _check(lesson: "Lesson", file: Path, folder: Path | None, seed: int, as_json: bool) -> None:
    from swsim.lessons.attempts import check_solution

    verdict = check_solution(lesson, file, folder, seed)
    facts = {
        "passed": verdict.error is None,
        "message": verdict.message,
        "hint": verdict.error and lesson.hint,
        "page": verdict.page and str(verdict.page),
    }
    paragraphs = [f"Passed. {verdict.message}"]
    if verdict.error:
        paragraphs = [f"Not yet. {verdict.message}", _wrapped(f"Hint: {lesson.hint}")]
    if verdict.page:
        paragraphs.append(f"To step through that case, open {verdict.page} in a browser.")
    _print(_heading(lesson) | facts if as_json else list(map(printable, paragraphs)))
    if verdict.error:
        raise typer.Exit(exit_status(verdict.error))


def _heading(lesson: "Lesson") -> dict[str, Any]:
    return {"number": lesson.number, "name": lesson.name, "title": lesson.title}


def _title(lesson: "Lesson") -> str:
    return f"Lesson {lesson.number}: {lesson.title}"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, width=80, break_on_hyphens=False)


def _typed(path: Path) -> str:
    """Double quotes serve in every shell, Windows' too, but a POSIX one expands within them."""
    text = as_argument(path)
    if set(text) & set('"$`!'):
        return shell_path(path)
    return text if all(char.isalnum() or char in "_-./:\\" for char in text) else f'"{text}"'


def _print(content: dict[str, Any] | list[str]) -> None:
    is_json = isinstance(content, dict)
    print(json.dumps(content, indent=2) if is_json else "\n\n".join(filter(None, content)))

"""The lessons, their solutions, and a student's edits to either."""

from pathlib import Path

from swsim.lessons.catalog import lessons

LESSONS = {lesson.name: lesson for lesson in lessons()}
DOCS = Path(__file__).parent.parent / "docs" / "lessons"


def starter(name):
    return LESSONS[name].starter.read_text(encoding="utf-8")


def solution(name):
    return (DOCS / "solutions" / f"{name}.py").read_text(encoding="utf-8")


def edited(source, *edits):
    """`edits` alternate between a text, which must be there, and what replaces it."""
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return source


def saved(folder, name, source):
    (folder / f"{name}.py").write_text(source, encoding="utf-8")
    return folder / f"{name}.py"

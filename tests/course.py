"""The lessons, their solutions, and a student's edits to either."""

import shutil
from pathlib import Path

from swsim.lessons.catalog import lessons

LESSONS = {lesson.name: lesson for lesson in lessons()}
DOCS = Path(__file__).parent.parent / "docs" / "lessons"


def starter(name):
    return LESSONS[name].starter.read_text(encoding="utf-8")


def solution(name):
    return (DOCS / "solutions" / LESSONS[name].starter.name).read_text(encoding="utf-8")


def edited(source, *edits):
    """`edits` alternate between a text, which must be there, and what replaces it."""
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return source


def saved(folder, name, source):
    """As the lesson `name` calls its program, beside its companions; or else as NAME.py."""
    file = folder / f"{name}.py"
    if lesson := LESSONS.get(name):
        file = folder / lesson.starter.name
        for companion in lesson.companions:
            shutil.copy(lesson.starters / companion, folder)
    file.write_text(source, encoding="utf-8")
    return file


def solved(name, *edits):
    return name, edited(solution(name), *edits)


def begun(name, *edits):
    return name, edited(starter(name), *edits)

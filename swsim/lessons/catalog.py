"""The lessons there are: the simulator's own, and those that other packages register."""

import sys
from collections.abc import Iterator
from importlib.metadata import entry_points
from typing import Final

from swkit.errors import InputError, did_you_mean
from swsim.lessons.course import (
    broadcast,
    deadlock,
    diagonals,
    exchange,
    luck,
    memory,
    packet,
    pipeline,
    reduction,
    senders,
    streams,
)
from swsim.lessons.lesson import Lesson

ENTRY_POINTS: Final = "swsim.lessons"
_OWN: Final = (
    *(packet, streams, broadcast, senders, diagonals, deadlock, reduction, memory),
    *(exchange, pipeline, luck),
)


def lessons() -> Iterator[Lesson]:
    """Every lesson, by number."""
    return iter(sorted(_built_in_first(), key=lambda lesson: lesson.number))


def find(name_or_number: str) -> Lesson:
    """The lesson with this name or number. Raises `InputError` if there is none."""
    word = name_or_number.strip().lower()
    for lesson in _built_in_first():
        if word == lesson.name or word.lstrip("0") == str(lesson.number):
            return lesson
    known = list(lessons())
    names = [lesson.name for lesson in known]
    raise InputError(
        f"there is no lesson {name_or_number!r}.{did_you_mean(word, names)} "
        f"Give a number from 1 to {known[-1].number}, or one of {', '.join(names)}."
    )


def _built_in_first() -> Iterator[Lesson]:
    """So a search that ends among those imports no other package."""
    yield from (module.LESSON for module in _OWN)
    for point in entry_points(group=ENTRY_POINTS):
        try:
            yield point.load()
        except ImportError as error:
            print(f"Note: the lesson {point.name!r} cannot be loaded: {error}", file=sys.stderr)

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
    memory,
    packet,
    reduction,
    senders,
    streams,
)
from swsim.lessons.lesson import Lesson

ENTRY_POINTS: Final = "swsim.lessons"
_OWN: Final = (packet, streams, broadcast, senders, diagonals, deadlock, reduction, memory)


def lessons() -> Iterator[Lesson]:
    """Every lesson, by number. Other packages are imported only after the built-in ones."""
    yield from (module.LESSON for module in _OWN)
    yield from sorted(_registered(), key=lambda lesson: lesson.number)


def find(name_or_number: str) -> Lesson:
    """The lesson with this name or number. Raises `InputError` if there is none."""
    word, names = name_or_number.strip().lower(), []
    for lesson in lessons():
        if word == lesson.name or word.lstrip("0") == str(lesson.number):
            return lesson
        names.append(lesson.name)
    raise InputError(
        f"there is no lesson {name_or_number!r}.{did_you_mean(word, names)} "
        f"Give a number from 1 to {len(names)}, or one of {', '.join(names)}."
    )


def _registered() -> Iterator[Lesson]:
    for point in entry_points(group=ENTRY_POINTS):
        try:
            yield point.load()
        except ImportError as error:
            print(f"Note: the lesson {point.name!r} cannot be loaded: {error}", file=sys.stderr)

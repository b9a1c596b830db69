"""The two kinds of error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A setting, file or argument cannot be used. The message names the cause and the fix."""


class ProgramFault(Exception):
    """The simulated program did something that would hang or corrupt the real chip."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence naming the nearest known word, after a space; empty if none is near."""
    candidates = list(known)
    # A dotted key typed without its section is a better match than any respelling.
    nearest = [name for name in candidates if name.endswith("." + word)]
    nearest = nearest or get_close_matches(word.lower(), candidates, n=1)
    return f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""

"""Writing settings as a user would type them, so that a report can say how to repeat a run."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Final

from swkit.output.blocks import Listing

_LINE_LENGTH: Final = 88
_TYPED: Final = ContextVar[str]("typed", default="")


def shell_command(
    start: Iterable[str],
    flags: Mapping[str, object],
    changes: Mapping[str, object],
    *,
    before: Iterable[Sequence[str]] = (),
    after: Iterable[Sequence[str]] = (),
) -> Listing:
    """A command for a POSIX shell, in lines that fit a printed page.

    It has the words of `start`, then `--NAME VALUE` for each of `flags`, then `--set KEY=VALUE` for
    each of `changes`. More options go `before` and `after` these.
    """
    options = [(f"--{flag}", str(value)) for flag, value in flags.items()]
    options += [("--set", f"{key}={_typed(value)}") for key, value in changes.items()]
    lines = [shlex.join(start)]
    for option in map(shlex.join, [*before, *options, *after]):
        if len(lines[-1]) + len(option) > _LINE_LENGTH:
            lines.append("   ")
        lines[-1] += f" {option}"
    return Listing("This command repeats the run:", " \\\n".join(lines))


@contextmanager
def called_as_typed(program: str) -> Iterator[None]:
    """Within this block, `study_command` gives the command line of this process."""
    token = _TYPED.set(shlex.join([program, *sys.argv[1:]]))
    try:
        yield
    finally:
        _TYPED.reset(token)


def study_command(function: str, *arguments: object, **keywords: object) -> Listing:
    """What the user typed, or else this call in Python."""
    if typed := _TYPED.get():
        return Listing("This command made the study:", typed)
    given = {name: value for name, value in keywords.items() if value is not None}
    words = [*map(_in_python, arguments), *(f"{name}={_in_python(given[name])}" for name in given)]
    return Listing("This call made the study:", f"{function}({', '.join(words)})")


def _in_python(value: object) -> str:
    """What has no short spelling, such as an array or a result, is named by its class."""
    if isinstance(value, os.PathLike):
        return repr(os.fspath(value))
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {_in_python(value[key])}" for key in value) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_in_python, value))}]"
    if isinstance(value, str | int | float | range | None):
        return repr(value)
    return getattr(value, "__name__", f"<{type(value).__name__}>")


def toml_string(text: str) -> str:
    """A TOML string. It differs from JSON's only in escaping the delete character."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def _typed(value: object) -> str:
    """As `--set` reads it, which strips bare text and refuses it if empty."""
    if not isinstance(value, str):
        return json.dumps(value)
    return value if re.fullmatch(r"[\w.:/-]+", value) else toml_string(value)

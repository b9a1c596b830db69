"""Writing settings as a user would type them, so that a report can say how to repeat a run."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Final

from swkit.output.blocks import Listing

_LINE_LENGTH: Final = 88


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


def toml_string(text: str) -> str:
    """A TOML string. It differs from JSON's only in escaping the delete character."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def _typed(value: object) -> str:
    """As `--set` reads it, which strips bare text and refuses it if empty."""
    if not isinstance(value, str):
        return json.dumps(value)
    return value if re.fullmatch(r"[\w.:/-]+", value) else toml_string(value)

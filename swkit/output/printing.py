"""Users' text on its way to a terminal or a shell, where it must stay text."""

import os
import re
import shlex


def printable(text: object) -> str:
    """With control characters spelt out, as in `\\x1b`. Line ends and tabs are kept."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda m: f"\\x{ord(m[0]):02x}", str(text))


def as_argument(path: str | os.PathLike[str]) -> str:
    """A path that no command takes for an option."""
    text = os.fspath(path)
    return f"./{text}" if text.startswith("-") else text


def shell_path(path: str | os.PathLike[str]) -> str:
    """A path as one argument, for a POSIX shell."""
    return shlex.quote(as_argument(path))

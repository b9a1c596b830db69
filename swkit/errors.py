"""The kinds of error that users are meant to see, and the exit that a signal asks for."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_MAX_QUOTED_CHARACTERS = 100


class InputError(ValueError):
    """A setting, file or argument cannot be used.

    The message names the cause and, where it can, the fix. It is a `ValueError`. A command prints
    it and exits with status 2.
    """


class ProgramFault(Exception):
    """The simulated program did something that would hang or corrupt the real chip.

    The message names the cores, the cycle and the lines of the program. A command prints it and
    exits with status 3.
    """


class Unsaved(OSError):
    """The work is done, and its files could not be written. `result` is what it gave, if any."""

    def __init__(self, errno: int | None, cause: str, result: object = None) -> None:
        super().__init__(errno, cause)
        self.result = result


class Terminated(SystemExit):
    """The process received SIGTERM.

    It has its own class since any other `SystemExit` from the user's code is an error.
    """


def exit_status(error: BaseException) -> int:
    """A command's status after `error`: 2 for bad input, 3 for a fault, 130 for Ctrl-C, else 1."""
    statuses = {InputError: 2, ProgramFault: 3, KeyboardInterrupt: 130}
    return next((status for kind, status in statuses.items() if isinstance(error, kind)), 1)


@contextmanager
def located_at(origin: object) -> Iterator[None]:
    """Start the message of an `InputError` from the block with `origin`, if there is one."""
    try:
        yield
    except InputError as error:
        if origin:
            error.args = (f"{origin}: {error}",)
        raise


def shortened(value: object) -> str:
    """As much of a value as a message should quote."""
    text = str(value)
    return text if len(text) <= _MAX_QUOTED_CHARACTERS else f"{text[:_MAX_QUOTED_CHARACTERS]}..."


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence naming the nearest known word, after a space; empty if none is near."""
    candidates = list(known)
    # A dotted key typed without its section is a better match than any respelling.
    nearest = [name for name in candidates if name.endswith("." + word)]
    # So is one typed under a section that it does not belong to.
    nearest = nearest or [name for name in candidates if word.endswith("." + name)]
    nearest = nearest or get_close_matches(word.lower(), candidates, n=1)
    return f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""

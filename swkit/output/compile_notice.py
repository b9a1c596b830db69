"""Saying why nothing happens while Numba compiles. It does not import Numba, which is slow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_pending_notices = ["Compiling with Numba: this takes some seconds, and only the first time."]
_announcers: list[tuple[Callable[[str], None], str]] = []


@contextmanager
def announcing_compilation(announce: Callable[[str], None], within: str = "") -> Iterator[None]:
    """Say so once, if the block compiles a function of a module whose name starts `within`."""
    _announcers.append((announce, within))
    try:
        yield
    finally:
        _announcers.pop()


def note_compilation(module: str) -> None:
    """A function of this module is about to be compiled."""
    for announce, within in reversed(_announcers):
        if _pending_notices and module.startswith(within):
            announce(_pending_notices.pop())

"""Progress on standard error: a bar on a terminal, and a line now and then in a job's log."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Final

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from swkit.host.launchers import is_in_a_job

# The wait for a line doubles from the first to the longest.
_FIRST_LINE_SECONDS: Final = 10.0
_MAX_SECONDS_BETWEEN_LINES: Final = 300.0


@contextmanager
def progress_bar(
    doing: str, total: int, *, visible: bool = True
) -> Iterator[Callable[[int], None]]:
    """Show progress towards `total`. Gives a function to call with the number done so far.

    `doing` names what is counted, as in "Generation". Nothing is shown unless `visible`.
    """
    console = Console(stderr=True)
    if not (visible and (console.is_terminal or console.is_jupyter)):
        is_logged = visible and is_in_a_job(os.environ)
        yield _Lines(doing, total).update if is_logged else lambda done: None
        return
    columns = doing, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda done: bar.update(task, completed=done)


class _Lines:
    """Time counts from the first update, which leaves out compiling and what a resume skips."""

    def __init__(self, doing: str, total: int) -> None:
        self._doing, self._total = doing, total
        self._first: tuple[float, int] | None = None
        self._due_seconds = _FIRST_LINE_SECONDS

    def update(self, done: int) -> None:
        now = time.monotonic()
        began, done_before = self._first = self._first or (now, done)
        seconds = now - began
        if seconds < self._due_seconds or not done_before < done < self._total:
            return
        self._due_seconds = seconds + min(seconds, _MAX_SECONDS_BETWEEN_LINES)
        minutes, rest = divmod(round(seconds * (self._total - done) / (done - done_before)), 60)
        left = f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
        with suppress(OSError):  # A full disk under the log must not end the run.
            line = f"{self._doing} {done:,} of {self._total:,}, about {left} left"
            print(line, file=sys.stderr, flush=True)

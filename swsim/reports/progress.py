"""The progress bar, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn


@contextmanager
def progress_bar(
    doing: str, total: int, *, visible: bool = True
) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the number done so far."""
    console = Console(stderr=True)
    if not (visible and (console.is_terminal or console.is_jupyter)):
        yield lambda done: None
        return
    columns = doing, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda done: bar.update(task, completed=done)

"""The progress bar, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn


@contextmanager
def progress_bar(generations: int, *, visible: bool) -> Iterator[Callable[[int], None]]:
    """Gives a function to call as each generation ends, from generation 0."""
    console = Console(stderr=True)
    if not (visible and (console.is_terminal or console.is_jupyter)):
        yield lambda generation: None
        return
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("Starting (a first run compiles)", total=generations)
        yield lambda generation: bar.update(task, completed=generation, description="Evolving")

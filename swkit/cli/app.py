"""What the two commands share: options, output and exit statuses.

Nothing heavy is imported here, so that `--help` is quick.
"""

import os
import re
import signal
import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn, TypeVar, cast

import typer
from typer.core import TyperGroup

from swkit.errors import InputError, ProgramFault, Terminated, Unsaved, exit_status
from swkit.host.gc_tuning import collect_less_often
from swkit.host.ranks import Ranks, is_first_process, is_one_of_many
from swkit.host.watchdog import exiting_if_unresponsive
from swkit.output.printing import printable

if TYPE_CHECKING:
    from rich.console import RenderableType

    from swkit.storage.results import Record

Printed = TypeVar("Printed", bound="Record")
Renderer = Callable[[Printed], "RenderableType"]

Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder to save in.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace a result that is already in the --out folder.")
]


class _Commands(TyperGroup):
    """Typer takes two errors for the user's wish to leave, and would hide what they say."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except EOFError as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            raise OSError(
                f"a file or stream ended too soon: {error!r} at {last.filename}:{last.lineno}"
            ) from error
        except KeyboardInterrupt as interrupt:
            for note in getattr(interrupt, "__notes__", ()):
                print(printable(note), file=sys.stderr)
            raise


def make_app(help_text: str, example: str) -> typer.Typer:
    """A command, or a group of subcommands, with plain help that ends in `example`."""
    return typer.Typer(
        cls=_Commands,
        help=help_text,
        epilog=f"Example: {example}",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


def add_version_option(app: typer.Typer) -> None:
    """Give the command a `--version` flag, which prints the version and exits."""

    def print_version(wanted: bool) -> None:
        if wanted:
            from importlib.metadata import version

            print(f"swsim {version('swsim')}")
            raise typer.Exit

    option = typer.Option(
        "--version", callback=print_version, is_eager=True, help="Print the version."
    )

    @app.callback()
    def options(version: Annotated[bool, option] = False) -> None:
        pass


def redirecting_prints(is_for_a_machine: bool) -> AbstractContextManager[object]:
    """Send what the block prints to standard error, if the output is for a program.

    This keeps the prints of the user's own code out of JSON and CSV.
    """
    return redirect_stdout(sys.stderr if is_for_a_machine else sys.stdout)


def print_result(result: Printed, render: Renderer[Printed], as_json: bool) -> None:
    """Print the result's JSON, or else what `render` makes of it. A string is printed as it is."""
    if as_json:
        print(result.to_json())
    elif isinstance(rendered := render(result), str):
        print(printable(rendered), end="")
    else:
        show(rendered)


def run_and_print(
    work: Callable[[], Printed],
    render: Renderer[Printed],
    ranks: Ranks,
    *,
    as_json: bool,
    is_table: bool = False,
    out: Path | None = None,
) -> Printed:
    """Do a command's work on all `ranks`, print its result on the first, and return it.

    The result is printed even if `work` could not save it, so a full disk does not lose it.
    `is_table` says that `render` gives text for another program to read, as JSON is. `out` is
    the folder that `work` saves in, of which the user is then told.
    """
    ranks.abort_on_signals()
    result = None
    try:
        with redirecting_prints(as_json or is_table):
            result = work()
    except Unsaved as error:
        result = cast("Printed | None", error.result)
        raise
    finally:
        if result is not None and ranks.is_root:
            print_result(result, render, as_json)
    if out:
        ranks.notify(f"Saved in {out}")
    return result


def show(renderable: "RenderableType") -> None:
    """Print for a person. Only the styles that we chose reach the terminal as escapes."""
    from rich.console import Console
    from rich.segment import Segments

    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = max(console.width, 160)  # A file or a pipe wants whole lines.
    pieces = [piece._replace(text=printable(piece.text)) for piece in console.render(renderable)]
    with console.capture() as capture:
        console.print(Segments(pieces), crop=False)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))


def _terminate(number: int, frame: object) -> NoReturn:
    raise Terminated(128 + number)


def run_app(app: Callable[[], object]) -> NoReturn:
    """Run a command, and exit with its status.

    Bad input, a simulated fault and an error of the disk print their cause with no traceback. See
    `exit_status`.
    """
    if is_one_of_many():
        # A launcher ends the job if a signal kills a rank. If one exits, the rest wait for ever.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    else:
        signal.signal(signal.SIGTERM, _terminate)
    for stream in (sys.stdout, sys.stderr):
        # Windows would give a file or a pipe its code page, which loses most scripts.
        encoding = None if stream.isatty() or "PYTHONIOENCODING" in os.environ else "utf-8"
        stream.reconfigure(encoding=encoding, errors="replace")  # type: ignore[union-attr]
    collect_less_often()
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {printable(message)}\n"
    try:
        with exiting_if_unresponsive():
            app()
    except (InputError, ProgramFault, OSError) as error:
        if is_first_process():
            prefix = "" if isinstance(error, ProgramFault) else "Error: "
            cause = re.sub(r"^\[Errno \d+\] ", "", str(error))
            print(printable(prefix + cause), file=sys.stderr)
        sys.exit(exit_status(error))
    except MemoryError:
        sys.exit("Error: the host ran out of memory. Try a smaller run.")
    sys.exit(0)

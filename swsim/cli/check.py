"""The `check` subcommand."""

from functools import partial
from typing import Any, Final

import typer

import swsim
from swkit.cli.app import Json, run_and_print
from swkit.cli.flags import text_option, with_options
from swkit.host.ranks import Ranks
from swsim.cli.options import RUNNING
from swsim.cli.programs import C_OPTIONS, PROGRAM, ProgramCommand, take_program

app = typer.Typer()

_TRIES: Final = text_option("N", "Where there is no proof, run up to N other timings.", "40")
_STATUSES: Final = {"proved": 0, "deadlock": 3, "differs": 3, "unknown": 4}


@app.command(cls=ProgramCommand, epilog="Example: swsim check examples/matmul.py")
@with_options(PROGRAM | {"tries": _TRIES} | RUNNING | C_OPTIONS)
def check(flags: dict[str, Any], as_json: Json = False) -> None:
    """Prove that no timing makes a program deadlock or changes its result, or find one that does.

    The status is 0 for proved, 3 for deadlock or differs, and 4 for unknown.
    """
    from swsim.reports.checks import check_text

    work = partial(swsim.check, take_program(flags), progress=True, **flags)
    found = run_and_print(work, check_text, Ranks(), as_json=as_json, out=flags.get("out"))
    if found.counter_example:
        page = f"open {flags['out'] / 'view.html'}" if "out" in flags else "add --out DIR"
        Ranks().notify(f"To step through that timing, {page}.")
    raise typer.Exit(_STATUSES[found.verdict])

"""The `view` subcommand."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import swsim
from swkit.cli.app import Json, redirecting_prints
from swkit.cli.flags import with_options
from swkit.errors import InputError, ProgramFault
from swkit.output.printing import printable
from swsim.cli.options import PIPELINE, RUNNING, TRACE_FILTERS
from swsim.cli.programs import C_OPTIONS, ProgramCommand, take_program

app = typer.Typer()

_SOURCE = Annotated[
    Path | None,
    typer.Argument(
        metavar="PROGRAM|DIR",
        help="A program, as for `swsim run`, or the --out folder of a traced run.",
    ),
]
Text = Annotated[bool, typer.Option("--text", help="Print a cycle-by-cycle table, not a page.")]
Cpes = Annotated[
    str | None,
    typer.Option(metavar="LIST", help="The table's CPEs, as in 0-1,9.", show_default="4 busy ones"),
]
Window = Annotated[str | None, typer.Option(metavar="START:END", help="The table's cycles.")]
CoreGroup = Annotated[
    str | None,
    typer.Option(metavar="N", help="The core group to show.", show_default="a fault's, or else 0"),
]
_OUT = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR|FILE.html",
        help="Where to save the page.",
        show_default="PROGRAM.view.html or DIR/view.html",
    ),
]


@app.command(cls=ProgramCommand, epilog="Example: swsim view examples/matmul.py")
@with_options({"program": _SOURCE} | RUNNING | {"out": _OUT} | TRACE_FILTERS | PIPELINE | C_OPTIONS)
def view(
    flags: dict[str, Any],
    text: Text = False,
    cpes: Cpes = None,
    window: Window = None,
    core_group: CoreGroup = None,
    as_json: Json = False,
) -> None:
    """Step through a run on the mesh, in a browser or as text."""
    from swsim.api.viewing import is_traced_run
    from swsim.runtime.athread.program import source_files

    source = take_program(flags)
    out, overwrite = flags.pop("out", None), flags.pop("overwrite", False)
    if text and out:
        raise InputError("--text prints its table, and takes no --out. To keep it, add > FILE.")
    if text and "trace_pipeline" in flags:
        raise InputError("only the page shows a pipeline: leave out --text or --trace-pipeline.")
    if not text and (cpes or window):
        raise InputError(
            "--cpes and --window shape the table: add --text. To shorten a page, give "
            "--trace-cores or --trace-window when the program is run."
        )
    first_file = source if isinstance(source, Path) else source_files(source)[0][0]
    page = None if text else _claim_page(first_file, out, overwrite)
    with redirecting_prints(text or as_json):
        made = swsim.view(source, core_group=core_group, **flags)
    table = made.table(cpes, window) if text else None
    if page:
        made.save(page)
        print(f"Saved {printable(page)}. Open it in a browser.", file=sys.stderr)
    if as_json:
        cycles = {"first": made.cycles[0], "last": made.cycles[-1]}
        about = {"page": page and str(page), "table": table, "cycles": cycles, "fault": made.fault}
        print(json.dumps(about, indent=2))
    elif table:
        print(printable(table), end="", flush=True)
    if made.fault is not None:
        if not is_traced_run(source):
            raise ProgramFault(made.fault)
        print(printable(made.fault), file=sys.stderr)


def _claim_page(source: Path, out: Path | None, overwrite: bool) -> Path:
    """The page beside its source is ours, and is replaced after each edit without asking."""
    from swkit.storage.files import claim_folder
    from swkit.storage.results import VIEW
    from swsim.api.viewing import is_traced_run

    if not source.exists():
        raise InputError(f"cannot read {source}: there is no such program or folder")
    if out:
        page = out if out.suffix.lower() == ".html" else out / VIEW
    elif source.is_dir():
        page = source / VIEW
    elif is_traced_run(source) and source.stem in ("trace", "result"):
        page = source.with_name(VIEW)
    else:
        page = source.with_suffix(f".{VIEW}")
    claim_folder(page.parent, [page.name], overwrite=overwrite or not out)
    return page

"""`swsim sweep`, `sensitivity` and `compare`."""

from typing import Annotated, Any

import typer

import swsim
from swkit.cli.app import Json
from swkit.cli.flags import taking
from swsim.cli.options import RUNNING, ProgramFile
from swsim.cli.study_options import (
    STUDY_RESUME_HELP,
    MetricName,
    Repeats,
    Results,
    TableFormat,
    Vary,
    carry_out_study,
    print_study,
)

app = typer.Typer()

_STUDYING = RUNNING | {
    "resume": Annotated[bool, typer.Option("--resume", help=STUDY_RESUME_HELP)],
    "threads": Annotated[
        str | None, typer.Option(metavar="T", help="Host cores to use.", show_default="all")
    ],
}


@app.command(
    epilog="Example: swsim sweep examples/matmul.py --vary machine.regbus.latency_cycles=5,10,40"
)
@taking(_STUDYING)
def sweep(
    flags: dict[str, Any],
    program: ProgramFile,
    vary: Vary,
    repeats: Repeats = "1",
    metric: MetricName = "cycles",
    form: TableFormat = None,
    as_json: Json = False,
) -> None:
    """Run a program over a grid of machines and settings."""
    from swsim.studies.grid import parse_vary

    options = {"program": program, "vary": parse_vary(vary), "repeats": repeats, "metric": metric}
    carry_out_study(swsim.sweep, flags | options, as_json, form)


@app.command(epilog="Example: swsim sensitivity examples/stencil.py --out sensitivity")
@taking(_STUDYING)
def sensitivity(
    flags: dict[str, Any],
    program: ProgramFile,
    metric: MetricName = "cycles",
    form: TableFormat = None,
    as_json: Json = False,
) -> None:
    """Rank the machine's parameters by their effect."""
    carry_out_study(
        swsim.sensitivity, flags | {"program": program, "metric": metric}, as_json, form
    )


@app.command(epilog="Example: swsim compare before after --format md")
def compare(
    results: Results, metric: MetricName = "cycles", form: TableFormat = None, as_json: Json = False
) -> None:
    """Set saved results side by side."""
    print_study(swsim.compare(*results, metric=metric), as_json, form)

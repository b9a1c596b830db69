"""The swsim command's shared options, and turning them into values."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from swkit.cli.app import Out, Overwrite

if TYPE_CHECKING:
    from swsim.machine.description import Machine

MachineName = Annotated[
    str | None,
    typer.Option(
        "--machine",
        metavar="NAME_OR_FILE",
        help="A built-in machine or a machine file.",
        show_default="sw26010",
    ),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Any setting by its dotted key, such as machine.regbus.latency_cycles=20. Repeatable.",
    ),
]
ProgramFile = Annotated[
    Path,
    typer.Argument(
        metavar="PROGRAM.py", help="Defines `async def main(mpe)` or `async def kernel(cpe)`."
    ),
]
MACHINE_OPTIONS = {"machine": MachineName, "assignments": Assignments}
RUNNING: dict[str, Any] = MACHINE_OPTIONS | {
    "core_groups": Annotated[
        str | None,
        typer.Option(
            metavar="N", help="Run the program on each of N core groups.", show_default="1"
        ),
    ],
    "max_cycles": Annotated[
        str | None,
        typer.Option(
            metavar="N", help="Stop with a report past N cycles.", show_default="no limit"
        ),
    ],
    "out": Out,
    "overwrite": Overwrite,
}
TRACING = {
    "trace": Annotated[
        bool,
        typer.Option(
            "--trace", help="Find the critical path; with --out, save trace.json for Perfetto."
        ),
    ],
    "trace_cores": Annotated[
        str | None,
        typer.Option(metavar="LIST", help="Only these cores in the trace, as in mpe,0-7,2:all."),
    ],
    "trace_window": Annotated[
        str | None, typer.Option(metavar="START:END", help="Only these cycles in the trace.")
    ],
    "trace_limit": Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="End the trace at this size.", show_default="64MB"),
    ],
}


def chosen_machine(flags: dict[str, Any]) -> "Machine":
    """The machine that `--machine` and `--set` describe. Raises `InputError` if there is none."""
    from swsim.machine.loading import DEFAULT_MACHINE, load_machine

    overrides = {"machine": flags.get("machine") or DEFAULT_MACHINE, **flags.get("set", {})}
    return load_machine(overrides.pop("machine"), set=overrides)

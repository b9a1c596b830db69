"""The swsim command's shared options, and turning them into values."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from swkit.cli.app import Out, Overwrite
from swkit.cli.flags import switch_option, text_option

if TYPE_CHECKING:
    from swsim.machine.description import Machine

Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Any setting by its dotted key, such as machine.regbus.latency_cycles=20. Repeatable.",
    ),
]
MACHINE_OPTIONS = {
    "machine": text_option("NAME_OR_FILE", "A built-in machine or a machine file.", "sw26010"),
    "assignments": Assignments,
}
RUNNING = MACHINE_OPTIONS | {
    "core_groups": text_option("N", "Run the program on each of N core groups.", "1"),
    "max_cycles": text_option("N", "Stop with a report past N cycles.", "no limit"),
    "out": Out,
    "overwrite": Overwrite,
}
TRACE_FILTERS = {
    "trace_cores": text_option("LIST", "Only these cores in the trace, as in mpe,0-7,2:all."),
    "trace_window": text_option("START:END", "Only these cycles in the trace."),
    "trace_limit": text_option("SIZE", "End the trace at this size.", "64MB"),
}
PIPELINE = {
    "trace_pipeline": text_option(
        "CPE[@CYCLE]",
        "Whose instructions the viewer shows, and from when, as in 9@20000.",
        "the first CPE's hottest loop",
    ),
}
_TRACE_HELP = "Find the critical path; with --out, save trace.json for Perfetto."
TRACING = {"trace": switch_option("--trace", _TRACE_HELP), **TRACE_FILTERS}


def chosen_machine(flags: dict[str, Any]) -> "Machine":
    """The machine that `--machine` and `--set` describe. Raises `InputError` if there is none."""
    from swsim.machine.loading import DEFAULT_MACHINE, load_machine

    overrides = {"machine": flags.get("machine") or DEFAULT_MACHINE, **flags.get("set", {})}
    return load_machine(overrides.pop("machine"), set=overrides)

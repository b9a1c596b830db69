"""`swsim machine`: what can be simulated, and on whose word."""

import json
from typing import Annotated, Any

import typer

from swkit.cli.app import Json, make_app, show
from swkit.cli.flags import with_options
from swsim.cli.options import Assignments, chosen_machine

app = make_app(
    "List the built-in machines, or show one's parameters.",
    example="swsim machine show sw26010-pro",
)


@app.command("list", epilog="Example: swsim machine list")
def list_machines(as_json: Json = False) -> None:
    """List the built-in machines."""
    from swkit.output.terminal import facts_table
    from swsim.machine.loading import built_in_machines, describe_built_in

    about = {name: describe_built_in(name) for name in built_in_machines()}
    if as_json:
        entries = [{"name": name, "description": text} for name, text in about.items()]
        print(json.dumps({"machines": entries}, indent=2))
    else:
        show(facts_table(about))


@app.command("show", epilog="Example: swsim machine show sw26010")
@with_options({"assignments": Assignments})
def show_machine(
    flags: dict[str, Any],
    machine: Annotated[
        str, typer.Argument(metavar="NAME_OR_FILE", help="A built-in machine or a machine file.")
    ] = "sw26010",
    as_json: Json = False,
) -> None:
    """Show every parameter with its unit, status, source and meaning."""
    from swsim.reports.machines import parameter_list, parameter_rows

    chosen = chosen_machine(flags | {"machine": machine})
    if as_json:
        print(json.dumps({"name": chosen.name, "parameters": parameter_rows(chosen)}, indent=2))
    else:
        show(parameter_list(chosen))

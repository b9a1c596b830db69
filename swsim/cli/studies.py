"""The subcommands `sweep`, `sensitivity` and `compare`, which both commands have, and `study`."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from swkit.cli.app import Json, Out, Overwrite, run_and_print
from swkit.cli.flags import switch_option, text_option, with_options
from swkit.errors import InputError, ProgramFault
from swkit.host.ranks import world
from swsim.cli.programs import ProgramCommand, take_program

if TYPE_CHECKING:
    from swsim.records.studies import Study

Vary = Annotated[
    list[str],
    typer.Option(
        "--vary",
        metavar="KEY=A,B,C",
        help="An axis of the grid. Repeatable. Ranges are 1:8, 10:100:10 or 16KB:256KB:x2. "
        "machine=a.toml,b.toml varies whole machines, and KEY1+KEY2=A,B moves keys together.",
    ),
]
Limits = Annotated[
    list[str] | None,
    typer.Option(
        "--limit",
        metavar="METRIC=MOST",
        help="A budget, such as area_mm2=600 or watts=300. Repeatable.",
    ),
]
Repeats = Annotated[str, typer.Option(metavar="N", help="Run each point with N seeds in a row.")]
Results = Annotated[
    list[Path], typer.Argument(metavar="BASE_DIR DIR...", help="The --out folders of runs.")
]
Form = Literal["md", "csv", "latex"]
TableFormat = Annotated[
    Form | None,
    typer.Option("--format", case_sensitive=False, help="Print the tables in this form."),
]
_RESUME = switch_option(
    "--resume",
    "Keep the points in --out even if that study finished. An unfinished one always continues.",
)
_SAVING = {"out": Out, "overwrite": Overwrite}
_METRICS = "cycles, seconds, energy, edp, watts, node_watts, area_mm2"


def study_commands(
    package: ModuleType,
    run_options: Mapping[str, Any],
    examples: Mapping[str, str],
    own_metrics: str = "",
    *,
    has_program: bool = False,
    **compare_options: Any,
) -> typer.Typer:
    """The three subcommands, each of which calls the function of its name in `package`.

    `run_options` say what a sweep or a sensitivity runs, and `compare_options` are any that
    `compare` takes beyond the usual. `examples` has sample arguments for each subcommand's help.
    `has_program` says that the `run_options` include those that name a program.
    """
    app = typer.Typer()
    names = ", ".join(filter(None, [_METRICS, own_metrics]))
    metric = {"metric": text_option("NAME", f"One of {names}.", "cycles")}
    several = f"Any of {names}. Several have a front.  [default: cycles]"
    metrics = {"metric": Annotated[list[str] | None, typer.Option(metavar="A,B", help=several)]}
    study_options = {**run_options, "resume": _RESUME}
    run_study = partial(_run_study, package.__name__)

    def command(name: str) -> Callable[[Callable[..., None]], object]:
        kind = ProgramCommand if has_program and name != "compare" else None
        return app.command(cls=kind, epilog=f"Example: {package.__name__} {name} {examples[name]}")

    def of_program(flags: dict[str, Any]) -> dict[str, Any]:
        program = {"program": take_program(flags)} if has_program else {}
        return flags | program

    @command("sweep")
    @with_options(metrics | study_options)
    def sweep(
        flags: dict[str, Any],
        vary: Vary,
        repeats: Repeats = "1",
        limits: Limits = None,
        form: TableFormat = None,
        as_json: Json = False,
    ) -> None:
        """Run a grid of machines and settings."""
        from swkit.inputs.grid import parse_vary
        from swkit.inputs.settings import parse_assignments

        if flags.get("metric"):
            flags["metric"] = ",".join(flags["metric"])
        flags["limit"] = parse_assignments(limits or (), "--limit")
        work = partial(package.sweep, vary=parse_vary(vary), repeats=repeats, progress=True)
        run_study(work, of_program(flags), form, as_json)

    @command("sensitivity")
    @with_options(metric | study_options)
    def sensitivity(flags: dict[str, Any], form: TableFormat = None, as_json: Json = False) -> None:
        """Rank the machine's parameters by their effect."""
        run_study(partial(package.sensitivity, progress=True), of_program(flags), form, as_json)

    @command("compare")
    @with_options(metric | compare_options | _SAVING)
    def compare(
        flags: dict[str, Any], results: Results, form: TableFormat = None, as_json: Json = False
    ) -> None:
        """Set saved results side by side."""
        run_study(partial(package.compare, *results), flags, form, as_json)

    return app


def add_study_command(app: typer.Typer, package: ModuleType, threads: Any) -> None:
    """`swsim study`. `threads` is the option of that name."""

    @app.command(epilog="Example: swsim study examples/studies/equal_area.toml --out area")
    @with_options(_SAVING | {"resume": _RESUME, "threads": threads})
    def study(
        flags: dict[str, Any],
        file: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The study file.")],
        form: TableFormat = None,
        as_json: Json = False,
    ) -> None:
        """Run several workloads on several designs."""
        work = partial(package.study, file, progress=True)
        _run_study(package.__name__, work, flags, form, as_json)


def _run_study(
    program: str,
    study_of: Callable[..., "Study"],
    flags: dict[str, Any],
    form: Form | None,
    as_json: bool,
) -> None:
    """Run and print a study. If none of its points ran, it then fails as the first of them did."""
    from swkit.output.commands import called_as_typed
    from swsim.records.studies import Sweep
    from swsim.reports.studies.tables import study_text

    work, render = partial(study_of, **flags), partial(study_text, form=form)
    with called_as_typed(program):
        study = run_and_print(work, render, world(), as_json=as_json, is_table=bool(form))
    if isinstance(study, Sweep) and all(point.error for point in study.points):
        first = study.points[0]
        kind = ProgramFault if first.is_fault else InputError
        raise kind(f"No point could be run. The first gave this:\n{first.error}")
    if "out" in flags:
        world().notify(f"Saved in {flags['out']}")

"""The subcommands `sweep`, `sensitivity` and `compare`, which both commands have."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from swkit.cli.app import Json, run_and_print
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
Repeats = Annotated[str, typer.Option(metavar="N", help="Run each point with N seeds in a row.")]
Results = Annotated[
    list[Path], typer.Argument(metavar="BASE_DIR DIR...", help="The --out folders of runs.")
]
Form = Literal["md", "csv", "latex"]
TableFormat = Annotated[
    Form | None,
    typer.Option("--format", case_sensitive=False, help="Print the tables in this form."),
]
_RESUME_HELP = (
    "Keep the points in --out even if that study finished. An unfinished one always continues."
)


def study_commands(
    package: ModuleType,
    run_options: Mapping[str, Any],
    examples: Mapping[str, str],
    metric_help: str = "cycles or seconds.",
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
    metric = {"metric": text_option("NAME", metric_help, "cycles")}
    study_options = {**metric, **run_options, "resume": switch_option("--resume", _RESUME_HELP)}

    def command(name: str) -> Callable[[Callable[..., None]], object]:
        kind = ProgramCommand if has_program and name != "compare" else None
        return app.command(cls=kind, epilog=f"Example: {package.__name__} {name} {examples[name]}")

    def of_program(flags: dict[str, Any]) -> dict[str, Any]:
        program = {"program": take_program(flags)} if has_program else {}
        return flags | program

    @command("sweep")
    @with_options(study_options)
    def sweep(
        flags: dict[str, Any],
        vary: Vary,
        repeats: Repeats = "1",
        form: TableFormat = None,
        as_json: Json = False,
    ) -> None:
        """Run a grid of machines and settings."""
        from swkit.inputs.grid import parse_vary

        work = partial(package.sweep, vary=parse_vary(vary), repeats=repeats, progress=True)
        _run_study(work, of_program(flags), form, as_json)

    @command("sensitivity")
    @with_options(study_options)
    def sensitivity(flags: dict[str, Any], form: TableFormat = None, as_json: Json = False) -> None:
        """Rank the machine's parameters by their effect."""
        _run_study(partial(package.sensitivity, progress=True), of_program(flags), form, as_json)

    @command("compare")
    @with_options(metric | compare_options)
    def compare(
        flags: dict[str, Any], results: Results, form: TableFormat = None, as_json: Json = False
    ) -> None:
        """Set saved results side by side."""
        _run_study(partial(package.compare, *results), flags, form, as_json)

    return app


def _run_study(
    study_of: Callable[..., "Study"], flags: dict[str, Any], form: Form | None, as_json: bool
) -> None:
    """Run and print a study. If none of its points ran, it then fails as the first of them did."""
    from swsim.records.studies import Sweep
    from swsim.reports.studies import study_text

    work, render = partial(study_of, **flags), partial(study_text, form=form)
    study = run_and_print(work, render, world(), as_json=as_json, is_table=bool(form))
    if isinstance(study, Sweep) and all(point.error for point in study.points):
        first = study.points[0]
        kind = ProgramFault if first.is_fault else InputError
        raise kind(f"No point could be run. The first gave this:\n{first.error}")
    if "out" in flags:
        world().notify(f"Saved in {flags['out']}")

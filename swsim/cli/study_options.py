"""The options and the output that both commands' studies share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from swkit.cli.app import printing_unsaved, prints_aside, show
from swkit.errors import InputError, ProgramFault
from swkit.host.ranks import world
from swkit.output.printing import printable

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
MetricName = Annotated[
    str,
    typer.Option(
        "--metric",
        metavar="NAME",
        help="cycles or seconds; for HPGA also evaluations-per-second or seconds-to-target.",
    ),
]
Results = Annotated[
    list[Path], typer.Argument(metavar="BASE_DIR DIR...", help="The --out folders of runs.")
]
Form = Literal["md", "csv", "latex"]
TableFormat = Annotated[
    Form | None,
    typer.Option("--format", case_sensitive=False, help="Print the tables in this form."),
]
STUDY_RESUME_HELP = (
    "Keep the points in --out even if that study finished. An unfinished one always continues."
)


def carry_out_study(
    make: Callable[..., "Study"], options: dict[str, Any], as_json: bool, form: Form | None
) -> None:
    """Run and print a study. If none of its points ran, it then fails as the first of them did."""
    from swsim.records.studies import Sweep

    world().abort_on_signals()
    print_result = partial(print_study, as_json=as_json, form=form)
    with printing_unsaved(print_result), prints_aside(as_json or bool(form)):
        study = make(progress=True, **options)
    print_result(study)
    if isinstance(study, Sweep) and all(point.error for point in study.points):
        first = study.points[0]
        kind = ProgramFault if first.is_fault else InputError
        raise kind(f"No point could be run. The first gave this:\n{first.error}")
    if "out" in options:
        world().notify(f"Saved in {options['out']}")


def print_study(study: "Study", as_json: bool, form: Form | None) -> None:
    from swsim.reports.studies import study_tables, study_text

    if not world().is_root:
        return
    if as_json:
        print(study.to_json())
    elif form:
        print(printable("\n".join(table.to(form) for table in study_tables(study))), end="")
    else:
        show(study_text(study))

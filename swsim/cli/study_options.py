"""The options and the output that both commands' studies share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from swsim.cli.common import show
from swsim.support.printing import printable
from swsim.support.ranks import world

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
TableFormat = Annotated[
    Literal["md", "csv", "latex"] | None,
    typer.Option("--format", case_sensitive=False, help="Print the tables in this form."),
]
STUDY_RESUME_HELP = (
    "Keep the points in --out even if that study finished. An unfinished one always continues."
)


def print_study(
    study: "Study", as_json: bool, form: Literal["md", "csv", "latex"] | None, out: object = None
) -> None:
    from swsim.reports.studies import study_tables, study_text

    if not world().is_root:
        return
    if as_json:
        print(study.to_json())
    elif form:
        print(printable("\n".join(table.to(form) for table in study_tables(study))), end="")
    else:
        show(study_text(study))
    if out:
        world().notify(f"Saved in {out}")

"""`hpga scaling`, `sweep`, `sensitivity` and `compare`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import hpga
from hpga.cli.options import SETTINGS
from swkit.cli.app import Json, printing_unsaved, prints_aside, show
from swkit.cli.flags import taking
from swkit.host.ranks import world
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

if TYPE_CHECKING:
    from hpga.studies.scaling import Scaling

app = typer.Typer()

Target = Annotated[
    str | None,
    typer.Option(metavar="VALUE", help="For seconds-to-target: the objective's value to reach."),
]
_STUDYING = SETTINGS | {
    "resume": Annotated[bool, typer.Option("--resume", help=STUDY_RESUME_HELP)],
}


@app.command(epilog="Example: hpga scaling --mode strong --core-groups 2,16,128 --out strong")
@taking(SETTINGS)
def scaling(
    flags: dict[str, Any],
    mode: Annotated[
        Literal["weak", "strong"],
        typer.Option(
            case_sensitive=False,
            help="Weak: one island a core group. Strong: --islands (by default, the most core "
            "groups) are shared out, and take turns.",
        ),
    ] = "weak",
    core_groups: Annotated[
        str, typer.Option(metavar="A,B,C", help="The numbers of simulated core groups.")
    ] = "2,16,128",
    as_json: Json = False,
) -> None:
    """Show simulated time against the number of core groups.

    MPI ranks and threads change only how long the host takes.
    """
    world().abort_on_signals()
    from hpga.reports.scaling import scaling_table

    def print_result(study: "Scaling") -> None:
        if world().is_root:
            print(study.to_json()) if as_json else show(scaling_table(study))

    with printing_unsaved(print_result), prints_aside(as_json):
        study = hpga.scaling(mode, core_groups, progress=True, **flags)
    print_result(study)
    if "out" in flags:
        world().notify(f"Saved in {flags['out']}")


@app.command(
    epilog="Example: hpga sweep --problem cec2013:12 --vary machine.cpe.ldm_bytes=64KB:512KB:x2"
)
@taking(_STUDYING)
def sweep(
    flags: dict[str, Any],
    vary: Vary,
    repeats: Repeats = "1",
    metric: MetricName = "cycles",
    form: TableFormat = None,
    as_json: Json = False,
) -> None:
    """Run a grid of machines and settings."""
    from swsim.studies.grid import parse_vary

    options = {"vary": parse_vary(vary), "repeats": repeats, "metric": metric}
    carry_out_study(hpga.sweep, flags | options, as_json, form)


@app.command(epilog="Example: hpga sensitivity --problem cec2013:11 --generations 200")
@taking(_STUDYING)
def sensitivity(
    flags: dict[str, Any],
    metric: MetricName = "cycles",
    form: TableFormat = None,
    as_json: Json = False,
) -> None:
    """Rank the machine's parameters by their effect."""
    carry_out_study(hpga.sensitivity, flags | {"metric": metric}, as_json, form)


@app.command(epilog="Example: hpga compare before after --metric seconds-to-target --target 0")
def compare(
    results: Results,
    metric: MetricName = "cycles",
    target: Target = None,
    form: TableFormat = None,
    as_json: Json = False,
) -> None:
    """Set saved results side by side."""
    print_study(hpga.compare(*results, metric=metric, target=target), as_json, form)

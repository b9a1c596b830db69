"""`hpga scaling`, `sweep`, `sensitivity` and `compare`."""

from functools import partial
from typing import Annotated, Any, Literal

import typer

import hpga
from hpga.cli.options import SETTINGS
from swkit.cli.app import Json, run_and_print
from swkit.cli.flags import text_option, with_options
from swkit.host.ranks import world
from swsim.internal import study_commands

_TARGET = text_option("VALUE", "For seconds-to-target: the objective's value to reach.")
_EXAMPLES = {
    "sweep": "--problem cec2013:12 --vary machine.cpe.ldm_bytes=64KB:512KB:x2",
    "sensitivity": "--problem cec2013:11 --generations 200",
    "compare": "before after --metric seconds-to-target --target 0",
}
_METRICS = "evaluations-per-second, seconds-to-target, error, best-value"

app = typer.Typer()
app.add_typer(study_commands(hpga, SETTINGS, _EXAMPLES, _METRICS, target=_TARGET))


@app.command(epilog="Example: hpga scaling --mode strong --core-groups 2,16,128 --out strong")
@with_options(SETTINGS)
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
    from hpga.reports.scaling import scaling_text
    from swkit.output.commands import called_as_typed

    work = partial(hpga.scaling, mode, core_groups, progress=True, **flags)
    with called_as_typed("hpga"):
        run_and_print(work, scaling_text, world(), as_json=as_json, out=flags.get("out"))

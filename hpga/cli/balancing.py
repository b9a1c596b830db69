"""`hpga balance-evaluations` and `balance-shots`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import hpga
from hpga.cli.options import SETTINGS
from swkit.cli.app import Json, run_and_print
from swkit.cli.flags import with_options
from swkit.host.ranks import world

app = typer.Typer()

_OPTIONS = {
    "file": Annotated[
        Path | None,
        typer.Argument(metavar="FILE.toml", help="Settings, as in examples/balancing/."),
    ],
    **{name: SETTINGS[name] for name in ("seed", "machine", "assignments", "out", "overwrite")},
}


@app.command(
    epilog="Example: hpga balance-evaluations --set times=mine.csv --set estimate_error=0.2"
)
@with_options(_OPTIONS)
def balance_evaluations(flags: dict[str, Any], as_json: Json = False) -> None:
    """Schedule evaluations of uneven length on many cores.

    Compares fixed groups, a greedy scheduler and a GA with a lower bound. The main settings are
    cores, standard_cores, max_cores, times, estimate (law or learned) and estimate_error.
    """
    _execute(hpga.balance_evaluations, flags, as_json)


@app.command(
    epilog="Example: hpga balance-shots --set 'outages=[{server=1, start_hours=10, hours=12}]'"
)
@with_options(_OPTIONS)
def balance_shots(flags: dict[str, Any], as_json: Json = False) -> None:
    """Share seismic shots among uneven servers that may fail.

    Compares equal shares, polling, a greedy scheduler and a GA with a lower bound. The main
    settings are shots, shots_per_task, servers and outages.
    """
    _execute(hpga.balance_shots, flags, as_json)


def _execute(balance: Callable[..., Any], flags: dict[str, Any], as_json: bool) -> None:
    from swkit.output.compile_notice import announcing_compilation

    with announcing_compilation(world().notify):
        work, out = partial(balance, **flags), flags.get("out")
        run_and_print(work, lambda result: result.table(), world(), as_json=as_json, out=out)

"""The hpga command. Each subcommand imports what it needs, so that `--help` is quick."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import hpga
from hpga.cli import balancing, studies
from hpga.cli.options import LONG_RUNS, RESUME, RESUMED, SETTINGS
from swkit.cli.app import (
    Json,
    add_version_option,
    make_app,
    print_result,
    redirecting_prints,
    run_app,
    show,
)
from swkit.cli.flags import with_options
from swkit.errors import InputError
from swkit.host.ranks import world
from swkit.host.stopping import Stopper
from swkit.output.printing import shell_path
from swsim.internal import TRACING, add_report_command

if TYPE_CHECKING:
    from hpga.api.checked_run import CheckedRun

app = make_app(
    "Run HPGA, an island and cellular genetic algorithm, on a simulated SW26010.",
    example="hpga run --dim 30 --generations 200",
)
add_version_option(app)


@app.command(epilog="Example: hpga run --problem cec2013:12 --dim 30 --islands 8 --out results")
@with_options(SETTINGS | LONG_RUNS | RESUME | TRACING)
def run(flags: dict[str, Any], as_json: Json = False) -> None:
    """Minimise a function, and show where the cycles went."""
    with Stopper(world()).holding_signals() as stopper:
        from hpga.api.checked_run import CheckedRun

        file, assignments = flags.pop("file", None), flags.pop("set", {})
        with redirecting_prints(as_json):
            checked = CheckedRun(stopper, file, flags, assignments, owns_process=True)
        with checked:
            if checked.options.save_population and not checked.options.out:
                raise InputError("--save-population needs a folder: add --out DIR")
            _execute(checked, as_json)


@app.command(epilog="Example: hpga resume results --generations 4000")
@with_options(RESUMED | LONG_RUNS)
def resume(
    flags: dict[str, Any],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The --out folder of a run.")],
    as_json: Json = False,
) -> None:
    """Continue a stopped run, or extend a finished one."""
    with Stopper(world()).holding_signals() as stopper:
        from hpga.api.checked_run import CheckedRun

        with redirecting_prints(as_json):
            checked = CheckedRun.resuming(stopper, folder, flags, owns_process=True)
        with checked:
            _execute(checked, as_json)


@app.command(epilog="Example: hpga problems")
def problems(as_json: Json = False) -> None:
    """List the built-in functions."""
    from hpga.problems.catalog import list_problems
    from hpga.reports.summary import problems_table

    if as_json:
        entries = [asdict(problem) for problem in list_problems()]
        print(json.dumps({"problems": entries}, indent=2))
    else:
        show(problems_table())


add_report_command(app, hpga)
app.add_typer(studies.app)
app.add_typer(balancing.app)


def _execute(checked: "CheckedRun", as_json: bool) -> None:
    from hpga.reports.summary import summary

    with redirecting_prints(as_json):
        result, folder = checked.execute(progress=True), checked.options.out
    try:
        checked.save(result)
    finally:  # Even if the disk is full, the result is not lost.
        if checked.ranks.is_root:
            print_result(result, summary, as_json)
    if result.stopped:
        advice = "Nothing was saved, since there is no --out folder."
        if folder:
            advice = f"Continue with: hpga resume {shell_path(folder)}"
        checked.ranks.notify(
            f"Stopped by {result.stopped} at generation {result.generations:,}. {advice}"
        )
    elif folder and not checked.was_done:
        checked.ranks.notify(f"Saved in {folder}")


def main() -> None:
    """Run the hpga command, and exit."""
    run_app(app)

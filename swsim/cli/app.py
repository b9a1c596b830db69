"""The swsim command. Each subcommand imports what it needs, so that `--help` is quick."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import swsim
from swkit.cli.app import (
    Json,
    Overwrite,
    add_version_option,
    make_app,
    print_result,
    run_and_print,
    run_app,
)
from swkit.cli.flags import text_option, with_options
from swkit.host.ranks import Ranks
from swkit.output.compile_notice import announcing_compilation
from swkit.output.printing import printable
from swsim.cli import bench, check, lesson, machine as machine_commands, view
from swsim.cli.options import MACHINE_OPTIONS, PIPELINE, RUNNING, TRACING, chosen_machine
from swsim.cli.programs import C_OPTIONS, PROGRAM, ProgramCommand, take_program
from swsim.cli.reporting import add_report_command
from swsim.cli.saving import run_and_save
from swsim.cli.studies import add_study_command, study_commands
from swsim.cli.toolchain import commands as toolchain

_THREADS = text_option("T", "Host cores to use.", "all")
_STUDY_OPTIONS = PROGRAM | RUNNING | {"threads": _THREADS} | C_OPTIONS
_STUDY_EXAMPLES = {
    "sweep": "examples/matmul.py --vary machine.regbus.latency_cycles=5,10,40",
    "sensitivity": "examples/stencil.py --out sensitivity",
    "compare": "before after --format md",
}

app = make_app("Simulate programs on the Sunway SW26010, cycle by cycle.", example="swsim lesson 1")
add_version_option(app)
app.add_typer(view.app)
app.add_typer(check.app)
app.add_typer(study_commands(swsim, _STUDY_OPTIONS, _STUDY_EXAMPLES, has_program=True))
add_study_command(app, swsim, _THREADS)
app.add_typer(toolchain.app)
app.add_typer(lesson.app)
app.add_typer(machine_commands.app, name="machine")
app.add_typer(bench.app, name="bench")


@app.command(
    cls=ProgramCommand,
    epilog="Example: swsim run examples/matmul.py --set machine.regbus.latency_cycles=20",
)
@with_options(PROGRAM | RUNNING | TRACING | PIPELINE | C_OPTIONS)
def run(flags: dict[str, Any], as_json: Json = False) -> None:
    """Run a program, and show where its cycles went.

    For C: swsim run --host host.c --slave slave.c -D N=256 -- ARGS
    """
    from swsim.reports.c_wording import warning_lines
    from swsim.reports.summary import program_summary

    program = take_program(flags)
    work = partial(run_and_save, program, **flags)
    result = run_and_print(work, program_summary, Ranks(), as_json=as_json, out=flags.get("out"))
    for line in warning_lines(result) if as_json else ():
        Ranks().notify(line)


add_report_command(app, swsim)


@app.command(epilog="Example: swsim validate --out validation")
@with_options(MACHINE_OPTIONS)
def validate(
    flags: dict[str, Any],
    series: Annotated[
        list[str] | None, typer.Argument(help="Only these series, such as dma_strided.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save validation.json and validation.png.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Compare with measurements of the real chip."""
    from swkit.output.progress import progress_bar
    from swkit.storage.files import user_path
    from swkit.storage.folders import holding_folder, replacing_result
    from swkit.storage.results import write_record
    from swsim.benchmarks import validation
    from swsim.reports.validation import save_validation_plot, validation_table

    chosen, wanted = chosen_machine(flags), validation.choose_series(series or [])
    names = figures, plot = "validation.json", "validation.png"
    with holding_folder(out and user_path(out), names, overwrite=overwrite) as out:
        with progress_bar("Series", len(wanted)) as on_series:
            result = validation.validate(chosen, wanted, on_series)
        print_result(result, validation_table, as_json)
        if out:
            with replacing_result(out, names) as stage:
                write_record(stage / figures, result)
                save_validation_plot(result, stage / plot)
    print(f"Saved in {printable(out)}" if out else "For the plots, add --out DIR.", file=sys.stderr)


def main() -> None:
    """Run the swsim command, and exit."""
    with announcing_compilation(Ranks().notify, within="swsim."):
        run_app(app)

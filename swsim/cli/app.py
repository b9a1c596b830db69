"""The swsim command. Each subcommand imports what it needs, so that `--help` is quick."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import swsim
from swkit.cli.app import (
    Json,
    Overwrite,
    add_version_option,
    make_app,
    printing_unsaved,
    prints_aside,
    run_app,
    show,
)
from swkit.cli.flags import taking
from swkit.output.printing import printable
from swsim.cli import bench, lesson, studies, view
from swsim.cli import machine as machine_commands
from swsim.cli.options import (
    RUNNING,
    TRACING,
    Assignments,
    MachineName,
    ProgramFile,
    chosen_machine,
)
from swsim.cli.reporting import add_report_command

app = make_app("Simulate programs on the Sunway SW26010, cycle by cycle.", example="swsim lesson 1")
add_version_option(app)
app.add_typer(view.app)
app.add_typer(studies.app)
app.add_typer(lesson.app)
app.add_typer(machine_commands.app, name="machine")
app.add_typer(bench.app, name="bench")


@app.command(epilog="Example: swsim run examples/matmul.py --set machine.regbus.latency_cycles=20")
@taking(RUNNING | TRACING)
def run(flags: dict[str, Any], program: ProgramFile, as_json: Json = False) -> None:
    """Run a program, and show where its cycles went."""
    from swsim.reports.summary import summary

    def print_result(result: "swsim.Result") -> None:
        print(result.to_json()) if as_json else show(summary(result))

    out, overwrite = flags.pop("out", None), flags.pop("overwrite", False)
    with printing_unsaved(print_result), prints_aside(as_json):
        result = _run_into(out, overwrite, program, flags) if out else swsim.run(program, **flags)
    print_result(result)
    if out:
        print(f"Saved in {printable(out)}", file=sys.stderr)


def _run_into(out: Path, overwrite: bool, program: Path, flags: dict[str, Any]) -> "swsim.Result":
    """A run that ends early leaves its trace alone in the folder, or else changes nothing."""
    from swkit.errors import Terminated, Unsaved
    from swkit.storage.folders import holding_folder, replacing_result
    from swsim.analysis.options import TRACE
    from swsim.records.storage import PAGES, RESULT, write_record

    result: swsim.Result | None = None
    with holding_folder(out, [RESULT, TRACE], overwrite=overwrite):
        try:
            with replacing_result(out, [RESULT, TRACE, *PAGES]) as stage:
                trace = stage / TRACE if flags.pop("trace", False) else False
                try:
                    result = swsim.run(program, trace=trace, **flags)
                except (swsim.ProgramFault, KeyboardInterrupt, Terminated) as error:
                    if not (stage / TRACE).exists():
                        raise
                    ending = error
                else:
                    write_record(stage / RESULT, result)
        except Unsaved as error:
            error.result = result
            raise
    if result is None:
        end = "the fault" if isinstance(ending, swsim.ProgramFault) else "the interruption"
        print(f"The trace up to {end} is in {printable(out / TRACE)}", file=sys.stderr)
        raise ending
    return result


add_report_command(app, "swsim", lambda folder: swsim.report(folder))


@app.command(epilog="Example: swsim validate --out validation")
def validate(
    series: Annotated[
        list[str] | None, typer.Argument(help="Only these series, such as dma_strided.")
    ] = None,
    machine: MachineName = None,
    assignments: Assignments = None,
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
    from swsim.benchmarks import validation
    from swsim.records.storage import write_record
    from swsim.reports.validation import save_validation_plot, validation_table

    chosen, wanted = chosen_machine(machine, assignments), validation.choose_series(series or [])
    names = figures, plot = "validation.json", "validation.png"
    with holding_folder(out and user_path(out), names, overwrite=overwrite) as out:
        with progress_bar("Series", len(wanted)) as on_series:
            result = validation.validate(chosen, wanted, on_series)
        print(result.to_json()) if as_json else show(validation_table(result))
        if out:
            with replacing_result(out, names) as stage:
                write_record(stage / figures, result)
                save_validation_plot(result, stage / plot)
    print(f"Saved in {printable(out)}" if out else "For the plots, add --out DIR.", file=sys.stderr)


def main() -> None:
    run_app(app)

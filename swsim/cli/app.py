"""The swsim command. Each subcommand imports what it needs, so that `--help` is quick."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import swsim
from swsim.cli import bench, lesson, studies, view
from swsim.cli import machine as machine_commands
from swsim.cli.common import (
    Assignments,
    Json,
    MachineName,
    Overwrite,
    add_version_option,
    make_app,
    prints_aside,
    run_app,
    show,
)
from swsim.cli.flags import taking
from swsim.cli.options import RUNNING, TRACING, ProgramFile, chosen_machine
from swsim.cli.reporting import add_report_command
from swsim.support.printing import printable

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
    from swsim.records.storage import REPORT, RESULT, VIEW, write_record
    from swsim.reports.summary import summary
    from swsim.support.files import claim_folder
    from swsim.tracing.options import TRACE

    out, overwrite = flags.pop("out", None), flags.pop("overwrite", False)
    if out:
        claim_folder(out, [RESULT, TRACE], overwrite=overwrite)
    if is_saving_trace := out and flags.get("trace"):
        flags["trace"] = out / TRACE
    try:
        with prints_aside(as_json):
            result = swsim.run(program, **flags)
    except swsim.ProgramFault:
        if is_saving_trace:
            for earlier in (RESULT, REPORT, VIEW):
                (out / earlier).unlink(missing_ok=True)
            print(f"The trace up to the fault is in {printable(out / TRACE)}", file=sys.stderr)
        raise
    print(result.to_json()) if as_json else show(summary(result))
    if out:
        for earlier in (REPORT, VIEW):
            (out / earlier).unlink(missing_ok=True)
        if not is_saving_trace:
            (out / TRACE).unlink(missing_ok=True)
        write_record(out / RESULT, result)
        print(f"Saved in {printable(out)}", file=sys.stderr)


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
    from swsim.benchmarks import validation
    from swsim.records.storage import write_record
    from swsim.reports.progress import progress_bar
    from swsim.reports.validation import save_validation_plot, validation_table
    from swsim.support.files import claim_folder, user_path

    chosen, wanted = chosen_machine(machine, assignments), validation.choose_series(series or [])
    if out:
        out = user_path(out)
        claim_folder(out, ["validation.json", "validation.png"], overwrite=overwrite)
    with progress_bar("Series", len(wanted)) as on_series:
        result = validation.validate(chosen, wanted, on_series)
    print(result.to_json()) if as_json else show(validation_table(result))
    if out:
        write_record(out / "validation.json", result)
        save_validation_plot(result, out / "validation.png")
    print(f"Saved in {printable(out)}" if out else "For the plots, add --out DIR.", file=sys.stderr)


def main() -> None:
    run_app(app)

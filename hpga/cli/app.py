"""The hpga command. Each subcommand imports what it needs, so that `--help` is quick."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from swsim.cli.common import (
    Assignments,
    Json,
    MachineName,
    Overwrite,
    add_version_option,
    make_app,
    run_app,
    show,
)

app = make_app("Run HPGA, an island and cellular genetic algorithm, on a simulated SW26010.")
add_version_option(app)


def _setting(metavar: str, help_text: str, default: str) -> Any:
    """Values stay text here: the settings check them, whichever way they were given."""
    return typer.Option(metavar=metavar, help=f"{help_text}  [default: {default}]")


@app.command(epilog="Example: hpga run --problem cec2013:12 --dim 30 --islands 8 --out results")
def run(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[RUN.toml]", help="A file of settings. Flags override it."),
    ] = None,
    problem: Annotated[
        str | None, _setting("NAME", "The function to minimise; see `hpga problems`.", "cec2013:1")
    ] = None,
    dim: Annotated[str | None, _setting("D", "The number of variables.", "100")] = None,
    islands: Annotated[str | None, _setting("N", "Islands, one a core group.", "16")] = None,
    generations: Annotated[str | None, _setting("G", "Generations to evolve.", "2000")] = None,
    seed: Annotated[str | None, _setting("S", "Picks the random numbers.", "1")] = None,
    engine: Annotated[
        str | None, _setting("fast|packet", "Both give the same genes and cycles.", "fast")
    ] = None,
    algorithm: Annotated[
        str | None, _setting("cellular", "The paper's Algorithm 2.", "cellular")
    ] = None,
    preset: Annotated[
        str | None, _setting("paper", "The defaults of the other settings.", "paper")
    ] = None,
    machine: MachineName = None,
    assignments: Assignments = None,
    threads: Annotated[
        str | None, _setting("T", "Host threads for each process.", "its share of the CPUs")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save result.json, history.csv and convergence.png."),
    ] = None,
    overwrite: Overwrite = False,
    save_population: Annotated[
        bool, typer.Option("--save-population", help="With --out, save population.npz too.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Minimise a function, and show the best value and where the cycles went."""
    from hpga.api import Job
    from hpga.reports.summary import summary
    from swsim import InputError
    from swsim.support.settings import parse_assignments

    flags = {
        "problem": problem,
        "dim": dim,
        "islands": islands,
        "generations": generations,
        "seed": seed,
        "engine": engine,
        "algorithm": algorithm,
        "preset": preset,
        "machine": machine,
        "threads": threads,
        "out": out,
        "overwrite": overwrite or None,
        "save_population": save_population or None,
    }
    job = Job(file, flags, parse_assignments(assignments or []))
    if job.options.save_population and not job.options.out:
        raise InputError("--save-population needs a folder to save in: add --out DIR")
    result = job.execute(progress=True)
    try:
        job.save(result)
    finally:  # Even if the disk is full, the result is not lost.
        if job.ranks.is_root:
            print(result.to_json()) if as_json else show(summary(result))
    if job.options.out and job.ranks.is_root:
        print(f"Saved in {job.options.out}", file=sys.stderr)


@app.command(epilog="Example: hpga problems")
def problems(as_json: Json = False) -> None:
    """List the built-in functions."""
    from hpga.problems.catalog import list_problems
    from hpga.problems.cec.suite import DIMENSIONS
    from hpga.reports.summary import problems_table

    if as_json:
        entries = [asdict(problem) | {"dims": DIMENSIONS} for problem in list_problems()]
        print(json.dumps({"problems": entries}, indent=2))
    else:
        show(problems_table())
        print(f"\nEach is defined on [-100, 100]^D, for D = {', '.join(map(str, DIMENSIONS))}.")


def main() -> None:
    run_app(app)

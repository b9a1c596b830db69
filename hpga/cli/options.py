"""The options that several hpga commands take, each declared once."""

from pathlib import Path
from typing import Annotated

import typer

from hpga.settings.algorithms import DEFAULT_ALGORITHM, algorithm_names
from swkit.cli.app import Out, Overwrite
from swkit.cli.flags import switch_option, text_option
from swsim.internal import MACHINE_OPTIONS

SETTINGS = {
    "file": Annotated[
        Path | None, typer.Argument(metavar="RUN.toml", help="A file of settings. Flags beat it.")
    ],
    "problem": text_option(
        "NAME", "One of `hpga problems`, or your own as FILE.py:NAME or FILE.c:NAME.", "cec2013:1"
    ),
    "dim": text_option("D", "The number of variables.", "100"),
    "bounds": text_option("LO:HI", "The range of every variable, or LO:HI,LO:HI,... for each."),
    "islands": text_option("N", "The number of islands.", "16"),
    "population": text_option("P", "Individuals on each island.", "one for each CPE"),
    "generations": text_option("G", "Generations in all.", "2000"),
    "max_evaluations": text_option("N", "End within N evaluations, on all islands together."),
    "target": text_option("VALUE", "End once the best value is at most this."),
    "seed": text_option("S", "Picks the random numbers.", "1"),
    "engine": text_option("fast|packet", "Both give the same genes and cycles.", "fast"),
    "algorithm": text_option("NAME", f"{algorithm_names()}.", DEFAULT_ALGORITHM),
    "preset": text_option(
        "paper|tuned", "The defaults of the other settings.", "paper; for your own problem, tuned"
    ),
    **MACHINE_OPTIONS,
    "threads": text_option("T", "Host threads for each process.", "its share of the CPUs"),
    "out": Out,
    "overwrite": Overwrite,
}
LONG_RUNS = {
    "checkpoint_every": text_option(
        "G", "Save a checkpoint every G generations.", "about every 10 s"
    ),
    "max_wall": text_option("TIME", "Save and stop after this long, as in 90s, 45m or 01:30:00."),
    "save_population": switch_option("--save-population", "Save population.npz too."),
}
RESUME = {
    "resume": switch_option("--resume", "Continue the run in --out if there is one, else start.")
}
RESUMED = {
    "generations": text_option("G", "A new total, to extend the run.", "the run's own"),
    "max_evaluations": text_option("N", "A new budget, to extend the run."),
    "threads": SETTINGS["threads"],
}

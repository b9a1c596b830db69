"""The options that several hpga commands take, each declared once."""

from pathlib import Path
from typing import Annotated

import typer

from swkit.cli.app import Out, Overwrite
from swkit.cli.flags import switch_option
from swkit.cli.flags import text_option as _text
from swsim.cli.options import MACHINE_OPTIONS

SETTINGS = {
    "file": Annotated[
        Path | None, typer.Argument(metavar="RUN.toml", help="A file of settings. Flags beat it.")
    ],
    "problem": _text("NAME", "One of `hpga problems`, or your own as FILE.py:NAME.", "cec2013:1"),
    "dim": _text("D", "The number of variables.", "100"),
    "bounds": _text("LO:HI", "The range of every variable, or LO:HI,LO:HI,... for each."),
    "islands": _text("N", "The number of islands.", "16"),
    "population": _text("P", "Individuals on each island.", "one for each CPE"),
    "generations": _text("G", "Generations in all.", "2000"),
    "target": _text("VALUE", "End once the best value is at most this."),
    "seed": _text("S", "Picks the random numbers.", "1"),
    "engine": _text("fast|packet", "Both give the same genes and cycles.", "fast"),
    "algorithm": _text("NAME", "cellular, master-slave, mpe-only, tlbo or jaya.", "cellular"),
    "preset": _text(
        "paper|tuned", "The defaults of the other settings.", "paper; for your own problem, tuned"
    ),
    **MACHINE_OPTIONS,
    "threads": _text("T", "Host threads for each process.", "its share of the CPUs"),
    "out": Out,
    "overwrite": Overwrite,
}
LONG_RUNS = {
    "checkpoint_every": _text("G", "Save a checkpoint every G generations.", "about every 10 s"),
    "max_wall": _text("TIME", "Save and stop after this long, as in 90s, 45m or 01:30:00."),
    "save_population": switch_option("--save-population", "Save population.npz too."),
}
RESUME = {
    "resume": switch_option("--resume", "Continue the run in --out if there is one, else start.")
}
RESUMED = {
    "generations": _text("G", "A new total, to extend the run.", "the run's own"),
    "threads": SETTINGS["threads"],
}

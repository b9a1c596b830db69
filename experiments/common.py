"""What the experiments share: their options, and how they save their findings."""

import argparse
from pathlib import Path
from typing import Any

import hpga
from swkit.output.tables import Table


def options(
    description: str | None, has_full: bool = True, **sizes: tuple[Any, Any]
) -> argparse.Namespace:
    """Each of `sizes` is a number or a list: by default, and with --full. It gets a flag too."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--out", type=Path, default="results", metavar="DIR", help="for CSV and PNG (results)"
    )
    if has_full:
        parser.add_argument("--full", action="store_true", help="at the paper's scale")
    for name, (quick, full) in sizes.items():
        nargs = "+" if isinstance(quick, list) else None
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            type=int,
            nargs=nargs,
            metavar="N",
            help=f"{quick}; in full, {full}",
        )
    chosen = parser.parse_args()
    for name, (quick, full) in sizes.items():
        if getattr(chosen, name) is None:
            setattr(chosen, name, full if has_full and chosen.full else quick)
    chosen.out.mkdir(parents=True, exist_ok=True)
    return chosen


def seconds_a_generation(result: hpga.Result) -> float:
    """The mean, without the set-up and the finish."""
    seconds = result.history["simulated_seconds"]
    return (seconds[-1] - seconds[0]) / result.generations


def save_csv(table: Table, path: Path) -> None:
    path.write_text(table.to_csv(), encoding="utf-8")


def publish(table: Table, path: Path) -> None:
    save_csv(table, path)
    print(table.to_markdown())

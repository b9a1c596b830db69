"""A result as a folder of files."""

import csv
import os
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from hpga.runs.result import FORMAT_VERSION, HISTORY_COLUMNS, Population, Result
from swsim import InputError
from swsim.records.storage import (
    REPORT,
    RESULT,
    VIEW,
    folder_of,
    result_file,
    validate_stored,
    write_record,
)
from swsim.support.files import (
    check_format_version,
    read_text,
    read_versioned_json,
    replacing,
    write_csv,
)
from swsim.support.limits import MOST_STORED_BYTES
from swsim.support.printing import shell_path
from swsim.tracing.options import TRACE

HISTORY, PLOT, POPULATION, CHECKPOINT = (
    "history.csv",
    "convergence.png",
    "population.npz",
    "checkpoint.npz",
)
FILES = RESULT, HISTORY, PLOT, POPULATION, CHECKPOINT, TRACE
_COLUMNS = HISTORY_COLUMNS.names or ()


def clear(folder: Path, *, keep_checkpoint: bool) -> None:
    """Remove an earlier result, which would pass for that of a run that is killed."""
    for name in (*FILES, REPORT, VIEW):
        if name != CHECKPOINT or not keep_checkpoint:
            (folder / name).unlink(missing_ok=True)


def save(result: Result, folder: Path) -> None:
    write_csv(folder / HISTORY, _COLUMNS, result.history.tolist())
    if result.population is not None:
        with replacing(folder / POPULATION) as file:
            np.savez(file, format_version=FORMAT_VERSION, **vars(result.population))
    write_record(folder / RESULT, result)


def load(folder: str | os.PathLike[str]) -> Result:
    """Open the result that a run saved in `folder`."""
    folder = folder_of(folder)
    if (folder / CHECKPOINT).exists() and not (folder / RESULT).exists():
        raise InputError(
            f"{folder} holds an unfinished run. Finish it with: hpga resume {shell_path(folder)}"
        )
    content = read_versioned_json(result_file(folder), FORMAT_VERSION)
    if "population_sha256" not in content:
        raise InputError(f"{folder / RESULT} is not a result of hpga: try the swsim command")
    content["history"] = _read_history(folder / HISTORY)
    # JSON's null stands for NaN and both infinities, which the history tells apart.
    if isinstance(best := content.get("best"), dict) and best.get("value") is None:
        best["value"] = next(reversed(content["history"]["best_value"]), None)
    if (folder / POPULATION).exists():
        content["population"] = _read_population(folder / POPULATION)
    return validate_stored(Result, content, folder / RESULT)


def _read_history(path: Path) -> np.ndarray:
    rows = csv.DictReader(read_text(path, MOST_STORED_BYTES).splitlines())
    try:
        return np.array([tuple(row[name] for name in _COLUMNS) for row in rows], HISTORY_COLUMNS)
    except (csv.Error, KeyError, OverflowError, TypeError, ValueError):
        raise InputError(
            f"{path} is damaged: it should hold numbers in the columns {', '.join(_COLUMNS)}"
        ) from None


def _read_population(path: Path) -> Population:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            check_format_version(path, arrays["format_version"].item(), FORMAT_VERSION)
            return Population(arrays["genes"], arrays["fitness"])
    except InputError:
        raise
    except (BadZipFile, EOFError, KeyError, OSError, ValueError):
        raise InputError(f"{path} is damaged") from None

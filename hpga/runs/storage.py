"""A result as a folder of files."""

import csv
import hashlib
import io
from pathlib import Path
from typing import Final
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from hpga.runs import checkpoints
from hpga.runs.result import HISTORY_COLUMNS, Population, Result, gene_bytes
from swkit.limits import MAX_STORED_BYTES
from swkit.output.printing import shell_path
from swkit.storage.files import StrPath, read_text, replacing, write_csv
from swkit.storage.folders import remove_result, replacing_result
from swkit.storage.formats import Format
from swkit.storage.results import (
    PAGES,
    RESULT,
    folder_of,
    read_result_json,
    write_record,
)
from swsim import InputError
from swsim.internal import TRACE, restore_record

HISTORY, PLOT = "history.csv", "convergence.png"
POPULATION, CHECKPOINT = "population.npz", "checkpoint.npz"
FILES = RESULT, HISTORY, PLOT, POPULATION, CHECKPOINT, TRACE
POPULATION_FORMAT: Final = Format()

_COLUMNS = HISTORY_COLUMNS.names or ()


def clear(folder: Path, *, keep_checkpoint: bool) -> None:
    """Remove an earlier result, which would pass for that of the run that follows it."""
    remove_result(folder, [n for n in (*FILES, *PAGES) if n != CHECKPOINT or not keep_checkpoint])


def save(result: Result, folder: Path) -> None:
    """Replace the result in `folder`, which the caller must hold, with this one.

    Raises `Unsaved` if it cannot, and then leaves the earlier result whole.
    """
    outdated = [RESULT, HISTORY, POPULATION, PLOT, *PAGES]
    if result.critical_path is None:
        outdated.append(TRACE)
    with replacing_result(folder, outdated) as stage:
        write_csv(stage / HISTORY, _COLUMNS, result.history.tolist())
        if result.population is not None:
            save_population(result.population, stage)
        write_record(stage / RESULT, result)


def save_population(population: Population, folder: Path) -> None:
    """Write population.npz into `folder`. Raises `OSError` if it cannot."""
    with replacing(folder / POPULATION) as file:
        np.savez(file, format_version=POPULATION_FORMAT.version, **vars(population))


def load(folder: StrPath) -> Result:
    """Return the `Result` that a run, of this or an earlier release, saved in `folder`.

    `folder` may name its result.json too. The result has its history, and its population if that
    was saved. Raises `swsim.InputError` if there is no finished run, or if its files are damaged,
    of different runs, or of a later release.
    """
    folder = folder_of(folder)
    if (folder / CHECKPOINT).exists() and not (folder / RESULT).exists():
        raise InputError(
            f"{folder} holds an unfinished run. Finish it with: hpga resume {shell_path(folder)}"
        )
    path, content = folder / RESULT, read_result_json(folder)
    if "population_sha256" not in content:
        raise InputError(f"{path} is not a result of hpga: try the swsim command")
    content["history"] = _read_history(folder / HISTORY)
    # JSON's null stands for NaN and both infinities, which the history tells apart.
    if isinstance(best := content.get("best"), dict) and best.get("value") is None:
        best["value"] = next(reversed(content["history"]["best_value"]), None)
    if (folder / POPULATION).exists():
        content["population"] = _read_population(folder / POPULATION)
    result = restore_record(Result, content, path)
    _check_belong_together(result, folder)
    return result


def _check_belong_together(result: Result, folder: Path) -> None:
    history, rows = result.history, result.generations + 1
    if len(history) != rows or (history["generation"] != np.arange(rows)).any():
        raise InputError(
            f"{folder / HISTORY} is cut short or was edited: it should have one row for each of "
            f"the generations 0 to {result.generations:,}, in order, and has {len(history):,} rows"
        )
    # A spreadsheet that saves the file again keeps fewer digits.
    is_same_best = np.isclose(history["best_value"][-1], result.fun, 1e-2, 1e-6, equal_nan=True)
    if history["evaluations"][-1] != result.nfev or not is_same_best:
        raise InputError(f"{folder / HISTORY} is of another run than {RESULT}: their ends differ")
    if result.population is not None:
        digest = hashlib.sha256()
        for island in result.population.genes:
            digest.update(gene_bytes(island))
        if digest.hexdigest() != result.population_sha256:
            raise InputError(f"{folder / POPULATION} is of another run than {RESULT}")


def _read_history(path: Path) -> NDArray[np.void]:
    text = read_text(path, MAX_STORED_BYTES)
    rows = csv.DictReader(io.StringIO(text))
    try:
        history = np.array([tuple(row[n] for n in _COLUMNS) for row in rows], HISTORY_COLUMNS)
    except (csv.Error, KeyError, OverflowError, TypeError, ValueError):
        raise InputError(
            f"{path} is damaged: it should hold numbers in the columns {', '.join(_COLUMNS)}"
        ) from None
    if len(history) and not text.endswith("\n") and not _is_in_checkpoint(history[-1], path.parent):
        raise InputError(
            f"{path} may be cut short: its last line has no end. If it is whole, add a line break."
        )
    return history


def _is_in_checkpoint(row: np.void, folder: Path) -> bool:
    if not (folder / CHECKPOINT).exists():
        return False
    last = checkpoints.read_arrays(folder / CHECKPOINT, ["history"])["history"][-1]
    return all(str(last[name]) == str(row[name]) for name in _COLUMNS)


def _read_population(path: Path) -> Population:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            content = {**arrays, "format_version": arrays["format_version"].item()}
        content = POPULATION_FORMAT.upgrade(content, path)
        return Population(content["genes"], content["fitness"])
    except InputError:
        raise
    except (BadZipFile, EOFError, KeyError, OSError, ValueError):
        raise InputError(f"{path} is damaged") from None

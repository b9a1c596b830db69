"""A result as JSON, and its place in an `--out` folder."""

import os
from pathlib import Path
from typing import Final

from swkit.errors import InputError
from swkit.inputs.settings import Frozen
from swkit.storage.files import StrPath, user_path, write_text
from swkit.storage.formats import Content, Format, read_stored_json

RESULT_FORMAT: Final = Format()
RESULT: Final = "result.json"
REPORT: Final = "report.html"
VIEW: Final = "view.html"
PAGES: Final = REPORT, VIEW
"""Made from a result on request, and so outdated by the next."""


class Record(Frozen):
    """A result, or a part of one. It cannot be changed, and its fields are the keys of its JSON."""

    def to_json(self) -> str:
        """The record as indented JSON, in which a number that is not finite is null."""
        return self.model_dump_json(indent=2)


def write_record(path: Path, record: Record) -> None:
    """Replace the file with the record's JSON, all at once. Raises `OSError` if it cannot."""
    write_text(path, record.to_json() + "\n")


def folder_of(place: StrPath) -> Path:
    """The folder of a result, given that folder or the result.json in it.

    Raises `InputError` if `place` is not a path.
    """
    if not isinstance(place, str | os.PathLike):
        kind = f"{type(place).__module__.partition('.')[0]}.{type(place).__name__}"
        raise InputError(f"expected a folder or a result of this package, not a {kind}")
    path = user_path(place)
    return path.parent if path.name == RESULT and path.is_file() else path


def read_result_json(folder: Path) -> Content:
    """The content of the folder's result.json, upgraded to the present format.

    Raises `InputError` if the file is missing, damaged, or of a later release.
    """
    path = folder / RESULT
    # A study, a balancer and a run that faulted all leave a folder with no result in it.
    if folder.is_dir() and not path.exists():
        others = ", ".join(sorted(each.name for each in folder.glob("*.json"))[:3])
        raise InputError(
            f"{folder} has no {RESULT}{f', only {others}' if others else ''}. "
            "Name the --out folder of one `run` that finished."
        )
    return RESULT_FORMAT.upgrade(read_stored_json(path), path)

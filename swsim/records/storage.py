"""Storing a result, and opening it again."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Final, TypeVar

from pydantic import ValidationError

from swkit.errors import InputError
from swkit.storage.files import user_path, write_text
from swkit.storage.formats import read_stored_json
from swsim.machine.stored import completed_machine
from swsim.records.results import RESULT_FORMAT, Record, Result

RESULT: Final = "result.json"
REPORT: Final = "report.html"
VIEW: Final = "view.html"
PAGES: Final = REPORT, VIEW
"""Made from a result on request, and so outdated by the next."""

Stored = TypeVar("Stored", bound=Record)


def load(folder: str | os.PathLike[str]) -> Result:
    """Open the result that `swsim run --out` saved in `folder`."""
    path = result_file(folder_of(folder))
    content = read_stored_json(path)
    if "cores" not in content:
        raise InputError(
            f"{path} is not the result of a program: open it with the command or package that "
            "saved it, such as hpga"
        )
    return restored(Result, RESULT_FORMAT.upgrade(content, path), path)


def write_record(path: Path, record: Record) -> None:
    write_text(path, record.to_json() + "\n")


def folder_of(place: str | os.PathLike[str]) -> Path:
    """People name the file as often as its folder."""
    if not isinstance(place, str | os.PathLike):
        kind = f"{type(place).__module__.partition('.')[0]}.{type(place).__name__}"
        raise InputError(f"expected a folder or a result of this package, not a {kind}")
    path = user_path(place)
    return path.parent if path.name == RESULT and path.is_file() else path


def result_file(folder: Path) -> Path:
    """A study, a balancer and a run that faulted all leave a folder with no result in it."""
    path = folder / RESULT
    if folder.is_dir() and not path.exists():
        others = ", ".join(sorted(each.name for each in folder.glob("*.json"))[:3])
        raise InputError(
            f"{folder} has no {RESULT}{f', only {others}' if others else ''}. "
            "Name the --out folder of one `run` that finished."
        )
    return path


def restored(model: type[Stored], content: dict[str, Any], place: object) -> Stored:
    """A record from its upgraded content, with defaults for all that is newer than the file.

    No stored figure changes. Raises `InputError`, naming `place`, if it is no such record.
    """
    content = {"model_version": 1, **content}
    # What is malformed here, validation names below.
    with suppress(AttributeError, KeyError, TypeError):
        machine = completed_machine(content["settings"]["machine"], place)
        content["settings"] = content["settings"] | {"machine": machine}
    try:
        return model.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        where, reason = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            reason = "this swsim does not know that setting. Upgrade swsim to open it."
        raise InputError(f"cannot open {place}: {where}: {reason}") from None

"""Storing a result, and opening it again."""

import os
from pathlib import Path
from typing import Any, Final, TypeVar

from pydantic import ValidationError

from swsim.records.results import FORMAT_VERSION, Record, Result
from swsim.support.errors import InputError
from swsim.support.files import read_versioned_json, user_path, write_text

RESULT: Final = "result.json"
REPORT: Final = "report.html"
VIEW: Final = "view.html"

Stored = TypeVar("Stored", bound=Record)


def load(folder: str | os.PathLike[str]) -> Result:
    """Open the result that `swsim run --out` saved in `folder`."""
    path = result_file(folder_of(folder))
    content = read_versioned_json(path, FORMAT_VERSION)
    if "population_sha256" in content:
        raise InputError(f"{path} is a result of hpga: open it with the hpga command or package")
    return validate_stored(Result, content, path)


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


def validate_stored(model: type[Stored], content: dict[str, Any], path: Path) -> Stored:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InputError(f"{path} is not a result of this kind: {where}: {first['msg']}") from None

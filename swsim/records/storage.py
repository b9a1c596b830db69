"""Opening a stored result, whichever release wrote it."""

from contextlib import suppress
from typing import Any, TypeVar

from pydantic import ValidationError

from swkit.errors import InputError
from swkit.storage.files import StrPath
from swkit.storage.results import RESULT, Record, folder_of, read_result_json
from swsim.machine.stored import completed_machine
from swsim.records.results import Result

Stored = TypeVar("Stored", bound=Record)


def load(folder: StrPath) -> Result:
    """Return the `Result` that `swsim run --out`, of this or an earlier release, saved.

    `folder` is that folder, or the result.json in it. The result's `value` is None, since it is not
    saved. Raises `InputError` if there is no result, or if it is damaged, of a later release, or
    not that of a program.
    """
    folder = folder_of(folder)
    path, content = folder / RESULT, read_result_json(folder)
    if "cores" not in content:
        raise InputError(
            f"{path} is not the result of a program: open it with the command or package that "
            "saved it, such as hpga"
        )
    return restore_record(Result, content, path)


def restore_record(model: type[Stored], content: dict[str, Any], place: object) -> Stored:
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

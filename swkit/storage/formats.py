"""Versions of the files that users store, and the steps that bring an old one up to date."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from swkit.errors import InputError
from swkit.limits import MAX_STORED_BYTES
from swkit.storage.files import read_text

Content = dict[str, Any]
Upgrade = Callable[[Content], Content]


class Format:
    """One kind of stored file. Every path that loads one goes through `upgrade`.

    The first of `steps` turns the content of version 1 into that of version 2, and so on. A key
    that is added with a default needs no step, and leaves the version as it is.
    """

    def __init__(self, *steps: Upgrade) -> None:
        self.steps = steps

    @property
    def version(self) -> int:
        """The one that this release writes."""
        return len(self.steps) + 1

    def upgrade(self, content: Mapping[str, Any], place: object) -> Content:
        """The content as the present version has it. A file that names no version is of the first.

        Raises `InputError`, naming `place`, for a version that this release does not know.
        """
        version = content.get("format_version", 1)
        if type(version) is not int or version < 1:
            raise InputError(
                f"{place}: format_version should be a whole number from 1, not {version!r}"
            )
        if version > self.version:
            raise InputError(
                f"{place} has format version {version}, and this swsim reads up to "
                f"{self.version}. Upgrade swsim to open it."
            )
        upgraded = dict(content)
        for step in self.steps[version - 1 :]:
            upgraded = step(upgraded)
        return upgraded | {"format_version": self.version}


def read_stored_json(path: Path) -> Content:
    """The object in a JSON file that swsim wrote, not yet upgraded. Raises `InputError`."""
    text = read_text(path, MAX_STORED_BYTES)
    try:
        content = json.loads(text)
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    if not isinstance(content, dict) or "format_version" not in content:
        raise InputError(f"{path} is not a stored result: it has no format_version")
    return content

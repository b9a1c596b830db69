"""Object files and linked programs. Both hold assembly, so that one serves any machine."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from pydantic import TypeAdapter, ValidationError

from swkit.errors import InputError
from swsim.compiler.building import Assembly

FORMAT_VERSION: Final = 1
_MAGIC: Final = b'#!/bin/sh\nexec swsim env bsub "$0" "$@"\n'
"""Their first lines, by which a shell can run a linked one."""
_ARCHIVE: Final = b"!<arch>\n"
_MEMBER_HEADER_BYTES: Final = 60
_ELF: Final = b"\x7fELF"


class Stored(NamedTuple):
    """The contents of such a file."""

    format_version: int
    parts: list[Assembly]
    takes_first: bool = False
    """Whether a name may be defined twice."""


def is_stored(path: Path) -> bool:
    """Whether a file is an object file, an archive or a linked program: ours, or a native one."""
    with suppress(OSError):  # Whatever reads it next says why it cannot.
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(_MAGIC)).startswith((_MAGIC, _ARCHIVE, _ELF))
    return False


def is_archive(path: Path) -> bool:
    """Whether `ar` made a file."""
    with path.open("rb") as file:
        return file.read(len(_ARCHIVE)) == _ARCHIVE


def encoded(parts: Sequence[Assembly], *, takes_first: bool = False) -> bytes:
    """The bytes of an object file or a program."""
    return _MAGIC + json.dumps(Stored(FORMAT_VERSION, list(parts), takes_first)._asdict()).encode()


def read(path: Path) -> list[Stored]:
    """A file, or each member of an archive. Raises `InputError`."""
    data = path.read_bytes()
    return [
        _parsed(path, each) for each in (_members(data) if data.startswith(_ARCHIVE) else [data])
    ]


def _parsed(path: Path, data: bytes) -> Stored:
    if data.startswith(_ELF):
        raise InputError(
            f"{path} holds machine code. swsim needs the source: build it with `swsim cc`."
        )
    try:
        fields = json.loads(data.removeprefix(_MAGIC))
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} is from a later swsim. Upgrade swsim, or build it again.")
        return TypeAdapter(Stored).validate_python(fields)
    except (ValueError, KeyError, TypeError, ValidationError, RecursionError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{path} is damaged, or `swsim cc` did not make it") from None


def _members(archive: bytes) -> Iterator[bytes]:
    start = len(_ARCHIVE)
    while header := archive[start : start + _MEMBER_HEADER_BYTES]:
        size_bytes = int(header[48:58]) if header[48:58].strip().isdigit() else len(archive)
        start += _MEMBER_HEADER_BYTES
        if not header.startswith((b"/ ", b"// ")):  # Those are its tables.
            yield archive[start : start + size_bytes]
        start += size_bytes + size_bytes % 2

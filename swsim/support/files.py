"""Reading users' files, and writing results so that nothing is lost."""

import codecs
import csv
import io
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from swsim.support.errors import InputError


def read_text(path: Path) -> str:
    """The text of a UTF-8 or UTF-16 file, without its byte-order mark."""
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return raw.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.") from None


def check_format_version(path: Path, version: object, newest: int) -> None:
    if type(version) is not int or version < 1:
        raise InputError(f"{path}: format_version should be a whole number from 1, not {version}")
    if version > newest:
        raise InputError(
            f"{path} has format version {version}, and this swsim reads up to {newest}. "
            "Upgrade swsim to open it."
        )


def read_versioned_json(path: Path, newest: int) -> dict[str, Any]:
    try:
        content = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    if not isinstance(content, dict) or "format_version" not in content:
        raise InputError(f"{path} is not a stored result: it has no format_version")
    check_format_version(path, content["format_version"], newest)
    return content


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` only once it is whole and on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    write_text(path, text.getvalue())


def claim_folder(folder: Path, names: Iterable[str], *, overwrite: bool) -> None:
    """Make sure, before any work, that files called `names` can be saved in `folder`."""
    try:
        taken = [name for name in names if (folder / name).exists()]
        if taken and not overwrite:
            raise InputError(
                f"{folder} already holds {', '.join(taken)}. "
                "Choose another folder, or replace the result with --overwrite."
            )
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except FileExistsError:
        raise InputError(f"cannot save in {folder}: it is a file, not a folder") from None
    except OSError as error:
        raise InputError(f"cannot save in {folder}: {error.strerror}") from None

"""Reading users' files, and writing results so that nothing is lost."""

import csv
import io
import math
import os
import re
import tempfile
import tokenize
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from swkit.errors import InputError
from swkit.limits import MAX_FILE_BYTES

_UNICODE_FORMS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# What Excel calls CSV on a Western and on a Chinese Windows.
_CODE_PAGES = ["cp1252", "gbk"]
# No settings, sheet, program or result is written without one of these.
_SEPARATOR = re.compile(r"[\n\r=,#]")
# A last line break is from a string of several lines, and no escape.
_ESCAPED_IN_TOML = re.compile(r"[\b\t\f\r]|\n(?!\Z)")


StrPath = str | os.PathLike[str]

PARTIAL = ".partial"
"""Ends the name of what is still being written."""


def user_path(path: StrPath) -> Path:
    """The path with `~` expanded, which no shell does within a file or in `--out=~/run`."""
    try:
        return Path(path).expanduser()
    except RuntimeError:  # It names no user, so it is part of the name.
        return Path(path)


def backslash_fix(path: object) -> str:
    """A sentence, after a space, if `path` seems to have lost a backslash to TOML; else empty."""
    if not (escaped := _ESCAPED_IN_TOML.search(str(path))):
        return ""
    return (
        f" The name holds the control character {escaped[0]!r}: in TOML's double quotes, a "
        "backslash starts an escape. Write a path with /, or in single quotes."
    )


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    """The text of a file, with no byte-order mark and with LF ending each line.

    The encoding is detected. Raises `InputError` if the file cannot be read, is not text, or is
    longer than `max_bytes`.
    """
    raw, is_python = _read_bytes(path, max_bytes), path.suffix.lower() == ".py"
    for text in _readings(raw, is_python):
        if "\0" not in text:
            return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if is_python and b"\0" not in raw:
        readable = raw.decode(errors="replace").partition("\ufffd")[0]
        line = len(f"{readable}.".encode().splitlines())
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.")
    raise InputError(
        f"{path} is not a text file. If it is a workbook or a document, save it as CSV or as "
        "plain text. If it is text, save it as UTF-8."
    )


def _readings(raw: bytes, is_python: bool) -> Iterator[str]:
    """What the bytes could say, likeliest first. A program's code page is never guessed."""
    if is_python:
        with suppress(LookupError, SyntaxError, UnicodeError):
            # `tokenize.open`, for bytes that are already read: a pipe cannot be opened again.
            yield raw.decode(tokenize.detect_encoding(io.BytesIO(raw).readline)[0])
    from charset_normalizer import from_bytes  # `--help` should not wait for it.

    matches = from_bytes(
        raw,
        cp_isolation=_UNICODE_FORMS if is_python else _UNICODE_FORMS + _CODE_PAGES,
        threshold=math.inf,  # Numbers and code may look like noise to it.
        preemptive_behaviour=False,  # A comment that names an encoding decides nothing.
    )
    # It ranks by likeness to prose, so a short file's UTF-8 may lose to GBK, and GBK to UTF-16.
    yield from (str(each) for each in matches if each.bom or each.encoding in ("ascii", "utf_8"))
    others = (str(each) for match in matches for each in (match, *match.submatch))
    yield from filter(_SEPARATOR.search, others)


def _read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"cannot read {path}: it is a folder. Name a file.")
        # A pipe has no size to ask for, so it is read only a little past the limit.
        expected_bytes = path.stat().st_size or MAX_FILE_BYTES
        if expected_bytes <= max_bytes:
            with path.open("rb") as file:
                if len(raw := file.read(expected_bytes + 1)) <= expected_bytes:
                    return raw
    except OSError as error:
        if fix := backslash_fix(path):
            raise InputError(f"cannot read {str(path)!r}: {error.strerror}.{fix}") from None
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    raise InputError(
        f"{path} is over the limit of {max_bytes // 2**20:,} MiB. Is it the file you meant?"
    )


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` only once it is whole and on the disk."""
    try:
        partial = _new_partial(path)
        try:
            with partial.open("w+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise
    except OSError as error:
        raise OSError(error.errno, f"cannot write {path}: {error.strerror}") from None


def _new_partial(path: Path) -> Path:
    """An empty file beside `path`, under a name that no other writer has."""
    partial, number = path.with_name(f".{path.name}{PARTIAL}"), 1
    while True:
        with suppress(FileExistsError):
            partial.touch(exist_ok=False)
            return partial
        number += 1
        partial = path.with_name(f".{path.name}.{number}{PARTIAL}")


def write_text(path: Path, text: str) -> None:
    """Replace the file, all at once, with UTF-8 text. Raises `OSError` if it cannot.

    A stray byte, as from a file's name that is not UTF-8, is written as an escape.
    """
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Replace the file, all at once, with these rows. Raises `OSError` if it cannot."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    write_text(path, text.getvalue())


def claim_folder(folder: Path, names: Iterable[str], *, overwrite: bool) -> None:
    """Create `folder`, and check before any work that files can be saved in it.

    Raises `InputError` if they cannot, or if, without `overwrite`, it holds any of `names`.
    """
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

"""Reading users' files, and writing results so that nothing is lost."""

import codecs
import csv
import io
import os
import tempfile
import tokenize
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from swsim.support.errors import InputError
from swsim.support.limits import MOST_FILE_BYTES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# UTF-32's marks come first, since one of them starts as UTF-16's does.
_ENCODINGS_BY_MARK = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_SNIFFED_BYTES = 4096


PARTIAL = ".partial"
"""Ends the name of what is still being written."""


def user_path(path: str | os.PathLike[str]) -> Path:
    """No shell expands the `~` in a file or in `--out=~/run`."""
    try:
        return Path(path).expanduser()
    except RuntimeError:  # It names no user, so it is part of the name.
        return Path(path)


def read_text(path: Path, most_bytes: int = MOST_FILE_BYTES) -> str:
    """The text of a Unicode file, with no byte-order mark and with LF ending each line."""
    raw = _read_bytes(path, most_bytes)
    encoding = _encoding_of(raw, is_python=path.suffix.lower() == ".py")
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        if b"\0" in raw:
            raise _not_text(path) from None
        line = len(raw[: error.start + 1].splitlines())
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.") from None
    if "\0" in text:
        raise _not_text(path)
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _read_bytes(path: Path, most_bytes: int) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"cannot read {path}: it is a folder. Name a file.")
        # A pipe has no size to ask for, so it is read only a little past the limit.
        expected_bytes = path.stat().st_size or MOST_FILE_BYTES
        if expected_bytes <= most_bytes:
            with path.open("rb") as file:
                if len(raw := file.read(expected_bytes + 1)) <= expected_bytes:
                    return raw
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    raise InputError(
        f"{path} is over the limit of {most_bytes // 2**20:,} MiB. Is it the file you meant?"
    )


def _encoding_of(raw: bytes, is_python: bool) -> str:
    for mark, encoding in _ENCODINGS_BY_MARK.items():
        if raw.startswith(mark):
            return encoding
    start = raw[:_SNIFFED_BYTES]
    if b"\0" in start:  # In UTF-16, every ASCII character has a zero for its high byte.
        return "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    if is_python:
        with suppress(SyntaxError):  # It may declare its own, as in `# coding: gbk`.
            return tokenize.detect_encoding(io.BytesIO(start).readline)[0]
    return "utf-8"


def _not_text(path: Path) -> InputError:
    return InputError(
        f"{path} is not a text file. If it is a workbook or a document, save it as CSV or as "
        "plain text."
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
    """As UTF-8. A byte of a file's name that is not UTF-8 is written as an escape."""
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def write_png(path: Path, figure: "Figure", dpi: float) -> None:
    with replacing(path) as file:
        figure.savefig(file, format="png", dpi=dpi)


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

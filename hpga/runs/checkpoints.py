"""A run's whole state in one file, which any number of ranks can write or read.

It is a NumPy `.npz` archive of plain arrays, with a JSON header, so nothing is unpickled. Its
comment, which ends the file, is a checksum of all before it. Only the first rank touches it,
and holds one rank's share at a time.
"""

import json
import math
import os
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Final
from zipfile import ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from pydantic import ValidationError

from hpga.algorithms.state import Integers, Snapshot
from hpga.runs.result import HISTORY_COLUMNS
from hpga.settings.model import Settings
from swsim import InputError
from swsim.records.results import Record
from swsim.support.files import check_format_version, replacing
from swsim.support.ranks import Ranks

FORMAT_VERSION: Final = 1

_HEADER: Final = "header.json"
_CHECKSUM_BYTES: Final = 8
_CHUNK_BYTES: Final = 2**20
# What the zip, JSON and npy readers raise, by turns, for a file with wrong bytes in it.
_DAMAGE: Final = (BadZipFile, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError)


class Header(Record):
    format_version: int = FORMAT_VERSION
    generation: int
    host_seconds: float
    checkpoint_every: int | None
    save_population: bool
    problem_digest: str
    settings: Settings


@dataclass(frozen=True)
class State:
    islands: Snapshot
    """This rank's share."""
    accounts: Mapping[str, Integers]
    history: NDArray[np.void]


def save(path: Path, header: Header, state: State, ranks: Ranks) -> None:
    """All ranks call this. If the first cannot write, it raises, and the old file stays."""
    pieces = (
        (name, rank, piece)
        for name, array in state.islands._asdict().items()
        for rank, piece in enumerate(ranks.one_by_one(array))
    )
    try:
        if ranks.is_root:
            with _new_archive(path) as archive:
                archive.writestr(_HEADER, header.to_json())
                for name, array in {**state.accounts, "history": state.history}.items():
                    with _new_member(archive, name, array.shape, array.dtype) as member:
                        member.write(array.tobytes())
                _write_islands(archive, pieces, header.settings.islands, ranks.size)
    finally:
        for _ in pieces:  # The other ranks send in any case, and must be heard out.
            pass


def read_header(path: Path) -> Header:
    """Check every byte of the file, too."""
    with _opened(path) as archive:
        content = json.loads(archive.read(_HEADER))
        check_format_version(path, content["format_version"], FORMAT_VERSION)
        with path.open("rb") as file:
            if _checksum(file) != file.read():
                raise ValueError("it fails its checksum")
        try:
            return Header.model_validate(content)
        except ValidationError:
            raise ValueError("its header is not that of a checkpoint") from None


def load(path: Path, header: Header, blank: State, ranks: Ranks) -> State:
    """All ranks call this. The arrays of `blank` give the shapes to expect, and are filled."""
    settings = header.settings
    common: dict[str, Any] = {
        name: (array.shape, array.dtype) for name, array in blank.accounts.items()
    }
    common["history"] = ((header.generation + 1,), HISTORY_COLUMNS)
    arrays = {
        name: ranks.broadcast(
            next(_read(path, name, shape, dtype, shape[:1])) if ranks.is_root else None
        )
        for name, (shape, dtype) in common.items()
    }
    shares = [len(ranks.share(settings.islands, rank)) for rank in range(ranks.size)]
    for name, array in blank.islands._asdict().items():
        shape = (settings.islands, *array.shape[1:])
        array[...] = ranks.hand_out(_read(path, name, shape, array.dtype, shares))
    history = arrays.pop("history")
    return State(blank.islands, arrays, history)


@contextmanager
def _new_archive(path: Path) -> Iterator[ZipFile]:
    with replacing(path) as file:
        with ZipFile(file, "w") as archive:
            archive.comment = bytes(_CHECKSUM_BYTES)
            yield archive
        file.write(_checksum(file))


def _checksum(file: IO[bytes]) -> bytes:
    """Of all but the last bytes, where it belongs, and where this leaves the file's position."""
    end, crc = file.seek(-_CHECKSUM_BYTES, os.SEEK_END), 0
    file.seek(0)
    for start in range(0, end, _CHUNK_BYTES):
        crc = zlib.crc32(file.read(min(_CHUNK_BYTES, end - start)), crc)
    return b"%08x" % crc


def _write_islands(
    archive: ZipFile, pieces: Iterator[tuple[str, int, NDArray[Any]]], islands: int, ranks: int
) -> None:
    for name, _, first in pieces:
        with _new_member(archive, name, (islands, *first.shape[1:]), first.dtype) as member:
            member.write(first.reshape(-1).view(np.uint8).data)
            for _ in range(ranks - 1):
                member.write(next(pieces)[2].reshape(-1).view(np.uint8).data)


@contextmanager
def _new_member(
    archive: ZipFile, name: str, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> Iterator[IO[bytes]]:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        description = {"descr": npy.dtype_to_descr(dtype), "fortran_order": False, "shape": shape}
        npy.write_array_header_1_0(member, description)
        yield member


def _read(
    path: Path, name: str, shape: tuple[int, ...], dtype: np.dtype[Any], lengths: Sequence[int]
) -> Iterator[NDArray[Any]]:
    """An array in pieces of these lengths."""
    with _opened(path) as archive, archive.open(f"{name}.npy") as member:
        npy.read_magic(member)
        if npy.read_array_header_1_0(member) != (shape, False, dtype):
            raise ValueError(f"{name} does not have the shape and type that its settings imply")
        for length in lengths:
            raw = member.read(length * math.prod(shape[1:]) * dtype.itemsize)
            yield np.frombuffer(raw, dtype).reshape(length, *shape[1:])


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            # Each decompressor has errors of its own, so none is let near the bytes.
            if any(member.compress_type != ZIP_STORED for member in archive.infolist()):
                raise ValueError("it claims to be compressed")
            yield archive
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except _DAMAGE as error:
        raise InputError(
            f"the checkpoint {path} is damaged ({error}). Restore a copy of it, or start again "
            "with --overwrite and no --resume."
        ) from None

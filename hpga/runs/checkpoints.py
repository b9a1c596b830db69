"""A run's whole state in one file, which any number of ranks can write or read.

It is a NumPy `.npz` archive of plain arrays, with a JSON header, so every member has a CRC and
nothing is unpickled. Only the first rank touches it, and holds one rank's share at a time.
"""

import json
import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Final
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from pydantic import ValidationError

from hpga.algorithms.steps import Integers, Snapshot
from hpga.runs.result import HISTORY_COLUMNS
from hpga.settings.model import Settings
from swsim import InputError
from swsim.records.results import Record
from swsim.support.files import check_format_version, replacing
from swsim.support.ranks import Ranks

FORMAT_VERSION: Final = 1

_HEADER: Final = "header.json"
# What the zip and npy readers raise, by turns, for a file with wrong bytes in it.
_DAMAGE: Final = (BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError, zlib.error)


class Header(Record):
    format_version: int = FORMAT_VERSION
    generation: int
    host_seconds: float
    checkpoint_every: int | None
    save_population: bool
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
            with replacing(path) as file, ZipFile(file, "w") as archive:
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
        if (member := archive.testzip()) is not None:
            raise BadZipFile(f"{member} fails its checksum")
        content = json.loads(archive.read(_HEADER))
        check_format_version(path, content["format_version"], FORMAT_VERSION)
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
            yield archive
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except _DAMAGE as error:
        raise InputError(
            f"the checkpoint {path} is damaged ({error}). Restore a copy of it, or move it "
            "away to start again."
        ) from None

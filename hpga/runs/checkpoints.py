"""A run's whole state in one file, which any number of ranks can write or read.

It is a NumPy `.npz` archive of plain arrays, with a JSON header, so nothing is unpickled. Its
comment, which ends the file, is a checksum of all before it. Only the first rank touches it,
and holds one rank's share at a time.

The header names what lies along each array's axes, so that a later release, with other phases,
causes or counters, puts every sum in its right place.
"""

import json
import math
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Final
from zipfile import ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from pydantic import Field

from hpga.algorithms.state import Integers, Snapshot
from hpga.algorithms.steps import PHASES
from hpga.engines.engine import COUNTED, TALLIED
from hpga.problems.own.probing import Sample
from hpga.runs.result import HISTORY_COLUMNS, ModelChange
from hpga.settings.model import Settings
from swkit.host.ranks import Ranks
from swkit.storage.files import replacing
from swkit.storage.formats import Content, Format
from swsim import InputError
from swsim.internal import CAUSES, LINKS, LOADS, RoutineTotals, Versioned, restore_record

_LABELS: Final = {
    "phase": PHASES,
    "cause": CAUSES,
    "counter": COUNTED,
    "link": LINKS,
    "tally": TALLIED,
    "load": LOADS,
}
_AXES: Final = {
    "genes": ("island", "cell", "gene"),
    "fitness": ("island", "cell"),
    "best_x": ("island", "gene"),
    "by_phase": ("phase", "home"),
    "ledger": ("phase", "core", "cause"),
    "counters": ("core", "counter"),
    "phase_counters": ("phase", "counter"),
    "link_free_cycle": ("core_group", "link"),
    "tallies": ("tally",),
    "network_load": ("core_group", "load"),
}
"""Of each array of the state that has several, or labels."""

# A sum over all the CPEs of a large run can pass 64 bits.
_ROUTINES: Final = np.dtype(
    [("core", "U3"), ("function", "U64"), ("what", "U16"), ("high", np.int64), ("low", np.int64)]
)

_HEADER: Final = "header.json"
_CHECKSUM_BYTES: Final = 8
_CHUNK_BYTES: Final = 2**20
# What the zip, JSON and npy readers raise, by turns, for a file with wrong bytes in it.
_DAMAGE: Final = (BadZipFile, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError)


def _label_the_axes(header: Content) -> Content:
    """Version 1 relied on these orders, and did not store them."""
    labels = {
        "phase": "setup exchange breed evaluate mutate reduce migrate migration_wait swap spawn "
        "finish",
        "cause": "compute send_stall receive_stall dma_wait barrier network idle",
        "counter": "row_packets col_packets diagonal_packets exchange_packets",
        "link": "on_chip out_port up_link down_link in_port",
    }
    axes = {
        "by_phase": "phase home",
        "ledger": "phase core cause",
        "counters": "core counter",
        "link_free_cycle": "core_group link",
    }
    return header | {
        "labels": {axis: words.split() for axis, words in labels.items()},
        "axes": {array: words.split() for array, words in axes.items()},
        "incomplete_sums": ["declared_cycles"],
    }


def _join_the_counters(arrays: Mapping[str, Integers]) -> Integers:
    """Version 1 had the packets by bus and CPE, and one sum of the exchange's."""
    counters = np.pad(arrays["packets_sent"].T, ((1, 0), (0, 1)))
    counters[0, -1] = arrays["exchange_packets"].item()
    return counters


CHECKPOINT_FORMAT: Final = Format(_label_the_axes)


class Header(Versioned):
    """All of a checkpoint but its arrays."""

    format_version: int = CHECKPOINT_FORMAT.version
    model_changes: list[ModelChange] = Field(default=[])
    incomplete_sums: tuple[str, ...] = ()
    """Those that the release which began the run did not keep."""
    generation: int
    host_seconds: float
    checkpoint_every: int | None
    save_population: bool
    problem_digest: str
    declared_cost: Mapping[str, float] | None = None
    """Of an evaluation of the user's own objective. None where it is not known."""
    axes: Mapping[str, tuple[str, ...]] = _AXES
    labels: Mapping[str, tuple[str, ...]] = _LABELS
    """What lies along those axes that are not simply numbered."""
    settings: Settings


@dataclass(frozen=True)
class State:
    """A run between two generations."""

    islands: Snapshot
    """This rank's share."""
    accounts: Mapping[str, Integers]
    history: NDArray[np.void]
    routines: RoutineTotals


def save(path: Path, header: Header, state: State, probes: Sample | None, ranks: Ranks) -> None:
    """All ranks call this. If the first cannot write, it raises, and the old file stays."""
    common: dict[str, NDArray[Any]] = {**state.accounts, "history": state.history}
    rows = [(*key, count) for key, count in sorted(state.routines.items())]
    common["routines"] = np.array([(*row[:3], *divmod(row[3], 2**63)) for row in rows], _ROUTINES)
    if probes:
        common |= {"probe_x": probes.points, "probe_value": probes.values}
    pieces = (
        (name, rank, piece)
        for name, array in state.islands._asdict().items()
        for rank, piece in enumerate(ranks.gather_lazily(array))
    )
    try:
        if ranks.is_root:
            with _new_archive(path) as archive:
                archive.writestr(_HEADER, header.to_json())
                for name, array in common.items():
                    with _new_member(archive, name, array.shape, array.dtype) as member:
                        member.write(array.tobytes())
                _write_islands(archive, pieces, header.settings.islands, ranks.size)
    finally:
        for _ in pieces:  # The other ranks send in any case, and must be heard out.
            pass


def read_header(path: Path) -> Header:
    """Check every byte of the file, too. Raises `InputError` if it cannot be resumed."""
    with _opened(path) as archive:
        content = json.loads(archive.read(_HEADER))
        if "format_version" not in content:
            raise ValueError("its header is not that of a checkpoint")
        content = CHECKPOINT_FORMAT.upgrade(content, path)
        with path.open("rb") as file:
            if _checksum(file) != file.read():
                raise ValueError("it fails its checksum")
    # It is as it was written, so what is refused from here on is no damage.
    header = restore_record(Header, content, path)
    for axis, labels in header.labels.items():
        if unknown := [label for label in labels if label not in _LABELS.get(axis, ())]:
            raise InputError(
                f"{path} has the {axis} {unknown[0]!r}, which this swsim does not know. "
                "Upgrade swsim to open it."
            )
    newer = [name for name in COUNTED if name not in header.labels["counter"]]
    if any(set(_LABELS[axis]) - set(header.labels.get(axis, ())) for axis in ("tally", "load")):
        newer.append("tallies")
    return header.model_copy(update={"incomplete_sums": (*header.incomplete_sums, *newer)})


def read_arrays(
    path: Path, names: Iterable[str], max_rows: int | None = None
) -> dict[str, NDArray[Any]]:
    """Those of the arrays that the checkpoint has, or only their first rows. They are read-only."""
    arrays = {}
    with _opened(path) as archive:
        for name in names:
            if f"{name}.npy" in archive.namelist():
                with archive.open(f"{name}.npy") as member:
                    (rows, *shape), dtype = _read_description(member)
                    arrays[name] = _read_piece(member, (min(rows, max_rows or rows), *shape), dtype)
    return arrays


def load(path: Path, header: Header, blank: State, ranks: Ranks) -> State:
    """All ranks call this. The arrays of `blank` give the shapes to expect, and are filled.

    What is newer than the checkpoint, be it an array, a label or a column, starts from zero.
    """
    names = *blank.accounts, "history", "routines", "packets_sent", "exchange_packets"
    stored = ranks.broadcast(read_arrays(path, names) if ranks.is_root else None)
    if "packets_sent" in stored:
        stored["counters"] = _join_the_counters(stored)
    accounts = {
        name: _relabelled(stored.get(name), header, name, like)
        for name, like in blank.accounts.items()
    }
    history, rows = np.zeros(header.generation + 1, HISTORY_COLUMNS), stored["history"]
    for column in set(HISTORY_COLUMNS.names or ()) & set(rows.dtype.names or ()):
        history[column] = rows[column]
    islands = header.settings.islands
    shares = [len(ranks.share(islands, rank)) for rank in range(ranks.size)]
    for name, array in blank.islands._asdict().items():
        array[...] = ranks.scatter(_read_shares(path, name, array, shares))
    totals = stored["routines"].tolist() if "routines" in stored else []
    routines = RoutineTotals({row[:3]: row[3] * 2**63 + row[4] for row in totals})
    return State(blank.islands, accounts, history, routines)


def _relabelled(stored: Integers | None, header: Header, name: str, like: Integers) -> Integers:
    """The stored sums, each moved to where this release keeps its labels."""
    array = np.zeros_like(like)
    if stored is not None:
        places = [
            [_LABELS[axis].index(label) for label in header.labels[axis]]
            if axis in header.labels
            else list(range(length))
            for axis, length in zip(header.axes.get(name, ("",)), like.shape, strict=True)
        ]
        array[np.ix_(*places)] = stored.reshape([len(each) for each in places])
    return array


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


def _read_shares(
    path: Path, name: str, like: NDArray[Any], shares: Sequence[int]
) -> Iterator[NDArray[Any]]:
    """An array by island, in pieces of these lengths."""
    with _opened(path) as archive:
        if f"{name}.npy" not in archive.namelist():
            yield from (np.zeros((islands, *like.shape[1:]), like.dtype) for islands in shares)
            return
        with archive.open(f"{name}.npy") as member:
            if _read_description(member) != ((sum(shares), *like.shape[1:]), like.dtype):
                raise ValueError(f"{name} does not have the shape and type that its settings imply")
            for islands in shares:
                yield _read_piece(member, (islands, *like.shape[1:]), like.dtype)


def _read_description(member: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    npy.read_magic(member)
    shape, _, dtype = npy.read_array_header_1_0(member)
    return shape, dtype


def _read_piece(member: IO[bytes], shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.frombuffer(member.read(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)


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
            "in another folder."
        ) from None

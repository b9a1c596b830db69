"""Where a datatype's bytes lie, and moving them between a buffer and a message."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from swsim.hardware.memory import Bytes
from swsim.hardware.message_costs import Integers
from swsim.records.faults import BadCall
from swsim.runtime.athread.mpi.constants import NUMBERS
from swsim.runtime.athread.thread import Thread

MOST_RUNS: Final = 2**24
"""Of separate bytes in a datatype or a buffer. Each takes the host's memory."""

_LONG_RUN_BYTES: Final = 256
"""From here on, copying run by run is faster than an index for every byte."""
_SCALARS: Final = {
    "CHAR": "i1", "SIGNED_CHAR": "i1", "UNSIGNED_CHAR": "u1", "BYTE": "u1", "WCHAR": "i4",
    "SHORT": "i2", "UNSIGNED_SHORT": "u2", "INT": "i4", "UNSIGNED": "u4", "LONG": "i8",
    "UNSIGNED_LONG": "u8", "LONG_LONG": "i8", "UNSIGNED_LONG_LONG": "u8", "FLOAT": "f4",
    "DOUBLE": "f8", "C_BOOL": "?", "C_FLOAT_COMPLEX": "c8", "C_DOUBLE_COMPLEX": "c16",
}  # fmt: skip
_PAIRS: Final = {
    "FLOAT_INT": "f4", "DOUBLE_INT": "f8", "LONG_INT": "i8", "SHORT_INT": "i2", "2INT": "i4",
}  # fmt: skip


@dataclass(eq=False)
class MpiDatatype:
    """Runs of bytes, in the order in which a message holds them. The next item is an extent on."""

    name: str
    starts: Integers
    lengths: Integers
    lower_bound: int
    extent_bytes: int
    alignment_bytes: int
    element: np.dtype[Any] | None
    """What a message of it is an array of. None if it mixes types."""
    is_committed: bool = False
    is_resized: bool = False
    """Whether the program has set its bounds, or those of a part."""

    @cached_property
    def size_bytes(self) -> int:
        """Of one item in a message."""
        return int(self.lengths.sum())

    @cached_property
    def is_dense(self) -> bool:
        """Whether any number of items make one run."""
        return len(self.starts) == 1 and self.size_bytes == self.extent_bytes

    def runs(self, offsets: ArrayLike, counts: ArrayLike) -> tuple[Integers, Integers]:
        """The starts and lengths of blocks of so many items, at these offsets in bytes."""
        firsts, repeats = np.asarray(offsets, np.int64), np.asarray(counts, np.int64)
        if self.is_dense or not self.size_bytes:
            return firsts + self.starts.sum(), repeats * self.size_bytes
        check_runs(int(repeats.sum()) * len(self.starts))
        items = np.repeat(firsts, repeats) + _ramps(repeats) * self.extent_bytes
        return np.add.outer(items, self.starts).ravel(), np.tile(self.lengths, len(items))


def check_runs(count: int) -> None:
    """Raises `BadCall` if there are too many."""
    if count > MOST_RUNS:
        raise BadCall(f"the data is in {count:,} pieces, and swsim takes at most {MOST_RUNS:,}")


def joined(starts: Integers, lengths: Integers) -> tuple[Integers, Integers]:
    """The same bytes in the same order, in the fewest runs."""
    starts, lengths = starts[lengths > 0], lengths[lengths > 0]
    if not len(starts):
        return starts, lengths
    firsts = np.flatnonzero(np.r_[True, starts[1:] != (starts + lengths)[:-1]])
    return starts[firsts], np.add.reduceat(lengths, firsts)


class MpiBuffer(NamedTuple):
    """Some items in a rank's memory. Reading and writing raise `BadAccess`."""

    address: int
    items: int
    datatype: MpiDatatype

    @property
    def size_bytes(self) -> int:
        """In a message."""
        return self.items * self.datatype.size_bytes

    def check_start(self, thread: Thread) -> None:
        """That its first byte can be written. A receive may claim more room than it has."""
        if self.size_bytes:
            thread.view(self.address + int(self.datatype.starts[0]), 1, writes=True)

    def read(self, thread: Thread) -> bytes:
        """Its items, with no gaps."""
        places = self._places(thread, self.size_bytes, writes=False)
        return b"".join(memory[index].tobytes() for memory, index in places)

    def pieces(self, thread: Thread) -> list[Bytes]:
        """A view of each of its runs of bytes, as far as they are in main memory."""
        starts, lengths = self.datatype.runs([self.address], [self.items])
        runs = zip((starts - thread.space.start).tolist(), lengths.tolist(), strict=True)
        return [thread.space.bytes[start:][:size] for start, size in runs if start >= 0 < size]

    def write(self, thread: Thread, data: bytes, sender: str = "") -> None:
        """Fill it as far as the data goes. Raises `BadCall` if there is too much."""
        if len(data) > self.size_bytes:
            problem = f"the message{sender} is truncated: it has {len(data):,} bytes"
            room = f"{self.items:,} of {self.datatype.name}, which is {self.size_bytes:,}"
            raise BadCall(f"{problem}, and the buffer takes {room}", "receive a larger count.")
        left = np.frombuffer(data, np.uint8)
        for memory, index in self._places(thread, len(data), writes=True):
            size_bytes = len(memory if isinstance(index, slice) else index)
            memory[index], left = left[:size_bytes], left[size_bytes:]

    def _places(
        self, thread: Thread, size_bytes: int, writes: bool
    ) -> Sequence[tuple[Bytes, slice | Integers]]:
        """Views, each with an index, that hold its first bytes in order."""
        datatype, whole = self.datatype, slice(None)
        if not size_bytes:
            return []
        if datatype.is_dense:
            first = self.address + int(datatype.starts[0])
            return [(thread.view(first, size_bytes, writes), whole)]
        starts, lengths = datatype.runs([self.address], [-(-size_bytes // datatype.size_bytes)])
        before = np.cumsum(lengths) - lengths
        starts, lengths = joined(starts, np.clip(size_bytes - before, 0, lengths))
        low, high = int(starts.min()), int((starts + lengths).max())
        is_fine_grained = size_bytes < _LONG_RUN_BYTES * len(starts)
        if is_fine_grained and thread.space.permits(low, high - low, writes):
            index = np.repeat(starts - low, lengths) + _ramps(lengths)
            return [(thread.view(low, high - low, writes), index)]
        runs = zip(starts.tolist(), lengths.tolist(), strict=True)
        return [(thread.view(start, length, writes), whole) for start, length in runs]


def _ramps(lengths: Integers) -> Integers:
    """From 0 up to each length, one after another."""
    return np.arange(int(lengths.sum())) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def _predefined(name: str, fields: list[tuple[str, str]]) -> MpiDatatype:
    in_c = np.dtype(fields, align=True)
    offsets = [0, in_c.alignment][: len(fields)]  # Of a pair, the wider part sets both.
    sizes = [np.dtype(code).itemsize for _, code in fields]
    element = np.dtype(fields) if len(fields) > 1 else np.dtype(fields[0][1])
    runs = joined(np.array(offsets), np.array(sizes))
    return MpiDatatype(f"MPI_{name}", *runs, 0, in_c.itemsize, in_c.alignment, element, True)


PREDEFINED_TYPES: Final = {
    NUMBERS[f"MPI_{name}"]: _predefined(name, [("value", code), *more])
    for codes, more in ((_SCALARS, []), (_PAIRS, [("index", "i4")]))
    for name, code in codes.items()
}
"""By handle."""

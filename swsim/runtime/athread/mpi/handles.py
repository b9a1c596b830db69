"""The objects that a program knows by number, and the communicators among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Final, Generic, TypeVar

from swsim.hardware.core import Core
from swsim.records.faults import BadCall
from swsim.runtime.athread.mpi.constants import NUMBERS

Held = TypeVar("Held")

_FIRST_MADE: Final = 256
_RANGE: Final = 2**28


class MpiHandles(Generic[Held]):
    """Those of one kind on one rank. Numbers are not soon used again, so a stale one is caught."""

    def __init__(self, noun: str, null_name: str, predefined: Mapping[int, Held]) -> None:
        self._noun, self._null_name, self.null = noun, null_name, NUMBERS[null_name]
        self._predefined, self._count = predefined, 0
        self.made: dict[int, Held] = {}

    def __getitem__(self, handle: int) -> Held:
        """Raises `BadCall`."""
        if (held := self.made.get(handle) or self._predefined.get(handle)) is not None:
            return held
        if handle == self.null:
            raise BadCall(f"the {self._noun} is {self._null_name}")
        if 0 <= handle - self.null - _FIRST_MADE < self._count:
            raise BadCall(f"the {self._noun} has been freed already")
        fix = "check the order of the arguments, and that this one has been set."
        raise BadCall(f"{handle % 2**32:#x} is no {self._noun}", fix)

    def add(self, held: Held) -> int:
        """Gives its handle."""
        handle = self.null + _FIRST_MADE + self._count % (_RANGE - _FIRST_MADE)
        self.made[handle], self._count = held, self._count + 1
        return handle

    def remove(self, handle: int) -> Held:
        """Raises `BadCall`."""
        held = self[handle]
        if self.made.pop(handle, None) is None:
            raise BadCall(f"a predefined {self._noun} cannot be freed")
        return held


@dataclass(eq=False)
class MpiGroup:
    """What the ranks of a communicator share. Its identity keeps their messages from others'."""

    members: Sequence[int]
    """By rank: the rank in MPI_COMM_WORLD."""
    mpes: Sequence[Core]
    """By rank: the MPE to which its messages go."""


@dataclass
class MpiCommunicator:
    """As one of its ranks sees it."""

    group: MpiGroup
    rank: int
    grid: Sequence[tuple[int, bool]] | None = None
    """Of a Cartesian one: the length of each dimension, and whether it wraps round."""
    collectives: int = 0
    """How many this rank has begun."""

    @property
    def size(self) -> int:
        """Its ranks."""
        return len(self.group.members)

    def checked(self, rank: int, role: str, *special: int) -> int:
        """Raises `BadCall` unless it is one of its ranks, or of the `special` values."""
        if not (0 <= rank < self.size or rank in special):
            ranks = f"ranks 0 to {self.size - 1}" if self.size > 1 else "only rank 0"
            fix = "" if len(self.group.mpes) > 1 else "--core-groups sets the number of ranks."
            raise BadCall(f"the {role} is {rank}, and the communicator has {ranks}", fix)
        return rank

    def name_of(self, rank: int) -> str:
        """For a message."""
        in_world = self.group.members[rank]
        return f"rank {rank}" + ("" if in_world == rank else f" ({in_world} of MPI_COMM_WORLD)")

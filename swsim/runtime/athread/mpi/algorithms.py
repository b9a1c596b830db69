"""The collectives' patterns of messages. Each works for any number of ranks."""

from collections.abc import Callable, Iterator, Sequence
from types import coroutine
from typing import Any, TypeVar

from swsim.hardware.core import Operation
from swsim.runtime.athread.mpi import messages
from swsim.runtime.athread.mpi.handles import MpiCommunicator
from swsim.runtime.athread.mpi.matching import CollectiveTag, MpiRequest
from swsim.runtime.athread.mpi.world import MpiCall

Part = TypeVar("Part")
Combine = Callable[[bytes, bytes], Operation[bytes]]
"""Takes the data of the earlier ranks first."""


class MpiCollective:
    """One rank's part in one call. Lists of parts are by rank. Raises `BadCall` for a bad root."""

    def __init__(self, call: MpiCall, comm: MpiCommunicator, root: int | None = None) -> None:
        self._call, self._comm, self._rank, self._size = call, comm, comm.rank, comm.size
        self._root = comm.checked(root or 0, "root")
        comm.collectives += 1
        self._tag = CollectiveTag(comm.collectives, call.name, root)

    @coroutine
    def barrier(self) -> Operation[None]:
        """By dissemination."""
        for distance in _doublings(self._size):
            yield from self._send(self._rank + distance, None, 0)
            yield from self._receive(self._rank - distance)

    @coroutine
    def broadcast(self, data: bytes) -> Operation[bytes]:
        """The root's data, down a binomial tree."""
        parent, children = self._tree(self._root)
        if parent is not None:
            data = yield from self._receive(parent)
        for distance in reversed(children):
            yield from self._send(self._rank + distance, data, len(data))
        return data

    @coroutine
    def gather(self, part: bytes) -> Operation[list[bytes]]:
        """Up a binomial tree. Only the root's result is whole."""
        (parent, children), parts = self._tree(self._root), [part]
        for distance in children:
            parts += yield from self._receive(self._rank + distance)
        if parent is not None:
            yield from self._send(parent, parts, sum(map(len, parts)))
        return _rotated(parts, -self._root)

    @coroutine
    def scatter(self, parts: Sequence[Part], size_of: Callable[[Part], int]) -> Operation[Part]:
        """The root's parts, down a binomial tree."""
        (parent, children), parts = self._tree(self._root), _rotated(parts, self._root)
        if parent is not None:
            parts = yield from self._receive(parent)
        for distance in reversed(children):
            parts, theirs = parts[:distance], parts[distance:]
            yield from self._send(self._rank + distance, theirs, sum(map(size_of, theirs)))
        return parts[0]

    @coroutine
    def all_gather(self, part: bytes) -> Operation[list[bytes]]:
        """By Bruck's doubling."""
        parts = [part]
        for distance in _doublings(self._size):
            theirs = parts[: self._size - distance]
            yield from self._send(self._rank - distance, theirs, sum(map(len, theirs)))
            parts += yield from self._receive(self._rank + distance)
        return _rotated(parts, -self._rank)

    @coroutine
    def all_to_all(self, parts: Sequence[bytes]) -> Operation[list[bytes]]:
        """Pairwise: one send and one receive at each distance."""
        received = list(parts)
        for distance in range(1, self._size):
            to, source = (self._rank + distance) % self._size, (self._rank - distance) % self._size
            yield from self._send(to, parts[to], len(parts[to]))
            received[source] = yield from self._receive(source)
        return received

    @coroutine
    def reduce(self, data: bytes, combine: Combine, commutes: bool) -> Operation[bytes]:
        """Up a binomial tree. To keep the ranks' order its top is rank 0, unless it `commutes`."""
        top = self._root if commutes else 0
        parent, children = self._tree(top)
        for distance in children:
            data = yield from combine(data, (yield from self._receive(self._rank + distance)))
        if parent is not None or top != self._root:
            yield from self._send(self._root if parent is None else parent, data, len(data))
        if self._rank == self._root != top:
            data = yield from self._receive(top)
        return data

    @coroutine
    def all_reduce(self, data: bytes, combine: Combine) -> Operation[bytes]:
        """By recursive doubling, so that every rank does the same sums and gets the same bits.

        The first ranks pair up beforehand, to leave a power of two.
        """
        rank, players = self._rank, 1 << self._size.bit_length() - 1
        pairs = self._size - players
        is_paired = rank < 2 * pairs
        if is_paired and rank % 2 == 0:
            yield from self._send(rank + 1, data, len(data))
            result: bytes = yield from self._receive(rank + 1)
            return result
        if is_paired:
            data = yield from combine((yield from self._receive(rank - 1)), data)
        place = rank // 2 if is_paired else rank - pairs
        for distance in _doublings(players):
            other = place ^ distance
            partner = 2 * other + 1 if other < pairs else other + pairs
            yield from self._send(partner, data, len(data))
            theirs = yield from self._receive(partner)
            data = yield from (combine(theirs, data) if partner < rank else combine(data, theirs))
        if is_paired:
            yield from self._send(rank - 1, data, len(data))
        return data

    @coroutine
    def scan(self, data: bytes, combine: Combine, is_exclusive: bool) -> Operation[bytes | None]:
        """By recursive doubling. An exclusive one gives None on rank 0."""
        before: bytes | None = None
        for distance in _doublings(self._size):
            if self._rank + distance < self._size:
                yield from self._send(self._rank + distance, data, len(data))
            if self._rank >= distance:
                theirs = yield from self._receive(self._rank - distance)
                data = yield from combine(theirs, data)
                if is_exclusive:
                    before = theirs if before is None else (yield from combine(theirs, before))
        return before if is_exclusive else data

    def _tree(self, top: int) -> tuple[int | None, list[int]]:
        """This rank's parent, and the distances to its children, nearest first."""
        place = (self._rank - top) % self._size
        reach = place & -place or self._size
        children = list(_doublings(min(reach, self._size - place)))
        return self._rank - reach if place else None, children

    def _send(self, to: int, payload: object, size_bytes: int) -> Operation[None]:
        request = MpiRequest(self._comm, to % self._size, self._tag, None, is_send=True)
        return messages.send(self._call, request, payload, size_bytes)

    def _receive(self, source: int) -> Operation[Any]:
        request = MpiRequest(
            self._comm, source % self._size, self._tag, self._call.thread.core.site
        )
        return messages.finish(self._call, messages.post(self._call, request))


def _doublings(limit: int) -> Iterator[int]:
    """1, 2, 4 and so on, below a limit."""
    return (1 << power for power in range((limit - 1).bit_length()))


def _rotated(parts: Sequence[Part], first: int) -> list[Part]:
    return [*parts[first:], *parts[:first]]

"""Which accesses of main memory must be in order for its contents not to depend on timing."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swsim.checking.graph import Edge
from swsim.runtime.python.arrays import host_address


class MemoryAccess(NamedTuple):
    """Some blocks of bytes, by the host's addresses, which no two arrays of a run share."""

    start: int
    block_bytes: int
    blocks: int
    step_bytes: int
    event: int
    writes: bool

    @classmethod
    def of(cls, event: int, place: NDArray[Any], writes: bool) -> "MemoryAccess":
        """`place` is contiguous, or else has a row of bytes for each block."""
        if place.flags.c_contiguous:
            return cls(host_address(place), place.nbytes, 1, place.nbytes, event, writes)
        return cls(host_address(place), place.shape[1], len(place), place.strides[0], event, writes)

    @property
    def end(self) -> int:
        """The address after its last byte."""
        return self.start + (self.blocks - 1) * self.step_bytes + self.block_bytes


def conflicts(accesses: Sequence[MemoryAccess], actors: Sequence[int]) -> set[Edge]:
    """Each access with the write before it, and each read with the write after it.

    If all these pairs are in order, so is every pair that has a byte in common and a write.
    """
    pairs: set[Edge] = set()
    for cluster in _clusters(accesses):
        if any(each.writes for each in cluster) and len({actors[x.event] for x in cluster}) > 1:
            cluster.sort(key=lambda each: each.event)
            pairs.update(_nearest_writes(cluster))
            pairs.update((read, write) for write, read in _nearest_writes(cluster[::-1]))
    return {(first, second) for first, second in pairs if actors[first] != actors[second]}


def _clusters(accesses: Sequence[MemoryAccess]) -> Iterator[list[MemoryAccess]]:
    """No access of one reaches into the span of another."""
    cluster: list[MemoryAccess] = []
    end = 0
    for access in sorted(accesses):
        if cluster and access.start >= end:
            yield cluster
            cluster = []
        cluster.append(access)
        end = max(end, access.end)
    yield cluster


def _nearest_writes(accesses: Sequence[MemoryAccess]) -> Iterator[Edge]:
    """For each, the events that last wrote its bytes, going in the order given."""
    low, high = min(each.start for each in accesses), max(each.end for each in accesses)
    unit = math.gcd(
        *(size for x in accesses for size in (x.start - low, x.block_bytes, x.step_bytes))
    )
    writers = np.zeros((high - low) // unit, np.int32)  # One more than the event.
    for start, block_bytes, blocks, step_bytes, event, writes in accesses:
        shape, strides = (blocks, block_bytes // unit), (4 * step_bytes // unit, 4)
        own = np.ndarray(shape, np.int32, writers, 4 * (start - low) // unit, strides)
        last = own.item(0)
        for writer in [last] if (own == last).all() else np.unique(own).tolist():
            if writer:
                yield writer - 1, event
        if writes:
            own[...] = event + 1

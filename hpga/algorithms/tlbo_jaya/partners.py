"""The fixed schedule that brings each learner its partner.

The paper draws partners at random, which would give every generation a traffic pattern of its own.
Here they go round-robin: under pairing k, individual i learns from i + k + 1, wrapping round. So
there are only population - 1 patterns, and an individual meets each of the others in turn.
"""

from functools import lru_cache
from typing import NamedTuple


class Hop(NamedTuple):
    owner: int
    """Whose individual is on its way."""
    sender: int
    receiver: int


class Shift(NamedTuple):
    """Hops along the rows, or the columns, in which no CPE sends or receives twice."""

    by_sender: dict[int, Hop]
    by_receiver: dict[int, Hop]


def pairing_of(generation: int, population: int) -> int:
    return (generation - 1) % (population - 1)


@lru_cache(maxsize=256)
def rounds(pairing: int, population: int, cols: int) -> list[tuple[Shift, Shift]]:
    """In a round, individuals go along their rows to a corner, and then along its column.

    A corner holds one at a time. Only where the last row is not full can two want the same.
    """
    paths: list[dict[int, tuple[int, int]]] = []
    for learner in range(population):
        owner = (learner + pairing + 1) % population
        corner = owner - owner % cols + learner % cols
        if all(corner in by_corner for by_corner in paths):
            paths.append({})
        next(each for each in paths if corner not in each)[corner] = owner, learner
    return [
        (
            _shift([Hop(owner, owner, corner) for corner, (owner, _) in by_corner.items()]),
            _shift([Hop(owner, corner, learner) for corner, (owner, learner) in by_corner.items()]),
        )
        for by_corner in paths
    ]


def _shift(hops: list[Hop]) -> Shift:
    real = [hop for hop in hops if hop.sender != hop.receiver]
    return Shift({hop.sender: hop for hop in real}, {hop.receiver: hop for hop in real})

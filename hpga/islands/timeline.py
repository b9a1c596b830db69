"""Every island's simulated clock. Both engines leave the waiting between islands to this.

In a round, each island sends its messages in order of target, then receives in order of source.
It waits only for its own. Links serve messages by round, then send time, then source.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.steps import Integers
from hpga.evolution.compiler import compiled
from swsim import Machine
from swsim.hardware.tariffs import LINK_KINDS, tariff


class Round(NamedTuple):
    """Messages of one size, sorted by source and then target, with their tariff."""

    sources: Integers
    targets: Integers
    links: Integers
    link_cycles: Integers
    flight_cycles: Integers
    assumed_flight_cycles: Integers
    send: tuple[int, int]
    receive: tuple[int, int]
    size_bytes: int


class Clocks(NamedTuple):
    cycles: Integers
    assumed_cycles: Integers
    """Of each island's cycles, those that rest on assumed parameters."""
    link_free_cycle: Integers


class Messaging(NamedTuple):
    """What some rounds added to each island's clock."""

    busy_cycles: Integers
    waiting_cycles: Integers
    arrival_cycles: Integers
    """By message, of the last of those rounds."""


class Timeline:
    def __init__(self, machine: Machine, islands: int) -> None:
        self._machine = machine
        sizes = islands, islands, LINK_KINDS * islands
        self.clocks = Clocks(*(np.zeros(size, np.int64) for size in sizes))

    def round(self, edges: Integers, size_bytes: int) -> Round:
        sources, targets = edges[np.lexsort(edges.T[::-1])].T.copy()
        prices = tariff(self._machine, sources, targets, size_bytes)
        return Round(
            sources,
            targets,
            prices.links,
            prices.link_cycles,
            prices.flight_cycles,
            prices.assumed_flight_cycles,
            (prices.send.cycles, prices.send.assumed_cycles),
            (prices.receive.cycles, prices.receive.assumed_cycles),
            size_bytes,
        )

    def advance(
        self, legs: Integers, messages: Round, ends_with_round: NDArray[np.bool_]
    ) -> tuple[Integers, Messaging]:
        """Add legs of work, some of them followed by a round of `messages`.

        `legs[n, 0]` holds each island's cycles, and `legs[n, 1]` the assumed part. Returns the
        latest clock after each leg and its round.
        """
        latest = np.zeros(len(legs), np.int64)
        like = self.clocks.cycles, self.clocks.cycles, messages.sources
        spent = Messaging(*map(np.zeros_like, like))
        _advance(self.clocks, legs, messages, ends_with_round, latest, spent)
        return latest, spent

    def communicate(self, messages: Round) -> Messaging:
        """One round, with no work before it."""
        no_work = np.zeros((1, 2, len(self.clocks.cycles)), np.int64)
        return self.advance(no_work, messages, np.ones(1, np.bool_))[1]


@compiled
def _advance(
    clocks: Clocks,
    legs: Integers,
    messages: Round,
    ends_with_round: NDArray[np.bool_],
    latest: Integers,
    spent: Messaging,
) -> None:
    for leg in range(len(legs)):
        for island in range(len(clocks.cycles)):
            clocks.cycles[island] += legs[leg, 0, island]
            clocks.assumed_cycles[island] += legs[leg, 1, island]
        if ends_with_round[leg]:
            _run_round(clocks, messages, spent)
        for cycle in clocks.cycles:
            latest[leg] = max(latest[leg], cycle)


@compiled
def _run_round(clocks: Clocks, messages: Round, spent: Messaging) -> None:
    cycles, assumed_cycles, link_free_cycle = clocks
    times = spent.arrival_cycles  # Of sending, and then of arrival.
    assumed = np.empty_like(times)
    for message, source in enumerate(messages.sources):
        cycles[source] += messages.send[0]
        assumed_cycles[source] += messages.send[1]
        spent.busy_cycles[source] += messages.send[0]
        times[message] = cycles[source]
        assumed[message] = assumed_cycles[source] + messages.assumed_flight_cycles[message]
    for message in np.argsort(times, kind="mergesort"):
        start = times[message]
        for kind, link in enumerate(messages.links[message]):
            if link >= 0:
                start = max(start, link_free_cycle[link])
                link_free_cycle[link] = start + messages.link_cycles[kind]
        times[message] = start + messages.flight_cycles[message]
    for message, target in enumerate(messages.targets):
        if times[message] > cycles[target]:
            spent.waiting_cycles[target] += times[message] - cycles[target]
            cycles[target], assumed_cycles[target] = times[message], assumed[message]
        cycles[target] += messages.receive[0]
        assumed_cycles[target] += messages.receive[1]
        spent.busy_cycles[target] += messages.receive[0]

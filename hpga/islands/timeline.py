"""Every island's simulated clock. Both engines leave the waiting between islands to this.

A round has one or more stages. In each, an island sends its messages in order of target, then
receives in order of source. It waits only for its own. Links serve messages by round, then stage,
then send time, then source.
"""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.state import Integers
from hpga.evolution.compiler import compiled
from swsim import Machine
from swsim.hardware.tariffs import LINK_KINDS, tariff

LAST_CYCLE: Final = 2**62
"""A clock that gets this far stays there, so that it cannot wrap round unseen."""


class Round(NamedTuple):
    """Messages of one size, sorted by stage, source and target, with their tariff."""

    sources: Integers
    targets: Integers
    stage_ends: Integers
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
    def __init__(self, machine: Machine, islands: int, spacing: int = 1) -> None:
        """Island n is on core group n * `spacing`."""
        self._machine, self._spacing = machine, spacing
        sizes = islands, islands, LINK_KINDS * islands * spacing
        self.clocks = Clocks(*(np.zeros(size, np.int64) for size in sizes))

    def round(self, edges: Integers, size_bytes: int, stages: Integers | None = None) -> Round:
        stages = np.zeros(len(edges), np.int64) if stages is None else stages
        order = np.lexsort((edges[:, 1], edges[:, 0], stages))
        sources, targets = edges[order].T.copy()
        prices = tariff(self._machine, sources * self._spacing, targets * self._spacing, size_bytes)
        return Round(
            sources,
            targets,
            np.unique(stages, return_counts=True)[1].cumsum(),
            prices.links,
            prices.link_cycles,
            prices.flight_cycles,
            prices.assumed_flight_cycles,
            (prices.send.cycles, prices.send.assumed_cycles),
            (prices.receive.cycles, prices.receive.assumed_cycles),
            size_bytes,
        )

    def advance(
        self, supersteps: Integers, messages: Round, is_sent: NDArray[np.bool_]
    ) -> tuple[Integers, Messaging]:
        """Add supersteps of work, each followed by those `messages` that its row of `is_sent` marks.

        `supersteps[n, 0]` holds each island's cycles, and `supersteps[n, 1]` the assumed part. Returns the
        latest clock after each superstep and its round.
        """
        latest = np.zeros(len(supersteps), np.int64)
        like = self.clocks.cycles, self.clocks.cycles, messages.sources
        spent = Messaging(*map(np.zeros_like, like))
        _advance(self.clocks, supersteps, messages, is_sent, latest, spent)
        return latest, spent

    def communicate(self, messages: Round) -> Messaging:
        """One round, with no work before it."""
        no_work = np.zeros((1, 2, len(self.clocks.cycles)), np.int64)
        return self.advance(no_work, messages, np.ones((1, len(messages.sources)), np.bool_))[1]


@compiled
def _advance(
    clocks: Clocks,
    supersteps: Integers,
    messages: Round,
    is_sent: NDArray[np.bool_],
    latest: Integers,
    spent: Messaging,
) -> None:
    stage = np.empty_like(messages.sources)
    assumed = np.empty_like(stage)
    for superstep in range(len(supersteps)):
        for island in range(len(clocks.cycles)):
            clocks.cycles[island] = min(
                clocks.cycles[island] + supersteps[superstep, 0, island], LAST_CYCLE
            )
            clocks.assumed_cycles[island] += supersteps[superstep, 1, island]
        start = 0
        for end in messages.stage_ends:
            count = 0
            for message in range(start, end):
                stage[count] = message
                count += is_sent[superstep, message]
            if count:
                _run_stage(clocks, messages, stage[:count], assumed, spent)
            start = end
        for cycle in clocks.cycles:
            latest[superstep] = max(latest[superstep], cycle)


@compiled
def _run_stage(
    clocks: Clocks, messages: Round, stage: Integers, assumed: Integers, spent: Messaging
) -> None:
    """`stage` holds the numbers of its messages. `assumed` is work space."""
    cycles, assumed_cycles, link_free_cycle = clocks
    times = spent.arrival_cycles  # Of sending, and then of arrival.
    for message in stage:
        source = messages.sources[message]
        cycles[source] += messages.send[0]
        assumed_cycles[source] += messages.send[1]
        spent.busy_cycles[source] += messages.send[0]
        times[message] = cycles[source]
        assumed[message] = assumed_cycles[source] + messages.assumed_flight_cycles[message]
    for place in np.argsort(times[stage], kind="mergesort"):
        message = stage[place]
        start = times[message]
        for kind, link in enumerate(messages.links[message]):
            if link >= 0:
                start = max(start, link_free_cycle[link])
                link_free_cycle[link] = min(start + messages.link_cycles[kind], LAST_CYCLE)
        times[message] = min(start + messages.flight_cycles[message], LAST_CYCLE)
    for message in stage:
        target = messages.targets[message]
        if times[message] > cycles[target]:
            spent.waiting_cycles[target] += times[message] - cycles[target]
            cycles[target], assumed_cycles[target] = times[message], assumed[message]
        cycles[target] += messages.receive[0]
        assumed_cycles[target] += messages.receive[1]
        spent.busy_cycles[target] += messages.receive[0]

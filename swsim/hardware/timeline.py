"""A second model of the network, for programs that work and exchange messages in rounds.

It needs no events, so it times thousands of core groups for thousands of rounds. A *node* is a
core group that takes part. A round has one or more stages. In each, a node sends its messages in
order of target, then receives in order of source. It waits only for its own.

Costs and links are those of `Network`, and so is the order in which a link serves the messages of
one stage. The two differ in one rule: here a link serves an earlier round or stage first, even if
a node that runs ahead sent its later message sooner. So the clocks after a round never depend on
later work, which is what lets a run stop after any round and go on to the same cycles.
"""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swkit.compiling import Compiler
from swsim.hardware.message_costs import LINK_KINDS, NO_LINK, Integers, MessageCosts, message_costs
from swsim.hardware.network_load import add_messages, blank_load, idle_network_keys, network_tallies
from swsim.machine.description import Machine
from swsim.machine.recording import confirm, plain, read_ahead
from swsim.records.resources import Tally

LAST_CYCLE: Final = 2**62
"""A clock that gets this far stays there, so that it cannot wrap round unseen."""

_compiled: Final = Compiler().compiled


class Round(NamedTuple):
    """Messages of one size, sorted by stage, source and target."""

    sources: Integers
    targets: Integers
    stage_ends: Integers
    size_bytes: int
    costs: MessageCosts


class Clocks(NamedTuple):
    """What later times depend on. The first three are by node, as the fields of a `Cost`."""

    cycles: Integers
    assumed_cycles: Integers
    declared_cycles: Integers
    link_free_cycle: Integers
    """By core group and kind of link."""


class Messaging(NamedTuple):
    """What some rounds added to each node's clock."""

    busy_cycles: Integers
    waiting_cycles: Integers
    arrival_cycles: Integers
    """By message, of the last of those rounds."""


class Timeline:
    """The clocks of so many nodes. Node n is core group n * `spacing`."""

    def __init__(self, machine: Machine, nodes: int, spacing: int = 1) -> None:
        self._machine, self._spacing = read_ahead(machine), spacing
        shapes = nodes, nodes, nodes, (nodes * spacing, LINK_KINDS)
        self.clocks = Clocks(*(np.zeros(shape, np.int64) for shape in shapes))
        self.load = blank_load(nodes * spacing)
        """Of all the messages so far. See `network_load`."""

    def round(self, edges: Integers, size_bytes: int, stages: Integers | None = None) -> Round:
        """Price a message along each (source, target) of `edges`, by default in one stage."""
        stages = np.zeros(len(edges), np.int64) if stages is None else stages
        sources, targets = edges[np.lexsort((edges[:, 1], edges[:, 0], stages))].T.copy()
        costs = message_costs(
            self._machine, sources * self._spacing, targets * self._spacing, size_bytes
        )
        stage_ends = np.unique(stages, return_counts=True)[1].cumsum()
        return Round(sources, targets, stage_ends, size_bytes, costs)

    def advance(
        self, work: Integers, messages: Round, is_sent: NDArray[np.bool_]
    ) -> tuple[Integers, Messaging]:
        """Add supersteps: some work, and then those `messages` that its row of `is_sent` marks.

        `work` is by superstep, field of a `Cost` and node. Returns the latest clock after each
        superstep, and the time that went into messages.
        """
        latest = np.zeros(len(work), np.int64)
        like = self.clocks.cycles, self.clocks.cycles, messages.sources
        spent = Messaging(*map(np.zeros_like, like))
        _advance(self.clocks, work, messages, is_sent, latest, spent)
        ends = messages.sources * self._spacing, messages.targets * self._spacing
        times = is_sent.sum(axis=0)
        add_messages(self.load, self._machine, ends, messages.size_bytes, messages.costs, times)
        return latest, spent

    def close(self, most_cycles: float) -> dict[Tally, float]:
        """The `network_tallies` of the load. A recording machine is told what the messages used."""
        confirm(self._machine, idle_network_keys(self.load))
        return network_tallies(self.load, plain(self._machine), most_cycles)


@_compiled
def _advance(
    clocks: Clocks,
    work: Integers,
    messages: Round,
    is_sent: NDArray[np.bool_],
    latest: Integers,
    spent: Messaging,
) -> None:
    stage = np.empty_like(messages.sources)
    carried = np.empty((len(stage), 2), np.int64)
    for superstep in range(len(work)):
        for node in range(len(clocks.cycles)):
            clocks.cycles[node] = min(clocks.cycles[node] + work[superstep, 0, node], LAST_CYCLE)
            clocks.assumed_cycles[node] += work[superstep, 1, node]
            clocks.declared_cycles[node] += work[superstep, 2, node]
        start = 0
        for end in messages.stage_ends:
            count = 0
            for message in range(start, end):
                if is_sent[superstep, message]:
                    stage[count] = message
                    count += 1
            if count:
                _run_stage(clocks, messages, stage[:count], carried, spent)
            start = end
        for cycle in clocks.cycles:
            latest[superstep] = max(latest[superstep], cycle)


@_compiled
def _run_stage(
    clocks: Clocks, messages: Round, stage: Integers, carried: Integers, spent: Messaging
) -> None:
    """`stage` holds the numbers of its messages. `carried` is work space, for their bases."""
    cycles, assumed, declared, _ = clocks
    link_free_cycle, costs = clocks.link_free_cycle.reshape(-1), messages.costs
    times = spent.arrival_cycles  # Of sending, and then of arrival.
    for message in stage:
        source = messages.sources[message]
        cycles[source] += costs.send.cycles
        assumed[source] += costs.send.assumed_cycles
        spent.busy_cycles[source] += costs.send.cycles
        times[message] = cycles[source]
        carried[message, 0] = assumed[source] + costs.assumed_flight_cycles[message]
        carried[message, 1] = declared[source]
    for place in np.argsort(times[stage], kind="mergesort"):
        message = stage[place]
        start = times[message]
        for kind, link in enumerate(costs.links[message]):
            if link != NO_LINK:
                start = max(start, link_free_cycle[link])
                link_free_cycle[link] = min(start + costs.link_cycles[kind], LAST_CYCLE)
        times[message] = min(start + costs.flight_cycles[message], LAST_CYCLE)
    for message in stage:
        target = messages.targets[message]
        if times[message] > cycles[target]:
            spent.waiting_cycles[target] += times[message] - cycles[target]
            cycles[target] = times[message]
            assumed[target], declared[target] = carried[message, 0], carried[message, 1]
        cycles[target] += costs.receive.cycles
        assumed[target] += costs.receive.assumed_cycles
        spent.busy_cycles[target] += costs.receive.cycles

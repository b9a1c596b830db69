"""Really moving migrants between islands and the host's ranks. Simulated time plays no part."""

import numpy as np
from numpy.typing import NDArray

from hpga.algorithms.plan import Plan
from hpga.algorithms.state import Integers, MigrantBuffers
from hpga.evolution.compiler import compiled, lean
from hpga.evolution.selection import is_better
from hpga.evolution.streams import SEND, open_stream, uniform
from hpga.islands.topologies import migration_edges
from swkit.host.ranks import Ranks

Mask = NDArray[np.bool_]


class MigrantRouter:
    """Carries emigrants along the edges. Only those that cross ranks are sent."""

    def __init__(self, plan: Plan, ranks: Ranks) -> None:
        self._ranks, self._migration, self._seed = ranks, plan.settings.migration, plan.rules.seed
        islands = plan.settings.islands
        self.edges = edges = migration_edges(self._migration.topology, islands)
        self._targets_each = np.bincount(edges[:, 0], minlength=islands)
        self._has_targets, self._nobody = self._targets_each > 0, np.zeros(islands, np.bool_)
        max_sources = int(np.bincount(edges[:, 1], minlength=1).max())
        self.capacity = max(1, min(max_sources * self._migration.size, plan.max_immigrants))
        """An island keeps the best this many of its arrivals."""
        self._own = own = ranks.share(islands)
        ends = [ranks.share(islands, rank).stop for rank in range(ranks.size)]
        from_rank, to_rank = np.searchsorted(ends, edges.T, side="right")
        leaves, arrives = from_rank == ranks.rank, to_rank == ranks.rank
        # An island's emigrants go to another rank once, however many targets they have there.
        self._sources_for = {
            int(rank): np.unique(edges[leaves & (to_rank == rank), 0])
            for rank in np.unique(to_rank[leaves & ~arrives])
        }
        self._foreign = np.unique(edges[arrives & ~leaves, 0])
        self._foreign_ranks = np.searchsorted(ends, self._foreign, side="right")
        self._sources, targets = edges[arrives].T
        foreign_rows = len(own) + np.searchsorted(self._foreign, self._sources)
        self._rows = np.where(leaves[arrives], self._sources - own.start, foreign_rows)
        self._targets = targets - own.start

    def senders(self, generation: int) -> Mask:
        """Which islands, of all, send after this generation. Every rank tosses the same coins."""
        if generation % self._migration.every:
            return self._nobody
        if self._migration.probability == 1:
            return self._has_targets
        coins = _coins(self._seed, len(self._nobody), generation)
        return self._has_targets & (coins < self._migration.probability)

    def count_migrants(self, senders: Mask) -> int:
        """How many individuals these islands send, in all."""
        return int(self._targets_each @ senders) * self._migration.size

    def call_for_emigrants(self, buffers: MigrantBuffers, senders: Mask) -> None:
        """Tell this rank's islands how many to hand up."""
        is_sender = senders[self._own.start : self._own.stop]
        buffers.departures[:] = np.where(is_sender, self._migration.size, 0)

    def carry(self, buffers: MigrantBuffers, senders: Mask) -> None:
        """Fill each island's immigrants from its sources' emigrants. All ranks call this."""
        outgoing = {
            rank: buffers.emigrants[sources[senders[sources]] - self._own.start]
            for rank, sources in self._sources_for.items()
        }
        received = np.empty((len(self._foreign), *buffers.emigrants.shape[1:]), np.uint8)
        rows = {
            rank: senders[self._foreign] & (self._foreign_ranks == rank)
            for rank in set(self._foreign_ranks.tolist())
        }
        incoming = {rank: received[wanted] for rank, wanted in rows.items()}
        self._ranks.exchange_buffers(outgoing, incoming)
        for rank, records in incoming.items():
            received[rows[rank]] = records
        buffers.arrivals[:] = 0
        _deliver(
            buffers.emigrants.view(np.uint64),
            received.view(np.uint64),
            buffers.immigrants.view(np.uint64),
            buffers.immigrants.view(np.float64),
            buffers.arrivals,
            self._rows,
            self._targets,
            senders[self._sources],
        )


@compiled
def _coins(seed: int, islands: int, generation: int) -> NDArray[np.float64]:
    coins = np.empty(islands)
    for island in range(islands):
        coins[island] = uniform(open_stream(seed, island, 0, generation, SEND), 0)
    return coins


@lean
def _deliver(
    own: NDArray[np.uint64],
    received: NDArray[np.uint64],
    immigrants: NDArray[np.uint64],
    as_values: NDArray[np.float64],
    arrivals: NDArray[np.int32],
    rows: Integers,
    targets: Integers,
    is_sent: Mask,
) -> None:
    """In order of source. On a full island, a better arrival displaces the worst so far."""
    capacity = immigrants.shape[1]
    for edge in range(len(rows)):
        row, target = rows[edge], targets[edge]
        records = own[row] if row < len(own) else received[row - len(own)]
        for turn in range(len(records) if is_sent[edge] else 0):
            slot = arrivals[target]
            if slot < capacity:
                arrivals[target] += 1
            else:
                slot = 0
                for other in range(1, capacity):
                    if is_better(as_values[target, slot, -1], as_values[target, other, -1]):
                        slot = other
                value = np.uint64(records[turn, -1]).view(np.float64)
                if not is_better(value, as_values[target, slot, -1]):
                    continue
            for word in range(records.shape[1]):
                immigrants[target, slot, word] = records[turn, word]

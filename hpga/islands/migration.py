"""Really moving migrants between the host's ranks. This has no bearing on simulated time."""

import numpy as np

from hpga.algorithms.steps import Integers
from hpga.evolution.wire import Record
from swsim.support.ranks import Ranks


class Ferry:
    """Carries each island's emigrant along the edges. Only those that cross ranks are sent."""

    def __init__(self, ranks: Ranks, islands: int, edges: Integers) -> None:
        self._ranks = ranks
        first = ranks.share(islands).start
        ends = [ranks.share(islands, rank).stop for rank in range(ranks.size)]
        from_rank, to_rank = np.searchsorted(ends, edges.T, side="right")
        sources, targets = edges.T - first
        leaves, arrives = from_rank == ranks.rank, to_rank == ranks.rank
        self._local = sources[leaves & arrives], targets[leaves & arrives]
        self._sources_for = {
            int(rank): sources[leaves & (to_rank == rank)]
            for rank in np.unique(to_rank[leaves & ~arrives])
        }
        self._targets_from = {
            int(rank): targets[arrives & (from_rank == rank)]
            for rank in np.unique(from_rank[arrives & ~leaves])
        }

    def carry(self, emigrants: Record, immigrants: Record) -> None:
        """Both have a row of bytes for each of this rank's islands."""
        sources, targets = self._local
        immigrants[targets] = emigrants[sources]
        outgoing = {rank: emigrants[sources] for rank, sources in self._sources_for.items()}
        incoming = {rank: immigrants[targets] for rank, targets in self._targets_from.items()}
        self._ranks.swap(outgoing, incoming)
        for rank, records in incoming.items():
            immigrants[self._targets_from[rank]] = records

"""The simulated messages of one migration, in each of the ways to organise it."""

from typing import NamedTuple

import numpy as np

from hpga.algorithms.plan import Plan
from hpga.algorithms.state import Integers


class Traffic(NamedTuple):
    """The messages of one migration, each with its stage."""

    edges: Integers
    """Between homes."""
    stages: Integers
    size_bytes: int
    senders: Integers | None
    """The island without whose migrants each message is not sent. None if all always are."""


def migration_traffic(plan: Plan, edges: Integers) -> Traffic:
    """`edges` are between islands, and sorted."""
    migration, islands = plan.settings.migration, np.arange(plan.settings.islands)
    size_bytes = migration.size * plan.record_bytes
    if migration.mode == "master":
        # Every population goes to core group 0 and back, which moves the migrants meanwhile.
        gather = np.stack([islands, np.zeros_like(islands)], axis=1)
        edges, stages = np.concatenate([gather, gather[:, ::-1]]), np.repeat([0, 1], len(islands))
        size_bytes = plan.cells * plan.record_bytes
    elif migration.mode == "sequential":
        # An island's turn comes with a message from the one before it, whatever the topology.
        turns = np.stack([islands[:-1], islands[1:]], axis=1)
        edges = np.unique(np.concatenate([edges, turns]), axis=0)
        stages = edges[:, 0]
    else:
        stages = np.zeros(len(edges), np.int64)
    groups = plan.placement.home_of(edges)
    # Within a core group a migrant stays where it is, in main memory.
    crosses = groups[:, 0] != groups[:, 1]
    order = np.lexsort((groups[:, 1], groups[:, 0], stages))
    order = order[crosses[order]]
    senders = edges[order, 0] if migration.mode == "parallel" else None
    return Traffic(groups[order], stages[order], size_bytes, senders)

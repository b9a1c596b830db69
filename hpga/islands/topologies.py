"""Who sends to whom, as directed graphs over island numbers."""

from collections.abc import Callable

import networkx as nx
import numpy as np

from hpga.algorithms.steps import Integers

_GRAPHS: dict[str, Callable[[int], "nx.Graph[int]"]] = {
    "ring": lambda islands: nx.cycle_graph(islands, create_using=nx.DiGraph),
    "isolated": nx.empty_graph,
}


def migration_edges(topology: str, islands: int) -> Integers:
    """The (source, target) of each migrant, sorted. No island sends to itself."""
    graph = _GRAPHS[topology](islands)
    edges = sorted((source, target) for source, target in graph.edges if source != target)
    return np.array(edges, np.int64).reshape(-1, 2)


def gather_rounds(islands: int) -> list[Integers]:
    """The edges of each round of a binomial tree that ends at island 0, as MPI_Reduce uses."""
    rounds = []
    for level in range((islands - 1).bit_length()):
        sources = np.arange(2**level, islands, 2 ** (level + 1))
        rounds.append(np.stack([sources, sources - 2**level], axis=1))
    return rounds


def broadcast_rounds(islands: int) -> list[Integers]:
    return [edges[:, ::-1] for edges in reversed(gather_rounds(islands))]

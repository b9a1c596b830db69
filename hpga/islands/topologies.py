"""Who sends to whom, as graphs over island numbers."""

import math
from collections.abc import Callable

import networkx as nx
import numpy as np

from hpga.algorithms.state import Integers
from hpga.settings.graphs import Topology


def _hypercube(islands: int) -> "nx.Graph[int]":
    """Numbers that differ in one bit. Short of a power of two, the last corners are missing."""
    bits = [2**place for place in range(islands.bit_length())]
    return nx.Graph((n, n - bit) for n in range(islands) for bit in bits if n & bit)


def _mesh(islands: int) -> "nx.Graph[int]":
    """Row by row, as square as can be, with no wrapping. The last row may be short."""
    cols = math.isqrt(islands - 1) + 1
    graph: nx.Graph[int] = nx.Graph((n, n - 1) for n in range(islands) if n % cols)
    graph.add_edges_from((n, n - cols) for n in range(cols, islands))
    return graph


_GRAPHS: dict[str, Callable[[int], "nx.Graph[int]"]] = {
    "isolated": lambda _: nx.Graph(),
    "ring": lambda islands: nx.cycle_graph(islands, create_using=nx.DiGraph),
    "broadcast": lambda islands: nx.star_graph(islands - 1),
    "bidirectional": nx.cycle_graph,
    "hypercube": _hypercube,
    "mesh": _mesh,
}


def migration_edges(topology: Topology, islands: int) -> Integers:
    """The (source, target) of each route, sorted. No island sends to itself."""
    if isinstance(topology, str):
        topology = tuple(_GRAPHS[topology](islands).to_directed(as_view=True).edges)
    edges = sorted((source, target) for source, target in topology if source != target)
    return np.array(edges, np.int64).reshape(-1, 2)


def gather_rounds(islands: int) -> list[Integers]:
    """The edges of each round of a binomial tree that ends at island 0, as MPI_Reduce uses."""
    rounds = []
    for level in range((islands - 1).bit_length()):
        sources = np.arange(2**level, islands, 2 ** (level + 1))
        rounds.append(np.stack([sources, sources - 2**level], axis=1))
    return rounds


def broadcast_rounds(islands: int) -> list[Integers]:
    """The same tree, from island 0 outwards."""
    return [edges[:, ::-1] for edges in reversed(gather_rounds(islands))]

"""The `migration.topology` setting: a name, or edges between island numbers."""

from collections import Counter
from collections.abc import Sized
from typing import Any, Final, NamedTuple

import numpy as np

from hpga.settings.limits import MAX_EDGES
from swkit.errors import did_you_mean
from swkit.inputs.toml_files import parse_toml_value

TOPOLOGIES: Final = ("isolated", "ring", "broadcast", "bidirectional", "hypercube", "mesh")

Topology = str | tuple[tuple[int, int], ...]


class Routes(NamedTuple):
    """Numbers of routes, each from one island to another: into any one island, and in all."""

    into_one: int
    in_all: int


def max_routes(topology: Topology, islands: int) -> Routes:
    """Upper bounds on a topology's routes, found without building its graph."""
    if not isinstance(topology, str):
        return Routes(max(Counter(to for _, to in topology).values(), default=0), len(topology))
    if topology == "broadcast":
        return Routes(islands, 2 * islands)
    degree = {"bidirectional": 2, "mesh": 4, "hypercube": islands.bit_length()}.get(topology, 1)
    return Routes(degree, degree * islands)


def is_graph(value: object) -> bool:
    """Whether `value` is a NetworkX graph. NetworkX is not imported for this."""
    return hasattr(value, "to_directed")


def as_topology(value: Any) -> Topology:
    """A name, a list of pairs or a graph, as a name or sorted (source, target) pairs.

    Raises ValueError for an unknown name, for anything but pairs of island numbers, and for more
    than MAX_EDGES edges.
    """
    if isinstance(value, str) and value.startswith("["):  # As `--vary` gives it.
        value = parse_toml_value(value)
    if isinstance(value, str):
        if (name := value.strip().lower()) in TOPOLOGIES:
            return name
        raise ValueError(
            f"should be one of {', '.join(TOPOLOGIES)}.{did_you_mean(name, TOPOLOGIES)}"
        )
    if _edge_count(value) > MAX_EDGES:
        raise ValueError(f"should have at most {MAX_EDGES:,} edges. Named topologies have no limit")
    if is_graph(value):
        # Nodes with other labels than 0 to n - 1 are numbered in the graph's own order.
        is_numbered = set(value) == set(range(len(value)))
        numbers = {node: int(node) if is_numbered else place for place, node in enumerate(value)}
        value = [(numbers[one], numbers[other]) for one, other in value.to_directed().edges()]
    try:
        edges = np.array(value) if len(value) else np.zeros((0, 2), np.int64)
    except (TypeError, ValueError):
        edges = np.empty(0)
    if edges.shape[1:] != (2,) or edges.dtype.kind not in "iu" or (edges < 0).any():
        raise ValueError("should be a name, or pairs of island numbers such as [[0, 1], [1, 0]]")
    return tuple(sorted({(source, target) for source, target in edges.tolist()}))


def _edge_count(value: Any) -> int:
    """An undirected edge is a route each way."""
    if is_graph(value):
        return int(value.number_of_edges() * (1 if value.is_directed() else 2))
    return len(value) if isinstance(value, Sized) else 0

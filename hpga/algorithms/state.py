"""What islands and their cores hold, as the engines see it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hpga.evolution.rules import Floats
from hpga.evolution.wire import Record
from swsim import Mpe
from swsim.internal import Kernel

Integers = NDArray[np.int64]


class Snapshot(NamedTuple):
    """All that some islands carry from one generation to the next, indexed by island first."""

    genes: NDArray[Any]
    fitness: Floats
    best_value: Floats
    """The best value that each island has ever seen. Its cell and its point follow."""
    best_cell: NDArray[np.int32]
    best_x: Floats
    evaluations: Integers
    nan_evaluations: Integers

    @classmethod
    def blank(
        cls, islands: int, cells: int, dim: int, gene_type: DTypeLike, genes: int
    ) -> "Snapshot":
        """The state of islands that have evaluated nothing yet."""
        return cls(
            genes=np.zeros((islands, cells, genes), gene_type),
            fitness=np.zeros((islands, cells)),
            best_value=np.full(islands, np.nan),
            # Any cell outranks one past the last, even with a NaN.
            best_cell=np.full(islands, cells, np.int32),
            best_x=np.zeros((islands, dim)),
            evaluations=np.zeros(islands, np.int64),
            nan_evaluations=np.zeros(islands, np.int64),
        )

    def of_island(self, place: int) -> "Snapshot":
        """A view of the island at index `place`. Writing to it changes this snapshot."""
        return Snapshot._make(array[place : place + 1] for array in self)

    def copy_from(self, other: "Snapshot") -> None:
        """Overwrite every array in place, from a snapshot of the same shape."""
        for name, array in self._asdict().items():
            array[...] = getattr(other, name)


class MigrantBuffers(NamedTuple):
    """Migrants on their way, by island and turn. Each record ends with its fitness."""

    emigrants: Record
    immigrants: Record
    departures: NDArray[np.int32]
    """How many each island is to send."""
    arrivals: NDArray[np.int32]

    @classmethod
    def blank(cls, islands: int, size: int, capacity: int, record_bytes: int) -> "MigrantBuffers":
        """Empty buffers, in which `size` migrants can leave each island and `capacity` arrive."""
        return cls(
            np.zeros((islands, size, record_bytes), np.uint8),
            np.zeros((islands, capacity, record_bytes), np.uint8),
            np.zeros(islands, np.int32),
            np.zeros(islands, np.int32),
        )


class CoreState:
    """What one simulated core keeps between steps."""

    def __init__(self, *facts: str) -> None:
        self.facts = dict.fromkeys(facts, 0)
        """What this core has learnt of the numbers that steps depend on: see `Step`."""
        self.generation = self.exchange_packets = 0
        self.turn = 0
        """In a migration, how many migrants have gone before this one."""

    def capture(self, island: Snapshot) -> None:
        """Add this core's part to a snapshot of its one island. The MPE is first, then by id."""

    def restore(self, island: Snapshot) -> None:
        """Take this core's part from a snapshot of its one island, at no simulated cost."""


class MpeState(CoreState):
    """What the MPE of island number `island` keeps. With None, the island is only timed."""

    def __init__(self, mpe: Mpe, kernel: Kernel, island: int | None, record_bytes: int) -> None:
        super().__init__()
        self.mpe, self.kernel, self.island = mpe, kernel, island or 0
        self.is_only_timed = island is None
        """Such an island must not call the objective."""
        self.emigrant: Record = mpe.alloc(record_bytes, np.uint8)
        """With `immigrant`, where the engine takes and leaves one migrant's record."""
        self.immigrant: Record = mpe.alloc(record_bytes, np.uint8)

    def collect(self, island: Snapshot) -> None:
        """Write the population that the CPEs submitted over a snapshot of this one island."""

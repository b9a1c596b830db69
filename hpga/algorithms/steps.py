"""An algorithm is declared once, as lists of steps. Both engines follow them.

A step starts with all cores released together, buffers empty and arbiters reset, and ends at a
barrier. So its cost depends on nothing but the machine, the settings and one small number.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Final, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from hpga.evolution.rules import Floats, Genes
from hpga.evolution.wire import Record
from hpga.settings.placement import Placement
from swsim import Cpe, Machine, Mpe, Ops
from swsim.runtime.core_group import Kernel

Integers = NDArray[np.int64]

PHASES: Final = (
    "setup",
    "exchange",
    "breed",
    "evaluate",
    "mutate",
    "reduce",
    "migrate",
    "migration_wait",
    "swap",
    "finish",
)


class Part(Enum):
    """The lists of steps that make up an algorithm."""

    START = auto()
    SETUP = auto()
    GENERATION = auto()
    EMIGRATE = auto()
    """Leaves a record in each island's `emigrant`."""
    SWAP_OUT = auto()
    """Like SWAP_IN, empty unless islands take turns on a core group."""
    SWAP_IN = auto()
    IMMIGRATE = auto()
    """Takes the record in each island's `immigrant`."""
    FINISH = auto()
    STOP = auto()

    @property
    def is_per_core_group(self) -> bool:
        """Whether islands that share a core group pay for it once between them."""
        return self in (Part.START, Part.STOP)


# What islands do with no word from each other.
Leg = tuple[Part, ...]


CPE: Final = ("cpe.",)
BUSES: Final = ("regbus.", "cpe.vector_", "cpe.int_op_cycles")
MEMORY: Final = ("dma.", "memory.", "clock_hz", "cpe.vector_bytes", "mpe.flag_cycles")
_SPAWN_AND_JOIN: Final = ("mpe.spawn_join_cycles", "memory.bytes")


@dataclass(frozen=True, eq=False)
class Step:
    """One step, as programs for the simulated cores and as a function of whole islands.

    What its cost depends on is named by a *fact*: a small whole number about an island, which
    the CPEs hold in `facts` and the fast engine logs as a work record.
    """

    phase: str
    on_cpe: Callable[[Any], Awaitable[int | None]] | None = None
    on_batch: Callable[[Any], None] | None = None
    """None where the step only moves data, which the fast engine reads in place."""
    on_mpe: Callable[[Any], Awaitable[None]] | None = None
    only_if: str | None = None
    """The fact that must be non-zero, or else the step is skipped."""
    key: str | None = None
    """The fact that the cost of a shared step depends on."""
    count: "Count | None" = None
    uses: tuple[str, ...] = ("",)
    """How the keys begin of the machine parameters that can change its cost, barriers aside.

    A sweep times the step again only where one of these differs.
    """
    ends_kernel: bool = False


@dataclass(frozen=True)
class Count:
    """Makes a step local: `on_cpe` returns a count, and its CPE pays `each` that many times."""

    fact: str
    """Holds the largest count in the island, which is the one that sets the step's length."""
    each: Ops


@dataclass(frozen=True)
class Standing:
    """How some islands are doing. This is read from outside, and costs no simulated time."""

    best_value: Floats
    """The best that each has ever seen."""
    fitness: Floats
    """By island and cell."""
    evaluations: Integers


class Snapshot(NamedTuple):
    """All that some islands carry from one generation to the next, indexed by island first."""

    genes: Genes
    fitness: Floats
    best_value: Floats
    best_cell: NDArray[np.int32]
    best_x: Floats
    evaluations: Integers

    @classmethod
    def blank(cls, islands: int, cells: int, dim: int) -> "Snapshot":
        return cls(
            genes=np.zeros((islands, cells, dim), np.uint32),
            fitness=np.zeros((islands, cells)),
            best_value=np.full(islands, np.nan),
            # Any cell outranks one past the last, even with a NaN.
            best_cell=np.full(islands, cells, np.int32),
            best_x=np.zeros((islands, dim)),
            evaluations=np.zeros(islands, np.int64),
        )

    def of_island(self, place: int) -> "Snapshot":
        return Snapshot._make(array[place : place + 1] for array in self)


class CpeState(Protocol):
    generation: int
    facts: dict[str, int]
    evaluations: int
    exchange_packets: int

    @property
    def fitness(self) -> float: ...

    @property
    def best_value(self) -> float: ...

    def capture(self, island: Snapshot) -> None:
        """Add this CPE's part to a snapshot of its one island. CPEs come in order of id."""

    def restore(self, island: Snapshot) -> None: ...


class MpeState(Protocol):
    mpe: Mpe
    kernel: Kernel
    emigrant: Record
    immigrant: Record

    def collect(self, island: Snapshot) -> None:
        """Write what the CPEs handed in over a snapshot of this one island."""


class IslandArrays(Protocol):
    """Many islands at once, for the fast engine."""

    facts: dict[str, NDArray[np.int32]]
    emigrants: Record
    immigrants: Record

    def batch(self, most_islands: int) -> "Batch": ...

    def standing(self) -> Standing: ...

    def snapshot(self) -> Snapshot:
        """Views of the arrays themselves, so that writing to them restores a state."""


class Batch(Protocol):
    """One thread's window on the islands, with its work space."""

    cell_counts: dict[str, Integers]
    """For each local step's fact, the counts of each cell, summed since they were cleared."""

    def aim(self, start: int, stop: int, generation: int) -> None: ...


class Algorithm(Protocol):
    machine: Machine
    placement: Placement
    dim: int
    form: object
    """Algorithms of one form have the same programs, and differ only in their machines."""
    steps: Mapping[Part, tuple[Step, ...]]
    migrant_bytes: int
    best_bytes: int

    def mpe_state(self, mpe: Mpe, kernel: Kernel, island: int | None) -> MpeState:
        """`island` is None for a run that is only timed, and must not call the objective."""

    def cpe_state(self, cpe: Cpe, mpe_state: Any) -> CpeState: ...

    def island_arrays(self, islands: range) -> IslandArrays: ...


async def _spawn(state: MpeState) -> None:
    await state.mpe.spawn(state.kernel)


async def _join(state: MpeState) -> None:
    await state.mpe.join()


SPAWN: Final = Step("setup", on_mpe=_spawn, uses=_SPAWN_AND_JOIN)
JOIN: Final = Step("finish", on_mpe=_join, uses=_SPAWN_AND_JOIN, ends_kernel=True)

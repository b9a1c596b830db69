"""An algorithm is declared once, as lists of steps. Both engines follow them.

A step starts with all cores released together, buffers empty and arbiters reset, and ends at a
barrier. So its cost depends on nothing but the machine, the settings and one small number.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Final

from hpga.algorithms.state import MpeState
from swsim import Machine, Ops
from swsim.machine.pricing import Cost, price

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
    "spawn",
    "finish",
)
RARE_PHASES: Final = ("swap", "spawn")
"""Results list these only if the run has such steps."""


class Stage(Enum):
    """The lists of steps that make up an algorithm."""

    START = auto()
    SETUP = auto()
    GENERATION = auto()
    EMIGRATE = auto()
    """Followed once for each migrant that leaves. Puts its record in the MPE's `emigrant`."""
    SWAP_OUT = auto()
    """Like SWAP_IN, empty unless islands must leave the LDM between generations."""
    SWAP_IN = auto()
    IMMIGRATE = auto()
    """Followed once for each migrant that has arrived. Takes the MPE's `immigrant`."""
    FINISH = auto()
    STOP = auto()

    @property
    def is_per_core_group(self) -> bool:
        """Whether islands that share a core group pay for it once between them."""
        return self in (Stage.START, Stage.STOP)


# What islands do with no word from each other.
Superstep = tuple[Stage, ...]


CPE: Final = ("cpe.",)
MPE: Final = ("mpe.",)
BUSES: Final = ("regbus.", "cpe.vector_", "cpe.int_op_cycles")
MEMORY: Final = ("dma.", "memory.", "clock_hz", "cpe.vector_bytes", "mpe.flag_cycles")
_SPAWN_AND_JOIN: Final = ("mpe.spawn_join_cycles", "memory.bytes")


@dataclass(frozen=True, eq=False)
class Step:
    """One step, as programs for the simulated cores and as a function of whole islands.

    What its cost depends on is named by a *fact*: a small whole number about an island, which
    the cores hold in `facts` and the fast engine logs as a work record.
    """

    phase: str
    on_cpe: Callable[[Any], Awaitable[int | None]] | None = None
    on_batch: Callable[[Any], None] | None = None
    """None where the step only moves data, which the fast engine reads in place."""
    on_mpe: Callable[[Any], Awaitable[int | None]] | None = None
    only_if: str | None = None
    """The fact that must be non-zero, or else the step is skipped."""
    key: str | None = None
    """The fact that the cost of a shared step depends on. In a migration it has one a turn."""
    first_turn: int = 0
    """In a migration, the step is skipped for this many migrants."""
    count: "Count | None" = None
    uses: tuple[str, ...] = ("",)
    """How the keys begin of the machine parameters that can change its cost, barriers aside.

    A sweep times the step again only where one of these differs.
    """
    evaluates: bool = False
    """Whether the objective's cost bears on this one."""
    starts_kernel: bool = False
    ends_kernel: bool = False

    def cost_per_count(self, machine: Machine) -> Cost:
        """What each unit of a local step's count adds, on the kind of core that runs the step."""
        each = self.count.each if self.count else Cost(0)
        if isinstance(each, Cost):
            return each
        return price(each, machine, "cpe" if self.on_cpe else "mpe")


@dataclass(frozen=True)
class Count:
    """Makes a step local: its program returns a count, and pays `each` that many times."""

    fact: str
    """Holds the largest count in the island, which is the one that sets the step's length."""
    each: Ops | Cost


async def _spawn(state: MpeState) -> None:
    await state.mpe.spawn(state.kernel)


async def _join(state: MpeState) -> None:
    await state.mpe.join()


SPAWN: Final = Step("setup", on_mpe=_spawn, uses=_SPAWN_AND_JOIN, starts_kernel=True)
JOIN: Final = Step("finish", on_mpe=_join, uses=_SPAWN_AND_JOIN, ends_kernel=True)

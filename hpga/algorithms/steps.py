"""An algorithm is declared once, as lists of steps. Both engines follow them.

A step starts with all cores released together, buffers empty and arbiters reset, and ends at a
barrier. So its cost depends on nothing but the machine, the settings and one small number.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Final

from hpga.algorithms.plan import Plan
from hpga.algorithms.state import CoreState, MpeState
from hpga.evolution.rules import EXTREME
from swsim import Cpe, Mpe
from swsim.internal import Kernel

if TYPE_CHECKING:  # It loads Numba.
    from hpga.algorithms.arrays import Batch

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
    """Spawns the kernel, if there is one. STOP joins it."""
    SETUP = auto()
    """Makes and evaluates the random generation."""
    GENERATION = auto()
    EMIGRATE = auto()
    """Followed once for each migrant that leaves. Puts its record in the MPE's `emigrant`."""
    SWAP_OUT = auto()
    """Like SWAP_IN, empty unless islands must leave the LDM between generations."""
    SWAP_IN = auto()
    IMMIGRATE = auto()
    """Followed once for each migrant that has arrived. Takes the MPE's `immigrant`."""
    FINISH = auto()
    """Puts the final population in main memory."""
    STOP = auto()

    @property
    def is_per_core_group(self) -> bool:
        """Whether islands that share a core group pay for it once between them."""
        return self in (Stage.START, Stage.STOP)


# What islands do with no word from each other.
Superstep = tuple[Stage, ...]


@dataclass(frozen=True, eq=False)
class Step:
    """One step, as programs for the simulated cores and as a function of whole islands.

    What its cost depends on is named by a *fact*: a small whole number about an island, which
    the cores hold in `facts` and the fast engine logs as a work record. The programs identify the
    step in the cache of costs, so they must be plain functions: not closures or partials.
    """

    phase: str
    """The one of PHASES that its cycles count towards."""
    on_cpe: Callable[[Any], Awaitable[None]] | None = None
    """What every CPE runs, given its own state."""
    on_batch: Callable[[Any], None] | None = None
    """The same work on a `Batch`. None if it only moves data, which a batch reads in place."""
    on_mpe: Callable[[Any], Awaitable[None]] | None = None
    """What the MPE runs, given its own state."""
    only_if: str | None = None
    """The fact that must be non-zero, or else the step is skipped."""
    key: str | None = None
    """The fact for each value of which the step is timed. In a migration, each turn has its own."""
    first_turn: int = 0
    """In a migration, the step is skipped for this many migrants."""
    count: "Count | None" = None
    after: "Step | None" = None
    """An earlier step of the run, without which this one cannot be timed."""
    starts_kernel: bool = False
    ends_kernel: bool = False
    ends_at_barrier: bool = True


@dataclass(frozen=True)
class Count:
    """Work that varies by core. The step's program does it, unless its island is only timed."""

    fact: str
    """Holds the largest count in the island, which is the one that sets the step's length."""
    each: Step
    """In which the first of the same kind of core does that work once, and no other waits."""


@dataclass(frozen=True, eq=False)
class Algorithm:
    """All that an engine needs to run a plan: the steps, and the state that they work on."""

    plan: Plan
    steps: Mapping[Stage, tuple[Step, ...]]
    """For every stage, even if it has none."""
    batch_type: "type[Batch]"
    """The class of what each `on_batch` takes."""
    mpe_state: Callable[[Mpe, Kernel, int | None], MpeState]
    """Makes what each `on_mpe` takes, given the kernel to spawn and the island's number."""
    cpe_state: Callable[[Cpe, Any], CoreState] = lambda _cpe, _mpe_state: CoreState()
    """Makes what each `on_cpe` takes, given the MPE's state. It is called at every spawn."""


def first_turn_for(choice: int) -> int:
    """The `first_turn` of a step that chooses migrants: a generation finds its extremes anyway."""
    return 1 if choice == EXTREME else 0


async def _spawn(state: MpeState) -> None:
    await state.mpe.spawn(state.kernel)


async def _join(state: MpeState) -> None:
    await state.mpe.join()


SPAWN: Final = Step("setup", on_mpe=_spawn, starts_kernel=True)
JOIN: Final = Step("finish", on_mpe=_join, ends_kernel=True)

"""Every setting of a run. The defaults are the paper's algorithm, read literally."""

from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from hpga.problems.settings import ProblemSettings
from hpga.settings.algorithms import ALGORITHMS, DEFAULT_ALGORITHM, check_algorithm
from hpga.settings.graphs import Topology, as_topology
from hpga.settings.limits import MAX_EVALUATIONS, MAX_GENERATIONS, MAX_ISLANDS, MAX_POPULATION
from hpga.settings.placement import Placement
from swkit.inputs.settings import Section
from swkit.inputs.units import AnyCase, Count, Duration, Real
from swkit.limits import MAX_THREADS
from swkit.storage.files import user_path
from swsim.internal import CoreKind

Probability = Annotated[Real, Field(ge=0, le=1)]
UserPath = Annotated[Path, AfterValidator(user_path)]


def _as_point(given: Any) -> Any:
    """From "1,2,3", a list or an array."""
    return given.split(",") if isinstance(given, str) else np.atleast_1d(given).tolist()


class Selection(Section):
    """How the roulette chooses parents."""

    weights: Annotated[Literal["reciprocal", "window"], AnyCase] = "reciprocal"
    """A neighbour's share of the roulette: 1 / (f - optimum), or the worst neighbour's f - f."""


class Crossover(Section):
    """How two parents make a child."""

    rate: Probability = 0.8
    """The chance that a child has two parents. Otherwise it copies the first."""
    kind: Annotated[Literal["one-point", "two-point", "uniform"], AnyCase] = "one-point"
    """Which bits come from the second parent: the tail, a stretch, or each by a coin."""


class Mutation(Section):
    """How bits are flipped, and when."""

    rate: Probability = 0.005
    """The chance that a unit has one bit flipped."""
    per: Annotated[Literal["individual", "gene", "bit"], AnyCase] = "individual"
    """The unit."""
    when: Annotated[Literal["after", "before"], AnyCase] = "after"
    """Whether the winner mutates after the comparison with the child, or the child before it."""


class Operators(Section):
    """The user's own functions on real numbers, each as FILE.py:NAME."""

    selection: str | None = None
    """Chooses a parent among the neighbours."""
    crossover: str | None = None
    """Makes a child of two parents."""
    mutation: str | None = None
    """Changes that child."""
    update: str | None = None
    """Makes the child from the cell and its neighbours, in place of the other three."""


class Migration(Section):
    """Which individuals move between which islands, and when."""

    topology: Annotated[Topology, BeforeValidator(as_topology)] = "ring"
    """Who sends to whom: a name, a list of [source, target] pairs, or a NetworkX graph."""
    every: Annotated[Count, Field(ge=1, le=MAX_GENERATIONS)] = 1
    """Generations from one migration to the next."""
    size: Annotated[Count, Field(ge=1)] = 1
    """Individuals that an island copies to each of its targets."""
    probability: Probability = 1.0
    """The chance that an island sends, when a migration is due."""
    emigrants: Annotated[Literal["best", "proportional", "random"], AnyCase] = "best"
    """Who is copied. `proportional` goes by the roulette's weights."""
    replace: Annotated[Literal["worst", "proportional", "random"], AnyCase] = "worst"
    """Who makes room. `proportional` goes by the distance above the island's best value."""
    mode: Annotated[Literal["parallel", "sequential", "master"], AnyCase] = "parallel"
    """Islands send at once, or in turn, or a master holds them all. It changes only cycles."""


class Offload(Section):
    """How `master-slave` shares out its evaluations. These change only cycles."""

    core_groups: Annotated[Count, Field(ge=1)] = 1
    """Core groups that evaluate for each island: its own, and those after it."""
    items_per_task: Annotated[Count, Field(ge=1, le=MAX_POPULATION)] = 1
    """Individuals that a CPE, or a team of them, takes at a time."""
    cpes_per_item: Annotated[Count, Field(ge=1)] = 1
    """CPEs in a team, which divide each individual's genes between them."""


class Settings(ProblemSettings):
    """All that decides a result."""

    islands: Annotated[Count, Field(ge=1, le=MAX_ISLANDS)] = 16
    """Islands, each with a population of its own."""
    population: Annotated[Count, Field(ge=2, le=MAX_POPULATION)] | None = None
    """Individuals on each island. The default is one for every CPE of a core group."""
    core_groups: Annotated[Count, Field(ge=1)] | None = None
    """Simulated core groups. With fewer than the islands need, they take turns."""
    generations: Annotated[Count, Field(ge=0, le=MAX_GENERATIONS)] = 2000
    """Generations after the random one."""
    max_evaluations: Annotated[Count, Field(ge=1, le=MAX_EVALUATIONS)] | None = None
    """End before a generation that could pass so many evaluations, on all islands together."""
    x0: Annotated[tuple[Real, ...], BeforeValidator(_as_point)] | None = None
    """A point that replaces the first individual of the random generation."""
    target: Real | None = None
    """End with the first generation whose best value is at most this."""
    seed: Annotated[Count, Field(ge=0, lt=2**63)] = 1
    """Picks the random numbers. Equal settings give equal results."""
    engine: Annotated[Literal["fast", "packet"], AnyCase] = "fast"
    """`packet` simulates every packet of every generation. `fast` gives the same result."""
    algorithm: Annotated[str, BeforeValidator(check_algorithm), AnyCase] = Field(
        default=DEFAULT_ALGORITHM,
        description=" ".join(f"`{name}` is {each.summary}." for name, each in ALGORITHMS.items()),
    )
    preset: Annotated[Literal["paper", "tuned"], AnyCase] = "paper"
    """The defaults that the other settings start from."""
    neighborhood: Annotated[
        Literal["von-neumann", "cross", "moore", "diamond", "compact"], AnyCase
    ] = "moore"
    """The 4, 8, 8, 12 or 24 cells that a cell may mate with."""
    torus: bool = False
    """Whether neighbourhoods wrap round the edges of the mesh."""
    encoding: Annotated[Literal["binary", "gray"], AnyCase] = "binary"
    """How a gene's bits spell a number."""
    decoder: Annotated[Literal["exact", "as-printed"], AnyCase] = "exact"
    """`as-printed` has the paper's misprint, and reaches only the lower half of each range."""
    bits_per_gene: Annotated[Count, Field(ge=2, le=32)] = 18
    """Bits for each variable."""
    wire: Annotated[Literal["byte-per-bit", "packed"], AnyCase] = "byte-per-bit"
    """How chromosomes lie in the LDM and travel. It changes cycles, and not the evolution."""
    exchange: Annotated[Literal["registers", "memory"], AnyCase] = "registers"
    """Whether neighbours come over the register buses or by DMA. It too changes only cycles."""
    spawn: Annotated[Literal["once", "every-generation"], AnyCase] = "once"
    """How often the cellular kernel is spawned. It too changes only cycles."""
    selection: Selection = Selection()
    crossover: Crossover = Crossover()
    mutation: Mutation = Mutation()
    operators: Operators = Operators()
    own_operators: Any = Field(default={}, exclude=True, repr=False)
    """The functions themselves, by role. They are never stored."""
    migration: Migration = Migration()
    offload: Offload = Offload()

    @property
    def individuals(self) -> int:
        """The number on each island: `population`, or else its default."""
        return self.population or self.machine.mesh.size

    @property
    def evaluating_core(self) -> CoreKind:
        """That of the algorithm."""
        return ALGORITHMS[self.algorithm].evaluating_core

    @property
    def migrates(self) -> bool:
        """Whether there are several islands, and they are not isolated."""
        return self.islands > 1 and self.migration.topology != "isolated"

    @property
    def placement(self) -> Placement:
        """Which simulated core groups run which islands."""
        width = self.offload.core_groups
        return Placement(self.islands, self.core_groups or self.islands * width, width)


class HostOptions(Section):
    """How the run is hosted and saved. None of this changes a result."""

    threads: Annotated[Count, Field(ge=1, le=MAX_THREADS)] | None = None
    """Threads for each process of the fast engine. The default is its share of the CPUs."""
    out: UserPath | None = None
    """A folder for the result and the checkpoint."""
    overwrite: bool = False
    """Replace a result that is already there."""
    save_population: bool = False
    """Keep the final population too, as population.npz."""
    checkpoint_every: Annotated[Count, Field(ge=1)] | None = None
    """Generations between checkpoints in `out`. By default they go by the host's time."""
    resume: bool = False
    """Continue from the checkpoint in `out` if there is one, and start otherwise."""
    max_wall: Duration | None = None
    """Stop, and save, after this much host time."""
    trace: Annotated[bool | UserPath, Field(union_mode="left_to_right")] = False
    """Find the critical path, and write a trace: to this file, or to trace.json in `out`."""
    trace_cores: Any = None
    """The cores in that file. The default is core group 0, and every MPE."""
    trace_window: Any = None
    """The cycles in that file, as START:END."""
    trace_limit: Any = None
    """The size at which that file ends."""

"""Every setting of a run. The defaults are the paper's algorithm, read literally."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from hpga.problems.catalog import canonical_name
from hpga.settings.placement import Placement
from swsim.machine.description import Machine
from swsim.support.settings import Section
from swsim.support.units import Count, Duration, Real


def _fold(word: object) -> object:
    return word.strip().lower().replace("_", "-") if isinstance(word, str) else word


AnyCase = BeforeValidator(_fold)
Probability = Annotated[Real, Field(ge=0, le=1)]


class Selection(Section):
    weights: Annotated[Literal["reciprocal", "window"], AnyCase] = "reciprocal"
    """A neighbour's share of the roulette: 1 / (f - optimum), or the worst neighbour's f - f."""


class Crossover(Section):
    rate: Probability = 0.8
    """The chance that a child has two parents. Otherwise it copies the first."""


class Mutation(Section):
    rate: Probability = 0.005
    """The chance that a unit has one bit flipped."""
    per: Annotated[Literal["individual", "gene", "bit"], AnyCase] = "individual"
    """The unit."""


class Migration(Section):
    topology: Annotated[Literal["ring", "isolated"], AnyCase] = "ring"
    """Where each island's best is copied to, over the worst there."""
    every: Annotated[Count, Field(ge=1)] = 1
    """Generations from one migration to the next."""


class Settings(Section):
    """All that decides a result."""

    problem: Annotated[str, AfterValidator(canonical_name)] = "cec2013:1"
    """The function to minimise. `hpga problems` lists them."""
    dim: Annotated[Count, Field(ge=1)] = 100
    """The number of variables."""
    islands: Annotated[Count, Field(ge=1)] = 16
    """Islands, each with one individual for every CPE of a core group."""
    core_groups: Annotated[Count, Field(ge=1)] | None = None
    """Simulated core groups. With fewer than one for each island, islands take turns."""
    generations: Annotated[Count, Field(ge=0, le=10**8)] = 2000
    """Generations after the random one."""
    seed: Annotated[Count, Field(ge=0, lt=2**63)] = 1
    """Picks the random numbers. Equal settings give equal results."""
    engine: Annotated[Literal["fast", "packet"], AnyCase] = "fast"
    """`packet` simulates every packet of every generation. `fast` gives the same result."""
    algorithm: Annotated[Literal["cellular"], AnyCase] = "cellular"
    """`cellular` is the paper's Algorithm 2."""
    preset: Annotated[Literal["paper"], AnyCase] = "paper"
    """The defaults that the other settings start from."""
    neighborhood: Annotated[Literal["moore", "von-neumann"], AnyCase] = "moore"
    """The eight cells around a cell, or the four beside it."""
    bits_per_gene: Annotated[Count, Field(ge=2, le=32)] = 18
    """Bits for each variable."""
    wire: Annotated[Literal["byte-per-bit", "packed"], AnyCase] = "byte-per-bit"
    """How chromosomes lie in the LDM and travel. It changes cycles, and not the evolution."""
    exchange: Annotated[Literal["registers", "memory"], AnyCase] = "registers"
    """Whether neighbours come over the register buses or by DMA. It too changes only cycles."""
    selection: Selection = Selection()
    crossover: Crossover = Crossover()
    mutation: Mutation = Mutation()
    migration: Migration = Migration()
    machine: Machine = Field(repr=False)

    @property
    def placement(self) -> Placement:
        return Placement(self.islands, self.core_groups or self.islands)


class HostOptions(Section):
    """How the run is hosted and saved. None of this changes a result."""

    threads: Annotated[Count, Field(ge=1, le=4096)] | None = None
    """Threads for each process of the fast engine. The default is its share of the CPUs."""
    out: Path | None = None
    """A folder for the result and the checkpoint."""
    overwrite: bool = False
    """Replace a result that is already there."""
    save_population: bool = False
    """Keep the final population too, as population.npz."""
    checkpoint_every: Annotated[Count, Field(ge=1)] | None = None
    """Generations between checkpoints in `out`. One is always saved when the run ends or stops."""
    resume: bool = False
    """Continue from the checkpoint in `out` if there is one, and start otherwise."""
    max_wall: Duration | None = None
    """Stop, and save, after this much host time."""
    trace: Annotated[bool | Path, Field(union_mode="left_to_right")] = False
    """Find the critical path, and write a trace: to this file, or to trace.json in `out`."""
    trace_cores: Any = None
    """The cores in that file. The default is core group 0, and every MPE."""
    trace_window: Any = None
    """The cycles in that file, as START:END."""
    trace_limit: Any = None
    """The size at which that file ends."""

"""The result of a run. `host` is the only part that may differ between equal runs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Final, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, PlainValidator

from hpga.settings.model import Settings
from swkit.host.stopping import Reason
from swkit.storage.results import Record
from swsim.internal import (
    PACKET_COUNTERS,
    CriticalPath,
    Cycles,
    CyclesByCause,
    Energy,
    Limit,
    Versioned,
)

# JSON has null for a number that is not finite.
Value = Annotated[float, BeforeValidator(lambda value: math.nan if value is None else value)]
Point = Annotated[
    NDArray[np.float64],
    PlainValidator(lambda values: np.array(values, np.float64)),
    PlainSerializer(np.ndarray.tolist, return_type=list[float]),
]

HISTORY_COLUMNS: Final = np.dtype(
    [
        ("generation", np.int64),
        ("evaluations", np.int64),
        ("cycles", np.int64),
        ("simulated_seconds", np.float64),
        ("best_value", np.float64),
        ("mean_value", np.float64),
    ]
)


class Best(Record):
    """The best that any island has ever seen."""

    value: Value
    error: float | None
    """How far above the optimum, where that is known."""
    x: Point = Field(repr=False)

    def __eq__(self, other: object) -> bool:
        """One NaN equals another here, so that equal runs have equal bests."""
        if not isinstance(other, Best):
            return NotImplemented
        mine, theirs = ([each.value, *each.x] for each in (self, other))
        return np.array_equal(mine, theirs, equal_nan=True) and str(self.error) == str(other.error)


class ModelChange(Record):
    """A run was resumed by a release whose timing model is not that of its checkpoint."""

    generation: int
    """The first that the newer model timed."""
    from_version: int
    to_version: int


class SampledCost(Record):
    """What an objective in C took on a simulated core, at random points of the box."""

    core: Literal["cpe", "mpe"]
    points: int
    least_cycles: int
    mean_cycles: float
    most_cycles: int
    charged_cycles: int
    """For each evaluation: the mean, and the expected wait for the slowest core."""
    cores_in_step: int
    """How many evaluate side by side."""
    ldm_accesses: int
    """In a mean evaluation."""


class ProblemFacts(Record):
    """What a report needs to know of the problem, so that it need not load it."""

    title: str
    cost_is_assumed: bool
    """Whether the cost of an evaluation is a placeholder, since none was declared."""
    data_bytes: int = 0
    """Of the constant data of the user's objective, in whole rows. 0 for C on the MPE."""
    sampled_cost: SampledCost | None = None
    """Only of an objective in C."""


class Counts(Record):
    """Sums over all islands."""

    evaluations: int
    nan_evaluations: int
    """Those that gave NaN, which ranks last."""
    exchange_packets: int
    """As delivered to neighbours. Relay hops are not counted."""
    migrants: int
    """As sent. An island that gets more than half its size keeps the best."""


def _with_every_bus(packets: Mapping[str, list[int]]) -> dict[str, list[int]]:
    """A result that is older than a bus sent nothing on it."""
    cpes = max(map(len, packets.values()), default=0)
    return {**{bus: [0] * cpes for bus in PACKET_COUNTERS}, **packets}


class Ledgers(Record):
    """Cycles by cause, summed over all core groups. One that has finished is idle."""

    mpe: CyclesByCause
    cpes: Sequence[CyclesByCause]
    """By CPE id. Each, like the MPE's, sums to the total times the number of core groups."""
    packets_sent: Annotated[Mapping[str, list[int]], AfterValidator(_with_every_bus)]
    """By register bus and CPE id. Every hop counts, and a broadcast counts once."""


class RoutineCycles(Record):
    """What a function of C took, with all that was inlined into it, summed over all cores."""

    core: Literal["cpe", "mpe"]
    function: str
    cycles: int
    by_cause: Mapping[str, int]
    """Only the causes that it had."""
    instructions: int


class Host(Record):
    """What ran the simulation, and how long it took. Equal runs may differ in this."""

    seconds: float
    """Wall time of the evolution loop, with its pricing. Start-up times the steps beforehand."""
    ranks: int
    threads: int
    """On the first rank."""


@dataclass(frozen=True, eq=False)
class Population:
    """The individuals of the last generation."""

    genes: NDArray[Any]
    """By island, cell and gene."""
    fitness: NDArray[np.float64]
    """By island and cell."""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Population):
            return NotImplemented
        is_same_fitness = np.array_equal(self.fitness, other.fitness, equal_nan=True)
        return is_same_fitness and np.array_equal(self.genes, other.genes)


@dataclass(frozen=True, eq=False)
class Progress:
    """What a `callback` is given after each generation, with SciPy's names."""

    x: NDArray[np.float64]
    fun: float
    nit: int
    nfev: int


def gene_bytes(island: NDArray[Any]) -> bytes:
    """One island's genes as little-endian 64-bit words, as `population_sha256` hashes them."""
    return island.astype("<f8" if island.dtype.kind == "f" else "<u8").tobytes()


class Result(Versioned, arbitrary_types_allowed=True):
    """What `hpga.run`, `minimize`, `resume` and `load` return.

    It cannot be changed, and a notebook displays a summary of it. Its fields, but for `history` and
    `population`, are the keys of `to_json()`. Two results are equal if they differ only in `host`,
    `critical_path` or `population`.
    """

    model_changes: list[ModelChange] = Field(default=[], repr=False)
    """Empty if `model_version` timed every generation."""
    generations: int
    """How many are done."""
    stopped: Reason | None = None
    """Why the run stopped short of the generations in its settings, if it did."""
    reached_target: bool | None
    """None without a target."""
    problem: ProblemFacts
    best: Best
    population_sha256: str
    """A digest of the final genes, by which to tell whether two runs evolved alike."""
    cycles: Cycles
    simulated_seconds: float
    counts: Counts
    counters: Mapping[str, int] = Field(default={}, repr=False)
    """What happened on the machine. A counter that is newer than the run's start is absent."""
    utilisation: Mapping[str, float] = Field(default={}, repr=False)
    """For each kind of shared resource that was used: the share of the total for which the busiest
    in each step was busy, on the mean island. Empty if an older release began the run."""
    limit: Limit | None = Field(default=None, repr=False)
    """None if no part of the hardware held the run up for long, or if `utilisation` is empty."""
    energy: Energy | None = Field(default=None, repr=False)
    """None if a release that did not count it timed any of the run."""
    area_mm2: float | None = Field(default=None, repr=False)
    """Of one chip. None if the result is older than this key."""
    routines: Sequence[RoutineCycles] = Field(default=(), repr=False)
    """The longest first. Empty if another timing model began the run."""
    notes: Sequence[str] = Field(default=(), repr=False)
    """Sentences on anything of the machine that the run could not use as it stands."""
    host: Host
    ldm_bytes: Mapping[str, int] = Field(repr=False)
    """What each CPE keeps in its LDM."""
    ledgers: Ledgers = Field(repr=False)
    critical_path: CriticalPath | None = Field(default=None, repr=False)
    """Only of a traced run."""
    settings: Settings = Field(repr=False)
    history: Annotated[NDArray[np.void], PlainValidator(np.asarray)] = Field(
        default_factory=lambda: np.zeros(0, HISTORY_COLUMNS), exclude=True, repr=False
    )
    """A row for each generation from 0, with the columns of history.csv. Empty within a study."""
    population: Annotated[Population | None, PlainValidator(lambda kept: kept)] = Field(
        default=None, exclude=True, repr=False
    )
    """Only with `save_population`, and under MPI only on the first rank."""

    @property
    def x(self) -> NDArray[np.float64]:
        """The best point found, as SciPy names it."""
        return self.best.x

    @property
    def fun(self) -> float:
        """The objective's value at `x`."""
        return self.best.value

    @property
    def nfev(self) -> int:
        """The number of evaluations of the objective, on all islands."""
        return self.counts.evaluations

    @property
    def nit(self) -> int:
        """The generations that are done."""
        return self.generations

    @property
    def success(self) -> bool:
        """Whether it ended, found a value, and reached any target. It proves no optimum."""
        return not (self.stopped or self.reached_target is False) and self.fun < math.inf

    @property
    def message(self) -> str:
        """Why it ended."""
        if self.stopped:
            return f"Stopped by {self.stopped}."
        if not self.fun < math.inf:
            return "No point had a finite value."
        if self.reached_target:
            return "Reached the target."
        ending = "Spent max_evaluations" if ended_by_budget(self) else "Ran all the generations"
        return f"{ending}{' without reaching the target' if self.reached_target is False else ''}."

    def __eq__(self, other: object) -> bool:
        """Whether two runs gave the same result, however they were hosted or watched."""
        if not isinstance(other, Result):
            return NotImplemented
        return self._comparable() == other._comparable()

    def _repr_html_(self) -> str:
        from hpga.reports.profile import run_report

        return run_report(self)._overview_html()

    def _comparable(self) -> tuple[Any, ...]:
        return self.model_dump_json(exclude={"host", "critical_path"}), self.history.tobytes()


def ended_by_budget(result: Result) -> bool:
    """Whether it found a value, and `max_evaluations` then ended it short of any target."""
    settings, budget = result.settings, result.settings.max_evaluations
    if not budget or result.stopped or result.reached_target or not result.fun < math.inf:
        return False
    has_no_room = result.nfev + settings.islands * settings.individuals > budget
    return result.nit < settings.generations or has_no_room

"""The result of a run. `host` is the only part that may differ between equal runs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Final

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, PlainSerializer, PlainValidator

from hpga.settings.model import Settings
from swsim.records.results import CriticalPath, Cycles, Record
from swsim.support.stopping import Reason

FORMAT_VERSION: Final = 1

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


class ProblemFacts(Record):
    title: str
    cost_is_assumed: bool
    """Whether the cost of an evaluation is a guess, since none was declared."""


class Counts(Record):
    """Sums over all islands."""

    evaluations: int
    nan_evaluations: int
    """Those that gave NaN, which ranks last."""
    exchange_packets: int
    """As delivered to neighbours. Relay hops are not counted."""
    migrants: int
    """As sent. An island that gets more than half its size keeps the best."""


class Ledgers(Record):
    """Cycles by cause, summed over all core groups. One that has finished is idle."""

    mpe: Mapping[str, int]
    cpes: list[dict[str, int]]
    """By CPE id. Each, like the MPE's, sums to the total times the number of core groups."""
    packets_sent: Mapping[str, list[int]]
    """By register bus and CPE id. Every hop counts, and a broadcast counts once."""


class Host(Record):
    seconds: float
    """Wall time of the evolution loop, with its pricing. Start-up times the steps beforehand."""
    ranks: int
    threads: int
    """On the first rank."""


@dataclass(frozen=True)
class Population:
    genes: NDArray[Any]
    """By island, cell and gene."""
    fitness: NDArray[np.float64]


class Result(Record, arbitrary_types_allowed=True):
    format_version: int = FORMAT_VERSION
    generations: int
    """How many are done."""
    stopped: Reason | None = None
    """Why the run stopped short of the generations in its settings, if it did."""
    reached_target: bool | None
    """None without a target."""
    problem: ProblemFacts
    best: Best
    population_sha256: str
    cycles: Cycles
    simulated_seconds: float
    counts: Counts
    host: Host
    ldm_bytes: Mapping[str, int] = Field(repr=False)
    """What each CPE keeps in its LDM."""
    ledgers: Ledgers = Field(repr=False)
    critical_path: CriticalPath | None = Field(default=None, repr=False)
    """Only of a traced run."""
    settings: Settings = Field(repr=False)
    history: Annotated[NDArray[np.void], PlainValidator(np.asarray)] = Field(
        exclude=True, repr=False
    )
    """A row for each generation from 0, with the columns of history.csv."""
    population: Annotated[Population | None, PlainValidator(lambda kept: kept)] = Field(
        default=None, exclude=True, repr=False
    )
    """Only with `save_population`, and under MPI only on the first rank."""

    @property
    def x(self) -> NDArray[np.float64]:
        return self.best.x

    @property
    def fun(self) -> float:
        return self.best.value

    @property
    def nfev(self) -> int:
        return self.counts.evaluations

    def __eq__(self, other: object) -> bool:
        """Whether two runs gave the same result, however they were hosted or watched."""
        if not isinstance(other, Result):
            return NotImplemented
        return self._essence() == other._essence()

    def _repr_html_(self) -> str:
        from hpga.reports.profile import run_report

        return run_report(self)._overview_html()

    def _essence(self) -> tuple[Any, ...]:
        return self.model_dump_json(exclude={"host", "critical_path"}), self.history.tobytes()

"""What a study needs from the thing that it studies."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Final, Generic, Protocol, TypeVar

from swkit.errors import InputError, did_you_mean
from swkit.host.ranks import Ranks
from swkit.inputs.units import fold
from swsim.machine.description import Machine
from swsim.records.results import Cycles

Changes = Mapping[str, Any]
Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    number_format: str
    higher_is_better: bool = False


METRICS: Final = {
    metric.name: metric
    for metric in (
        Metric("cycles", "cycles", ",.0f"),
        Metric("seconds", "simulated seconds", ".5g"),
        Metric("evaluations-per-second", "evaluations a simulated second", ",.0f", True),
        Metric("seconds-to-target", "simulated seconds to the target", ".5g"),
    )
}


class Timed(Protocol):
    """A result of either package."""

    @property
    def cycles(self) -> Cycles: ...

    @property
    def model_version(self) -> int: ...

    def model_dump(self, *, mode: str) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Reading:
    result: Timed
    metrics: Mapping[str, float | None]
    """Those that apply. None is a target that was never reached."""
    work: Mapping[str, int | str]
    """Times can be compared directly only where this is equal."""
    evidence: Mapping[str, Any] = field(default_factory=dict)
    """Whatever lets its workload see, in a later process, that the user's code has changed."""


@dataclass(frozen=True)
class Failure:
    """Why a point has no reading."""

    message: str
    is_fault: bool = False
    """Whether the simulated program faulted. Otherwise the input was bad."""


Outcome = Reading | Failure


@dataclass(frozen=True)
class Case(Generic[Subject]):
    """One checked run."""

    subject: Subject
    machine: Machine
    fingerprint: str
    """Equal only for cases with equal readings."""
    family: str
    """Cases of one family are cheaper to run together."""
    alone_bytes: int
    """The host's memory that a process needs to run it."""
    joining_bytes: int = 0
    """What it adds to that of another of its family."""


class Workload(Protocol):
    """It must pickle, since other processes may run its cases."""

    @property
    def title(self) -> str: ...

    @property
    def metrics(self) -> Sequence[str]: ...

    def check_keys(self, keys: Iterable[str]) -> None: ...

    def is_text(self, key: str) -> bool:
        """Whether its values stay as typed, even if they look like numbers or ranges."""

    def seeds(self, repeats: int) -> tuple[str, Sequence[int]]:
        """The key that picks random numbers, and values for it."""

    def case(self, changes: Changes) -> Case[Any]:
        """Raises `InputError` if the changes cannot be run."""

    def run(self, cases: Sequence[Case[Any]], threads: int) -> list[Reading]: ...

    def load(self, stored: Mapping[str, Any]) -> Timed:
        """A result from its JSON, of any release. Raises `InputError` if it is none."""

    def still_holds(self, case: Case[Any], reading: Reading) -> bool:
        """Whether a reading from an earlier process is of the user's code as it is now."""

    def check_same_on(self, ranks: Ranks) -> None:
        """All ranks call this, and raise `InputError` unless they were given the same work."""


def choose_metric(name: str, offered: Iterable[str]) -> Metric:
    key = str(fold(name))
    if key not in METRICS:
        hint = did_you_mean(key, METRICS) or f" There are {', '.join(METRICS)}."
        raise InputError(f"no metric is called {name!r}.{hint}")
    if key not in (offered := list(offered)):
        if key == "seconds-to-target" and "evaluations-per-second" in offered:
            raise InputError("seconds-to-target needs the value to reach: add --target VALUE")
        raise InputError(f"{key} is a metric of optimisers. Here there are {', '.join(offered)}.")
    return METRICS[key]


def work_difference(work: Mapping[str, int | str], base: Mapping[str, int | str]) -> str | None:
    changes = [f"{key} {base[key]} -> {work[key]}" for key in base if work[key] != base[key]]
    return ", ".join(changes) or None

"""What a study needs from the thing that it studies."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from swkit.host.ranks import Ranks
from swsim.machine.description import Machine
from swsim.records.results import TimedResult
from swsim.records.studies import Metric

Changes = Mapping[str, Any]
Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Reading:
    """A result, with the figures by which a study compares it with others."""

    result: TimedResult
    metrics: Mapping[str, float | None]
    """The value of each metric, by name. None stands for a goal that was never reached."""
    work: Mapping[str, int | str]
    """The size of the job, such as its number of CPEs. Times compare only where it is equal."""
    evidence: Mapping[str, Any] = field(default_factory=dict)
    """Whatever lets its workload see, in a later process, that the user's code has changed."""
    unread: Sequence[str] = ()
    """The machine's parameters on which the run is known not to have depended."""
    search: Mapping[str, Any] = field(default_factory=dict)
    """If it minimised something: the `problem`, its `optimum` and any `target`, and three lists,
    the best `values` after so many `evaluations` and `seconds`."""


@dataclass(frozen=True)
class Failure:
    """Why a point has no reading."""

    message: str
    is_fault: bool = False
    """Whether the simulated program faulted. Otherwise the input was bad."""


Outcome = Reading | Failure


@dataclass(frozen=True)
class Case(Generic[Subject]):
    """One run of a study, checked and ready. `subject` is whatever its workload needs to run it."""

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
    result_type: type[Any] | None = None
    """The class of its result, where its workload has several."""


class Runnable(Protocol):
    """Something that a study can run again and again with changed settings.

    It must pickle, since other processes may run its cases.
    """

    result_type: ClassVar[type[Any]]
    """The class of its results, as which a journal restores them."""

    def case(self, changes: Changes) -> Case[Any]:
        """The run with these changes to the settings. Raises `InputError` if there can be none."""

    def run(self, cases: Sequence[Case[Any]], threads: int) -> list[Reading]:
        """A reading for each of `cases`, which are of one family.

        Raises `InputError` or `ProgramFault` if any of them fails.
        """

    def still_holds(self, case: Case[Any], reading: Reading) -> bool:
        """Whether a reading from an earlier process is of the user's code as it is now."""

    def check_same_on(self, ranks: Ranks) -> None:
        """All ranks call this, and raise `InputError` unless they were given the same work."""


class Workload(Runnable, Protocol):
    """One that a user can also sweep."""

    @property
    def title(self) -> str:
        """What is studied, for the head of a table."""

    def metric(self, name: str) -> Metric:
        """The metric that a user named. Raises `InputError` unless its readings will have it."""

    def check_keys(self, keys: Iterable[str]) -> None:
        """Raise `InputError` for the first of these keys that a study cannot vary."""

    def is_text(self, key: str) -> bool:
        """Whether the key's values stay as typed, even if they look like numbers or ranges."""

    def seeds(self, repeats: int) -> tuple[str, Sequence[int]]:
        """The key of the seed, and a value of it for each repeat."""


def work_difference(work: Mapping[str, int | str], base: Mapping[str, int | str]) -> str | None:
    """How `work` differs from `base`, as in "CPEs 64 -> 256". None if it does not."""
    changes = [f"{key} {base[key]} -> {work[key]}" for key in base if work[key] != base[key]]
    return ", ".join(changes) or None


def failing_status(result: object) -> int:
    """The status with which a C program reported a failure, or else 0."""
    return getattr(result, "exit_status", None) or 0

"""What sweeps, sensitivities and comparisons give."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from swkit.storage.results import Record
from swsim.machine.description import Status
from swsim.records.results import Versioned


class Metric(NamedTuple):
    """A figure by which a study compares runs."""

    name: str
    """As `--metric` takes it."""
    label: str
    """As a table or a sentence shows it."""
    number_format: str
    higher_is_better: bool = False


class Study(Versioned):
    """What sweeps, sensitivities and comparisons share. A notebook displays one as tables."""

    title: str
    metric: str
    """The name of the figure by which the runs are compared."""
    metric_spec: Metric = Field(exclude=True, repr=False)
    """How that figure is labelled and printed."""
    findings: list[str]
    """What the figures say, in sentences."""

    def _repr_html_(self) -> str:
        from swsim.reports.studies import study_html

        return study_html(self)


class Point(Record):
    """One run of a sweep. It has either a `result` or an `error`."""

    set: Mapping[str, Any]
    """The value of each key that the sweep varies."""
    value: float | None = None
    """Of the metric. None if the target was never reached."""
    work_differs: str | None = None
    """How its work differs from that of the first point, if it does."""
    unread: list[str] = Field(default=[])
    """The keys in `set` of machine parameters that this run never read."""
    result: Any = Field(default=None, repr=False)
    error: str | None = None
    is_fault: bool = Field(default=False, exclude=True, repr=False)
    """Whether the error is the simulated program's, and not one of input."""

    @model_serializer(mode="wrap")
    def _one_or_the_other(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        of_a_run = "result", "value", "work_differs", "unread"
        absent = ("error",) if self.error is None else of_a_run
        return {key: value for key, value in serialize(self).items() if key not in absent}


class Sweep(Study):
    """What `sweep` returns: a run for every point of a grid."""

    vary: Mapping[str, list[Any]]
    """The values along each axis."""
    repeats: int
    """How many consecutive points differ only in their seed."""
    flat: bool
    """Whether the metric moves by under 1% over the whole grid."""
    unread: list[str] = Field(default=[])
    """The varied keys that no point read."""
    no_effect: list[str] = Field(default=[])
    """The other axes along which neither the metric nor any cycle changed."""
    points: list[Point] = Field(repr=False)
    """In the grid's order, in which the last axis moves fastest."""


class Perturbation(Record):
    """The run with one parameter halved or doubled. For a switch, that is off or on."""

    setting: bool | int | float
    value: float | None = None
    change: float | None = None
    """Of the metric, relative to the base run."""
    work_differs: str | None = None
    error: str | None = None


class Effect(Record):
    """How the metric answers to one machine parameter, whose own value is `setting`."""

    key: str
    setting: bool | int | float
    status: Status
    effect: float
    """The larger of the two relative changes, without its sign."""
    halved: Perturbation
    doubled: Perturbation
    unread: bool = False
    """Whether the run never read the parameter, so that no value of it would have an effect."""

    @property
    def work_differs(self) -> bool:
        """Whether halving or doubling the parameter changes the work, and not only its time."""
        return bool(self.halved.work_differs or self.doubled.work_differs)


class Sensitivity(Study):
    """What `sensitivity` returns: the effect of each machine parameter on the metric."""

    value: float
    """The metric in the base run, in which nothing is changed."""
    assumed_range: tuple[float | None, float | None]
    """Lowest and highest, with every assumed parameter halved or doubled at once."""
    parameters: list[Effect] = Field(repr=False)
    """Largest effect first."""
    result: Any = Field(repr=False)
    """That of the base run."""


class ComparedResult(Record):
    """One result in a comparison."""

    name: str
    """Its folder, or else "result 2" and so on."""
    value: float | None
    """Of the metric. None if its target was never reached."""
    change: float | None
    """Relative to the first result: 0.1 is 10% more."""
    work_differs: str | None
    """How its work differs from that of the first result, if it does."""


class Comparison(Study):
    """What `compare` returns. Every list has one item for each result, in the order given."""

    results: list[ComparedResult]
    settings: Mapping[str, list[Any]]
    """Only those that differ."""
    cycles: Mapping[Literal["by_phase", "by_cause"], Mapping[str, list[float]]]

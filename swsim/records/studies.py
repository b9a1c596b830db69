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
        from swsim.reports.studies.tables import study_html

        return study_html(self)


class Point(Record):
    """One run of a sweep. It has either a `result` or an `error`."""

    set: Mapping[str, Any]
    """The value of each key that the sweep varies."""
    value: float | None = None
    """Of the first metric. None if the target was never reached."""
    values: Mapping[str, float | None] = Field(default={})
    """Of every metric and every limit, by name."""
    past_limits: list[str] = Field(default=[])
    """The metrics whose limits it is past. If one is the area, it was not simulated."""
    is_pareto: bool | None = None
    """Whether it is on the front. None in a sweep of one metric."""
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


class Band(NamedTuple):
    """The quartiles, over some runs, of their best so far."""

    places: list[float]
    low: list[float]
    middle: list[float]
    high: list[float]


class Quality(Record):
    """The answers that the repeats of one point found, by `error` or `best-value`."""

    set: Mapping[str, Any]
    problem: str = Field(exclude=True, repr=False)
    name: str = Field(exclude=True, repr=False)
    """These two are `set` in words: the keys that choose the problem, and the rest."""
    best: float
    median: float
    worst: float
    mean: float
    deviation: float | None
    p_value: float | None
    """Of a rank test against the first point with the same problem, corrected for their number."""
    verdict: Literal["better", "worse", "tied"] | None
    level: float
    """The same for all points of a problem: the target, or what most runs of each reach."""
    reached: int
    """How many runs did. The next three are the median cost of that, if most did."""
    evaluations: float | None
    cycles: float | None
    joules: float | None
    bands: Mapping[str, Band] = Field(exclude=True, repr=False)


class Sweep(Study):
    """What `sweep` returns: a run for every point of a grid."""

    vary: Mapping[str, list[Any]]
    """The values along each axis."""
    repeats: int
    """How many consecutive points differ only in their seed."""
    metrics: list[str] = Field(default=[])
    """All by which the points are compared. `metric` is the first."""
    limits: Mapping[str, float] = Field(default={})
    metric_specs: list[Metric] = Field(default=[], exclude=True, repr=False)
    """Of the `metrics`, and then of any others that have limits."""
    holds_across_ranges: Mapping[str, bool] = Field(default={})
    """For each metric, whether its best point stays so at the ends of the assumed prices' ranges.

    Empty if no price bears on the sweep.
    """
    not_priced: list[str] = Field(default=[])
    """In a sweep of energy or area, the parameters that differ and whose change costs neither."""
    flat: bool
    """Whether the metric moves by under 1% over the whole grid."""
    unread: list[str] = Field(default=[])
    """The varied keys that no point read."""
    no_effect: list[str] = Field(default=[])
    """The other axes along which neither the metric nor any cycle changed."""
    quality: list[Quality] = Field(default=[], repr=False)
    """Empty unless a metric is `error` or `best-value`."""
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
    joules: float | None = None
    """None if its release counted no energy."""
    area_mm2: float | None = None


class Comparison(Study):
    """What `compare` returns. Every list has one item for each result, in the order given."""

    results: list[ComparedResult]
    settings: Mapping[str, list[Any]]
    """Only those that differ."""
    cycles: Mapping[Literal["by_phase", "by_cause", "by_mpe_cause"], Mapping[str, list[float]]]
    """If only some results use CPEs, `by_cause` is the CPEs' in all, and the MPE's stand apart."""


class DesignRun(Record):
    """One workload on one design. It has either figures or an `error`."""

    speedup: float | None = None
    """The baseline's time over its own, for equal work."""
    energy_ratio: float | None = None
    """Its energy over the baseline's, for equal work."""
    watts: float | None = None
    node_watts: float | None = None
    work_differs: str | None = None
    error: str | None = None
    result: Any = Field(default=None, repr=False)


class DesignOutcome(Record):
    """All the workloads on one design. Its figures are None unless every one of them ran."""

    name: str
    set: Mapping[str, Any]
    area_mm2: float
    speedup: float | None = None
    """The geometric mean over the workloads, as is `energy_ratio`."""
    energy_ratio: float | None = None
    watts: float | None = None
    """The most of any workload, as is `node_watts`."""
    node_watts: float | None = None
    past_limits: list[str]
    is_pareto: bool
    """By speed-up, energy and area."""
    not_priced: list[str]
    """The parameters that it changes at no cost in area or standing power."""
    runs: Mapping[str, DesignRun] = Field(repr=False)
    """By workload. Empty if it was too large to be simulated."""


class DesignStudy(Study):
    """What `study` returns: several workloads on several designs."""

    baseline: str
    """The name of the first design, with which the others are compared."""
    workloads: Mapping[str, str]
    """What each one runs, by its name."""
    limits: Mapping[str, float]
    holds_across_ranges: Mapping[str, bool]
    """For `speedup` and `energy_ratio`, as in a `Sweep`."""
    designs: list[DesignOutcome] = Field(repr=False)

"""A grid of runs."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from statistics import fmean
from typing import TypeVar

from swkit.errors import InputError
from swkit.inputs.grid import Axes, keys_of, points_of
from swkit.limits import MAX_POINTS
from swsim.machine.area import AS_GIVEN, Factors, chip_mm2
from swsim.machine.description import Machine
from swsim.records.studies import Metric, Point, Sweep
from swsim.studies.metrics import AREA, priced_metrics
from swsim.studies.quality import QUALITY_METRICS, lack_of, qualities, quality_findings
from swsim.studies.runner import Runner
from swsim.studies.sweep_findings import (
    best_finding,
    caveats,
    is_flat,
    is_too_large,
    place_in_words,
    shape_findings,
)
from swsim.studies.tradeoffs import (
    Goals,
    Values,
    across_ranges,
    free_changes,
    front_finding,
    not_priced_finding,
)
from swsim.studies.unread import idle_findings, no_effect_axes, unread_everywhere, with_unread
from swsim.studies.wider_vectors import slower_with_wider_vectors
from swsim.studies.workload import (
    Changes,
    Failure,
    Outcome,
    Reading,
    Workload,
    failing_status,
    work_difference,
)

Run = TypeVar("Run")


def plan_sweep(workload: Workload, axes: Axes, repeats: int) -> list[Changes]:
    """The changes for each run of a sweep, with the repeats of a point in a row.

    Raises `InputError` for an unknown key, too many runs, or repeats that cannot have seeds.
    """
    workload.check_keys(keys_of(axes))
    if (runs := repeats * len(points := points_of(axes))) > MAX_POINTS:
        raise InputError(f"repeats = {repeats}: {runs:,} runs, and the limit is {MAX_POINTS:,}")
    if repeats == 1:
        return list(points)
    key, seeds = workload.seeds(repeats)
    if key in keys_of(axes):
        raise InputError(f"repeats set {key} themselves, so it cannot be varied too")
    return [point | {key: seed} for point in points for seed in seeds]


def run_sweep(workload: Workload, runner: Runner, axes: Axes, repeats: int, goals: Goals) -> Sweep:
    """Run every point, and put what they show into sentences. A failed point has its error."""
    plan, metric = plan_sweep(workload, axes, repeats), goals.metrics[0]
    too_large = _too_large(workload, plan, goals)
    ran = iter(runner.run([x for n, x in enumerate(plan) if n not in too_large], len(too_large)))
    outcomes = [
        Failure(f"not simulated: {goals.breach({AREA.name: chip_mm2(too_large[place])})}")
        if place in too_large
        else next(ran)
        for place in range(len(plan))
    ]
    outcomes = [
        Failure(lack) if isinstance(x, Reading) and (lack := lack_of(x, goals.shown)) else x
        for x in outcomes
    ]

    def priced(factors: Factors) -> list[Values]:
        runs = [
            {AREA.name: chip_mm2(too_large[place], factors)}
            if place in too_large
            else _values(outcome, goals, factors)
            for place, outcome in enumerate(outcomes)
        ]
        # A program that fails may have stopped early, and would seem the best.
        return [
            {} if any(failing_status(getattr(run, "result", None)) for run in group) else _mean(own)
            for group, own in zip(
                *(repeat_groups(x, repeats) for x in (outcomes, runs)), strict=True
            )
        ]

    means = priced(AS_GIVEN)
    front = set(goals.front(means)) if len(goals.metrics) > 1 else None
    work = next((outcome.work for outcome in outcomes if isinstance(outcome, Reading)), {})
    judged = next((each for each in goals.metrics if each in QUALITY_METRICS), None)
    if judged:  # Each problem is judged by itself.
        work = {key: size for key, size in work.items() if key not in ("problem", "dim")}
    quality = (
        qualities(plan[::repeats], repeat_groups(outcomes, repeats), axes, judged) if judged else []
    )
    points = [
        _point(changes, outcome, goals, work, means[place // repeats]).model_copy(
            update={"is_pareto": None if front is None else place // repeats in front}
        )
        for place, (changes, outcome) in enumerate(zip(plan, outcomes, strict=True))
    ]
    points = with_unread(points, outcomes, axes)
    unread = unread_everywhere(points, axes)
    no_effect = no_effect_axes(points, axes, unread)
    firsts, eligible = points[::repeats], goals.eligible(means)
    names = [place_in_words(point, axes) for point in firsts]
    measured = [(firsts[place], means[place][metric.name] or 0) for place in eligible]
    values = [mean for _, mean in measured]
    is_unreached = any(None in point.values.values() for point in points)
    flat = len(values) > 1 and not is_unreached and is_flat(values)
    moving = [name for name in axes if name not in no_effect and {*keys_of([name])} - {*unread}]
    holds, doubts = across_ranges(goals, names, priced) if len(firsts) > 1 else ({}, [])
    machines = [point.result.settings.machine for point in points if point.error is None]
    not_priced = list(
        dict.fromkeys(
            key for each in machines * goals.is_priced for key in free_changes(each, machines[0])
        )
    )
    findings = [
        *idle_findings(points, axes, unread, no_effect),
        *(shape_findings(measured, axes, moving, metric, flat) if metric != judged else []),
        *(quality_findings(quality, judged, repeats) if judged else []),
        *(
            best_finding(firsts[best], means[best][other.name] or 0, axes, other)
            for other in goals.metrics[1:]
            if other != judged and (best := goals.best(means, other)) is not None
        ),
        *(
            [front_finding([names[n] for n in sorted(front)], len(names), goals.metrics)]
            if front
            else []
        ),
        *doubts,
        *not_priced_finding(not_priced),
        *slower_with_wider_vectors([each for each in points if not is_too_large(each)], axes),
        *dict.fromkeys(note for point in points for note in getattr(point.result, "notes", ())),
        *caveats(repeat_groups(points, repeats)),
    ]
    return Sweep(
        title=workload.title,
        metric=metric.name,
        metric_spec=metric,
        metrics=[each.name for each in goals.metrics],
        metric_specs=goals.shown,
        limits={each.name: bound for each, bound in goals.limits.items()},
        holds_across_ranges=holds,
        not_priced=not_priced,
        findings=findings,
        vary=axes,
        repeats=repeats,
        flat=flat,
        unread=unread,
        no_effect=no_effect,
        quality=quality,
        points=points,
    )


def _too_large(workload: Workload, plan: Sequence[Changes], goals: Goals) -> dict[int, Machine]:
    """By place in the plan."""
    found = {}
    for place, changes in enumerate(plan if AREA in goals.limits else ()):
        with suppress(InputError):  # Running it will say so.
            if goals.passed({AREA.name: chip_mm2(machine := workload.case(changes).machine)}):
                found[place] = machine
    return found


def _values(outcome: Outcome, goals: Goals, factors: Factors = AS_GIVEN) -> Values:
    if isinstance(outcome, Failure):
        return {}
    known = {**outcome.metrics, **(priced_metrics(outcome.result, factors) if factors else {})}
    return {metric.name: known[metric.name] for metric in goals.shown}


def _mean(repeats: Sequence[Values]) -> Values:
    """A metric has none if a repeat has none: a mean of the rest would flatter."""
    columns = {name: [each.get(name) for each in repeats] for name in repeats[0]}
    return {
        name: None if None in column else fmean(value or 0 for value in column)
        for name, column in columns.items()
    }


def _point(
    changes: Changes, outcome: Outcome, goals: Goals, work: Mapping[str, int | str], mean: Values
) -> Point:
    """Limits are judged on the `mean` of its repeats. `work` is that of the first that ran."""
    past = [metric.name for metric in goals.passed(mean)]
    if isinstance(outcome, Failure):
        return Point(
            set=changes,
            error=outcome.message,
            is_fault=outcome.is_fault,
            past_limits=past,
            values=mean if past else {},
        )
    return Point(
        set=changes,
        value=outcome.metrics[goals.metrics[0].name],
        values=_values(outcome, goals),
        past_limits=past,
        work_differs=work_difference(outcome.work, work),
        result=outcome.result,
    )


def repeat_groups(runs: Sequence[Run], repeats: int) -> list[Sequence[Run]]:
    """The runs in groups, each of which is the repeats of one point of the grid."""
    return [runs[first : first + repeats] for first in range(0, len(runs), repeats)]


def mean_of(repeats: Sequence[Point], metric: Metric) -> float | None:
    """None if a repeat has no value."""
    return _mean([point.values for point in repeats]).get(metric.name)

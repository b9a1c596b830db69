"""A grid of runs, and what it shows."""

from collections.abc import Sequence
from statistics import fmean
from typing import Final

from swkit.errors import InputError
from swkit.inputs.grid import Axes, axis_value, keys_of, points_of
from swkit.inputs.units import counted
from swkit.limits import MAX_POINTS
from swsim.records.bottleneck import bottleneck, longest_part
from swsim.records.resources import HOLDUPS
from swsim.records.studies import Metric, Point, Sweep
from swsim.studies.lines import lines_along, parameter_of
from swsim.studies.runner import Runner
from swsim.studies.unread import idle_findings, no_effect_axes, unread_everywhere, with_unread
from swsim.studies.wider_vectors import slower_with_wider_vectors
from swsim.studies.workload import Changes, Reading, Workload, failing_status, work_difference

FLAT_SPREAD: Final = 0.01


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


def run_sweep(runner: Runner, axes: Axes, repeats: int, metric: Metric) -> Sweep:
    """Run every point, and put what they show into sentences. A failed point has its error."""
    plan = plan_sweep(runner.workload, axes, repeats)
    outcomes = runner.run(plan)
    readings = [outcome for outcome in outcomes if isinstance(outcome, Reading)]
    points = [
        Point(
            set=changes,
            value=outcome.metrics[metric.name],
            work_differs=work_difference(outcome.work, readings[0].work),
            result=outcome.result,
        )
        if isinstance(outcome, Reading)
        else Point(set=changes, error=outcome.message, is_fault=outcome.is_fault)
        for changes, outcome in zip(plan, outcomes, strict=True)
    ]
    points = with_unread(points, outcomes, axes)
    unread = unread_everywhere(points, axes)
    no_effect = no_effect_axes(points, axes, unread)
    groups = repeat_groups(points, repeats)
    # A program that fails may have stopped early, and would seem the best.
    sound = [group for group in groups if not any(failing_status(run.result) for run in group)]
    means = [(group[0], mean_of(group)) for group in sound]
    measured = [(point, mean) for point, mean in means if mean is not None]
    values = [mean for _, mean in measured]
    unreached = sum(point.value is None and point.error is None for point in points)
    flat = len(values) > 1 and not unreached and _spread(values) < FLAT_SPREAD
    moving = [name for name in axes if name not in no_effect and {*keys_of([name])} - {*unread}]
    findings = [
        *idle_findings(points, axes, unread, no_effect),
        *_shape(measured, axes, moving, metric, flat),
        *slower_with_wider_vectors(points, axes),
        *dict.fromkeys(note for point in points for note in getattr(point.result, "notes", ())),
        *_caveats(points, unreached),
    ]
    return Sweep(
        title=runner.workload.title,
        metric=metric.name,
        metric_spec=metric,
        findings=findings,
        vary=axes,
        repeats=repeats,
        flat=flat,
        unread=unread,
        no_effect=no_effect,
        points=points,
    )


def repeat_groups(points: Sequence[Point], repeats: int) -> list[Sequence[Point]]:
    """The points in groups, each of which is the repeats of one setting."""
    return [points[first : first + repeats] for first in range(0, len(points), repeats)]


def mean_of(repeats: Sequence[Point]) -> float | None:
    """The mean of the metric, or None if a repeat has none: a mean of the rest would flatter."""
    values = [point.value for point in repeats if point.value is not None]
    return fmean(values) if len(values) == len(repeats) else None


def _spread(values: Sequence[float]) -> float:
    return (max(values) - min(values)) / (max(values) or 1)


def _shape(
    measured: Sequence[tuple[Point, float]],
    axes: Axes,
    moving: Sequence[str],
    metric: Metric,
    flat: bool,
) -> list[str]:
    """The `moving` axes are those that have any effect."""
    if not measured:
        return []
    values = [value for _, value in measured]
    best, value = (max if metric.higher_is_better else min)(measured, key=lambda pair: pair[1])
    if len(values) == 1:
        return [bottleneck(best.result)]
    if flat:
        moved = f"{metric.label} differ by {_spread(values):.2%} at most"
        return [f"The sweep is flat: {moved}.", bottleneck(best.result)]
    where = ", ".join(f"{name} = {axis_value(best.set, name)}" for name in axes)
    findings = [
        f"Best: {where}, with {value:{metric.number_format}} {metric.label} "
        f"({value / (values[0] or 1) - 1:+.1%} against the first point with a value).",
        f"There: {bottleneck(best.result)}".replace("There: T", "There, t"),
    ]
    means = [point.model_copy(update={"value": mean}) for point, mean in measured]
    for name in moving:
        lines = lines_along(name, means)
        spreads = [_spread([each.value or 0 for each in line]) for line in lines if len(line) > 1]
        if len(axes) > 1 and spreads and max(spreads) < FLAT_SPREAD:
            findings.append(f"The sweep is flat in {name}: it moves {max(spreads):.2%} at most.")
        else:
            line = next(line for line in lines if any(each.set == best.set for each in line))
            findings += _plateau(name, line, value)
    return findings


def _plateau(axis: str, line: Sequence[Point], best_value: float) -> list[str]:
    """Where the gain ends along the line through the best point, and what limits from there on."""
    if any(isinstance(axis_value(point.set, axis), str | bool) for point in line):
        return []
    rising = sorted(line, key=lambda point: axis_value(point.set, axis))
    for way, ordered in (("up", rising), ("down", rising[::-1])):
        is_near = [_spread([point.value or 0, best_value]) < FLAT_SPREAD for point in ordered]
        if not is_near[0] and is_near[-2:] == [True, True]:
            start = ordered[len(ordered) - is_near[::-1].index(False)]
            reason = _limit_beyond(ordered[-1], axis)
            return [
                f"From {axis} = {axis_value(start.set, axis)} {way}, the sweep gains under "
                f"{FLAT_SPREAD:.0%} more: {reason}."
            ]
    return []


def _limit_beyond(point: Point, axis: str) -> str:
    limit, cycles = point.result.limit, point.result.cycles
    is_another = limit and limit.key not in map(parameter_of, keys_of([axis]))
    if is_another and limit.cycles >= cycles.busiest_compute:
        return f"the limit is then {HOLDUPS[limit.name].words}, and {limit.key} would lift it"
    return longest_part(cycles).replace("The bottleneck is", "the bottleneck is then").rstrip(".")


def _caveats(points: Sequence[Point], unreached: int) -> list[str]:
    counts = {
        "could not be run": sum(point.error is not None for point in points),
        "exited with a status other than 0, and cannot be the best": sum(
            bool(failing_status(point.result)) for point in points
        ),
        "never reached the target": unreached,
        "did other work than the first, which the metric may not allow for": sum(
            point.work_differs is not None for point in points
        ),
    }
    return [f"{counted(count, 'point')} {what}." for what, count in counts.items() if count]

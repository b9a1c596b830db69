"""What a sweep shows, in sentences."""

from collections.abc import Callable, Sequence
from typing import Final

from swkit.inputs.grid import Axes, axis_value, keys_of
from swkit.inputs.units import counted
from swsim.records.bottleneck import bottleneck, longest_part
from swsim.records.resources import HOLDUPS
from swsim.records.studies import Metric, Point
from swsim.studies.lines import lines_along, parameter_of
from swsim.studies.metrics import AREA, PRICED_METRICS
from swsim.studies.workload import failing_status

FLAT_SPREAD: Final = 0.01


def is_too_large(point: Point) -> bool:
    """Whether it was left out for its area."""
    return AREA.name in point.past_limits


def is_flat(values: Sequence[float]) -> bool:
    """Whether they differ too little to matter."""
    return _spread(values) < FLAT_SPREAD


def place_in_words(point: Point, axes: Axes) -> str:
    """As in "a = 1, b = 2"."""
    return ", ".join(f"{name} = {axis_value(point.set, name)}" for name in axes)


def best_finding(best: Point, value: float, axes: Axes, metric: Metric, more: str = "") -> str:
    """`more` follows the value."""
    where, figure = place_in_words(best, axes), f"{value:{metric.number_format}} {metric.label}"
    differs = f" But its work differs: {best.work_differs}." if best.work_differs else ""
    title = f"Best in {metric.name}" if len(best.values) > 1 else "Best"
    return f"{title}: {where}, with {figure}{more}.{differs}"


def _spread(values: Sequence[float]) -> float:
    return (max(values) - min(values)) / (max(map(abs, values)) or 1)


def shape_findings(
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
    first = "the first point " + ("that is eligible" if len(best.values) > 1 else "with a value")
    gain = f" ({value / (values[0] or 1) - 1:+.1%} against {first})"
    findings = [
        best_finding(best, value, axes, metric, gain),
        f"There: {bottleneck(best.result)}".replace("There: T", "There, t"),
    ]
    means = [point.model_copy(update={"value": mean}) for point, mean in measured]
    for name in moving:
        lines = lines_along(name, means)
        spreads = [_spread([each.value or 0 for each in line]) for line in lines if len(line) > 1]
        if len(axes) > 1 and spreads and max(spreads) < FLAT_SPREAD:
            findings.append(f"The sweep is flat in {name}: it moves {max(spreads):.2%} at most.")
        elif metric not in PRICED_METRICS:  # What limits the time need not limit these.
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


def caveats(groups: Sequence[Sequence[Point]]) -> list[str]:
    """A group is the repeats of one point, which counts if any of them does."""
    tests: dict[str, Callable[[Point], object]] = {
        "could not be run": lambda run: run.error is not None and not is_too_large(run),
        "passed the limit of area, and went unsimulated": is_too_large,
        "passed a limit, and cannot be the best": lambda run: run.past_limits and run.error is None,
        "exited with a status other than 0, and cannot be the best": lambda run: failing_status(
            run.result
        ),
        "never reached the target": lambda run: run.error is None and None in run.values.values(),
        "did other work than the first, which the metric may not allow for": lambda run: (
            run.work_differs
        ),
    }
    findings = []
    for what, test in tests.items():
        if counts := [count for group in groups if (count := sum(map(bool, map(test, group))))]:
            runs = len(counts) * len(groups[0])
            some = f", in {sum(counts):,} of {runs:,} runs," if sum(counts) < runs else ""
            findings.append(f"{counted(len(counts), 'point')}{some} {what}.")
    return findings

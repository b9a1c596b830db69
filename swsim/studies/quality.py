"""How good the answers of a search are: statistics, a rank test, and the cost of equal quality."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, median, median_high, stdev
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from swkit.inputs.grid import Axes, axis_value, keys_of
from swkit.inputs.units import counted
from swsim.records.studies import Band, Metric, Quality, Sweep
from swsim.studies.workload import Outcome, Reading

ERROR: Final = Metric("error", "error", ".5g")
BEST_VALUE: Final = Metric("best-value", "best value", ".8g")
QUALITY_METRICS: Final = ERROR, BEST_VALUE
SOLVED: Final = 1e-8
"""The rules of CEC2013 count a smaller error as 0."""
SIGNIFICANCE: Final = 0.05
_OF_THE_PROBLEM: Final = ("problem", "dim", "bounds")
_BAND_POINTS: Final = 120
_MAX_NAMED: Final = 6


def lack_of(reading: Reading, metrics: Sequence[Metric]) -> str | None:
    """Why it has no figure for one of these, if that is a metric of quality."""
    if not {*metrics} & {*QUALITY_METRICS}:
        return None
    if reading.metrics[BEST_VALUE.name] is None:
        return "no point had a finite value"
    if ERROR in metrics and reading.metrics[ERROR.name] is None:
        return "the problem has no known optimum, and so no error: use the metric best-value"
    return None


def quality_metric(sweep: Sweep) -> Metric:
    """That by which its `quality` is judged."""
    return next(metric for metric in sweep.metric_specs if metric in QUALITY_METRICS)


def qualities(
    settings: Sequence[Mapping[str, Any]],
    groups: Sequence[Sequence[Outcome]],
    axes: Axes,
    metric: Metric,
) -> list[Quality]:
    """One for each point all of whose repeats ran. Only those of one problem are compared."""
    by_problem, problem_axes = defaultdict(list), _problem_axes(axes)
    for setting, group in zip(settings, groups, strict=True):
        runs = [run for run in group if isinstance(run, Reading)]
        if len(runs) == len(group):
            by_problem[runs[0].search["problem"]].append((setting, runs))
    found = []
    for rivals in by_problem.values():
        finals = [
            [_counted(run.metrics[metric.name], metric) for run in runs] for _, runs in rivals
        ]
        level, tests = _level([runs for _, runs in rivals], metric), _rank_tests(finals)
        for (setting, runs), values, (p_value, verdict) in zip(rivals, finals, tests, strict=True):
            costs = np.array([_cost_of(level, run, metric) for run in runs])
            medians = [None if math.isinf(x := median_high(each)) else x for each in costs.T]
            found.append(
                Quality(
                    set={key: setting[key] for key in keys_of(axes)},
                    problem=_words(setting, problem_axes),
                    name=_words(setting, [name for name in axes if name not in problem_axes]),
                    best=min(values),
                    median=median(values),
                    worst=max(values),
                    mean=fmean(values),
                    deviation=stdev(values) if len(values) > 1 else None,
                    p_value=p_value,
                    verdict=verdict,
                    level=level,
                    reached=int(np.isfinite(costs[:, 0]).sum()),
                    **dict(zip(("evaluations", "cycles", "joules"), medians, strict=True)),
                    bands={x: _band(runs, x, metric) for x in ("evaluations", "seconds")},
                )
            )
    return found


def quality_findings(found: Sequence[Quality], metric: Metric, repeats: int) -> list[str]:
    """With several problems, each setting's wins and losses."""
    if not (rivals := [each for each in found if each.problem == found[0].problem]):
        return []
    findings, label = [], f"median {metric.label}" if repeats > 1 else metric.label
    if len(rivals) == len(found):
        best = min(rivals, key=lambda each: each.median)
        findings.append(f"Best {label}: {best.name}, with {best.median:{metric.number_format}}.")
        priced = [each for each in rivals if each.cycles is not None]
        if len(priced) > 1:
            first, last = (f(priced, key=lambda each: each.cycles or 0) for f in (min, max))
            findings.append(
                f"To reach {first.level:{metric.number_format}}, {first.name} is the cheapest, "
                f"with {first.cycles:,.0f} cycles and {first.joules:.3g} J. {last.name} takes "
                f"{last.cycles:,.0f} and {last.joules:.3g} J."
            )
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for each in found:
        if each.verdict:
            tallies[each.name][each.verdict] += 1
    verdicts = []
    for name, tally in list(tallies.items())[:_MAX_NAMED]:
        counts = ", ".join(f"{verdict} on {count}" for verdict, count in sorted(tally.items()))
        in_all = f"{counts} of {counted(tally.total(), 'problem')}"
        verdicts.append(f"{name} is {next(iter(tally)) if len(rivals) == len(found) else in_all}")
    if verdicts:
        findings.append(f"By the rank test against {rivals[0].name}: {'; '.join(verdicts)}.")
    if repeats < 4 and len(rivals) > 1:
        findings.append(
            f"With {counted(repeats, 'run')} of each, no difference can be told from luck. "
            "CEC2013 asks for --repeats 51."
        )
    return findings


def _problem_axes(axes: Axes) -> list[str]:
    return [name for name in axes if {*keys_of([name])} & {*_OF_THE_PROBLEM}]


def _words(setting: Mapping[str, Any], axes: Sequence[str]) -> str:
    return ", ".join(f"{name} = {axis_value(setting, name)}" for name in axes)


def _counted(value: Any, metric: Metric) -> float:
    return 0.0 if metric == ERROR and value < SOLVED else float(value)


def _offset(run: Reading, metric: Metric) -> float:
    return float(run.search["optimum"]) if metric == ERROR else 0


def _level(groups: Sequence[Sequence[Reading]], metric: Metric) -> float:
    """The target, or else the best that most runs of every setting reach."""
    targets = {run.search["target"] for runs in groups for run in runs}
    if len(targets) == 1 and None not in targets:
        return float(targets.pop()) - _offset(groups[0][0], metric)
    level = max(median_high(run.metrics[metric.name] or 0 for run in runs) for runs in groups)
    return max(level, SOLVED) if metric == ERROR else level


def _curve(run: Reading, metric: Metric) -> NDArray[np.float64]:
    return np.array(run.search["values"], np.float64) - _offset(run, metric)


def _cost_of(level: float, run: Reading, metric: Metric) -> list[float]:
    """Evaluations, cycles, and joules at the run's mean power. Infinite if it never got there."""
    if not len(places := np.flatnonzero(_curve(run, metric) <= level)):
        return [math.inf] * 3
    result, seconds = run.result, run.search["seconds"][places[0]]
    assert result.energy
    cycles = round(seconds * result.settings.machine.clock_hz)
    return [run.search["evaluations"][places[0]], cycles, seconds * result.energy.watts]


def _rank_tests(finals: Sequence[Sequence[float]]) -> list[tuple[float | None, Any]]:
    """Mann and Whitney's, two-sided, of each against the first, with Holm's correction."""
    if len(finals[0]) < 2:
        return [(None, None)] * len(finals)
    from scipy.stats import mannwhitneyu  # It is slow to load.

    tests = [mannwhitneyu(values, finals[0]) for values in finals[1:]]
    raw = np.nan_to_num([test.pvalue for test in tests], nan=1)
    order, corrected = np.argsort(raw), np.zeros(len(raw))
    corrected[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1)).clip(max=1)
    sides = ["better" if 2 * test.statistic < len(finals[0]) ** 2 else "worse" for test in tests]
    return [(None, None)] + [
        (float(p), side if p < SIGNIFICANCE else "tied")
        for p, side in zip(corrected, sides, strict=True)
    ]


def _band(runs: Sequence[Reading], across: str, metric: Metric) -> Band:
    """A run that has ended keeps its last value."""
    first, last = (max(run.search[across][end] for run in runs) for end in (0, -1))
    places = np.geomspace(first, last, _BAND_POINTS).clip(first, last)
    curves = [
        _curve(run, metric)[np.searchsorted(run.search[across], places, "right") - 1]
        for run in runs
    ]
    return Band(places.tolist(), *np.quantile(curves, [0.25, 0.5, 0.75], axis=0).tolist())

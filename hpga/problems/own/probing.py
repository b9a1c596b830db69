"""Telling whether the user's function repeats its values, and whether it gave some stored ones.

A function cannot be compared by its text: it may carry data, or import its work. None of the calls
made here counts as an evaluation of the run.
"""

import warnings
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpga.problems.objective import Floats, Objective
from hpga.problems.own.calling import point_text

_PROBES: Final = 4
_MAX_RETRIED: Final = 16
# Another host's libraries may round differently.
_ROUNDING: Final = 1e-9
# A stored best is the luckiest of many draws of a noisy function, and three draws show little.
_NOISE_MARGIN: Final = 100


class Sample(NamedTuple):
    """Some points, as rows, with the values that an objective gave for them."""

    points: Floats
    values: Floats


class Difference(NamedTuple):
    """A point whose value is not what a sample says."""

    point: Floats
    expected: float
    found: float

    @property
    def where(self) -> str:
        """The words "at x = [...]", for a message."""
        return f"at x = {point_text(self.point)}"


def probe_points(objective: Objective) -> Floats:
    """A few legal points, the same for every objective over one box."""
    shape = _PROBES, objective.dim
    points = np.random.default_rng(0).uniform(objective.lower, objective.upper, shape)
    if objective.steps is not None:
        return np.where(objective.steps > 0, points.round(), points)
    return points


def probe(objective: Objective) -> Sample:
    """Evaluate the probe points. Warns if their values do not repeat, or depend on the batch."""
    points = probe_points(objective)
    first, second, alone = _evaluate_three_ways(objective, points)
    warning = None
    if not np.array_equal(first, second, equal_nan=True):
        warning = (
            "is not deterministic: it gave two values for one point. "
            "Equal settings will not give equal results"
        )
    elif not np.array_equal(first, alone, equal_nan=True):
        warning = (
            "depends on the batch size: a point's value changed with the rows beside it. "
            "The two engines will not give equal results"
        )
    if warning:
        warnings.warn(f"the objective {objective.title} {warning}.", stacklevel=2)
    return Sample(points, first)


def first_difference(objective: Objective, sample: Sample) -> Difference | None:
    """Evaluate a sample's points again, and return the first whose value has changed.

    Returns None if rounding, or the function's own noise, explains every change.
    """
    finite = np.abs(sample.values[np.isfinite(sample.values)])
    # A value near 0 may be what is left of terms as large as the others.
    tolerance = _ROUNDING * 1e-3 * (float(np.median(finite)) if len(finite) else 0.0)
    differs = ~_are_close(objective(sample.points), sample.values, tolerance)
    points, expected = (each[differs][:_MAX_RETRIED] for each in sample)
    if not len(points):
        return None
    tries = np.array(_evaluate_three_ways(objective, points))
    is_repeatable = _are_close(tries, tries[0], 0).all(axis=0)
    if not np.isfinite(tries[:, ~is_repeatable]).all():
        return None
    with np.errstate(over="ignore"):
        spreads = np.ptp(tries[:, np.isfinite(tries).all(axis=0)], axis=0)
        tolerance += _NOISE_MARGIN * float(spreads.max(initial=0))
    for place in np.flatnonzero(~_are_close(tries[0], expected, tolerance)):
        return Difference(points[place], float(expected[place]), float(tries[0, place]))
    return None


def _evaluate_three_ways(objective: Objective, points: Floats) -> tuple[Floats, Floats, Floats]:
    """Twice together, and once each alone."""
    first, second = objective(points), objective(points)
    return first, second, np.concatenate([objective(point[np.newaxis]) for point in points])


def _are_close(found: Floats, expected: Floats, tolerance: float) -> NDArray[np.bool_]:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.isclose(found, expected, _ROUNDING, tolerance, equal_nan=True)

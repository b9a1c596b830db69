"""The polynomial functions, against the C library through `math`."""

import math
from fractions import Fraction

import numba
import numpy as np
import pytest

from hpga.problems.simd import vector_math
from hpga.problems.simd.blocks import gather, scatter
from hpga.problems.simd.lanes import WIDTH

INF, NAN = math.inf, math.nan


def over_arrays(function):
    @numba.njit
    def apply(rows, values):
        for first in range(0, len(rows), WIDTH):
            scatter(values, first, function(gather(rows, first, 0), gather(rows, first, 1)))

    def call(x, y=0.0):
        values = np.empty(len(x))
        apply(np.column_stack(np.broadcast_arrays(x, y)), values)
        return values

    return call


def of_one_argument(function):
    return over_arrays(numba.njit(lambda x, _: function(x)))


sin = of_one_argument(vector_math.sin)
cos = of_one_argument(vector_math.cos)
exp = of_one_argument(vector_math.exp)
log = of_one_argument(vector_math.log)
sin_pi_squared = of_one_argument(vector_math.sin_pi_squared)
power = over_arrays(vector_math.power)


def uniform(low, high, seed=0):
    return np.random.default_rng(seed).uniform(low, high, 50_001)


def every_magnitude():
    """Positive floats from the subnormal to the largest, in no order."""
    return np.append(2.0 ** uniform(-1074, 1023.99), [5e-324, np.finfo(float).max])


def exactly(function, *arguments):
    return np.array(list(map(function, *arguments)))


@pytest.mark.parametrize(("ours", "theirs"), [(sin, math.sin), (cos, math.cos)])
def test_sine_and_cosine_hold_for_every_float(ours, theirs):
    near_the_change_of_method = 2.0 ** uniform(40, 60)
    x = np.concatenate([uniform(0, 20), near_the_change_of_method, every_magnitude()])
    x = np.concatenate([x, -x])
    np.testing.assert_allclose(ours(x), exactly(theirs, x), rtol=0, atol=2e-15)


def test_a_huge_angle_does_not_change_its_neighbours():
    x = 2.0 ** uniform(0, 100)
    beside_huge = x.copy()
    beside_huge[::2] = 1e300
    np.testing.assert_array_equal(cos(beside_huge)[1::2], cos(x)[1::2])


@pytest.mark.thorough
def test_sin_pi_squared_keeps_its_relative_accuracy_at_its_zeros():
    x = np.concatenate([uniform(-3, 3), 10.0 ** uniform(-100, 20), 7 + uniform(-1e-9, 1e-9)])
    expected = exactly(lambda t: math.sin(math.pi * (Fraction(t) - round(t))) ** 2, x.tolist())
    np.testing.assert_allclose(sin_pi_squared(x), expected, rtol=1.5e-15)


def test_exp_holds_from_underflow_to_overflow():
    x = np.concatenate([uniform(-1, 1), uniform(-760, 709.78)])
    np.testing.assert_allclose(exp(x), exactly(math.exp, x), rtol=5e-16, atol=5e-324)


def test_log_holds_for_every_positive_float():
    x = np.concatenate([uniform(0.5, 2), 1 + uniform(-1e-9, 1e-9), every_magnitude()])
    np.testing.assert_allclose(log(x), exactly(math.log, x), rtol=5e-16)


def test_power_errs_in_proportion_to_the_logarithm_of_its_result():
    x, y = 10.0 ** uniform(-10, 4), uniform(0.01, 25, seed=1)
    error = np.abs(power(x, y) / exactly(math.pow, x, y) - 1)
    assert np.all(error <= 5e-16 * (1 + np.abs(y * np.log(x))))


@pytest.mark.parametrize(
    ("function", "cases"),
    [
        (cos, {0.0: 1.0, INF: NAN, -INF: NAN, NAN: NAN}),
        (sin, {INF: NAN, -INF: NAN, NAN: NAN}),
        (sin_pi_squared, {0.0: 0.0, 1e300: 0.0, INF: NAN, NAN: NAN}),
        (exp, {0.0: 1.0, 709.79: INF, 1e300: INF, INF: INF, -1e300: 0.0, -INF: 0.0, NAN: NAN}),
        (log, {1.0: 0.0, 0.0: -INF, -1.0: NAN, -INF: NAN, INF: INF, NAN: NAN}),
        (lambda x: power(x, 2.5), {0.0: 0.0, 1.0: 1.0, 1e200: INF, INF: INF, NAN: NAN}),
    ],
    ids=["cos", "sin", "sin_pi_squared", "exp", "log", "power"],
)
def test_special_values(function, cases):
    np.testing.assert_array_equal(function(list(cases)), list(cases.values()))

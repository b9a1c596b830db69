"""The CEC2013 functions, against the organisers' program and against pygmo."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from hpga.problems import cec2013
from hpga.problems.cec.data import load_shifts
from hpga.problems.cec.suite import DIMENSIONS, FUNCTIONS

every_function = pytest.mark.parametrize("number", range(1, 29))


@pytest.fixture(scope="module")
def reference():
    with np.load(Path(__file__).parent.parent / "data" / "reference_values.npz") as archive:
        return dict(archive)


def in_box(count, dim):
    return np.random.default_rng(dim).uniform(-100, 100, (count, dim))


def near_optimum(count, dim):
    """From a millionth to a few units away, in each coordinate."""
    return load_shifts(dim)[0] + in_box(count, dim) * np.geomspace(1e-8, 0.03, count)[:, None]


def pygmo_values(number, points):
    pygmo = pytest.importorskip("pygmo")
    problem = pygmo.problem(pygmo.cec2013(number, points.shape[1]))
    return np.array([problem.fitness(point)[0] for point in points])


@pytest.mark.thorough
@every_function
def test_values_equal_those_of_the_organisers_program(number, reference):
    for dim in (2, 10, 30, 50, 100):
        values = cec2013(number, dim=dim)(reference[f"x_{dim}"])
        error = np.abs(values - reference[f"f_{dim}"][number - 1])
        passed = error <= reference[f"atol_{dim}"][number - 1]
        assert passed.all(), f"D = {dim}: {reference['kind'][~passed]}"


@pytest.mark.parametrize("number", sorted(set(FUNCTIONS) - {5, 21}))
def test_values_equal_pygmos_in_every_dimension(number):
    # In most of the box F7 and F28 take sines of large numbers, which magnifies rounding,
    # and F8 of numbers so large that only noise is left.
    for dim in DIMENSIONS:
        points = near_optimum(12, dim)
        if number != 8:
            points = np.vstack([points, in_box(12, dim)])
        values = cec2013(number, dim=dim)(points)
        tolerance = 1e-7 if number in (7, 28) else 1e-10
        np.testing.assert_allclose(
            values, pygmo_values(number, points), rtol=tolerance, atol=1e-9, err_msg=f"D = {dim}"
        )


@pytest.mark.parametrize("dim", DIMENSIONS)
def test_different_powers_has_whole_exponents(dim):
    # pygmo follows the report here, with real exponents, so it cannot be the oracle.
    points = in_box(9, dim)
    exponents = 2 + 4 * np.arange(dim) // (dim - 1)
    expected = np.sqrt(np.sum(np.abs(points - load_shifts(dim)[0]) ** exponents, axis=1)) - 1000
    np.testing.assert_allclose(cec2013(5, dim=dim)(points), expected, rtol=1e-13)


def test_ackley_has_the_right_plateau_where_its_cosines_are_noise():
    # With exact cosines of 2πz, it would be lower by up to 1.7, and a search would exploit that.
    points = in_box(500, 100)
    plateau = np.mean(pygmo_values(8, points))
    assert np.mean(cec2013(8, dim=100)(points)) == pytest.approx(plateau, abs=0.02)


@every_function
def test_each_centre_has_its_stated_value(number, reference):
    count = len(FUNCTIONS[number].components)
    expected = reference["f_star"][number - 1] + 100 * np.arange(count)
    for dim in DIMENSIONS:
        function = cec2013(number, dim=dim)
        assert function.optimum == expected[0]
        np.testing.assert_allclose(function(load_shifts(dim)[:count]), expected, rtol=0, atol=1e-9)


@every_function
@pytest.mark.parametrize("dim", [2, 30, 100])
def test_a_value_does_not_depend_on_its_batch(number, dim):
    function = cec2013(number, dim=dim)
    points = np.vstack([in_box(20, dim), near_optimum(15, dim), 30 * in_box(2, dim)])
    alone = np.concatenate([function(point[None]) for point in points])
    order = np.random.default_rng(0).permutation(len(points))
    for size in (0, 2, 7, 8, 9, 16, 37):
        np.testing.assert_array_equal(function(points[order[:size]]), alone[order[:size]])


@every_function
def test_only_the_given_values_are_written(number):
    points, values = in_box(11, 10), np.full(24, np.nan)
    cec2013(number, dim=10).evaluate_into(points, values[4:15])
    assert np.flatnonzero(~np.isnan(values)).tolist() == list(range(4, 15))
    np.testing.assert_array_equal(points, in_box(11, 10))


@pytest.mark.parametrize("number", [1, 2, 6, 10, 12, 14, 15, 16, 17, 22, 23])
def test_nothing_is_clipped_outside_the_box(number):
    # At a thousand times the box, the weights of F22 and F23 all underflow.
    points = np.vstack([scale * in_box(4, 10) for scale in (3, 30, 1000)])
    np.testing.assert_allclose(
        cec2013(number, dim=10)(points), pygmo_values(number, points), rtol=1e-8
    )


@every_function
@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 1e300, -1e30])
def test_a_wild_coordinate_spoils_only_its_own_point(number, wild):
    function = cec2013(number, dim=10)
    points = in_box(20, 10)
    expected = function(points)
    points[2 * np.arange(10), np.arange(10)] = wild
    values = function(points)
    np.testing.assert_array_equal(values[1::2], expected[1::2])
    if np.isnan(wild):
        assert np.isnan(values[::2]).all()
    else:
        assert not np.any(values[::2] < function.optimum)


@pytest.mark.parametrize("number", [12, 28])
def test_threads_share_an_objective(number):
    function = cec2013(number, dim=50)
    batches = np.split(in_box(6400, 50), 32)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(function, batches))
    np.testing.assert_array_equal(together, [function(batch) for batch in batches])

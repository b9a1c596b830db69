"""The classic functions, against their textbook formulas."""

import math

import numpy as np
import pytest
from scipy.optimize import rosen

import hpga
from helpers import FOUR_CPES
from hpga.problems.catalog import find_problem, list_problems
from hpga.settings.resolving import resolve
from swsim import InputError


def zakharov(x):
    weighted = sum(0.5 * i * v for i, v in enumerate(x, 1))
    return x @ x + weighted**2 + weighted**4


# The formula, the default dimension, and every coordinate of the optimum.
TEXTBOOK = {
    "sphere": (lambda x: x @ x, 16, 0),
    "sum-squares": (lambda x: sum(i * v**2 for i, v in enumerate(x, 1)), 16, 0),
    "easom": (lambda x: -np.cos(x).prod() * math.exp(-((x - math.pi) ** 2).sum()), 2, math.pi),
    "matyas": (lambda x: 0.26 * (x @ x) - 0.48 * x.prod(), 2, 0),
    "zakharov": (zakharov, 10, 0),
    "rosenbrock": (rosen, 10, 1),
    "rastrigin": (lambda x: (x**2 - 10 * np.cos(2 * math.pi * x) + 10).sum(), 10, 0),
}


def problem(name, **settings):
    return find_problem(resolve(None, {"problem": name, **settings})[0])


@pytest.mark.thorough
@pytest.mark.parametrize("name", TEXTBOOK)
def test_values_and_optimum(name):
    formula, dim, centre = TEXTBOOK[name]
    function = problem(name)
    points = np.random.default_rng(1).uniform(-2, 5, (11, dim))
    assert function(points) == pytest.approx([formula(x) for x in points], rel=1e-12, abs=0)
    assert function(points[9:]).tolist() == function(points)[9:].tolist()
    assert function(np.full((1, dim), centre))[0] == function.optimum
    assert function.lower.max() < centre < function.upper.min()
    assert name in [summary.name for summary in list_problems()]


def test_rosenbrock_pays_for_each_pair_of_neighbours():
    def cycles(dim):
        result = hpga.run(
            problem="Rosenbrock", dim=dim, islands=1, generations=0, machine=FOUR_CPES
        )
        return next(each.cycles for each in result.routines if each.function == "rosenbrock") / 4

    # A pair adds one link of 7 cycles to the sum's chain, and has eight operations in all.
    assert 100 * 7 <= cycles(107) - cycles(7) <= 100 * 8 * 7


@pytest.mark.parametrize(
    ("name", "dim", "cause"),
    [
        ("easom", 3, "easom has 2 variables"),
        ("rosenbrock", 1, "at least 2 variables"),
        ("sphere:30", 30, "write just sphere"),
        ("rastrign", 10, "Did you mean 'rastrigin'"),
    ],
)
def test_bad_input_names_its_cause(name, dim, cause):
    with pytest.raises(InputError, match=cause):
        problem(name, dim=dim)

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hpga.evolution import operators
from hpga.evolution.neighborhoods import NEIGHBORHOODS, Neighborhood
from hpga.evolution.rules import MUTATION_UNITS, Grid, Rules
from hpga.evolution.wire import Wire

NAN, INF = math.nan, math.inf


def rules(rate=0.005, per="individual", lower_bound=0.0):
    return Rules(3, 18, lower_bound, 0.8, rate, MUTATION_UNITS.index(per))


def test_decoding_spans_the_box():
    grid = Grid.spanning(np.full(3, -100.0), np.full(3, 100.0), 18)
    point = np.empty(3)
    operators.decode(grid, np.array([0, 2**17, 2**18 - 1], np.uint32), point)
    assert point.tolist() == [-100, pytest.approx(100 / (2**18 - 1)), 100]


@pytest.mark.parametrize(
    ("values", "lower_bound", "weights"),
    [
        ([-9.0, -8.0, -6.0], -10.0, [1, 1 / 2, 1 / 4]),
        ([-9.0, -8.0, -6.0], NAN, [3, 2, 0]),
        ([1.0, NAN, INF, 2.0], 0.0, [1, 0, 0, 1 / 2]),
        ([1.0, NAN, INF, 2.0], NAN, [1, 0, 0, 0]),
        ([-1e-10, 0.0], 0.0, [1e12, 1e12]),
    ],
)
def test_roulette_weights(values, lower_bound, weights):
    wheel = np.array(values)
    operators.accumulate_weights(wheel, lower_bound)
    assert np.diff(wheel, prepend=0) == pytest.approx(weights)


def test_a_spin_skips_empty_slots_and_is_uniform_without_weights():
    fractions = [0.0, 0.24, 0.26, 0.99]
    assert [operators.spin(np.array([0.0, 1, 1, 4, 4]), u) for u in fractions] == [1, 1, 3, 3]
    assert [operators.spin(np.zeros(4), u) for u in fractions] == [0, 0, 1, 3]


def test_parents_and_cuts_follow_their_distributions():
    plans = np.array(
        [operators.plan_child(rules(), 0, 5, g, np.array([1.0, 3.0]), 36) for g in range(8000)]
    )
    first, second, cuts = plans.T
    assert [first.mean(), second.mean()] == pytest.approx([0.25, 0.25], abs=0.02)
    assert (first & second).mean() == pytest.approx(0.25**2, abs=0.01)
    assert (cuts < 36).mean() == pytest.approx(0.8, abs=0.02)
    assert set(cuts) == set(range(1, 37))


def test_crossover_cuts_inside_a_gene():
    ones, zeros, child = np.full(3, 2**18 - 1, np.uint32), *np.zeros((2, 3), np.uint32)
    operators.cross(ones, zeros, 18 + 5, 18, child)
    assert child.tolist() == [2**18 - 1, 0b11111, 0]


@pytest.mark.parametrize(("per", "units"), [("individual", 1), ("gene", 10), ("bit", 180)])
@pytest.mark.parametrize("rate", [0.0, 0.1, 1.0])
def test_each_unit_mutates_at_the_rate(per, units, rate):
    population = np.zeros((3000, 10), np.uint32)
    flips = [operators.mutate(rules(rate, per), 0, 0, g, row) for g, row in enumerate(population)]
    assert flips == np.bitwise_count(population).sum(axis=1).tolist()
    spread = math.sqrt(units * rate * (1 - rate) / len(flips))
    assert np.mean(flips) == pytest.approx(units * rate, abs=4 * spread)
    assert np.bitwise_or.reduce(population, axis=None) == (2**18 - 1 if rate else 0)


def test_nan_ranks_last():
    pairs = [(1.0, 2.0), (2.0, 2.0), (INF, NAN), (NAN, INF), (NAN, NAN)]
    assert [operators.is_better(*pair) for pair in pairs] == [True, False, True, False, False]


def test_the_bounded_moore_grid():
    grid = Neighborhood(8, 8, NEIGHBORHOODS["moore"])
    counts = [len(grid.neighbors(cell)) for cell in range(64)]
    assert [counts.count(n) for n in (3, 5, 8)] == [4, 24, 36]


@pytest.mark.parametrize(("is_packed", "first"), [(False, [0, 1, 1, 1, 0, 0]), (True, [0b1110])])
def test_the_least_significant_bit_comes_first_on_the_wire(is_packed, first):
    wire = Wire(genes=2, bits_per_gene=3, is_packed=is_packed, alignment_bytes=4)
    record = np.zeros(wire.record_bytes, np.uint8)
    wire.write_genes(np.array([6, 1], np.uint32), record)
    assert record[: wire.chromosome_bytes].tolist() == first


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(2, 32), st.booleans(), st.floats(allow_nan=False), st.data())
def test_a_record_holds_any_individual(bits, is_packed, fitness, data):
    genes = data.draw(st.lists(st.integers(0, 2**bits - 1), min_size=1, max_size=20))
    wire = Wire(len(genes), bits, is_packed, alignment_bytes=4)
    record = np.zeros(wire.record_bytes, np.uint8)
    wire.write_fitness(fitness, record)
    wire.write_genes(np.array(genes, np.uint32), record)
    assert (wire.read_genes(record).tolist(), wire.read_fitness(record)) == (genes, fitness)

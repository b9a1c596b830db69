import math

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from hpga.evolution import operators, selection
from hpga.evolution.neighborhoods import NEIGHBORHOODS, Neighborhood
from hpga.evolution.rules import CHOICES, CROSSOVERS, MUTATION_UNITS, Grid, Rules
from hpga.evolution.streams import EMIGRATE, MAKE_ROOM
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
    selection.accumulate_weights(wheel, lower_bound)
    assert np.diff(wheel, prepend=0) == pytest.approx(weights)


def test_a_spin_skips_empty_slots_and_is_uniform_without_weights():
    fractions = [0.0, 0.24, 0.26, 0.99]
    assert [selection.spin(np.array([0.0, 1, 1, 4, 4]), u) for u in fractions] == [1, 1, 3, 3]
    assert [selection.spin(np.zeros(4), u) for u in fractions] == [0, 0, 1, 3]


def test_a_long_wheel_is_searched_as_numpy_would():
    random = np.random.default_rng(1)
    wheel, fractions = random.choice([0, 1, 2.5], 1000).cumsum(), random.random(300)
    expected = np.searchsorted(wheel, fractions * wheel[-1], side="right")
    assert [selection.spin(wheel, u) for u in fractions] == expected.tolist()


def test_parents_follow_their_weights():
    wheel = np.array([3.0, 4.0])
    first, second = np.array(
        [selection.choose_parents(rules(), 0, 5, g, wheel) for g in range(8000)]
    ).T
    assert [first.mean(), second.mean()] == pytest.approx([0.25, 0.25], abs=0.02)
    assert (first & second).mean() == pytest.approx(0.25**2, abs=0.01)


@pytest.mark.parametrize(
    ("kind", "changes_of_parent"), [("one-point", 1), ("two-point", 2), ("uniform", 35 / 2)]
)
def test_crossovers(kind, changes_of_parent):
    zeros, ones = np.zeros(2, np.uint32), np.full(2, 2**18 - 1, np.uint32)
    children, chosen = np.zeros((4000, 2), np.uint32), CROSSOVERS.index(kind)
    for generation, child in enumerate(children):
        operators.cross(rules()._replace(crossover=chosen), 0, 0, generation, zeros, ones, child)
    bits = (children[:, :, None] >> np.arange(18) & 1).reshape(-1, 36)
    crossed = np.abs(np.diff(bits[bits.any(axis=1)]))
    assert len(crossed) / len(bits) == pytest.approx(0.8, abs=0.02)
    assert crossed.sum(axis=1).mean() == pytest.approx(changes_of_parent, rel=0.01)
    assert crossed.any(axis=0).all()


@pytest.mark.parametrize(
    ("choice", "purpose", "shares"),
    [
        ("proportional", EMIGRATE, [4 / 7, 2 / 7, 1 / 7]),
        ("proportional", MAKE_ROOM, [0, 1 / 4, 3 / 4]),
        ("random", EMIGRATE, [1 / 3] * 3),
    ],
)
def test_migrants_are_chosen_in_proportion(choice, purpose, shares):
    choosing = rules()._replace(emigrants=CHOICES[choice], replaced=CHOICES[choice])
    scores = [
        [
            selection.migration_score(choosing, purpose, 0, cell, generation, value, (1.0, 4.0))
            for cell, value in enumerate([1.0, 2.0, 4.0])
        ]
        for generation in range(4000)
    ]
    assert np.bincount(np.argmin(scores, axis=1)) / 4000 == pytest.approx(shares, abs=0.025)


def decoded(grid, codes):
    points = np.empty((len(codes), 1))
    for code, point in zip(codes, points, strict=True):
        operators.decode(grid, np.array([code], np.uint32), point)
    return points.ravel().tolist()


def test_gray_code_and_steps():
    gray = Grid.spanning(np.zeros(1), np.full(1, 7.0), 3, is_gray=True)
    assert decoded(gray, [0b000, 0b001, 0b011, 0b010, 0b110, 0b111, 0b101, 0b100]) == [*range(8)]
    stepped = Grid.spanning(np.full(1, 4.0), np.full(1, 12.0), 3, steps=np.full(1, 4.0))
    assert decoded(stepped, range(8)) == [4, 4, 4, 8, 8, 8, 12, 12]


def test_crossover_cuts_inside_a_gene():
    ones, zeros, child = np.full(3, 2**18 - 1, np.uint32), *np.zeros((2, 3), np.uint32)
    operators.splice(ones, zeros, 18 + 5, 18, child)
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
    assert [selection.is_better(*pair) for pair in pairs] == [True, False, True, False, False]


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


@pytest.mark.thorough
@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(2, 32), st.booleans(), st.floats(allow_nan=False), st.data())
def test_a_record_holds_any_individual(bits, is_packed, fitness, data):
    genes = data.draw(st.lists(st.integers(0, 2**bits - 1), min_size=1, max_size=20))
    wire = Wire(len(genes), bits, is_packed, alignment_bytes=4)
    record = np.zeros(wire.record_bytes, np.uint8)
    wire.write_fitness(fitness, record)
    wire.write_genes(np.array(genes, np.uint32), record)
    assert (wire.read_genes(record).tolist(), wire.read_fitness(record)) == (genes, fitness)

"""Runs against the algorithms as tests/reference.py writes them."""

import pytest

import hpga
from reference import Reference, splitmix64
from varied import varied_evolution

pytestmark = pytest.mark.filterwarnings("ignore:the algorithm .* ignores")


def assert_is_as_the_reference(changes):
    result = hpga.run(threads=2, set=changes)
    settings = result.settings
    objective = hpga.problems.cec2013(int(settings.problem.split(":")[1]), dim=settings.dim)
    found = result.population_sha256, result.fun, result.nfev, result.counts.migrants
    assert found == Reference(settings, objective).run()
    assert objective([result.x])[0] == result.fun


def test_the_reference_generator_is_splitmix64():
    # The first outputs of the authors' generator from the seed 1234567.
    assert [splitmix64(1234567, n) for n in range(2)] == [6457827717110365317, 3203168211198807973]


@pytest.mark.thorough
@pytest.mark.parametrize(
    "changes",
    [
        {"dim": 10, "islands": 3, "generations": 12},
        {"dim": 2, "islands": 35, "generations": 3, "mutation.rate": 0.1},
        {"dim": 5, "islands": 2, "generations": 6, "algorithm": "master-slave", "population": 151},
    ],
)
def test_the_papers_settings(changes):
    assert_is_as_the_reference(changes)


@pytest.mark.parametrize("seed", range(40))
def test_every_option(seed):
    changes = varied_evolution(seed)
    assert_is_as_the_reference(changes | {"dim": 5, "islands": changes["islands"] + seed % 4})


@pytest.mark.thorough
def test_sixteen_islands_beat_two_on_the_sphere():
    for seed in range(1, 6):
        few, many = (hpga.run(dim=30, islands=n, generations=300, seed=seed) for n in (2, 16))
        assert many.best.error < few.best.error

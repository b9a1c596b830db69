"""The user's own operators, and DE, which is one."""

import math

import numpy as np
import pytest

import hpga
from hpga.operators import breeding, built_in
from swsim import InputError, Ops

pytestmark = pytest.mark.thorough

SMALL = {"problem": "cec2013:11", "dim": 5, "islands": 2, "generations": 6, "save_population": True}
MIGRATING = {"migration": {"every": 2}}
FILE = """\
import hpga, swsim
import numpy as np

def shift(x, cell):
    return x + STEP * cell.normal()

STEP = 0.5
priced = hpga.Operator(shift, cost=swsim.Ops(flops=40))

def half_way(first, second, cell):
    return (first + second) / 2

in_c = hpga.Operator(half_way, routine="mine.c:half_way")
other_c = hpga.Operator(half_way, routine="mine.c:only_first")
hanging = hpga.Operator(half_way, routine="mine.c:overruns")
missing = hpga.Operator(half_way, routine="mine.c:absent")
"""
ROUTINES = """\
#include <hpga.h>
void half_way(double *first, double *second, double *child, Cell *cell) {
    for (long j = 0; j < cell->dim; j++) child[j] = (first[j] + second[j]) / 2;
}
void only_first(double *first, double *second, double *child, Cell *cell) {
    for (long j = 0; j < cell->dim; j++) child[j] = first[j];
}
void overruns(double *first, double *second, double *child, Cell *cell) { child[1 << 20] = 0; }
"""


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.c").write_text(ROUTINES)
    (path := tmp_path / "mine.py").write_text(FILE)
    return path


def best_neighbor(values, cell):
    return np.argmin(values)


def towards_the_best(x, neighbors, values, cell):
    cell.traits[0] *= math.exp(0.2 * cell.normal())
    return x + cell.traits[0] * (neighbors[np.argmin(values)] - x)


def in_python(fun):
    """The same function, as a class that Numba cannot compile."""
    return type("Slow", (), {"__call__": lambda self, *arguments: fun(*arguments)})


@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": "de"},
        {"algorithm": "de", "neighborhood": "von-neumann", "exchange": "memory"},
        {"algorithm": "de", "neighborhood": "moore", "torus": True, "spawn": "every-generation"},
        {"algorithm": "real", "core_groups": 1},
        {"operators": {"selection": best_neighbor}, "x0": [1, 2, 3, 4, 5]},
        {"operators": {"update": hpga.Operator(towards_the_best, cost=90, traits=[0.7])}},
    ],
)
def test_the_engines_agree(settings):
    fast, packet = (
        hpga.run(**SMALL, **MIGRATING, **settings, engine=x) for x in ("fast", "packet")
    )
    assert fast.population == packet.population
    assert fast.cycles == packet.cycles
    assert fast.energy == packet.energy
    assert fast.counts.migrants > 0


def test_a_generation_is_the_rule_applied_to_the_mesh_neighbours():
    def to_the_mean(x, neighbors, values, cell):
        return neighbors.sum(axis=0) / len(values)

    given = {"operators": {"update": to_the_mean}, "neighborhood": "von-neumann", "islands": 1}
    before, after = (
        hpga.minimize(lambda x: x @ x, [(-5, 5)] * 3, generations=n, save_population=True, **given)
        for n in (0, 1)
    )
    grid = before.population.genes[0].reshape(8, 8, 3)
    for row, col in np.ndindex(8, 8):
        places = [(row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1)]
        child = np.mean([grid[r, c] for r, c in places if 0 <= r < 8 and 0 <= c < 8], axis=0)
        kept = min(grid[row, col], child, key=lambda x: x @ x)
        assert after.population.genes[0, 8 * row + col] == pytest.approx(kept)


def test_python_breeds_what_compiled_code_does_and_says_so():
    def run(fun):
        return hpga.run(
            **SMALL, operators={"update": hpga.Operator(fun, cost=1, traits=(0.5, 0.9))}
        )

    compiled, slow = run(built_in.differential), run(in_python(built_in.differential))
    assert slow.population == compiled.population
    assert not compiled.notes
    assert "breeds in Python" in slow.notes[0]


def test_what_compiles_never_breeds_in_python(monkeypatch):
    hpga.run(**SMALL, algorithm="de")
    monkeypatch.setattr(breeding, "_breed", None)
    assert hpga.run(**SMALL, operators={"selection": best_neighbor}, threads=2).success


def test_de_is_its_operator_through_the_public_interface():
    own = hpga.run(**SMALL, **MIGRATING, operators=built_in.DE)
    ours = hpga.run(**SMALL, **MIGRATING, algorithm="de")
    assert (own.population, own.cycles) == (ours.population, ours.cycles)
    assert ours.cycles.declared_share == 0


@pytest.mark.parametrize("count", [2, 3, 8])
def test_de_takes_different_partners(count):
    breeder = breeding.OperatorSet({}, np.array([[-1e6], [1e6]]))
    neighbors, seen = 10.0 ** np.arange(count)[:, None] / 100, set()
    for stream in range(6000):
        cell = breeder.cell(np.array([0.5, 1.0]), 0, stream * 7919)
        (child,) = built_in.differential(np.zeros(1), neighbors, np.zeros(count), cell)
        if cell.traits[0] == 0.5:
            seen.add(round(child, 6))
    near = neighbors[:, 0]
    bases = [(a, b, c) for a in near for b in near for c in (near if count > 2 else [0])]
    assert seen == {round(c + 0.5 * (a - b), 6) for a, b, c in bases if len({a, b, c}) == 3}


def test_de_solves_rosenbrock_where_bits_do_not():
    def rosenbrock(x):
        return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)

    result = hpga.minimize(rosenbrock, [(-5, 5)] * 4, algorithm="de", max_evaluations=40_000)
    assert result.fun < 1e-4
    assert 40_000 - 64 < result.nfev <= 40_000


def test_a_cost_is_charged_once_for_each_call():
    def breed_cycles(role, fun, cycles):
        operators = {role: hpga.Operator(fun, cost=cycles)}
        return hpga.run(**SMALL, operators=operators).cycles.by_phase["breed"]

    def more(*operator):
        return breed_cycles(*operator, 1100) - breed_cycles(*operator, lambda dim: 20 * dim)

    assert more("mutation", built_in.nudge) == 6 * 1000
    assert more("selection", best_neighbor) == 2 * 6 * 1000


def test_no_cost_is_a_placeholder_and_a_routine_is_derived(mine):
    plain, in_c = (
        hpga.run(**SMALL, operators={"crossover": f"{mine}:{name}"})
        for name in ("half_way", "in_c")
    )
    assert plain.population == in_c.population
    assert "placeholder" in plain.notes[0]
    assert plain.cycles.declared_share > 0 == in_c.cycles.declared_share
    assert any(each.function == "half_way" for each in in_c.routines)


def test_a_file_resumes_until_it_changes(mine, tmp_path):
    given = {**SMALL, **MIGRATING, "operators": {"mutation": f"{mine}:priced"}}
    hpga.run(**given | {"generations": 3}, out=tmp_path / "out")
    resumed = hpga.resume(tmp_path / "out", generations=6)
    assert resumed == hpga.run(**given) == hpga.load(tmp_path / "out")
    mine.write_text(FILE.replace("STEP = 0.5", "STEP = 0.25"))
    with pytest.raises(InputError, match="operator"):
        hpga.resume(tmp_path / "out", generations=9)


def test_traits_survive_a_checkpoint(tmp_path):
    given = {**SMALL, **MIGRATING, "algorithm": "de"}
    hpga.run(**given | {"generations": None}, max_evaluations=400, out=tmp_path)
    resumed = hpga.resume(tmp_path, max_evaluations=7 * 128)
    assert resumed.population == hpga.run(**given).population


def test_a_sweep_varies_them(mine):
    names = [f"{mine}:shift", f"{mine}:priced"]
    sweep = hpga.sweep(**SMALL | {"save_population": None}, vary={"operators.mutation": names})
    plain, priced = (point.result for point in sweep.points)
    assert plain.fun == priced.fun
    assert plain.cycles.total != priced.cycles.total


def test_a_run_file_finds_them_beside_itself(mine):
    (file := mine.with_name("run.toml")).write_text('[operators]\nmutation = "mine.py:priced"\n')
    assert hpga.run(file, **SMALL).settings.algorithm == "real"


def late(x, cell):
    return x[:-1] if cell.generation == 4 else x


def past_the_end(x, cell):
    x[len(x) - 1 + (cell.generation > 2)] = 0
    return x


@pytest.mark.parametrize("engine", ["fast", "packet"])
@pytest.mark.parametrize(
    ("operators", "words"),
    [
        ({"mutation": lambda x: x}, r"should take \(x, cell\)"),
        ({"mutation": lambda x, cell: None}, "returned None, and should return an array of 5"),
        ({"mutation": lambda x, cell: x * np.nan}, "none of them NaN"),
        ({"mutation": late}, r"late returned an array of shape \(4,\)"),
        ({"mutation": past_the_end}, r"(?s)past_the_end raised IndexError.*operators.py:\d+"),
        ({"selection": lambda values, cell: -1}, "returned -1, and should return an index"),
        ({"selection": lambda values, cell: values[0]}, "should return an index"),
        ({"update": towards_the_best}, "raised IndexError"),
        ({"update": towards_the_best, "mutation": late}, "takes no operators.mutation"),
        ({"mutation": 3}, "should be a function"),
        ({"mutation": "mine.py"}, "as in mine.py:NAME"),
        ({"mutaton": late}, "Did you mean"),
    ],
)
def test_a_bad_one_is_named(operators, words, engine):
    with pytest.raises(InputError, match=words):
        hpga.run(**SMALL, operators=operators, engine=engine)


@pytest.mark.parametrize(
    ("name", "words"),
    [("other_c", "disagree"), ("hanging", "failed on a CPE"), ("missing", "absent"), ("x", "'x'")],
)
def test_a_bad_routine_is_named(mine, name, words):
    with pytest.raises(InputError, match=words):
        hpga.run(**SMALL, operators={"crossover": f"{mine}:{name}"})


@pytest.mark.parametrize(
    "fields",
    [{"cost": -1}, {"cost": "3"}, {"cost": Ops(), "routine": "a.c:f"}, {"traits": [math.nan]}],
)
def test_bad_fields_are_refused(fields):
    with pytest.raises(InputError, match=next(iter(fields))):
        hpga.Operator(late, **fields)


def test_foreign_random_numbers_are_warned_of():
    with pytest.warns(UserWarning, match="not deterministic"):
        hpga.run(**SMALL, operators={"mutation": lambda x, cell: x + np.random.random()})


def test_children_stay_in_the_box():
    result = hpga.run(**SMALL, operators={"mutation": lambda x, cell: x * np.inf})
    assert np.abs(result.population.genes).max() <= 100

"""`hpga.minimize`, and `--problem FILE.py:NAME`."""

import json
import math
import sys

import numba
import numpy as np
import pytest
from scipy.optimize import Bounds
from typer.testing import CliRunner

import hpga
import swsim
from commands import command, flags
from hpga.algorithms.catalog import make_plan
from hpga.cli.app import app
from hpga.settings.resolving import resolve
from swsim import InputError

MESH = {"machine.mesh.rows": 2, "machine.mesh.cols": 3}
SMALL = {"islands": 2, "generations": 5, "set": MESH}
BOX = [(-5, 5)] * 3
SOURCE = """
import hpga

def bowl(x):
    return ((x - 1) ** 2).sum()

boxed = hpga.Problem(bowl, [(-2, 2), (0, 9)], cost=500, integrality=[False, True])
"""


def bowl(x):
    return (x[0] - 1) ** 2 + (x[1] + 2) ** 2 + x[2] ** 2


@pytest.fixture
def file(tmp_path):
    (tmp_path / "mine.py").write_text(SOURCE)
    return tmp_path / "mine.py"


def test_the_minimum_is_found_within_each_variables_bounds():
    result = hpga.minimize(bowl, [(-5, 5), (0, 3), (-1e3, 1e3)], islands=2, generations=200)
    assert result.x == pytest.approx([1, 0, 0], abs=0.01)
    assert (result.fun, result.best.error) == (bowl(result.x), None)
    assert (result.settings.preset, result.nfev) == ("tuned", 2 * 64 * 201)


def test_every_form_of_a_function_gives_one_result():
    batches = []

    def rows(points):
        batches.append((points.shape, points.flags.c_contiguous))
        values = bowl(points.T)
        points[:] = 0
        return values

    results = [
        hpga.minimize(bowl, BOX, **SMALL),
        hpga.minimize(numba.njit(bowl), Bounds([-5] * 3, [5] * 3), threads=2, **SMALL),
        hpga.minimize(rows, BOX, vectorized=True, **SMALL),
        hpga.minimize(hpga.Problem(bowl, BOX), engine="packet", **SMALL),
        hpga.run(problem=bowl, bounds="-5:5", dim=3, **SMALL),
    ]
    assert len({(r.population_sha256, r.fun, *r.x, r.cycles.total) for r in results}) == 1
    assert batches[-12:] == [((6, 3), True)] * 12


def test_integer_variables_take_every_whole_value_and_no_other():
    seen = []
    box, whole = [(-1.5, 2.7), (0, 1)], [True, False]
    hpga.minimize(lambda x: seen.append(x) or 0, box, integrality=whole, islands=1, generations=1)
    assert {x[0] for x in seen} == {-1, 0, 1, 2}
    assert len({x[1] for x in seen}) > 60


@pytest.mark.parametrize("algorithm", ["cellular", "master-slave", "mpe-only"])
def test_a_declared_cost_is_paid_for_each_round(algorithm):
    cheap, dear, counted, guessed = (
        hpga.minimize(bowl, BOX, cost=cost, algorithm=algorithm, **SMALL)
        for cost in (3000, 10_000, swsim.Ops(divides=200), None)
    )
    rounds = 5 * (6 if algorithm == "mpe-only" else 1)
    core = cheap.settings.machine["mpe" if algorithm == "mpe-only" else "cpe"]
    added = [
        r.cycles.by_phase["evaluate"] - cheap.cycles.by_phase["evaluate"] for r in (dear, counted)
    ]
    assert added == [rounds * 7000, rounds * (200 * core.divide_cycles - 3000)]
    assert [r.problem.cost_is_assumed for r in (dear, guessed)] == [False, True]
    assert guessed.cycles.assumed_share > cheap.cycles.assumed_share
    assert "is a placeholder of 10 flops" in guessed._repr_html_()


@pytest.mark.parametrize("algorithm", ["cellular", "master-slave"])
def test_nan_ranks_last_and_is_counted(algorithm):
    seen = []

    def holed(x):
        seen.append(math.nan if x[0] < 2 else math.inf if x[1] < 0 else bowl(x))
        return seen[-1]

    changes = MESH | {"migration.emigrants": "proportional", "migration.size": 2}
    settings = SMALL | {"algorithm": algorithm, "set": changes}
    fast = hpga.minimize(holed, BOX, **settings)
    counted = seen[-fast.nfev :]
    assert (fast.fun, fast.counts.nan_evaluations) == (np.nanmin(counted), np.isnan(counted).sum())
    packet = hpga.minimize(holed, BOX, engine="packet", **settings)
    assert (packet.population_sha256, packet.counts) == (fast.population_sha256, fast.counts)


@pytest.mark.parametrize("value", [math.nan, -math.inf])
def test_a_best_value_that_is_not_finite_can_be_stored(value, tmp_path):
    result = hpga.minimize(lambda x: value, BOX, out=tmp_path, **SMALL)
    assert result.counts.nan_evaluations == result.nfev * math.isnan(value)
    assert str(hpga.load(tmp_path).fun) == str(value)
    assert str(value) in hpga.report(tmp_path).to("md")


def fails_at_three(x):
    if x[0] == 3:
        raise ValueError("no such grid")
    return x[0]


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"engine": "packet"},
        {"engine": "packet", "algorithm": "master-slave"},
        {"fun": numba.njit(fails_at_three)},
        {"fun": lambda rows: [fails_at_three(x) for x in rows], "vectorized": True},
    ],
)
def test_an_exception_names_the_point(how):
    arguments = {"fun": fails_at_three, "bounds": [(0, 20), (7, 7)], "integrality": True} | how
    with pytest.raises(InputError, match=r"(?s)ValueError: no such.*at x = \[3.0, 7.0\]") as caught:
        hpga.minimize(**arguments, islands=9, generations=20, set=MESH)
    assert isinstance(caught.value.__cause__, ValueError)


def test_an_exit_is_an_error_and_not_a_finished_run(file):
    with pytest.raises(InputError, match=r"(?s)raised SystemExit: 0.*at x = "):
        hpga.minimize(lambda x: sys.exit(0), BOX, **SMALL)
    file.write_text(SOURCE + "raise SystemExit(0)")
    with pytest.raises(InputError, match=r"cannot load.*SystemExit"):
        hpga.run(problem=f"{file}:boxed")


def test_unsteady_functions_get_a_warning():
    noise = np.random.default_rng(1)
    with pytest.warns(UserWarning, match="not deterministic"):
        hpga.minimize(lambda x: noise.random(), BOX, **SMALL)
    with pytest.warns(UserWarning, match="depends on the batch size"):
        hpga.minimize(lambda rows: rows[:, 0] - rows.mean(), BOX, vectorized=True, **SMALL)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"bounds": None}, "needs bounds"),
        ({"bounds": [(0, 1), (2, 1)]}, r"lower first, and are 2:1 for x\[1\]"),
        ({"bounds": [(0, math.inf)]}, "should be finite"),
        ({"bounds": [(0, None)]}, "should be finite"),
        ({"bounds": [1, 2, 3]}, "pairs of numbers"),
        ({"dim": 4}, "3 bounds, and dim is 4"),
        ({"cost": -1}, "cycles from 0"),
        ({"integrality": [True, False]}, "2 entries for 3 variables"),
        ({"bounds": [(0.2, 0.8)] * 3, "integrality": True}, "no whole number"),
        ({"bounds": [(0, 2**29)] * 3, "integrality": True}, "bits_per_gene=30"),
        ({"fun": lambda x: None}, "returned None"),
        ({"fun": lambda x: x}, r"shape \(3,\), and should return one real number"),
        ({"fun": lambda x: 1j}, "returned 1j"),
        ({"fun": np.sum, "vectorized": True}, "for each of the 4 rows"),
    ],
)
def test_bad_input(arguments, cause):
    with pytest.raises(InputError, match=cause):
        hpga.minimize(**{"fun": bowl, "bounds": BOX} | arguments, **SMALL)


@pytest.mark.parametrize(
    ("name", "more", "cause"),
    [
        ("", {}, "name the function too"),
        (":bowls", {}, "Did you mean 'bowl'"),
        (":hpga", {}, "should be a function"),
        (":bowl", {}, "--bounds LO:HI"),
        (":bowl", {"bounds": "0:1"}, "add --dim"),
    ],
)
def test_bad_names(file, name, more, cause):
    with pytest.raises(InputError, match=cause):
        hpga.run(problem=f"{file}{name}", **more)


@pytest.mark.thorough
def test_the_command_and_its_report_without_the_file(file):
    words = "run --problem mine.py:bowl --dim 2 --bounds -5:5 --islands 2 --generations 3 --out r"
    done = command("hpga", *words.split(), cwd=file.parent)
    assert "preset tuned" in done.stdout
    assert "placeholder" in done.stdout
    stored = json.loads((file.parent / "r" / "result.json").read_text())
    same = hpga.run(problem=f"{file}:bowl", dim=2, bounds=(-5, 5), islands=2, generations=3)
    assert stored["population_sha256"] == same.population_sha256
    file.unlink()
    assert "--bounds -5.0:5.0" in hpga.report(file.parent / "r").to("md")


@pytest.mark.parametrize("words", ["run", "sweep --vary seed=1", "scaling --core-groups 1"])
def test_what_the_file_prints_stays_out_of_the_json(words, file):
    file.write_text("print('loading')\ndef loud(x): return print(x) or 0")
    more = ["--problem", f"{file}:loud", "--bounds=0:1", "--dim=1", "--generations=0", "--json"]
    done = CliRunner().invoke(app, [*words.split(), *more, *flags(MESH)])
    assert json.loads(done.stdout)
    assert "loading" in done.stderr


@pytest.mark.thorough
def test_resume_goes_on_with_the_same_file_and_refuses_a_changed_one(file, tmp_path):
    (tmp_path / "run.toml").write_text('problem = "mine.py:boxed"')
    first = hpga.run(tmp_path / "run.toml", out=tmp_path / "r", **SMALL)
    assert (first.settings.dim, first.x[1] % 1) == (2, 0)
    longer = hpga.run(problem=f"{file}:boxed", **SMALL | {"generations": 9})
    assert hpga.resume(tmp_path / "r", generations=9) == longer
    file.write_text(SOURCE.replace("x - 1", "x - 2"))
    with pytest.raises(InputError, match="has changed since its checkpoint"):
        hpga.resume(tmp_path / "r", generations=12)


def test_a_function_in_memory_is_resumed_by_repeating_the_call(tmp_path):
    hpga.minimize(bowl, BOX, out=tmp_path, **SMALL)
    with pytest.raises(InputError, match="resume=True"):
        hpga.resume(tmp_path)
    longer = SMALL | {"generations": 9}
    resumed = hpga.minimize(bowl, BOX, out=tmp_path, resume=True, **longer)
    assert resumed == hpga.minimize(bowl, BOX, **longer)


@pytest.mark.parametrize(("unit", "rate"), [("gene", 2 / 1400), ("bit", 2 / 1400 / 24)])
def test_the_tuned_preset_fits_many_variables_and_flips_two_bits(unit, rate):
    settings, _ = resolve(
        None, {"problem": bowl, "bounds": "0:1", "dim": 1400, "mutation.per": unit}
    )
    assert make_plan(settings).rules.mutation_rate == pytest.approx(rate)


def test_a_sweep_applies_the_preset_to_each_point(file):
    vary = {"preset": ["paper", "tuned"], "dim": [4, 8]}
    sweep = hpga.sweep(problem=f"{file}:bowl", bounds="-5:5", dim=2, vary=vary, threads=2, **SMALL)
    rates = [point.result.settings.mutation.rate for point in sweep.points]
    assert rates[:2] == [0.005, 0.005]
    assert rates[2] == 2 * rates[3]

"""The seismic inversion as a problem."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import hpga
from commands import command
from hpga.problems import zoeppritz_rpp
from hpga.problems.catalog import find_problem
from hpga.settings.resolving import resolve
from swsim import InputError

EXAMPLE = Path(__file__).parents[2] / "examples" / "ava.csv"
EXAMPLE_LAYERS = {"seismic": {"vp1": 3048, "vs1": 1244, "rho1": 2.4, "rho2": 2.14}}
SPEEDS = np.random.default_rng(1).uniform([1500, 500], [6000, 3500], (37, 2))


def objective(problem="seismic", **settings):
    return find_problem(resolve(None, {"problem": problem, **settings})[0])


def rpp_of_speeds(angles_deg):
    return zoeppritz_rpp(3094, 1515, 2.4, SPEEDS[:, :1], SPEEDS[:, 1:], 2.21, angles_deg)


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "Data.csv").write_text(text, encoding="utf-8")
        return f"seismic:{tmp_path / 'Data.csv'}"

    return save


def test_the_built_in_misfit_is_the_sum_of_squared_differences():
    angles_deg = np.arange(0, 61, 2)
    observed = zoeppritz_rpp(3094, 1515, 2.4, 4050, 2526, 2.21, angles_deg)
    expected = (np.abs(rpp_of_speeds(angles_deg) - observed) ** 2).sum(axis=1)
    np.testing.assert_allclose(objective()(SPEEDS), expected, rtol=1e-12)


def test_the_imaginary_part_counts_only_if_it_was_measured(saved):
    misses = rpp_of_speeds([10, 60]) - [0.1, -0.5 - 0.25j]
    real_only = objective(saved("Rpp;Angle (°)\n-0,5;60\n0,1;10\n"))
    np.testing.assert_allclose(real_only(SPEEDS), (misses.real**2).sum(axis=1), rtol=1e-12)
    both = objective(saved("angle,amplitude,imaginary\n10,0.1,0\n60,-0.5,-0.25\n"))
    np.testing.assert_allclose(both(SPEEDS), (np.abs(misses) ** 2).sum(axis=1), rtol=1e-12)


def test_a_value_is_the_same_in_any_batch_and_after_pickling():
    misfit = objective()
    copy = pickle.loads(pickle.dumps(misfit))
    assert misfit(SPEEDS).tolist() == [copy([point])[0] for point in SPEEDS]


def test_the_paper_preset_finds_the_built_in_layer():
    result = hpga.run(problem="seismic", generations=30)
    assert result.settings.islands == 128
    np.testing.assert_allclose(result.x, [4050, 2526], rtol=0.005)


def test_noisy_data_gives_back_the_layer_that_made_it():
    result = hpga.minimize(f"seismic:{EXAMPLE}", islands=4, generations=100, set=EXAMPLE_LAYERS)
    np.testing.assert_allclose(result.x, [2438, 1625], rtol=0.01)


def test_resume_takes_the_same_data_in_another_form_and_refuses_other_data(saved, tmp_path):
    problem = saved("angle,amplitude\n0,0.1\n20,0.05\n")
    hpga.run(problem=problem, islands=1, generations=1, out=tmp_path / "run")
    saved("AMPLITUDE;ANGLE\n0,05;20\n0,1;0\n")
    assert hpga.resume(tmp_path / "run", generations=2).generations == 2
    saved("angle,amplitude\n0,0.1\n20,0.06\n")
    with pytest.raises(InputError, match="changed"):
        hpga.resume(tmp_path / "run", generations=3)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("0,0.1\n95,0.2", "Data.csv, line 3: angle is 95"),
        ("0,0.1\n10,-830", "Data.csv, line 3: an amplitude of -830 is no reflection"),
        ("10,0.1\n10,0.2", "Data.csv has one angle"),
    ],
)
def test_bad_data_is_named(saved, rows, cause):
    with pytest.raises(InputError, match=cause):
        objective(saved(f"angle,amplitude\n{rows}"))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"seismic.vp1": 3.1}, "seismic.vp1 = 3.1: should be in m/s"),
        ({"seismic.vs1": 4000}, "seismic.vs1 = 4000 should be below seismic.vp1"),
        ({"seismic.rho1": 2400}, "give both in one unit"),
        ({"dim": 3}, "seismic has 2 variables"),
        ({"bounds": "0:5000"}, "should be above 0"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        objective(**settings)


def test_a_missing_file_is_bad_input(tmp_path):
    done = command("hpga", "run", "--problem", "seismic:absent.csv", status=2, cwd=tmp_path)
    assert "absent.csv" in done.stderr

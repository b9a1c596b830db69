"""What users of SciPy pass to `minimize`, and the warnings about what they may not mean."""

from typing import get_args, get_type_hints

import numpy as np
import pytest

import hpga
from hpga.api.keywords import RunKeywords
from hpga.settings.algorithms import ALGORITHMS
from hpga.settings.model import HostOptions, Settings
from swsim import InputError

BOX, SHORT = [(-5, 5)] * 3, {"islands": 2, "generations": 8}


def sphere(x):
    return float(np.sum(x * x))


def test_args_follow_the_point():
    given = hpga.minimize(lambda x, a, b: sphere(x - a) + b, BOX, (1.5, 7), **SHORT)
    assert given.fun == hpga.minimize(lambda x: sphere(x - 1.5) + 7, BOX, **SHORT).fun
    assert hpga.minimize(lambda x, b: b, BOX, args=4, **SHORT).fun == 4


@pytest.mark.parametrize("engine", ["fast", "packet"])
def test_a_callback_sees_the_history_and_changes_nothing(engine):
    seen, settings = [], {**SHORT, "generations": 3, "engine": engine}
    result = hpga.minimize(sphere, BOX, callback=seen.append, **settings)
    assert result == hpga.minimize(sphere, BOX, **settings)
    columns = result.history[["generation", "evaluations", "best_value"]][1:].tolist()
    assert [(each.nit, each.nfev, sphere(each.x)) for each in seen] == columns
    assert (result.success, result.nit, result.message) == (True, 3, "Ran all the generations.")


def stop_by_raising(intermediate_result):
    if intermediate_result.nit == 3:
        raise StopIteration


@pytest.mark.parametrize("callback", [stop_by_raising, lambda progress: progress.nit == 3])
def test_a_callback_stops_the_run_which_can_go_on(callback, tmp_path):
    result = hpga.minimize(sphere, BOX, callback=callback, out=tmp_path, **SHORT)
    assert (result.success, result.nit, result.message) == (False, 3, "Stopped by callback.")
    rest = hpga.minimize(sphere, BOX, out=tmp_path, resume=True, **SHORT)
    assert rest == hpga.minimize(sphere, BOX, **SHORT)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_x0_is_in_the_first_generation(algorithm):
    x0, settings = [0.001, -0.002, 0.003], {"algorithm": algorithm, "islands": 2, "generations": 0}
    result = hpga.minimize(sphere, BOX, x0=np.array(x0), **settings)
    assert result.x == pytest.approx(x0, abs=1e-6)


def test_x0_keeps_its_integers():
    settings = {"x0": [3, 0.25, -4], "integrality": [True, False, True], "generations": 0}
    result = hpga.minimize(lambda x: sphere(x - settings["x0"]), BOX, **settings)
    assert result.x == pytest.approx(settings["x0"], abs=1e-6)


@pytest.mark.parametrize(("x0", "words"), [([1, 2], "2 numbers"), ([0, 9, 0], r"x0\[1\] = 9")])
def test_a_bad_x0_is_refused(x0, words):
    with pytest.raises(InputError, match=words):
        hpga.minimize(sphere, BOX, x0=x0)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("preset", ["paper", "tuned"])
def test_the_budget_is_never_passed_and_nearly_spent(algorithm, preset):
    settings = {"problem": "sphere", "dim": 3, "algorithm": algorithm, "preset": preset}
    result = hpga.run(**settings, islands=2, max_evaluations=2000)
    assert 2000 - 2 * 128 < result.nfev <= 2000
    assert result.message == "Spent max_evaluations."
    same = hpga.run(**settings, islands=2, generations=result.nit)
    assert same.population_sha256 == result.population_sha256


def test_a_budget_below_one_generation_is_refused():
    with pytest.raises(InputError, match="alone takes 128"):
        hpga.minimize(sphere, BOX, islands=2, max_evaluations=100)


def test_a_missed_target_is_no_success():
    assert not hpga.minimize(sphere, BOX, target=-1, **SHORT).success
    assert hpga.minimize(sphere, BOX, target=5, **SHORT).message == "Reached the target."
    assert not hpga.minimize(lambda x: np.inf, BOX, **SHORT).success


@pytest.mark.thorough
def test_one_flat_pair_is_warned_of():
    with pytest.warns(UserWarning, match="range of one variable"):
        assert len(hpga.minimize(sphere, [1.3, 2.7], **SHORT).x) == 1
    assert len(hpga.minimize(sphere, [1.3, 2.7], dim=4, **SHORT).x) == 4


def test_scipys_vectorized_form_gets_a_hint():
    with pytest.raises(InputError, match="SciPy"):
        hpga.minimize(lambda x: (x * x).sum(axis=0), BOX, vectorized=True, **SHORT)


def test_a_grid_that_limits_the_answer_is_warned_of():
    with pytest.warns(UserWarning, match="step is up to 119"):
        hpga.minimize(sphere, [(-1e9, 1e9)] * 2, islands=2, generations=400)
    hpga.minimize(sphere, [(-1e9, 1e9)] * 2, **SHORT)  # Here it is the search.
    found = hpga.minimize(sphere, [(-1e9, 1e9)] * 2, algorithm="de", generations=400)
    assert found.fun < 1e-6


def test_an_ignored_setting_is_warned_of():
    with pytest.warns(UserWarning, match="de ignores mutation.rate"):
        hpga.minimize(sphere, BOX, algorithm="de", mutation={"rate": 0.5}, **SHORT)


def test_the_typed_keywords_are_the_settings():
    hints, inner = get_type_hints(RunKeywords), {"own_problem", "own_operators"}
    assert hints.keys() == {*Settings.model_fields, *HostOptions.model_fields} - inner
    assert set(get_args(get_args(hints["algorithm"])[0])) == set(ALGORITHMS)
    for name, field in Settings.model_fields.items():
        if (choices := get_args(field.annotation)) and all(isinstance(x, str) for x in choices):
            assert set(get_args(get_args(hints[name])[0])) == set(choices), name

"""RTM block tuning as a problem."""

import pickle

import numpy as np
import pytest

import hpga
import swsim
from hpga.problems.catalog import find_problem
from hpga.problems.rtm.program import Shape, Wavefield, time_step
from hpga.settings.resolving import resolve

# Six CPEs, with the LDM for the widest block, are quick to simulate.
SMALL = {"machine.mesh.rows": 1, "machine.mesh.cols": 6, "machine.cpe.ldm_bytes": 100_000}


def settings_of(changes):
    return resolve(None, {"problem": "rtm", **SMALL, **changes})[0]


def test_the_value_is_the_simulated_time_of_the_whole_program():
    settings = settings_of({"rtm": {"volume_x": 40, "volume_y": 9, "volume_z": 5}})
    volume = Wavefield(*np.ones((3, 5, 9, 40), np.float32))
    whole = swsim.run(time_step, volume, Shape(28, 7, 3), settings.rtm, machine=settings.machine)
    seconds_of = pickle.loads(pickle.dumps(find_problem(settings)))
    assert seconds_of([[8, 2, 2], [28, 7, 3]])[1] == whole.simulated_seconds


def test_points_outside_the_papers_constraints_are_infinite():
    seconds_of = find_problem(settings_of({}))
    legal = [[4, 1, 1], [300, 1000, 100], [500, 60, 1000]]
    illegal = [[300, 1000, 101], [6, 1, 1], [504, 1, 1], [4, 0, 1], [4, 1.5, 1], [4, 1, np.nan]]
    assert np.isfinite(seconds_of(legal)).all()
    assert np.isposinf(seconds_of(illegal)).all()


def test_a_block_whose_tile_overflows_the_ldm_is_infinite():
    seconds_of = find_problem(settings_of({"machine.cpe.ldm_bytes": 16_384}))
    assert np.isfinite(seconds_of([[100, 10, 10], [500, 10, 10]])).tolist() == [True, False]


def test_tuning_finds_a_legal_block_and_pays_for_every_trial():
    result = hpga.run(problem="rtm", generations=6, population=10, set=SMALL)
    assert result.x[0] % 4 == 0
    assert result.x.prod() <= 3e7
    assert result.fun == find_problem(result.settings)([result.x])[0]
    assert np.diff(result.history["simulated_seconds"]).min() > result.fun
    assert result.cycles.declared_share < 0.1


def test_the_defaults_are_the_papers():
    settings = settings_of({})
    assert (settings.islands, settings.generations, settings.mutation.rate) == (1, 400, 0.1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rtm.volume_x": 50}, "rtm.volume_x = 50: should be a multiple of 4"),
        ({"rtm.order": 7}, "rtm.order = 7"),
        ({"rtm.order": 16, "machine.cpe.ldm_bytes": 16_384}, "no tile of a stencil of order 16"),
        ({"problem": "rtm:big"}, "write rtm alone"),
        ({"dim": 2}, "rtm has 3 variables"),
        ({"bounds": "4:100"}, "fixed bounds"),
        ({"algorithm": "cellular"}, "master-slave"),
        ({"bits_per_gene": 9}, "bits_per_gene"),
    ],
)
def test_bad_settings_are_named(changes, cause):
    with pytest.raises(swsim.InputError, match=cause):
        hpga.run(set={"problem": "rtm", **SMALL, **changes})

"""Input that would give a plausible but wrong answer is refused, or gives the right one."""

import functools
import json
import sys

import numpy as np
import pytest

import hpga
from commands import command, finished, flags, launcher
from helpers import FOUR_CPES
from swsim import InputError

SMALL = {"machine": FOUR_CPES, "islands": 2, "generations": 5}
BOX = [(-5, 5)] * 3


def distance(x, centre):
    return float(((x - centre) ** 2).sum())


def on_two_ranks(call, tmp_path):
    """What each rank gets from `call`, in which `rank` is its number."""
    (tmp_path / "script.py").write_text(f"""
import os, pathlib, hpga, swsim
rank, SMALL, BOX = int(os.environ["PMI_RANK"]), {SMALL}, {BOX}

async def kernel(cpe, cycles):
    await cpe.compute(cycles=cycles)

async def by_rank(cpe):
    await cpe.compute(cycles=rank)

try:
    outcome = {call}
except swsim.InputError as error:
    outcome = error
pathlib.Path(f"{{rank}}.txt").write_text(str(outcome))
""")
    finished([*launcher(2), sys.executable, "script.py"], cwd=tmp_path)
    return [(tmp_path / f"{rank}.txt").read_text() for rank in (0, 1)]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("hpga.minimize(lambda x: ((x - 3 * rank) ** 2).sum(), BOX, **SMALL)", "at x = "),
        ("hpga.minimize(lambda x: x @ x, BOX, **SMALL, seed=1 + rank)", "seed is 2"),
        ("hpga.minimize(lambda x: x @ x, [(-5, 5 + rank)] * 3, **SMALL)", "bounds is"),
        ("hpga.run(**SMALL, dim=2, **{'machine.barrier.cycles': 9 + rank})", "barrier.cycles is"),
        ("hpga.sweep(vary={'seed': [1, 2 + rank]}, **SMALL, dim=2)", "vary is"),
        ("hpga.sweep(vary={'seed': [1, 2]}, **SMALL, dim=2 + 3 * rank)", "dim is 5"),
        ("swsim.sweep(kernel, 5 + rank, vary={'mesh.rows': [1, 2]})", "its data is"),
        ("swsim.sweep(by_rank, vary={'mesh.rows': [1, 2]})", "its data is"),
    ],
)
def test_ranks_that_were_given_different_work_all_refuse(call, cause, tmp_path):
    for outcome in on_two_ranks(call, tmp_path):
        assert cause in outcome
        assert "SWSIM_MPI=0" in outcome


@pytest.mark.slow
def test_ranks_that_agree_run_as_one(tmp_path):
    call = "hpga.minimize(lambda x: x @ x, BOX, **SMALL).fun"
    alone = hpga.minimize(lambda x: x @ x, BOX, **SMALL).fun
    assert on_two_ranks(call, tmp_path) == [str(alone)] * 2
    call = "len(swsim.sweep(kernel, 5, vary={'mesh.rows': [1, 2, 3]}).points)"
    assert on_two_ranks(call, tmp_path) == ["3", "3"]


@pytest.mark.thorough
def test_a_resume_notices_other_data_in_a_partial(tmp_path):
    def minimize(centre, **more):
        objective = functools.partial(distance, centre=centre)
        return hpga.minimize(objective, BOX, **SMALL | more, out=tmp_path, resume=True)

    minimize(1.0)
    for generations in (5, 9):
        with pytest.raises(InputError, match="has changed since its checkpoint: at x = "):
            minimize(1.001, generations=generations)
    result = minimize(1.0, generations=9)
    assert result.fun == distance(result.x, 1.0)


@pytest.mark.slow
def test_a_resume_and_a_journal_notice_a_changed_import(tmp_path):
    (tmp_path / "mine.py").write_text("import data\ndef f(x):\n    return x @ x + data.OFFSET\n")
    (tmp_path / "data.py").write_text("OFFSET = 10")
    own = *flags(SMALL), "--problem", "mine.py:f", "--dim", 2, "--bounds=-1:1"
    sweep = "hpga", "sweep", *own, "--vary", "seed=1,2", "--out", "study", "--resume", "--json"
    command("hpga", "run", *own, "--out", "run", cwd=tmp_path)
    command(*sweep, cwd=tmp_path)
    (tmp_path / "data.py").write_text("OFFSET = 2000")
    done = command("hpga", "resume", "run", "--generations", 9, cwd=tmp_path, status=2)
    assert "mine.py:f has changed" in done.stderr
    for point in json.loads(command(*sweep, cwd=tmp_path).stdout)["points"]:
        assert point["result"]["best"]["value"] >= 2000


def test_a_noisy_objective_can_be_resumed(tmp_path):
    noise = np.random.default_rng(1)
    settings = SMALL | {"out": tmp_path, "resume": True}
    for generations in (5, 9):
        with pytest.warns(UserWarning, match="not deterministic"):
            result = hpga.minimize(
                lambda x: x @ x + noise.normal(), BOX, **settings | {"generations": generations}
            )
    assert result.generations == 9


@pytest.mark.parametrize(
    ("objective", "options"),
    [
        (lambda x: np.ma.log(x[:1]).sum() ** 2 + 1, {}),
        (lambda x: np.ma.log(x[:1]) ** 2 + 1, {}),
        (lambda x: np.ma.log(x[:, 0]) ** 2 + 1, {"vectorized": True}),
    ],
)
def test_a_masked_value_is_nan(objective, options):
    result = hpga.minimize(objective, BOX, **SMALL, **options)
    assert result.fun == pytest.approx(np.log(result.x[0]) ** 2 + 1)
    assert result.counts.nan_evaluations > 0


def test_a_value_too_large_for_a_float_is_infinite():
    result = hpga.minimize(lambda x: 10**400 if x[0] > 0 else x @ x, BOX, **SMALL)
    assert result.x[0] <= 0
    assert result.fun == result.x @ result.x


def test_parts_of_results_can_be_compared():
    one, same, other = (
        hpga.run(**SMALL, dim=5, seed=seed, save_population=True) for seed in (1, 1, 2)
    )
    assert (one.best == same.best, one.best == other.best) == (True, False)
    assert (one.population == same.population, one.population == other.population) == (True, False)


@pytest.mark.parametrize("cut", [lambda text: text[:-9], lambda text: text[: text.rindex("\n5,")]])
def test_a_history_cut_short_is_refused(cut, tmp_path):
    hpga.run(**SMALL, dim=2, out=tmp_path)
    history = tmp_path / "history.csv"
    history.write_text(cut(history.read_text()))
    with pytest.raises(InputError, match=r"history\.csv"):
        hpga.load(tmp_path)


@pytest.mark.thorough
def test_sums_of_cycles_never_wrap_round():
    slow = {"clock_hz": 1e12, "network.latency_ns": 1e9, "network.on_chip_latency_ns": 1e9}
    settings = {f"machine.{key}": value for key, value in slow.items()}
    settings |= {"dim": 2, "migration.mode": "sequential"}
    result = hpga.run(**settings, islands=8, generations=10)
    assert sum(result.ledgers.mpe.values()) == 8 * result.cycles.total
    with pytest.raises(InputError, match="cycles"):
        hpga.run(**settings, islands=512, generations=100)


@pytest.mark.slow
def test_a_study_in_which_no_point_ran_fails(tmp_path):
    sweep = "hpga", "sweep", *flags(SMALL), "--vary"
    command(*sweep, "machine.cpe.ldm_bytes=64,128", status=2)
    command(*sweep, "machine.cpe.ldm_bytes=64,65536")
    (tmp_path / "stuck.py").write_text("async def kernel(cpe):\n    await cpe.get_row()\n")
    command("swsim", "sweep", "stuck.py", "--vary", "mesh.cols=2,3", cwd=tmp_path, status=3)
    command("swsim", "sensitivity", "stuck.py", cwd=tmp_path, status=3)

"""An objective that never returns does not keep a run from stopping and saving."""

import json
import sys
import threading

import pytest

import hpga
from commands import command, flags
from helpers import FOUR_CPES
from hpga.runs.checkpoints import read_header
from swsim.studies import runner

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

SMALL = {"machine": FOUR_CPES, "islands": 2, "dim": 2, "threads": 1}
OWN = "--problem", "mine.py:f", "--bounds=-1:1"
IMPATIENT = """
from swkit.host import watchdog
watchdog.MIN_PATIENCE_SECONDS = 0.5
watchdog._PATIENCE_IN_LONGEST_CALLS = 0
"""
# With the file `hang` there, it hangs at its 200th call, in about generation 20.
OBJECTIVE = """
import ctypes, os, signal, threading, time
calls = 0

def deaf_sleep():
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    ctypes.CDLL(None).sleep(300)

def f(x):
    global calls
    calls += 1
    if calls == 200 and os.path.exists("hang"):
        threading.Timer(0.1, {stop}).start()
        {hang}
    return x @ x
"""
SIGTERM = "lambda: os.kill(os.getpid(), signal.SIGTERM)"


def write_objective(folder, hang, stop=SIGTERM):
    (folder / "mine.py").write_text(OBJECTIVE.format(hang=hang, stop=stop))
    (folder / "hang").touch()


def check_resumes(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "hang").unlink()
    assert read_header(folder / "out" / "checkpoint.npz").generation >= 8
    unbroken = hpga.run(**SMALL, problem="mine.py:f", bounds="-1:1", generations=60)
    assert hpga.resume("out", generations=60) == unbroken


@pytest.mark.slow
@pytest.mark.parametrize(
    ("hang", "ranks"),
    [
        ("while True: pass", None),
        ("time.sleep(300)", None),
        ("deaf_sleep()", None),
        ("while True: pass", 2),
    ],
)
def test_sigterm_saves_the_run_and_names_the_line(hang, ranks, tmp_path, monkeypatch):
    write_objective(tmp_path, hang)
    run = "hpga", "run", *flags(SMALL), *OWN, "--out", "out"
    done = command(*run, prelude=IMPATIENT, ranks=ranks, cwd=tmp_path, status=143)
    assert "has not returned" in done.stderr
    assert "mine.py:" in done.stderr
    check_resumes(tmp_path, monkeypatch)


@pytest.mark.slow
def test_a_traced_run_goes_back_too(tmp_path, monkeypatch):
    write_objective(tmp_path, "while True: pass")
    run = "hpga", "run", *flags(SMALL), *OWN, "--generations", 60, "--trace", "--out", "out"
    done = command(*run, prelude=IMPATIENT, cwd=tmp_path, status=143)
    assert "mine.py:14: while True: pass" in done.stderr
    assert json.loads((tmp_path / "out" / "trace.json").read_text())["traceEvents"]
    check_resumes(tmp_path, monkeypatch)


@pytest.mark.slow
def test_max_wall_ends_a_hang(tmp_path, monkeypatch):
    # The time is up once the objective says so, and not by this machine's speed.
    late = "import os\nfrom swkit.host.stopping import Stopper\n"
    late += "Stopper.is_late = lambda _: os.path.exists('late')"
    write_objective(tmp_path, "while True: pass", "lambda: open('late', 'w').close()")
    run = "hpga", "run", *flags(SMALL), *OWN, "--out", "out", "--max-wall", "1h"
    done = command(*run, prelude=IMPATIENT + late, cwd=tmp_path)
    assert "mine.py:14: while True: pass" in done.stderr
    check_resumes(tmp_path, monkeypatch)


@pytest.mark.thorough
def test_max_wall_ends_a_hang_as_the_file_loads(tmp_path):
    (tmp_path / "mine.py").write_text("while True: pass")
    run = "hpga", "run", *flags(SMALL), *OWN, "--max-wall", "0.1s"
    done = command(*run, prelude=IMPATIENT, cwd=tmp_path, status=2)
    assert "mine.py:1: while True: pass" in done.stderr


@pytest.mark.thorough
@pytest.mark.parametrize("hang", ["while True: pass", "deaf_sleep()"])
def test_sigterm_ends_a_study(hang, tmp_path):
    write_objective(tmp_path, hang)
    study = "hpga", "sweep", *flags(SMALL), *OWN, "--vary", "seed=1,2"
    command(*study, prelude=IMPATIENT, cwd=tmp_path, status=143)


@pytest.mark.slow
def test_a_killed_worker_is_named_and_the_study_goes_on_later(tmp_path):
    (tmp_path / "kernel.py").write_text("""
import multiprocessing, os, signal

async def kernel(cpe, cycles=1):
    if multiprocessing.parent_process() and os.path.exists("kill"):
        os.kill(os.getpid(), signal.SIGKILL)
    await cpe.compute(cycles=cycles)
""")
    (tmp_path / "kill").touch()
    eager = "from swsim.studies import runner\nrunner._WORTH_WORKERS_SECONDS = 0"
    study = "swsim", "sweep", "kernel.py", "--vary", "program.cycles=1,2,3", "--threads", 2
    done = command(*study, "--out", "out", prelude=eager, cwd=tmp_path, status=1)
    assert "a worker process of the study died" in done.stderr
    assert "Traceback" not in done.stderr
    (tmp_path / "kill").unlink()
    assert "Continued from 1 point" in command(*study, "--out", "out", cwd=tmp_path).stderr


def test_a_study_of_an_objective_that_cannot_be_pickled_runs_in_one_process(monkeypatch):
    lock = threading.Lock()

    def bowl(x):
        with lock:
            return x @ x

    monkeypatch.setattr(runner, "_WORTH_WORKERS_SECONDS", 0)
    settings = SMALL | {"problem": hpga.Problem(bowl, [(-1, 1)] * 2), "generations": 2}
    with pytest.warns(UserWarning, match="cannot be pickled"):
        sweep = hpga.sweep(**settings | {"threads": 2}, vary={"seed": [1, 2, 3]})
    alone = [hpga.run(**settings, seed=seed).fun for seed in (1, 2, 3)]
    assert [point.result.fun for point in sweep.points] == alone

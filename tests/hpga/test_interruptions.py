"""Signals, kills and full disks lose nothing."""

import os
import signal
import subprocess
import sys

import pytest

import hpga
from commands import FAILURE, at_generation, command, flags, json_of, wait_until, words_of
from helpers import FOUR_CPES
from hpga.runs.checkpoints import read_header
from hpga.runs.loop import Evolution

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

SMALL = {"machine": FOUR_CPES, "dim": 10, "islands": 4}
ENDLESS = 10**5
KILL = "os.kill(os.getpid(), signal.SIGKILL)"


def run_in(folder, generations, every=4):
    settings = SMALL | {"generations": generations, "checkpoint_every": every}
    return "hpga", "run", *flags(settings), "--out", folder


def check_resumes(folder):
    """Returns the generation that the checkpoint had reached."""
    assert not (folder / "result.json").exists()
    reached = read_header(folder / "checkpoint.npz").generation
    unbroken = hpga.run(**SMALL, generations=reached + 3)
    assert hpga.resume(folder, generations=reached + 3) == unbroken
    assert not list(folder.glob(".*"))
    return reached


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("ranks", "send", "number"),
    [
        (None, "kill", signal.SIGINT),
        (None, "kill", signal.SIGTERM),
        (2, "kill", signal.SIGTERM),
        (2, "killpg", signal.SIGINT),
    ],
)
def test_a_signal_saves_and_sets_the_status(ranks, send, number, tmp_path):
    words = words_of(*run_in(tmp_path, ENDLESS), ranks=ranks)
    streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, text=True, start_new_session=True, **streams) as process:
        try:
            wait_until(lambda: (tmp_path / "checkpoint.npz").exists() or process.poll() is not None)
            getattr(os, send)(process.pid, number)
            _, said = process.communicate(timeout=300)
        finally:
            process.kill()
    assert process.returncode == 128 + number, said
    assert f"Stopped by {number.name} at generation {check_resumes(tmp_path):,}." in said


@pytest.mark.slow
def test_a_signal_to_one_rank_stops_all(tmp_path):
    prelude = at_generation(5, "signal.raise_signal(signal.SIGTERM)", rank=1)
    printed = json_of(*run_in(tmp_path, ENDLESS), ranks=2, prelude=prelude, status=143)
    assert printed["stopped"] == "SIGTERM"
    assert check_resumes(tmp_path) == printed["generations"] >= 5


@pytest.mark.slow
def test_max_wall_stops_all_ranks(tmp_path):
    printed = json_of(*run_in(tmp_path, ENDLESS), "--max-wall", "0.001s", ranks=2)
    assert printed["stopped"] == "max-wall"
    assert check_resumes(tmp_path) == printed["generations"]


@pytest.fixture
def signal_at_generation_3(monkeypatch):
    def arrange(number):
        def next_generation(self, original=Evolution.next_generation):
            original(self)
            if self.generation == 3:
                signal.raise_signal(number)

        monkeypatch.setattr(Evolution, "next_generation", next_generation)

    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    signal.signal(signal.SIGINT, signal.default_int_handler)
    yield arrange
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.mark.parametrize("generations", [3, 9], ids=["too late to stop", "midway"])
def test_python_gets_its_ctrl_c_after_the_save(generations, signal_at_generation_3, tmp_path):
    signal_at_generation_3(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        hpga.run(**SMALL, generations=generations, out=tmp_path)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert read_header(tmp_path / "checkpoint.npz").generation == 3
    assert (tmp_path / "result.json").exists() == (generations == 3)


def test_a_scripts_own_handler_is_called(signal_at_generation_3):
    heard = []
    signal.signal(signal.SIGTERM, lambda number, _: heard.append(number))
    signal_at_generation_3(signal.SIGTERM)
    assert hpga.run(**SMALL, generations=9).stopped == "SIGTERM"
    assert heard == [signal.SIGTERM]


@pytest.mark.slow
def test_a_killed_rank_loses_only_the_work_since_the_checkpoint(tmp_path):
    command(*run_in(tmp_path, 20), ranks=2, prelude=at_generation(10, KILL, 1), status=FAILURE)
    assert check_resumes(tmp_path) == 8


@pytest.mark.thorough
def test_a_kill_while_saving_leaves_the_checkpoint_before(tmp_path):
    prelude = at_generation(12, f"checkpoints._write_islands = lambda *_: {KILL}")
    command(*run_in(tmp_path, 20), prelude=prelude, status=-signal.SIGKILL)
    assert (tmp_path / ".checkpoint.npz.partial").stat().st_size > 0
    assert check_resumes(tmp_path) == 8


@pytest.mark.thorough
def test_a_killed_overwrite_leaves_nothing_of_the_old_run(tmp_path):
    hpga.run(**SMALL, generations=2, seed=2, out=tmp_path, save_population=True)
    prelude = at_generation(1, KILL)
    command(*run_in(tmp_path, 20), "--overwrite", prelude=prelude, status=-signal.SIGKILL)
    assert [file.name for file in tmp_path.iterdir()] == [".swsim.lock"]


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [None, 2])
def test_a_full_disk_loses_neither_the_checkpoint_nor_the_result(ranks, tmp_path):
    prelude = at_generation(10, "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))")
    done = command(*run_in(tmp_path, 20), "--json", ranks=ranks, prelude=prelude, status=1)
    assert done.stderr.count("The run goes on") == done.stderr.count("Error: cannot write") == 1
    assert hpga.run(**SMALL, generations=20).population_sha256 in done.stdout
    assert check_resumes(tmp_path) == 8

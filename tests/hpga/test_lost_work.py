"""No command, however it ends, replaces a result with less than it had."""

import os
import signal
import subprocess
import sys
from unittest.mock import patch

import pytest

import hpga
import swsim
from commands import FAILURE, at_generation, command, flags, wait_until, words_of
from helpers import FOUR_CPES
from hpga.runs import checkpointer
from hpga.runs.checkpoints import read_header
from hpga.runs.loop import Evolution
from swkit.storage.folders import holding_folder
from swsim import InputError

pytestmark = pytest.mark.thorough

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

SMALL = {"machine": FOUR_CPES, "dim": 10, "islands": 4}
KERNEL = "async def kernel(cpe, cycles=5):\n    await cpe.compute(cycles=cycles)\n"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.slow
@posix
def test_a_result_outlives_a_checkpoint_that_could_not_follow_it(tmp_path):
    hpga.run(dim=30, islands=20, generations=10, out=tmp_path)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (140_000, 140_000))"
    command("hpga", "resume", tmp_path, "--generations", 200, prelude=limit, status=1)
    assert read_header(tmp_path / "checkpoint.npz").generation == 10
    assert hpga.resume(tmp_path).generations == hpga.load(tmp_path).generations == 200
    with pytest.raises(InputError, match="has already done 200"):
        hpga.resume(tmp_path, generations=100)
    unbroken = hpga.run(dim=30, islands=20, generations=201)
    assert hpga.resume(tmp_path, generations=201) == unbroken


@pytest.mark.parametrize("ending", [{"generations": 3}, {"generations": 50, "target": 1e30}])
def test_resuming_a_finished_run_changes_nothing(ending, tmp_path):
    result = hpga.run(**SMALL, **ending, out=tmp_path, trace=True)
    command("hpga", "report", tmp_path)
    before = contents(tmp_path)
    assert {"trace.json", "report.html"} <= set(before)
    assert hpga.resume(tmp_path).critical_path == result.critical_path is not None
    assert "already ended" in command("hpga", "resume", tmp_path).stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "words",
    [
        ("hpga", "run"),
        ("hpga", "run", "--resume"),
        ("hpga", "sweep", "--vary", "islands=1,2"),
        ("hpga", "sensitivity"),
        ("hpga", "scaling", "--core-groups", "1,2"),
        ("swsim", "run", "kernel.py"),
        ("swsim", "sweep", "kernel.py", "--vary", "program.cycles=1,2"),
        ("swsim", "validate"),
    ],
    ids=" ".join,
)
def test_a_folder_in_use_is_refused(words, tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    with holding_folder(tmp_path / "out", [], overwrite=True):
        done = command(*words, "--out", "out", "--overwrite", cwd=tmp_path, status=2)
    assert "out is in use by another run" in done.stderr
    assert not list((tmp_path / "out").iterdir())


@posix
def test_a_killed_run_leaves_no_lock_even_if_its_child_lives_on(tmp_path):
    child = "os.fork() or (time.sleep(300), os._exit(0))"
    prelude = "import time" + at_generation(1, f"{child}; open('began', 'w'); time.sleep(300)")
    words = words_of("hpga", "run", *flags(SMALL), "--out", "out", prelude=prelude)
    with subprocess.Popen(words, cwd=tmp_path, start_new_session=True) as process:
        try:
            wait_until((tmp_path / "began").exists)
            with pytest.raises(InputError, match="in use by another run"):
                hpga.run(**SMALL, generations=1, out=tmp_path / "out")
            process.kill()
            process.wait()
            hpga.run(**SMALL, generations=1, out=tmp_path / "out")
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    assert not list((tmp_path / "out").glob(".*"))


@posix
@pytest.mark.parametrize(("number", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_an_interrupted_overwrite_never_mixes_two_runs(number, status, tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    stop = f"    signal.raise_signal(signal.{number})\n"
    # A shell starts a background job with SIGINT ignored.
    stop += "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
    (tmp_path / "stopped.py").write_text(KERNEL + stop)
    out, options = tmp_path / "out", ("--out", "out", "--overwrite")
    command("swsim", "run", "kernel.py", "--trace", *options, cwd=tmp_path)
    before = contents(out)
    command("swsim", "run", "stopped.py", *options, cwd=tmp_path, status=status)
    assert contents(out) == before
    command("swsim", "run", "stopped.py", "--trace", *options, cwd=tmp_path, status=status)
    assert list(contents(out)) == ["trace.json"]
    assert "stopped.py" in swsim.view(out).to_html()


def test_a_run_with_a_folder_saves_as_it_goes(monkeypatch, tmp_path):
    def next_generation(self, original=Evolution.next_generation):
        if self.generation == 5:
            raise MemoryError
        original(self)

    monkeypatch.setattr(checkpointer, "CHECKPOINT_SECONDS", 0)
    with patch.object(Evolution, "next_generation", next_generation), pytest.raises(MemoryError):
        hpga.run(**SMALL, generations=9, out=tmp_path)
    assert read_header(tmp_path / "checkpoint.npz").generation <= 5
    assert hpga.resume(tmp_path) == hpga.run(**SMALL, generations=9)


def test_a_study_that_cannot_run_keeps_the_one_before(tmp_path):
    study = "hpga", "sweep", *flags(SMALL | {"generations": 1}), "--out", tmp_path, "--overwrite"
    command(*study, "--vary", "seed=1,2")
    before = contents(tmp_path)
    command(*study, "--vary", "machine.cpe.ldm_bytes=64,128", status=FAILURE)
    assert contents(tmp_path) == before


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf_8(tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    (folder / "kernel.py").write_text(KERNEL)
    (folder / "mine.py").write_text("def f(x):\n    return float(x @ x)\n")
    own = "--problem", f"{folder / 'mine.py'}:f", "--bounds=-1:1", "--generations", 2
    command("hpga", "run", *flags(SMALL), *own, "--out", folder / "run")
    command("hpga", "resume", folder / "run", "--generations", 4)
    command("swsim", "run", folder / "kernel.py", "--trace", "--out", folder / "program")
    command("swsim", "sweep", folder / "kernel.py", "--vary", "program.cycles=1,2", "--out", folder)
    assert hpga.load(folder / "run").settings.problem == own[1]
    assert "<html" in hpga.report(folder / "run").to("html")
    command("swsim", "report", folder / "program")
    command("swsim", "view", folder / "program")

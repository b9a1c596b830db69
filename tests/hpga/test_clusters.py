"""Real launchers: Slurm, Open MPI and MPICH, alone and inside one another."""

import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import textwrap
import time

import pytest

import cluster
import hpga
from commands import FAILURE, at_generation, command, finished, flags, wait_until, words_of
from helpers import FOUR_CPES
from hpga.runs.checkpoints import read_header

pytestmark = pytest.mark.slow

SMALL = {"machine": FOUR_CPES, "dim": 10, "islands": 4, "generations": 6}
RUN = shlex.join(words_of("hpga", "run", *flags(SMALL), "--json"))
MPIS = {"mpich": cluster.mpich, "open-mpi": cluster.open_mpi}


@pytest.fixture(scope="module")
def slurm():
    with cluster.slurm() as inside:
        yield inside


@pytest.fixture
def shell(slurm, tmp_path):
    """Gives the words for a line of shell on the cluster, in which `$mpiexec` is that MPI's."""

    def words(mpi, line):
        chosen = MPIS[mpi]()
        if "pmix" in line and "pmix_v" not in finished([*slurm, "srun", "--mpi=list"]).stdout:
            pytest.skip("Slurm finds no PMIx library: install libpmix-dev")
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        variables = chosen.variables | {"mpiexec": chosen.mpiexec, "run": RUN, "PATH": path}
        assignments = [f"{name}={value}" for name, value in variables.items()]
        return [*slurm, "env", "-C", tmp_path, *assignments, "bash", "-c", line]

    (tmp_path / "job.sh").write_text(f"#!/bin/bash\n{RUN}\nexit $?\n")
    return words


def results_in(text):
    starts = re.finditer(r"^\{", text, re.MULTILINE)
    return [json.JSONDecoder().raw_decode(text, start.start())[0] for start in starts]


def assert_one_run(text, ranks):
    (result,) = results_in(text)
    assert result["host"]["ranks"] == ranks
    assert result["population_sha256"] == hpga.run(**SMALL).population_sha256


def batch(options, line):
    return f"sbatch -Q --wait -o log {options} --wrap '{line}'; s=$?; cat log; exit $s"


def at_the_prompt(options, line):
    """`script` gives srun a terminal. The shell runs the line as it starts, and then exits."""
    srun = f"srun --ntasks-per-node=4 {options} --pty bash --rcfile typed"
    return f"echo '{line} >out; exit' >typed; script -qec '{srun}' /dev/null >&2 && cat out"


KINDS = ("none", "pmi2", "pmix")
# MPICH's would start a step of its own, and wait for the CPUs of the step that it is in.
INNER = {"mpich": "$mpiexec -launcher fork", "open-mpi": "$mpiexec"}
JOINED = [
    ("mpich", "srun -n2 --mpi=pmi2 bash job.sh"),
    ("mpich", "$mpiexec -pmi-port -n 2 bash job.sh"),
    ("open-mpi", "srun -n2 --mpi=pmix bash job.sh"),
    ("open-mpi", "$mpiexec -n 2 timeout 200 env bash job.sh"),
    ("mpich", batch("-n2", "srun --mpi=pmi2 bash job.sh")),
    ("mpich", at_the_prompt("--mpi=pmi2", "srun --overlap -n2 --mpi=pmi2 bash job.sh")),
    ("open-mpi", at_the_prompt("--mpi=pmi2", "srun --overlap -n2 --mpi=pmix bash job.sh")),
    *((mpi, "salloc -Q -n2 $mpiexec -n 2 bash job.sh") for mpi in MPIS),
    *((mpi, batch("-n2", "$mpiexec -n 2 bash job.sh")) for mpi in MPIS),
    *((mpi, at_the_prompt("--mpi=pmi2", f"{INNER[mpi]} -n 2 bash job.sh")) for mpi in MPIS),
    *(
        (mpi, f"srun -n1 -c2 --mpi={k} {INNER[mpi]} -n 2 bash job.sh")
        for mpi in MPIS
        for k in KINDS
    ),
]


@pytest.mark.parametrize(("mpi", "line"), JOINED)
def test_two_ranks_make_one_run(shell, mpi, line):
    assert_one_run(finished(shell(mpi, line)).stdout, ranks=2)


@pytest.mark.parametrize(
    "line",
    [
        "salloc -Q -n4 bash job.sh",
        batch("-n4", "bash job.sh"),
        *(f"srun -n1 --mpi={kind} bash job.sh" for kind in KINDS),
        *(at_the_prompt(f"--mpi={kind}", "bash job.sh") for kind in KINDS),
    ],
)
def test_a_command_that_no_launcher_multiplied_runs_alone(shell, line):
    assert_one_run(finished(shell("mpich", line)).stdout, ranks=1)


@pytest.mark.parametrize(
    ("mpi", "line", "cause"),
    [
        ("mpich", "srun -n2 --mpi=none bash job.sh", "Use srun --mpi=pmi2"),
        ("mpich", at_the_prompt("--mpi=pmi2", "srun --overlap -n2 --mpi=none bash job.sh"), "pmi2"),
        ("open-mpi", "$mpiexec -n 2 env -u MPI4PY_LIBMPI bash job.sh", "another MPI"),
        ("open-mpi", "mpiexec -n 2 bash job.sh", "another MPI"),
        ("open-mpi", "srun -n2 -c2 $mpiexec -n 2 bash job.sh", "one inside the other"),
        ("mpich", "srun -n2 $mpiexec -launcher fork -n 2 bash job.sh", "one inside the other"),
        ("mpich", "srun -n2 --mpi=pmi2 $mpiexec -launcher fork -n 1 bash job.sh", "no mpiexec"),
    ],
)
def test_unrelated_copies_are_refused(shell, mpi, line, cause):
    cluster.mpich()  # Some lines mix the two.
    done = finished(shell(mpi, line), status=2)
    assert cause in done.stderr
    assert "SWSIM_MPI=0" in done.stderr
    assert not results_in(done.stdout)


@pytest.mark.parametrize(
    ("mpi", "kind"), [("mpich", "pmix"), ("open-mpi", "none"), ("open-mpi", "pmi2")]
)
def test_the_wrong_mpi_option_starts_no_run(shell, mpi, kind):
    """Some libraries abort as they start, with their own message and status."""
    done = finished(shell(mpi, f"srun -n2 --mpi={kind} bash job.sh"), status=FAILURE)
    assert "pmix" in done.stderr.lower()
    assert not results_in(done.stdout)


LAUNCHES = [
    ("mpich", "$mpiexec -n 2"),
    ("open-mpi", "$mpiexec -n 2"),
    ("mpich", "srun -n2 --mpi=pmi2"),
    ("open-mpi", "srun -n2 --mpi=pmix"),
]


@pytest.mark.parametrize(("mpi", "launch"), LAUNCHES)
def test_children_of_a_rank_run_alone(shell, mpi, launch, tmp_path):
    (tmp_path / "parent.py").write_text(
        textwrap.dedent(f"""
        import os, subprocess, hpga
        line = os.environ["run"] + f" >>{{os.getpid()}}.out"
        assert os.system(line) == 0
        assert hpga.run(**{SMALL}).host.ranks == 2
        assert os.system(line) == 0
        subprocess.run(line, shell=True, check=True)
        """)
    )
    finished(shell(mpi, f"{launch} {sys.executable} parent.py"))
    results = [each for path in tmp_path.glob("*.out") for each in results_in(path.read_text())]
    assert [result["host"]["ranks"] for result in results] == [1] * 6


@pytest.mark.parametrize(("mpi", "launch"), LAUNCHES)
def test_statuses_reach_the_shell(shell, mpi, launch):
    assert finished(shell(mpi, f"{launch} hpga run --dim 7"), status=2).stderr.count("Error") == 1
    prelude = at_generation(3, "raise RuntimeError('a bad day')", rank=1)
    line = shlex.join(words_of("hpga", "run", *flags(SMALL), prelude=prelude))
    # srun reports the highest status, which may be that of a rank that it killed.
    status = FAILURE if "srun" in launch else 1
    assert "a bad day" in finished(shell(mpi, f"{launch} {line}"), status).stderr


@pytest.mark.parametrize(
    ("line", "threads"),
    [
        ("srun -n1 -c3 {}", [3]),
        ("srun -n2 -c3 --mpi=pmi2 {}", [3]),
        ("SWSIM_MPI=0 srun -n2 -c3 --mpi=pmi2 sh -c 'exec \"$@\" >$$.out' - {}; cat *.out", [3, 3]),
        ("salloc -Q -n2 -c3 $mpiexec -n 2 {}", [3]),
        ("salloc -Q -n2 -c3 {}", [6]),
        (batch("-n1 -c3", "{}"), [3]),
        (at_the_prompt("", "{}"), [4]),
    ],
)
def test_threads_are_what_slurm_granted(shell, line, threads, tmp_path):
    (tmp_path / "wide.py").write_text(
        "import os; os.sched_getaffinity = lambda _: set(range(64))\n"
        "from hpga.cli.app import main; main()"
    )
    run = f"{sys.executable} wide.py run --islands 1024 --generations 0 --json"
    results = results_in(finished(shell("mpich", line.format(run))).stdout)
    assert [result["host"]["threads"] for result in results] == threads


def endless_run(folder, *options):
    """It is slow on any host, so an unbroken run soon catches up with it."""
    prelude = """
import time
from hpga.runs.loop import Evolution
original = Evolution.next_generation
Evolution.next_generation = lambda self: (time.sleep(0.05), original(self))[1]
"""
    settings = flags(SMALL | {"generations": 10**6})
    return words_of("hpga", "run", *settings, "--out", folder, *options, prelude=prelude)


def assert_resumes(folder):
    """Returns the generation that the checkpoint had reached."""
    reached = read_header(folder / "checkpoint.npz").generation
    assert reached > 0
    said = command("hpga", "resume", folder, "--generations", reached + 3).stderr
    assert f"Resuming from generation {reached:,}" in said
    assert hpga.load(folder) == hpga.run(**SMALL | {"generations": reached + 3})
    return reached


def test_open_mpi_shows_progress_and_its_sigterm_leaves_a_checkpoint(tmp_path):
    """It kills its ranks too soon to count on a last save, so one must be there by default."""
    mpi, folder, log = cluster.open_mpi(), tmp_path / "out", tmp_path / "log"
    words = [mpi.mpiexec, "-n", "2", *endless_run(folder)]
    options = {"env": os.environ | mpi.variables, "stdin": subprocess.DEVNULL}
    signal_at = time.monotonic() + 25

    def is_under_way():
        has_saved = (folder / "checkpoint.npz").exists()
        return has_saved and " left" in log.read_text() and time.monotonic() > signal_at

    with log.open("w") as stderr, subprocess.Popen(words, stderr=stderr, **options) as mpiexec:
        try:
            wait_until(lambda: is_under_way() or mpiexec.poll() is not None)
            assert mpiexec.poll() is None, log.read_text()
        finally:
            mpiexec.terminate()
    assert mpiexec.returncode != 0
    shown = re.findall(r"^Generation (\S+) of 1,000,000, about \S+ left$", log.read_text(), re.M)
    assert len(shown) == len(set(shown)) > 0
    assert_resumes(folder)


@pytest.mark.parametrize(("mpi", "kind"), [("mpich", "pmi2"), ("open-mpi", "pmix")])
def test_scancel_lets_the_ranks_of_srun_save(shell, mpi, kind, tmp_path):
    folder = tmp_path / "out"
    run = shlex.join(endless_run(folder, "--checkpoint-every", 4))
    (tmp_path / "job.sh").write_text(f"#!/bin/bash\nsrun --mpi={kind} {run}\n")
    job = finished(shell(mpi, f"sbatch --parsable -J {kind} -n2 -o log job.sh")).stdout.strip()
    squeue = shell(mpi, f"squeue -h -j {job}")

    def has_ended():
        return not finished(squeue).stdout

    wait_until(lambda: (folder / "checkpoint.npz").exists() or has_ended())
    finished(shell(mpi, f"scancel {job}"))
    wait_until(has_ended)
    log = (tmp_path / "log").read_text()
    assert f"Stopped by SIGTERM at generation {assert_resumes(folder):,}." in log

"""Real ranks under mpiexec: they only host."""

import os
import re
import sys
from importlib.metadata import distributions

import pytest

import hpga
from commands import FAILURE, at_generation, command, finished, flags, json_of, launcher, words_of
from helpers import FOUR_CPES

pytestmark = pytest.mark.thorough

SMALL = {"machine": FOUR_CPES, "dim": 10, "islands": 4, "generations": 6}
BUSY = {"dim": 5, "islands": 5, "generations": 60, "machine.mesh.rows": 2, "migration.size": 3}
BUSY |= {"migration.probability": 0.7, "migration.emigrants": "proportional"}


@pytest.mark.parametrize(
    ("ranks", "settings"),
    [
        (1, SMALL),
        (2, {"problem": "cec2013:12", "dim": 10, "islands": 7, "generations": 25}),
        (3, BUSY | {"migration.topology": "hypercube", "islands": 11, "target": -1390}),
        (2, BUSY | {"migration.topology": "broadcast", "engine": "packet", "generations": 3}),
        (3, BUSY | {"algorithm": "master-slave", "population": 9, "migration.mode": "master"}),
        (2, BUSY | {"algorithm": "tlbo", "population": 11, "migration.topology": "ring"}),
    ],
)
def test_the_number_of_ranks_changes_nothing(ranks, settings, tmp_path):
    arguments = "run", *flags(settings), "--out", tmp_path, "--save-population"
    printed = json_of("hpga", *arguments, ranks=ranks)
    assert printed["host"]["ranks"] == ranks
    alone, together = hpga.run(set=settings, save_population=True), hpga.load(tmp_path)
    assert together == alone
    assert (together.population.genes == alone.population.genes).all()


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["fast", "packet"])
def test_more_ranks_than_islands(engine):
    settings = SMALL | {"engine": engine, "islands": 2}
    printed, alone = json_of("hpga", "run", *flags(settings), ranks=3), hpga.run(set=settings)
    assert printed["population_sha256"] == alone.population_sha256
    assert printed["cycles"] == alone.cycles.model_dump()


def test_bad_input_is_reported_once(tmp_path):
    assert command("hpga", "run", "--dim", 7, ranks=2, status=2).stderr.count("Error") == 1
    (tmp_path / "result.json").touch()
    done = command("hpga", "run", "--out", tmp_path, ranks=2, status=2)
    assert done.stderr.count("already holds") == 1


@pytest.mark.parametrize(
    ("statement", "status", "message"),
    [
        ("raise RuntimeError('a bad day')", 1, "RuntimeError: a bad day"),
        ("import swsim; raise swsim.InputError('a bad day')", 2, "Rank 1 of 2 failed: a bad day"),
    ],
    ids=["bug", "input"],
)
def test_one_rank_failing_ends_all(statement, status, message, tmp_path):
    prelude, arguments = at_generation(3, statement, rank=1), (*flags(SMALL), "--out", tmp_path)
    done = command("hpga", "run", *arguments, ranks=2, prelude=prelude, status=status)
    assert message in done.stderr
    # An abort may leave the lock's file, but not the lock.
    assert {path.name for path in tmp_path.iterdir()} <= {".swsim.lock"}
    assert hpga.run(**SMALL, out=tmp_path) == hpga.load(tmp_path)


def test_a_signal_to_one_rank_before_mpi_starts_ends_all():
    prelude = """
import os, signal, hpga.cli.app as app
if os.environ["PMI_RANK"] == "1":
    app.world = lambda: signal.raise_signal(signal.SIGINT)
"""
    command("hpga", "run", ranks=2, prelude=prelude, status=FAILURE)


def test_a_signal_to_one_rank_ends_a_scaling_study():
    prelude = at_generation(3, "signal.raise_signal(signal.SIGTERM)", rank=1)
    command("hpga", "scaling", "--dim", 10, ranks=2, prelude=prelude, status=143)


@pytest.mark.parametrize(
    "variables",
    [
        {"OMPI_COMM_WORLD_SIZE": "2", "OMPI_COMM_WORLD_RANK": "0", "PMIX_RANK": "0"},
        {"SLURM_STEP_NUM_TASKS": "2", "SLURM_PROCID": "0"},
    ],
    ids=["open-mpi", "srun"],
)
def test_a_mismatched_launcher_is_caught(variables, tmp_path):
    if not any(distributions(name="mpich")):
        pytest.skip("needs the `mpi` extra, whose MPICH these launchers do not match")
    (tmp_path / "result.json").write_text("precious")
    arguments = "run", *flags(SMALL), "--out", tmp_path, "--overwrite"
    done = command("hpga", *arguments, env=os.environ | variables, status=2)
    assert "belongs to another MPI" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_one_process_needs_no_mpi():
    command("hpga", "run", *flags(SMALL), prelude="import sys; sys.modules['mpi4py'] = None")


@pytest.mark.skipif(
    len(getattr(os, "sched_getaffinity", lambda _: ())(0)) < 2, reason="needs two CPUs to pin to"
)
@pytest.mark.parametrize(("cpus", "ranks", "threads"), [(2, None, 2), (1, None, 1), (2, 2, 1)])
def test_threads_are_a_share_of_the_allowed_cpus(cpus, ranks, threads):
    prelude = f"import os; os.sched_setaffinity(0, {sorted(os.sched_getaffinity(0))[:cpus]})"
    arguments = "run", "--islands", 128, "--generations", 0
    assert json_of("hpga", *arguments, ranks=ranks, prelude=prelude)["host"]["threads"] == threads


def test_a_script_gets_the_result_on_every_rank():
    script = f"import hpga, os; os.write(1, hpga.run(**{SMALL}).population_sha256.encode())"
    done = finished([*launcher(2), sys.executable, "-c", script])
    assert done.stdout == 2 * hpga.run(**SMALL).population_sha256


def minimizing(centre, seed):
    """Words for two ranks that each print the least of (x - centre)^2 and where it is."""
    script = f"""
import hpga, os, swsim
rank = int(os.environ["PMI_RANK"])
centre, settings = {centre}, {SMALL | {"dim": 1}}
try:
    result = hpga.minimize(lambda x: (x[0] - centre) ** 2, [(-5, 5)], seed={seed}, **settings)
except swsim.InputError as error:
    os.write(1, f"{{error}}\\n".encode())
else:
    os.write(1, f"{{centre}} {{result.x[0]}} {{result.fun}} {{result.host.ranks}}\\n".encode())
"""
    return [*launcher(2), sys.executable, "-c", script]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("centre", "seed", "cause"),
    [("3 * rank", "1", "on rank 1: the objective"), ("3", "1 + rank", "on rank 1: seed is 2")],
)
def test_ranks_with_different_work_are_all_refused(centre, seed, cause):
    first, second = finished(minimizing(centre, seed)).stdout.splitlines()
    assert first == second
    assert cause in first
    assert "SWSIM_MPI=0" in first


@pytest.mark.slow
def test_with_mpi_off_each_process_solves_its_own_problem():
    done = finished(minimizing("3 * rank", "1"), env=os.environ | {"SWSIM_MPI": "0"})
    rows = sorted([float(word) for word in line.split()] for line in done.stdout.splitlines())
    assert [row[0] for row in rows] == [0, 3]
    for centre, x, fun, ranks in rows:
        assert x == pytest.approx(centre, abs=0.5)
        assert (fun, ranks) == (pytest.approx((x - centre) ** 2), 1)


@pytest.mark.slow
def test_with_mpi_off_each_command_prints_and_needs_no_library():
    options = {"prelude": "import sys; sys.modules['mpi4py'] = None", "ranks": 2}
    env = os.environ | {"SWSIM_MPI": "0"}
    done = command("hpga", "run", *flags(SMALL), "--json", env=env, **options)
    assert done.stdout.count(hpga.run(**SMALL).population_sha256) == 2


def test_a_switch_that_is_neither_on_nor_off_is_refused():
    done = command("hpga", "run", env=os.environ | {"SWSIM_MPI": "maybe"}, status=2)
    assert "SWSIM_MPI is 'maybe'" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("switch", "ranks", "notes"), [("", [1, 1], 2), ("1", [2], 0)])
def test_a_python_wrapper_passes_its_rank_on_only_if_told(switch, ranks, notes):
    wrapper = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:], close_fds=False))"
    run = words_of("hpga", "run", *flags(SMALL), "--json")
    words = [*launcher(2), sys.executable, "-c", wrapper, *run]
    done = finished(words, env=os.environ | {"SWSIM_MPI": switch})
    assert [int(count) for count in re.findall(r'"ranks": (\d+)', done.stdout)] == ranks
    assert done.stderr.count("this run is alone") == notes


@pytest.mark.slow
def test_ranks_share_a_cold_compile_cache_even_if_stopped_meanwhile(tmp_path):
    prelude = """
import signal
from numba.core import event

class Interrupter(event.Listener):
    on_start = lambda self, _: signal.raise_signal(signal.SIGTERM)
    on_end = lambda self, _: None

event.register("numba:compile", Interrupter())
"""
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    arguments = "run", *flags(SMALL), "--out", tmp_path / "out", "--resume"
    cold = command("hpga", *arguments, ranks=3, prelude=prelude, status=143, env=env)
    assert cold.stderr.count("Compiling") == 1
    assert "Resuming from generation 0" in command("hpga", *arguments, env=env).stderr
    assert hpga.load(tmp_path / "out") == hpga.run(**SMALL)

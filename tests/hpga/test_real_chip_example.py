"""The program in examples/c/hpga has no steps, so it checks those of `hpga run` from outside."""

import re
import runpy
import shutil
from pathlib import Path

import pytest

import swsim
from commands import command
from hpga.algorithms.cell import ROUTINES

EXAMPLE = Path(__file__).parents[2] / "examples" / "c" / "hpga"
JOB = runpy.run_path(str(EXAMPLE / "job.py"))
SHARED = "bits buses cellular evaluation maths resident selection tables".split()  # noqa: SIM905
SMALL = {"machine.mesh.rows": 3, "machine.mesh.cols": 3}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_job(assignments, **flags):
    return JOB["write_job"](Path(), None, assignments, **flags)


def run_job(ranks, machine):
    """Built with none of the Makefile's flags."""
    objective = Path("job.mk").read_text(encoding="utf-8").split()[-1]
    slave = [EXAMPLE / "slave.c", *(ROUTINES / f"{name}.c" for name in (*SHARED, objective))]
    host = [EXAMPLE / "host.c", EXAMPLE / "sha256.c"]
    program = swsim.CProgram(host, slave, include=[ROUTINES], arguments=["job.bin"])
    return swsim.run(program, machine=machine, core_groups=ranks)


def table_of(printed):
    rows = re.findall(r"^(\w+) +(\d+) +(\d+)", printed, re.MULTILINE)
    return {name: (int(measured), int(predicted)) for name, measured, predicted in rows}


CASES = {
    "the paper's": ({}, {"problem": "cec2013:1", "dim": 100, "islands": 2, "generations": 4}),
    "streamed matrices, and mutants": (
        SMALL | {"machine.cpe.ldm_bytes": "20KB", "mutation.rate": 0.1},
        {"problem": "cec2013:12", "dim": 40, "islands": 1, "seed": 2},
    ),
    "tuned, with chosen migrants": (
        SMALL
        | {"migration.size": 3, "migration.every": 2, "torus": True}
        | {"migration.emigrants": "proportional", "migration.replace": "random"},
        {"problem": "cec2013:1", "dim": 10, "islands": 3, "preset": "tuned", "seed": 3},
    ),
    "several of the best, and a grid for each variable": (
        SMALL | {"migration.size": 2},
        {"problem": "rastrigin", "bounds": "0:1,-2:3,4:9", "dim": 3, "islands": 5, "seed": 4},
    ),
}


@pytest.mark.thorough
@pytest.mark.parametrize("case", CASES)
def test_it_gives_the_same_population_in_about_the_same_cycles(case, capsys):
    assignments, flags = CASES[case]
    expected = write_job(assignments, **{"generations": 8, **flags})
    result = run_job(flags["islands"], expected.settings.machine)
    printed = capsys.readouterr().out
    assert (result.exit_status, result.warnings) == (0, [])
    assert len(result.spawns) == flags["islands"]
    assert f"Population  {expected.population_sha256}" in printed
    assert float(re.search(r"Best value +(\S+)", printed)[1]) == expected.best.value
    table, phases = table_of(printed), expected.cycles.by_phase | {"total": expected.cycles.total}
    assert {name: predicted for name, (_, predicted) in table.items()} == phases
    assert table["total"][0] == pytest.approx(expected.cycles.total, rel=0.05)
    for name, (measured, predicted) in table.items():
        assert measured == pytest.approx(predicted, rel=0.15, abs=phases["total"] / 100), name


def test_a_plan_that_fills_the_ldm_makes_room_for_the_kernel(capsys):
    flags = {"problem": "cec2013:12", "dim": 30, "islands": 1, "generations": 1}
    full = {"machine.cpe.ldm_bytes": sum(write_job(SMALL, **flags).ldm_bytes.values())}
    expected = write_job(SMALL | full, **flags)
    assert "its plan is not the predicted one" in capsys.readouterr().err
    assert run_job(1, expected.settings.machine).exit_status == 0


@pytest.mark.thorough
def test_a_wrong_launch_or_population_fails(capsys):
    machine = write_job(SMALL, dim=2, islands=1, generations=1).settings.machine
    with pytest.raises(swsim.ProgramFault, match="MPI_Abort"):
        run_job(2, machine)
    assert "one rank for each island" in capsys.readouterr().err
    Path("job.bin").write_bytes(Path("job.bin").read_bytes()[:-1] + b"x")
    assert run_job(1, machine).exit_status == 1
    assert "DIFFERENT" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("algorithm", "jaya"),
        ("exchange", "memory"),
        ("spawn", "every-generation"),
        ("migration.topology", "mesh"),
        ("migration.mode", "master"),
        ("migration.probability", 0.5),
        ("machine.cpe.vector_bytes", 64),
        ("machine.regbus.diagonal_links", True),
        ("target", 1),
        ("core_groups", 2),
    ],
)
def test_what_it_does_not_do_is_refused(key, value):
    with pytest.raises(swsim.InputError, match=key):
        write_job({key: value})
    assert not Path("job.bin").exists()


def test_a_problem_without_c_is_refused():
    Path("mine.py").write_text("def f(x):\n    return x[0]\n", encoding="utf-8")
    with pytest.raises(swsim.InputError, match="has no code"):
        write_job({}, problem="mine.py:f", bounds="0:1", dim=2)


@pytest.mark.thorough
@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_the_makefile_builds_and_runs_it():
    built = shutil.ignore_patterns("*.o", "hpga-*", "job.bin", "job.mk")
    shutil.copytree(EXAMPLE, "examples/c/hpga", ignore=built)
    shutil.copytree(ROUTINES, "hpga/routines")
    variables = "PROBLEM=sphere", "DIM=10", "ISLANDS=2", "GENERATIONS=3", "SEED=5"
    done = command("swsim", "env", "make", "run", *variables, cwd="examples/c/hpga")
    assert "note:" not in done.stderr
    expected = write_job({}, problem="sphere", dim=10, islands=2, generations=3, seed=5)
    assert f"Population  {expected.population_sha256}" in done.stdout
    assert table_of(done.stdout)["total"][0] == pytest.approx(expected.cycles.total, rel=0.05)

"""Several workloads on several designs."""

import json
import math
from pathlib import Path

import pytest

import hpga
import swsim
from commands import command, json_of

PROGRAM = """
import swsim

async def kernel(cpe, work=1_200_000):
    if cpe.id == 0:
        with open(__file__ + ".log", "a") as log:
            log.write(f"{cpe.cols} ")
    assert cpe.cols != 3, "three will not do"
    await cpe.compute(ops=swsim.Ops(flops=work // (cpe.rows * cpe.cols)))
"""
STENCIL = Path(__file__).parents[2] / "examples" / "workloads" / "stencil"
HEAD = 'machine = "tiny.toml"\n[workloads.sums]\nprogram = "sums.py"\nfixed_size = true\n'
DESIGNS = "[designs.wide]\nmesh.cols = 4\n[designs.fast]\nclock_hz = 2.9e9\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sums.py").write_text(PROGRAM)
    (tmp_path / "tiny.toml").write_text('extends = "sw26010"\nmesh.rows = 2\nmesh.cols = 2\n')
    return tmp_path


def study(folder, text, **options):
    (folder / "study.toml").write_text(text, encoding="utf-8", newline="")
    return swsim.study(folder / "study.toml", threads=1, **options)


def runs_so_far(folder):
    return (folder / "sums.py.log").read_text().split()


@pytest.mark.thorough
def test_three_kinds_of_workload_against_runs_of_their_own(folder):
    sizes = {"ROWS": 16, "WIDTH": 64, "SWEEPS": 1}
    others = f"""
[workloads.c]
host = {json.dumps(str(STENCIL / "host.c"))}
slave = [{json.dumps(str(STENCIL / "slave.c"))}]
define = {{ ROWS = 16, WIDTH = 64, SWEEPS = 1 }}
[workloads.ga]
hpga = {{ dim = 10, islands = 2, generations = 4 }}
"""
    found = study(folder, HEAD + others + DESIGNS, out=folder / "out")
    base, wide, fast = found.designs
    assert (base.name, base.speedup, base.energy_ratio) == ("tiny", 1, 1)

    def pair(run):
        machines = (swsim.load_machine(folder / "tiny.toml", set={"mesh.cols": n}) for n in (2, 4))
        before, after = (run(machine=machine) for machine in machines)
        work = after.counts.evaluations / before.counts.evaluations if hasattr(after, "x") else 1
        speedup = work * before.simulated_seconds / after.simulated_seconds
        return speedup, after.energy.joules / before.energy.joules / work

    program = swsim.CProgram(STENCIL / "host.c", STENCIL / "slave.c", sizes)
    expected = {
        "sums": pair(lambda machine: swsim.run(folder / "sums.py", machine=machine)),
        "c": pair(lambda machine: swsim.run(program, machine=machine)),
        "ga": pair(lambda machine: hpga.run(dim=10, islands=2, generations=4, machine=machine)),
    }
    for name, run in wide.runs.items():
        assert (run.speedup, run.energy_ratio) == pytest.approx(expected[name])
    assert wide.speedup == pytest.approx(math.prod(x for x, _ in expected.values()) ** (1 / 3))
    assert [name for name, run in wide.runs.items() if run.work_differs] == ["c", "ga"]
    assert (wide.not_priced, fast.not_priced) == ([], ["clock_hz"])
    starts = {
        "pdf": b"%PDF",
        "svg": b"<?xml",
        "png": b"\x89PNG",
        "html": b"<!DOCTYPE",
        "json": b"{",
    }
    for suffix, start in starts.items():
        assert (folder / "out" / f"study.{suffix}").read_bytes().startswith(start)
    assert b"/Type3" not in (folder / "out" / "study.pdf").read_bytes()


def test_limits_failures_and_what_is_simulated(folder):
    more = "[designs.odd]\nmesh.cols = 3\n[designs.huge]\nmesh.cols = 16\n"
    # Standing power alone is 44 W a node with 16 CPEs, and 49 W with 32.
    limits = "[limits]\narea_mm2 = 200\nnode_watts = 51\n"
    found = study(folder, HEAD + DESIGNS + more + limits)
    designs = {design.name: design for design in found.designs}
    assert sorted(runs_so_far(folder)) == ["2", "2", "3", "4"]
    assert (designs["huge"].past_limits, designs["huge"].runs) == (["area_mm2"], {})
    assert "three will not do" in designs["odd"].runs["sums"].error
    assert (designs["odd"].speedup, designs["odd"].is_pareto) == (None, False)
    assert designs["wide"].past_limits == ["node_watts"]
    assert found.findings[0].startswith("The fastest within the limits: 'fast'")


@pytest.mark.thorough
def test_it_continues_after_an_interruption_and_grows(folder, monkeypatch):
    from swsim.studies.journal import Journal

    def add_then_stop(self, finished, add=Journal.add):
        add(self, finished)
        if len(runs_so_far(folder)) == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "add", add_then_stop)
        with pytest.raises(KeyboardInterrupt):
            study(folder, HEAD + DESIGNS, out=folder / "out")
    whole = study(folder, HEAD + DESIGNS, out=folder / "out")
    assert len(runs_so_far(folder)) == 3
    more = HEAD + DESIGNS + "[designs.thin]\nmesh.cols = 1\n"
    grown = study(folder, more, out=folder / "out", resume=True)
    assert runs_so_far(folder)[3:] == ["1"]
    assert [each.speedup for each in grown.designs[:3]] == [each.speedup for each in whole.designs]


@pytest.mark.thorough
def test_two_ranks_share_the_runs(folder):
    alone = study(folder, HEAD + DESIGNS)
    shared = json_of("swsim", "study", "study.toml", ranks=2, cwd=folder)
    assert [each["speedup"] for each in shared["designs"]] == [x.speedup for x in alone.designs]
    assert len(runs_so_far(folder)) == 6


def test_a_file_from_windows_gives_the_same(folder):
    typed = "\ufeff" + (HEAD + DESIGNS).replace("fixed_size", "fixed-size").replace("\n", "\r\n")
    typed = typed.replace("mesh.cols", "machine.mesh.cols")
    assert study(folder, typed).findings == study(folder, HEAD + DESIGNS).findings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD, "needs designs"),
        (DESIGNS, "needs workloads"),
        (HEAD + "[designs.x]\nmesh.colls = 3\n", "line 6.*mesh.cols"),
        (HEAD + "[designs.x]\nmesh.cols = -3\n", "line 6"),
        (HEAD + "[designs]\nx = 3\n", "line 6.*heading of its own"),
        (HEAD + "[design.x]\nmesh.cols = 4\n", "line 6.*designs"),
        (HEAD.replace("sums.py", "sum.py") + DESIGNS, "line 2.*there is no"),
        (HEAD + 'host = "sums.py"\n' + DESIGNS, "exactly one of"),
        (HEAD + "set = { mesh.cols = 1 }\n" + DESIGNS, "Put such changes in a design"),
        (HEAD + DESIGNS + "[limits]\narea = 3\n", "line 9.*area_mm2"),
        (HEAD + "[workloads.ga]\nhpga = { dimm = 3 }\n" + DESIGNS, "'ga'.*dim"),
        ("format_version = 99\n" + HEAD + DESIGNS, "upgrade"),
    ],
)
def test_a_bad_file_names_the_cause(folder, text, message):
    with pytest.raises(swsim.InputError, match=f"(?si){message}"):
        study(folder, text)


@pytest.mark.thorough
def test_a_workload_that_faults_on_the_baseline_ends_the_study(folder):
    (folder / "tiny.toml").write_text('extends = "sw26010"\nmesh.rows = 1\nmesh.cols = 3\n')
    (folder / "study.toml").write_text(HEAD + DESIGNS)
    done = command("swsim", "study", "study.toml", cwd=folder, status=3)
    assert "the workload 'sums' fails on 'tiny'" in done.stderr

"""Sweeps, sensitivities and comparisons of programs, on the test machine."""

import csv
import json
import math

import numpy as np
import pytest

import swsim
from commands import command, json_of
from helpers import small_machine, with_status
from swkit.inputs.grid import axes_of, parse_vary, points_of
from swsim.studies import programs, runner

SMALL = small_machine(rows=1, cols=2)
LATENCY = "machine.regbus.latency_cycles"

PING = """\
import random

async def kernel(cpe, work=100, seed=1):
    cpe.ldm.alloc(512)
    print("a line for nobody")
    if cpe.id == 0:
        with cpe.phase("=think()"):
            await cpe.compute(work + random.Random(seed).randrange(50))
        await cpe.put_row(bytes(32), 1)
    elif cpe.id == 1:
        await cpe.get_row()
"""


@pytest.fixture
def ping(tmp_path):
    (tmp_path / "ping.py").write_text(PING)
    return tmp_path / "ping.py"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,2, 4", [1, 2, 4]),
        ("1:4", [1, 2, 3, 4]),
        ("2..4,10", [2, 3, 4, 10]),
        ("0.1:0.5:0.2", [0.1, 0.3, 0.5]),
        ("16KB:64KB:x2", [16384, 32768, 65536]),
        ("1e3,2.5", [1000, 2.5]),
        ("1 KiB : 2kb : X2,1_000,TRUE", [1024, 2048, 1000, True]),
        ("ring,[[0, 1], [1, 0]],'1,2'", ["ring", "[[0, 1], [1, 0]]", "1,2"]),
        ("cec2013:1,../b.toml,packed", ["cec2013:1", "../b.toml", "packed"]),
    ],
)
def test_lists_and_ranges(text, values):
    assert axes_of({"key": text}) == {"key": values}


def test_a_grid_and_keys_that_move_together():
    assert points_of(axes_of(parse_vary(["a+b=1,2", "c=x,y"]))) == [
        {"a": a, "b": a, "c": c} for a in (1, 2) for c in "xy"
    ]
    assert axes_of({"a": np.arange(2), "b": range(1)}) == {"a": [0, 1], "b": [0]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "nothing to vary"),
        (["a"], "KEY=A,B,C"),
        (["a=1,,2"], "a value is missing"),
        (["a=500,1,000"], "1,000 is not one number"),
        (["a=5:1"], "never rises"),
        (["a=1:5:0"], "never rises"),
        (["a=0:8:x2"], "never rises"),
        (["a=1:many"], "a range is"),
        (["a=1:1e12"], "over 10,000 values"),
        (["a=1:200", "b=1:200"], "40,000 points"),
        (["a=1", "a+b=2"], "a is varied twice"),
    ],
)
def test_a_bad_grid_is_refused(options, message):
    with pytest.raises(swsim.InputError, match=message):
        axes_of(parse_vary(options))


def test_each_point_is_its_own_run_and_a_fault_is_a_row(ping):
    vary = {"machine.cpe.ldm_bytes": "1KB,8KB", LATENCY: [0, 10, 510]}
    sweep = swsim.sweep(ping, vary=vary, machine=SMALL)
    errors = [point.error for point in sweep.points]
    assert ["LDM overflow" in error for error in errors[1:3]] == [True, True]
    assert "latency_cycles = 0" in errors[3]
    near, far = sweep.points[4:]
    assert far.value - near.value == 500
    assert far.result.cycles == swsim.run(ping, machine=SMALL, set=far.set).cycles
    printed = json.loads(sweep.to_json())["points"]
    assert set(printed[0]) == {"set", "error", "values", "past_limits", "is_pareto"}
    assert "error" not in printed[5]
    assert printed[5]["result"]["cycles"]["total"] == far.value
    assert "4 points could not be run." in sweep.findings


def test_a_flat_sweep_says_so_and_names_the_bottleneck(ping):
    heavy = {"machine": SMALL, "set": {"program.work": "1e6"}}
    sweep = swsim.sweep(ping, vary={LATENCY: [10, 20]}, **heavy)
    assert sweep.flat
    assert "flat" in sweep.findings[0]
    assert "bottleneck" in sweep.findings[1]
    mixed = swsim.sweep(ping, vary={LATENCY: [10, 20], "program.work": [10**5, 10**6]}, **heavy)
    assert not mixed.flat
    assert any(f"flat in {LATENCY}" in finding for finding in mixed.findings)


def test_a_larger_mesh_is_flagged_and_repeats_set_the_seed(ping):
    sweep = swsim.sweep(ping, vary={"mesh.rows": [1, 2]}, repeats=3, machine=SMALL)
    assert [point.set["program.seed"] for point in sweep.points] == [1, 2, 3] * 2
    assert [point.work_differs for point in sweep.points[::3]] == [None, "CPEs 2 -> 4"]
    assert len({point.value for point in sweep.points}) > 1


def test_functions_run_in_other_processes_too(monkeypatch):
    monkeypatch.setattr(runner, "_WORTH_WORKERS_SECONDS", 0)
    offset = 7

    async def main(mpe, cycles=1):
        await mpe.compute(cycles + offset)

    sweep = swsim.sweep(main, vary={"program.cycles": "1:5"}, machine=SMALL, threads=2)
    assert [point.value for point in sweep.points] == [8, 9, 10, 11, 12]


@pytest.mark.thorough
def test_an_interrupted_sweep_continues_where_it_stopped(ping, tmp_path, monkeypatch):
    options = {"vary": {LATENCY: "10:15"}, "machine": SMALL, "threads": 1}
    whole, ran, run = swsim.sweep(ping, **options), [], programs.run

    def counting(*args, machine, **more):
        ran.append(machine.regbus.latency_cycles)
        if len(ran) == 4:
            raise KeyboardInterrupt
        return run(*args, machine=machine, **more)

    monkeypatch.setattr(programs, "run", counting)
    with pytest.raises(KeyboardInterrupt):
        swsim.sweep(ping, out=tmp_path, **options)
    journal = tmp_path / "sweep.points.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])  # As a kill in the middle of a line would.
    assert swsim.sweep(ping, out=tmp_path, **options).to_json() == whole.to_json()
    assert ran == [10, 11, 12, 13, 12, 13, 14, 15]

    with pytest.raises(swsim.InputError, match="--overwrite"):
        swsim.sweep(ping, out=tmp_path, **options)
    swsim.sweep(ping, out=tmp_path, resume=True, **options | {"vary": {LATENCY: "14:16"}})
    assert ran[8:] == [16]
    ping.write_text(PING.replace("50", "60"))
    swsim.sweep(ping, out=tmp_path, resume=True, **options | {"vary": {LATENCY: "14"}})
    assert ran[9:] == [14]


@pytest.mark.thorough
def test_sensitivity_by_hand():
    async def main(mpe):
        await mpe.compute(ops=swsim.Ops(sins=10, divides=10, logs=10))

    costs = {"mpe.sin_cycles": 64, "mpe.log_cycles": 6}
    machine = with_status(small_machine(changes={"mpe.divide_cycles": 30}), "published")
    machine = swsim.load_machine(machine, set=costs)
    study = swsim.sensitivity(main, machine=machine)
    assert [(e.key, e.status, e.halved.value, e.doubled.value) for e in study.parameters[:3]] == [
        ("mpe.sin_cycles", "assumed", 680, 1640),
        ("mpe.divide_cycles", "published", 850, 1300),
        ("mpe.log_cycles", "assumed", 970, 1060),
    ]
    assert (study.value, study.parameters[3].effect) == (1000, 0)
    assert study.assumed_range == (300 + 350, 300 + 1400)


def test_a_comparison_shows_what_differs_and_what_moved(ping):
    changes = [{}, {"program.work": 400}, {"mesh.rows": 2}]
    study = swsim.compare(*(swsim.run(ping, machine=SMALL, set=each) for each in changes))
    assert study.settings == {"arguments.work": [100, 400, 100], "machine.mesh.rows": [1, 1, 2]}
    base, slower, _ = study.cycles["by_phase"]["=think()"]
    assert slower - base == 300 / 2
    assert study.results[1].value - study.results[0].value == 300
    assert "work differs: CPEs 2 -> 4" in study.findings[1]
    assert ">=think()</td>" in study._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": {"machine.regbus.latncy_cycles": [1]}}, "Did you mean"),
        ({"vary": {"program.wrk": [1]}}, "Did you mean 'program.work'"),
        ({"metric": "second"}, "Did you mean 'seconds'"),
        ({"metric": "evaluations_per_second"}, "no metric is called .* There are cycles, seconds"),
        ({"repeats": 0}, "repeats = 0"),
        ({"set": {"program.work": "lots"}}, "like its default, 100"),
    ],
)
def test_a_bad_study_is_refused(ping, options, message):
    with pytest.raises(swsim.InputError, match=message):
        swsim.sweep(ping, **{"vary": {LATENCY: [1]}} | options)


@pytest.mark.slow
def test_the_commands(ping, tmp_path):
    (tmp_path / "slow.toml").write_text('extends = "sw26010"\nclock_hz = 0.725e9')
    vary = "--vary", "machine=sw26010,slow.toml", "--metric", "seconds"
    printed = json_of("swsim", "sweep", ping, *vary, "--out", "grid", cwd=tmp_path)
    fast, slow = (point["value"] for point in printed["points"])
    assert math.isclose(slow, 2 * fast)
    rows = list(csv.DictReader((tmp_path / "grid" / "sweep.csv").read_text().splitlines()))
    assert [(row["machine"], float(row["value"])) for row in rows] == [
        ("sw26010", fast),
        ("slow.toml", slow),
    ]
    assert (tmp_path / "grid" / "sweep.png").read_bytes().startswith(b"\x89PNG")

    for name, work in (("a", 1), ("b", 501)):
        command("swsim", "run", ping, "--set", f"program.work={work}", "--out", name, cwd=tmp_path)
    table = command("swsim", "compare", "a", "b", "--format", "csv", cwd=tmp_path).stdout
    assert "arguments.work,1,501" in table
    assert "\n'=think()," in table
    assert (
        "not a result of hpga"
        in command("hpga", "compare", "a", "b", cwd=tmp_path, status=2).stderr
    )

"""Sweeps, sensitivities and comparisons of HPGA."""

import pytest

import hpga
from commands import command, json_of
from helpers import FOUR_CPES
from hpga.engines.island import SimulatedIsland
from hpga.runs.loop import Evolution
from swsim import InputError
from swsim.machine.description import PARAMETERS
from swsim.machine.timing_cache import known_costs

MESH = {"machine.mesh.rows": 2, "machine.mesh.cols": 3}
SMALL = {"dim": 10, "islands": 5, "generations": 8}


def essence(result):
    return result.model_dump(exclude={"host"})


def calls_of(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(
        owner, name, lambda *args, **more: calls.append(args) or original(*args, **more)
    )
    return calls


@pytest.mark.thorough
def test_a_step_is_timed_again_whenever_a_parameter_can_change_it():
    # Matrices stream, islands swap and mutants are evaluated, so that every step runs.
    changes = MESH | {"machine.cpe.ldm_bytes": 36_000, "mutation.rate": 0.2, "core_groups": 2}
    settings = {"problem": "cec2013:12", "dim": 30, "islands": 3, "generations": 2}
    study = hpga.sensitivity(set=changes, **settings)
    assert {effect.key for effect in study.parameters} == set(PARAMETERS)
    for effect in study.parameters:
        if effect.doubled.error is None:
            known_costs.cache_clear()
            alone = hpga.run(
                set=changes | {f"machine.{effect.key}": effect.doubled.setting}, **settings
            )
            assert effect.doubled.value == alone.cycles.total, effect.key
    low, high = study.assumed_range
    assert low < study.value < high
    sizes = [effect.effect for effect in study.parameters]
    assert sizes == sorted(sizes, reverse=True)


LATENCIES = {"machine.network.latency_ns": "100:500:100", "machine.regbus.latency_cycles": [10, 40]}


def test_a_machine_sweep_times_only_what_changed(monkeypatch):
    known_costs.cache_clear()
    steps = calls_of(monkeypatch, SimulatedIsland, "run")
    hpga.sweep(vary={"machine.regbus.latency_cycles": [5, 6, 7, 8]}, set=MESH, **SMALL)
    phases = [step.phase for _, step, *_ in steps]
    # A step's second timing shows which parameters are its own. Those with routines share theirs.
    assert phases.count("exchange") == phases.count("breed") == 4
    steps.clear()
    hpga.sweep(vary={"machine.network.latency_ns": [100, 200, 300]}, set=MESH, **SMALL)
    assert sum(step.phase == "exchange" for _, step, *_ in steps) <= 1


def test_a_machine_sweep_evolves_once(monkeypatch):
    generations = calls_of(monkeypatch, Evolution, "next_generation")
    sweep = hpga.sweep(vary=LATENCIES, set=MESH, **SMALL)
    assert len(generations) == 8
    for point in sweep.points[::3]:
        assert essence(point.result) == essence(hpga.run(set=MESH | point.set, **SMALL))


def test_settings_seeds_faults_and_work():
    vary = {"machine.mesh.rows+machine.mesh.cols": [1, 2, 3], "wire": "packed,byte-per-bit"}
    sweep = hpga.sweep(vary=vary, repeats=2, seed=5, metric="evaluations-per-second", **SMALL)
    assert all("needs a neighbour" in point.error for point in sweep.points[:4])
    assert [point.work_differs for point in sweep.points[4::4]] == [None, "individuals 20 -> 45"]
    for point in sweep.points[4:]:
        alone = hpga.run(set=point.set, **SMALL)
        assert essence(point.result) == essence(alone)
        assert point.value == alone.nfev / alone.simulated_seconds
    assert [point.set["seed"] for point in sweep.points[:4]] == [5, 6, 5, 6]


def test_a_fault_in_one_point_spares_those_that_evolve_with_it():
    sweep = hpga.sweep(vary={"machine.memory.bytes": "1GB,64,2GB"}, set=MESH, **SMALL)
    assert [point.error is None for point in sweep.points] == [True, False, True]


def test_changes_to_the_machine_hold_on_every_machine_tried():
    sweep = hpga.sweep(vary={"machine": ["sw26010", "sw26010-pro"]}, set=MESH, **SMALL)
    machines = [point.result.settings.machine for point in sweep.points]
    assert [(each.name, each.mesh.size) for each in machines] == [
        ("sw26010", 6),
        ("sw26010-pro", 6),
    ]


def test_seconds_to_a_target():
    short, long = (hpga.run(set=MESH, **SMALL | {"generations": n}) for n in (1, 30))
    row = long.history[long.history["best_value"] == long.fun][0]
    study = hpga.compare(long, short, metric="seconds-to-target", target=long.fun)
    assert [each.value for each in study.results] == [row["simulated_seconds"], None]
    assert study.settings == {"generations": [30, 1]}
    sweep = hpga.sweep(
        vary={"generations": [1, 30]},
        metric="seconds-to-target",
        target=long.fun,
        set=MESH,
        **SMALL,
    )
    assert [point.value for point in sweep.points] == [None, row["simulated_seconds"]]
    assert "1 point never reached the target." in sweep.findings
    with pytest.raises(InputError, match="--target"):
        hpga.compare(long, short, metric="seconds-to-target")


def test_bounds_and_topologies_are_varied_as_typed():
    vary = {"bounds": '-5:5,"0:1,2:3"', "migration.topology": "[[0, 1]]"}
    sweep = hpga.sweep(vary=vary, dim=2, islands=2, generations=1, machine=FOUR_CPES, threads=1)
    settings = [point.result.settings for point in sweep.points]
    assert [each.bounds for each in settings] == [((-5, 5),), ((0, 1), (2, 3))]
    assert settings[0].migration.topology == ((0, 1),)


def test_host_options_cannot_be_varied():
    with pytest.raises(InputError, match="unknown key 'threads'"):
        hpga.sweep(vary={"threads": [1, 2]})
    with pytest.raises(InputError, match="max_wall applies to a single run"):
        hpga.sweep(vary={"seed": [1, 2]}, max_wall="1m")


@pytest.mark.slow
def test_ranks_share_the_points_and_a_second_call_finds_them(tmp_path):
    small = [word for key, value in (SMALL | MESH).items() for word in ("--set", f"{key}={value}")]
    arguments = "sweep", *small, "--vary", "seed=1:3", "--vary", "machine.barrier.cycles=14,99"
    printed = json_of("hpga", *arguments, "--out", tmp_path, ranks=2)
    alone = hpga.sweep(vary={"seed": "1:3", "machine.barrier.cycles": "14,99"}, set=MESH, **SMALL)
    assert [point["value"] for point in printed["points"]] == [
        point.value for point in alone.points
    ]
    again = command("hpga", *arguments, "--out", tmp_path, "--resume")
    assert "Continued from 6 points" in again.stderr
    assert f"{alone.points[5].value:,.0f}" in again.stdout

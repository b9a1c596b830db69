"""The offload's settings change cycles only, and alike on both engines."""

import importlib
import math
from pathlib import Path

import pytest

import hpga
import swsim
from hpga.algorithms.generational import workers
from hpga.runs.execution import Execution
from swsim.hardware.ldm import Ldm
from swsim.machine.timing_cache import known_costs
from swsim.runtime.offload import kernel
from traces import Trace

ROOT = Path(__file__).parents[2]
SMALL = {
    "problem": "rastrigin",
    "dim": 10,
    "bits_per_gene": 10,
    "algorithm": "master-slave",
    "islands": 1,
    "population": 23,
    "generations": 1,
    "preset": "paper",
    "machine.mesh.rows": 2,
    "machine.mesh.cols": 3,
}
# Homes of three lie on one chip, across two chips, and across two supernodes.
STRADDLING = {
    "islands": 4,
    "offload.core_groups": 3,
    "machine.network.chips_per_supernode": 2,
    "mutation.rate": 0.3,
}
STREAMED = {"problem": "cec2013:2", "dim": 30, "machine.cpe.ldm_bytes": 9000}
GRAINS = [
    STRADDLING | {"offload.items_per_task": 2, "offload.cpes_per_item": 2},
    STRADDLING | {"core_groups": 6, "migration.mode": "master"},
    STREAMED | {"offload.core_groups": 2, "offload.items_per_task": 3},
    {"offload.cpes_per_item": 5, "bits_per_gene": 7, "dim": 9},
    {"offload.items_per_task": 150, "population": 400, "machine.cpe.ldm_bytes": 9000},
]


def run(changes, **options):
    return hpga.run(set=SMALL | changes, **options)


@pytest.mark.thorough
@pytest.mark.parametrize("changes", GRAINS, ids=range(len(GRAINS)))
def test_engines_agree_ledgers_sum_and_the_ldm_plan_is_what_cpes_take(changes, monkeypatch):
    peaks, clear = [], Ldm.clear
    monkeypatch.setattr(
        Ldm, "clear", lambda ldm, **how: (peaks.append(ldm.peak_bytes), clear(ldm, **how))
    )
    fast, packet = run(changes), run(changes, engine="packet")
    varying = {"host": True, "settings": {"engine"}}
    assert packet.model_dump(exclude=varying) == fast.model_dump(exclude=varying)
    # The plan's stack is enough for the deepest call of any problem of the family.
    assert 0 <= sum(fast.ldm_bytes.values()) - max(peaks) < fast.ldm_bytes["stack"]
    assert ("matrix tiles" in fast.ldm_bytes) == (fast.settings.problem == STREAMED["problem"])

    groups = changes.get("core_groups", fast.settings.islands * fast.settings.offload.core_groups)
    for ledger in (fast.ledgers.mpe, *fast.ledgers.cpes):
        assert sum(ledger.values()) == groups * fast.cycles.total
    assert sum(fast.cycles.by_cause.values()) == pytest.approx(fast.cycles.total)

    evolution = {key: value for key, value in changes.items() if "core_groups" not in key}
    grain = {"offload.items_per_task": 1, "offload.cpes_per_item": 1}
    alone = run(evolution | grain | {"algorithm": "mpe-only"})
    assert (alone.population_sha256, alone.fun) == (fast.population_sha256, fast.fun)


@pytest.mark.thorough
def test_a_sweep_evolves_once_and_prices_each_point_as_a_run_does(monkeypatch):
    evolutions, evolve = [], Execution.run
    monkeypatch.setattr(Execution, "run", lambda self: (evolutions.append(1), evolve(self))[1])
    vary = {
        "offload.core_groups+offload.cpes_per_item": [1, 2],
        "machine.network.send_cycles+machine.regbus.latency_cycles": [10, 900],
    }
    points = hpga.sweep(vary=vary, set=SMALL).points
    assert len(evolutions) == 1
    assert len({point.result.cycles.total for point in points}) == 3
    for point in points:
        known_costs.cache_clear()
        assert point.result.cycles == run(point.set).cycles


@pytest.mark.thorough
def test_a_trace_shows_the_helpers_and_migrants_that_pass_over_them(tmp_path):
    result = run(STRADDLING, trace=tmp_path / "t.json")
    assert result == run(STRADDLING)
    assert result.critical_path.length == result.cycles.total
    assert run(STRADDLING, trace=True).critical_path == result.critical_path
    trace = Trace(tmp_path / "t.json")
    assert {"CPE 5 of core group 2", "MPE of core group 11"} <= trace.cores()
    assert "CPE 0 of core group 3" not in trace.cores()
    assert max(each["ts"] + each["dur"] for each in trace.slices()) == result.cycles.total


def test_islands_sit_as_far_apart_as_they_are_wide():
    def extra_cycles(width):
        two = {"islands": 2, "generations": 0, "offload.core_groups": width}
        near, far = (run(two | {"machine.network.latency_ns": ns}) for ns in (1000, 3000))
        return far.cycles.total - near.cycles.total

    # At four, the settings go to another chip and its best comes back: twice 2 µs at 1.45 GHz.
    assert (extra_cycles(2), extra_cycles(4)) == (0, 2 * 2900)


def test_scaling_counts_the_helpers():
    settings = {key: value for key, value in SMALL.items() if key != "islands"}
    study = hpga.scaling("weak", [2, 6], set=settings | {"offload.core_groups": 2})
    assert [(point.core_groups, point.islands) for point in study.points] == [(2, 1), (6, 3)]


def test_a_team_sends_a_request_and_a_partial_result_for_each_member_and_task():
    result = run({"offload.cpes_per_item": 3, "generations": 0})
    assert sum(result.ledgers.packets_sent["row"]) == 23 * 2 * 2


def evaluation_cycles(problem, population, groups):
    """On the real chip, with one task for each CPE. With no core groups, the MPE works alone."""
    settings = {key: value for key, value in SMALL.items() if "mesh" not in key}
    settings |= {"problem": problem, "population": population}
    if groups:
        tasks = math.ceil(population / groups / 64)
        settings |= {"offload.core_groups": groups, "offload.items_per_task": tasks}
    else:
        settings["algorithm"] = "mpe-only"
    return hpga.run(set=settings).cycles.by_phase["evaluate"]


def pays(problem, population, groups):
    more, fewer = (evaluation_cycles(problem, population, n) for n in (groups, groups - 1))
    return more < fewer


def lasting(cycles):
    return hpga.Problem(lambda x: x.sum(axis=1), [(0, 1)] * 10, cost=cycles, vectorized=True)


def cycles_each(problem):
    """What an individual takes the MPE, and one CPE that has many."""
    alone = SMALL | {"problem": problem, "offload.items_per_task": 64}
    few, many = (hpga.run(set=alone | {"population": n}).cycles.by_phase for n in (32, 64))
    return evaluation_cycles(problem, 64, 0) / 64, (many["evaluate"] - few["evaluate"]) / 32


# By hand, from models/sw26010.toml.
DMA_COMMAND = 24
# The spawn and join, and the latency of the settings' broadcast, one get and one put.
JOB = 35_000 + 3 * (DMA_COMMAND + 510)


@pytest.mark.thorough
def test_offloading_starts_to_pay_at_the_population_estimated_by_hand():
    on_mpe, on_cpe = cycles_each("rastrigin")
    estimate = (JOB + 3 * on_cpe) / (on_mpe - DMA_COMMAND / 3)
    assert math.ceil(estimate / 64) == 3  # The individuals of a task, as assumed above.
    assert not pays("rastrigin", math.floor(0.9 * estimate), 1)
    assert pays("rastrigin", math.ceil(1.1 * estimate), 1)


# 200 records of 112 bytes go out after a handshake at each end. Their values are copied back.
MESSAGES = 2 * (3930 + 1810) + 2 * 12_000 + 200 * 112 * 1.45 / 9.9 + 2 * 200 * 8 / 0.739


@pytest.mark.thorough
@pytest.mark.parametrize(("population", "groups"), [(8, 1), (400, 2)], ids=["one group", "two"])
def test_offloading_starts_to_pay_at_the_work_estimated_by_hand(population, groups):
    mpe_decoding, cpe_decoding = cycles_each(lasting(0))
    if groups == 1:
        estimate = (JOB + 8 * DMA_COMMAND + cpe_decoding - 8 * mpe_decoding) / (8 - 1)
    else:  # A CPE has 4 evaluations instead of 7.
        estimate = MESSAGES / (7 - 4) - cpe_decoding
    assert not pays(lasting(0.95 * estimate), population, groups)
    assert pays(lasting(1.05 * estimate), population, groups)


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "experiments")
    return importlib.import_module("offloaded_ga")


@pytest.mark.thorough
@pytest.mark.parametrize("groups", [0, 1], ids=["MPE", "CPE"])
def test_a_repeat_is_charged_what_the_routine_takes(script, groups):
    """With other numbers of individuals than the routine was timed on."""
    stated = script.lasting("rastrigin", script.routine_cycles("rastrigin", 10, not groups))
    real, charged = (
        script.phase_cycles(problem, 200, groups, items_per_task=100)["evaluate"]
        for problem in ("rastrigin", stated)
    )
    assert charged == pytest.approx(real, rel=0.02)


@pytest.mark.thorough
def test_the_documented_speed_up_is_what_the_experiment_gives(script):
    table = script.speed_table([("rosenbrock", 1000, 400)], [1, 2, 4])
    page = (ROOT / "docs" / "companions.md").read_text(encoding="utf-8")
    assert table.to_markdown().strip().splitlines()[-1] in page


@pytest.mark.parametrize("what", ["genes", "partial result"])
def test_a_team_really_gets_its_genes_and_returns_its_results(what, monkeypatch):
    work, send_array = workers._Worker.work, kernel.send_array

    def with_a_flipped_gene(worker, items, part, results):
        items[0, part.offset_bytes] ^= 1
        return work(worker, items, part, results)

    def with_a_wrong_result(cpe, array, to):
        return send_array(cpe, array + 1, to)

    if what == "genes":
        monkeypatch.setattr(workers._Worker, "work", with_a_flipped_gene)
    else:
        monkeypatch.setattr(kernel, "send_array", with_a_wrong_result)
    with pytest.raises(swsim.ProgramFault, match="individual 0 was corrupted"):
        run({"offload.cpes_per_item": 3}, engine="packet")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"offload.items_per_task": 0}, "offload.items_per_task"),
        ({"offload.core_groups": 2, "algorithm": "mpe-only"}, "mpe-only offloads nothing"),
        ({"offload.core_groups": 24}, "only 23 individuals"),
        ({"offload.core_groups": 2, "core_groups": 1}, "multiple of offload.core_groups = 2"),
        (
            {"offload.core_groups": 20, "islands": 52, "machine.network.supernodes": 1},
            "needs 1,040 core groups",
        ),
        ({"offload.cpes_per_item": 7}, "only 6 CPEs"),
        ({"offload.cpes_per_item": 3, "dim": 2}, "needs a gene, and there are 2"),
        ({"offload.cpes_per_item": 2, "problem": "cec2013:12"}, "by a matrix"),
        ({"offload.cpes_per_item": 2, "wire": "packed"}, "Set wire=byte-per-bit"),
        ({"offload.core_groups": 2, "problem": "rtm", "dim": 3}, "whole core group"),
        ({"offload.cpes_per_item": 2, "machine.cpe.ldm_bytes": 1500}, "bytes of LDM"),
    ],
)
def test_what_cannot_be_offloaded_is_refused_up_front(changes, cause, tmp_path):
    with pytest.raises(swsim.InputError, match=cause):
        run(changes, out=tmp_path / "out")
    assert not any(tmp_path.iterdir())

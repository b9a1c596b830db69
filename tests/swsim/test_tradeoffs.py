"""Several metrics, limits, and the Pareto front."""

import csv
import json

import pytest
from hypothesis import given, settings, strategies as st

import hpga
import swsim
from commands import command
from swsim.records.studies import Metric
from swsim.reports.studies.tables import study_tables
from swsim.studies.tradeoffs import Goals

SMALL = {"mesh.rows": 1, "mesh.cols": 2}
HPGA = {"dim": 10, "islands": 2, "set": {"machine.mesh.rows": 2, "machine.mesh.cols": 2}}


async def tiles(cpe):
    """More LDM saves time up to 256 KB."""
    await cpe.compute(ops=swsim.Ops(int_ops=10**5 * 2**18 // min(cpe.ldm.free_bytes, 2**18)))


def sweep_ldm(**options):
    return swsim.sweep(tiles, vary={"cpe.ldm_bytes": "64KB:1MB:x2"}, **options)


@settings(max_examples=100, derandomize=True)
@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), max_size=12), st.integers(0, 4))
def test_the_front_is_what_no_eligible_design_dominates(rows, most):
    metrics = [Metric("a", "", ""), Metric("b", "", "", True), Metric("c", "", "")]
    allowed = [(a, -b, c) for a, b, c in rows if c <= most]
    expected = [
        place
        for place, (a, b, c) in enumerate(rows)
        if c <= most
        and not any(
            x <= a and y <= -b and z <= c and (x, y, z) != (a, -b, c) for x, y, z in allowed
        )
    ]
    designs = [dict(zip("abc", row, strict=True)) for row in rows]
    assert Goals(metrics, {metrics[2]: most}).front(designs) == expected


def test_the_front_is_in_the_table_the_json_and_the_csv(tmp_path):
    sweep = sweep_ldm(set=SMALL, metric="seconds,area_mm2", out=tmp_path)
    expected = [True, True, True, False, False]
    saved = json.loads((tmp_path / "sweep.json").read_text())
    assert [point["is_pareto"] for point in saved["points"]] == expected
    rows = list(csv.DictReader((tmp_path / "sweep.csv").read_text().splitlines()))
    assert [row["is_pareto"] for row in rows] == list(map(str, expected))
    (table,) = study_tables(sweep)
    place = [column.name for column in table.columns].index("Pareto front")
    assert [row[place] == "yes" for row in table.rows] == expected


def test_a_design_past_the_area_limit_is_not_simulated():
    seen = set()

    async def kernel(cpe):
        seen.add(cpe.machine.cpe.ldm_bytes // 1024)
        await tiles(cpe)

    options = {"metric": ["seconds", "energy"], "limit": {"area_mm2": 560}, "threads": 1}
    sweep = swsim.sweep(kernel, vary={"cpe.ldm_bytes": "64KB:256KB:x2"}, **options)
    assert seen == {64, 128}
    large = sweep.points[-1]
    assert (large.past_limits, large.is_pareto) == (["area_mm2"], False)
    assert large.error == "not simulated: area_mm2 is 567.6, past the limit of 560"


def test_a_point_past_a_power_limit_runs_and_cannot_win():
    vary = {"clock_hz": [1e9, 2e9, 4e9]}
    watts = [point.value for point in swsim.sweep(tiles, vary=vary, metric="watts").points]
    sweep = swsim.sweep(tiles, vary=vary, metric="seconds", limit={"watts": watts[1] + 0.01})
    assert [point.past_limits for point in sweep.points] == [[], [], ["watts"]]
    assert "clock_hz = 2000000000" in sweep.findings[0]
    assert sweep.not_priced == ["clock_hz"]
    # A higher standing power would put the winner past the limit too.
    assert sweep.holds_across_ranges == {"seconds": False}


def test_a_clear_winner_holds_across_the_ranges():
    sweep = swsim.sweep(tiles, vary={"cpe.ldm_bytes": ["64KB", "256KB"]}, set=SMALL, metric="edp")
    assert sweep.holds_across_ranges == {"edp": True}
    assert "The best in edp holds across the assumed ranges." in sweep.findings


def test_a_close_winner_may_not():
    async def kernel(cpe, stall=0):
        """Instructions against time: 1,000 of them cost as much as about 5 cycles of standing."""
        await cpe.compute(ops=swsim.Ops(int_ops=100_000 * (not stall), divides=stall))

    def energy(stall):
        return swsim.run(kernel, set=SMALL | {"program.stall": stall}).energy.joules

    even = round(1000 * (energy(0) - energy(1)) / (energy(1001) - energy(1)))
    sweep = swsim.sweep(kernel, vary={"program.stall": [0, even]}, set=SMALL, metric="energy")
    assert sweep.holds_across_ranges == {"energy": False}
    assert any("may not hold" in finding for finding in sweep.findings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "seconds,enrgy"}, "Did you mean .?energy"),
        ({"metric": " , "}, "metric is empty"),
        ({"limit": {"area": 600}}, "no metric is called 'area'"),
        ({"limit": {"watts": "300 W"}}, "limit watts = 300 W: should be a number"),
        ({"limit": {"watts": float("nan")}}, "should be finite"),
        ({"limit": "watts=3"}, "should be as in"),
    ],
    ids=str,
)
def test_bad_goals_name_the_cause(options, message):
    with pytest.raises(swsim.InputError, match=message):
        sweep_ldm(**options)


@pytest.mark.thorough
def test_the_command_takes_metrics_and_limits_and_its_page_repeats_it(tmp_path):
    (tmp_path / "p.py").write_text("async def kernel(cpe):\n    await cpe.compute(100)\n")
    words = (
        "sweep p.py --vary mesh.cols=1,2,16 --metric Seconds,energy --limit area-mm2=6e2 --out o"
    )
    done = command("swsim", *words.split(), cwd=tmp_path)
    assert "not simulated" in done.stdout
    assert f"swsim {words}" in (tmp_path / "o" / "sweep.html").read_text()


def test_repeats_are_one_point_and_reaching_the_target_is_the_same_work():
    options = {"metric": "seconds-to-target", "repeats": 2, **HPGA}
    sweep = hpga.sweep(vary={"islands": [2, 4]}, target=-1e9, generations=3, **options)
    assert "2 points never reached the target." in sweep.findings
    sweep = hpga.sweep(vary={"crossover.rate": [0.5, 1]}, target=15_000, generations=400, **options)
    assert len({point.result.generations for point in sweep.points}) > 1
    assert not any(point.work_differs for point in sweep.points)


def test_a_comparison_keeps_the_mpes_causes_apart():
    names = "cellular", "mpe-only"
    results = [hpga.run(algorithm=name, generations=3, **HPGA) for name in names]
    cycles = hpga.compare(*results).cycles
    assert cycles["by_cause"]["compute"][1] == 0 < cycles["by_cause"]["compute"][0]
    assert cycles["by_mpe_cause"]["compute"][1] == results[1].cycles.by_cause["compute"] > 0
    assert cycles["by_mpe_cause"]["idle"][0] > cycles["by_mpe_cause"]["idle"][1]

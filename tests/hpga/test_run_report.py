"""The report of a run of HPGA."""

import json
import shlex

import numpy as np
import pytest

import hpga
import swsim
from commands import command, json_of

SMALL = {"dim": 5, "islands": 3, "machine.mesh.rows": 2, "machine.mesh.cols": 3}


def repeated(report):
    return json_of(*shlex.split(report.command.replace("\\\n", "")))


def without_host(result):
    return {key: value for key, value in result.items() if key != "host"}


@pytest.mark.thorough
def test_the_command_repeats_the_run_without_its_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chip = tmp_path / "chip.toml"
    chip.write_text('extends = "sw26010"\ncpe.sin_cycles = { value = 60, status = "fitted" }')
    changes = {"core_groups": 2, "wire": "packed", "mutation.rate": 1 / 3, "seed": 2**62 + 1}
    first = hpga.run(
        problem="cec2013:11", generations=4, machine=chip, trace=True, set=SMALL | changes
    )
    report = hpga.report(first)
    chip.write_text(report.machine_file.text)
    assert without_host(repeated(report)) == without_host(json.loads(first.to_json()))


@pytest.mark.thorough
def test_a_stopped_run_is_reported_and_repeated_as_far_as_it_went(tmp_path):
    stopped = hpga.run(generations=10**6, max_wall=1e-3, out=tmp_path, set=SMALL)
    report = hpga.report(stopped)
    assert "of 1,000,000; stopped by" in report.findings[0]
    again = repeated(report)
    assert again["population_sha256"] == stopped.population_sha256
    assert again["cycles"]["total"] == stopped.cycles.total
    with pytest.raises(swsim.InputError, match="hpga resume"):
        hpga.report(tmp_path)


@pytest.mark.thorough
def test_a_report_does_not_outlive_its_result(tmp_path):
    page = tmp_path / "report.html"
    result = hpga.run(generations=2, out=tmp_path, set=SMALL)
    command("hpga", "report", tmp_path)
    assert page.read_text(encoding="utf-8") == hpga.report(result).to("html")
    hpga.resume(tmp_path, generations=3)
    assert not page.exists()
    hpga.report(tmp_path).save(page)
    hpga.run(generations=2, seed=2, out=tmp_path, overwrite=True, set=SMALL)
    assert not page.exists()


def test_bus_use_counts_the_exchange_and_the_reductions():
    """On a 1 x 2 mesh every packet goes along the row, and none is relayed."""
    pair = SMALL | {"machine.mesh.rows": 1, "machine.mesh.cols": 2}
    short, long = (hpga.run(generations=5, set=pair | {"dim": dim}) for dim in (5, 30))
    assert short.ledgers.packets_sent["col"] == [0, 0]
    more = np.subtract(long.ledgers.packets_sent["row"], short.ledgers.packets_sent["row"])
    assert more.tolist() == [(long.counts.exchange_packets - short.counts.exchange_packets) / 2] * 2
    assert sum(short.ledgers.packets_sent["row"]) > short.counts.exchange_packets


def test_diagonal_links_take_traffic_off_the_buses():
    plain, linked = (
        hpga.run(generations=2, set=SMALL | {"machine.regbus.diagonal_links": has_links})
        for has_links in (False, True)
    )
    assert not any(plain.ledgers.packets_sent["diagonal"])
    assert all(linked.ledgers.packets_sent["diagonal"])
    assert sum(linked.ledgers.packets_sent["col"]) < sum(plain.ledgers.packets_sent["col"])
    assert ["Diagonal links (%)" in hpga.report(each).to("md") for each in (plain, linked)] == [
        0,
        1,
    ]


def test_phases_and_causes_add_up():
    cycles = hpga.run(generations=3, set=SMALL | {"core_groups": 2}).cycles
    for cause, total in cycles.by_cause.items():
        parts = (causes[cause] for causes in cycles.by_phase_and_cause.values())
        assert sum(parts) == pytest.approx(total)


def test_a_point_of_a_sweep_has_no_history_and_still_displays():
    result = hpga.sweep(vary={"seed": [1]}, generations=1, set=SMALL).points[0].result
    assert "Convergence" not in hpga.report(result).to("html")
    assert f"{result.cycles.total:,} cycles" in result._repr_html_()
    with pytest.raises(swsim.InputError, match=r"not a hpga\.Result"):
        swsim.report(result)


@pytest.mark.parametrize(
    ("algorithm", "said", "unsaid"),
    [
        ("mpe-only", "Cycles of the mean MPE", "mean CPE"),
        ("master-slave", "The offload: a spawn", "keeping the better"),
        ("jaya", "Broadcasting the best and the worst", "mutant"),
    ],
)
def test_the_words_fit_the_algorithm(algorithm, said, unsaid):
    text = hpga.report(hpga.run(algorithm=algorithm, generations=1, set=SMALL)).to("md")
    assert said in text
    assert unsaid not in text


def test_a_short_best_point_is_shown_and_huge_penalties_can_be_plotted():
    def penalised(x):
        return np.finfo(float).max * (2 * x[0] - 1)

    bounds, tiny = [(0, 1), (7, 7)], SMALL | {"dim": 2}
    result = hpga.minimize(penalised, bounds, integrality=True, generations=1, set=tiny)
    assert " at (0, 7) after" in hpga.report(result).to("html")

"""Sweeps by `error` and `best-value`."""

import csv
from itertools import combinations
from statistics import fmean, median, stdev

import numpy as np
import pytest

import hpga
from swsim import InputError
from swsim.studies.quality import _rank_tests

BASE = {"problem": "cec2013:1", "dim": 5, "islands": 1, "max_evaluations": 3200}
RIVALS = {"algorithm": ["cellular", "de"]}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    out = tmp_path_factory.mktemp("quality")
    return hpga.sweep(**BASE, vary=RIVALS, repeats=5, metric="error", threads=1, out=out), out


@pytest.fixture(scope="module")
def runs():
    return [hpga.run(**BASE, algorithm="de", seed=seed) for seed in range(1, 6)]


@pytest.mark.thorough
def test_the_statistics_are_those_of_single_runs(saved, runs):
    errors, de = [run.best.error for run in runs], saved[0].quality[1]
    expected = min(errors), median(errors), max(errors), fmean(errors), stdev(errors)
    assert (de.best, de.median, de.worst, de.mean, de.deviation) == expected
    assert de.bands["evaluations"].middle[-1] == median(errors)
    assert (de.verdict, de.p_value) == ("better", pytest.approx(2 / 252))
    assert not any(point.work_differs for point in saved[0].points)


def test_equal_quality_costs_what_a_run_to_that_target_does(saved, runs):
    cellular, de = saved[0].quality
    assert de.level == cellular.level == cellular.median
    firsts = [run.history[run.history["best_value"] + 1400 <= de.level][0] for run in runs]
    assert de.reached == 5
    assert de.cycles == pytest.approx(median(row["cycles"] for row in firsts), rel=0.03)
    assert de.evaluations == pytest.approx(median(row["evaluations"] for row in firsts), rel=0.03)
    assert de.joules == pytest.approx(de.cycles / 1.45e9 * runs[0].energy.watts, rel=0.02)


def test_the_files_have_the_answers(saved, runs):
    with (saved[1] / "sweep.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [float(row["best_value"]) for row in rows[5:]] == [run.fun for run in runs]
    page = (saved[1] / "sweep.html").read_text()
    assert "Convergence against simulated seconds" in page
    assert "cost of equal quality" in page


@pytest.mark.thorough
def test_a_continued_sweep_has_the_same_quality(saved):
    sweep, out = saved
    again = hpga.sweep(**BASE, vary=RIVALS, repeats=5, metric="error", out=out, resume=True)
    assert again.quality == sweep.quality


def test_problems_are_judged_apart_and_a_target_is_the_level():
    vary = {"problem": ["cec2013:1", "cec2013:15"], **RIVALS}
    sweep = hpga.sweep(**BASE, vary=vary, repeats=2, metric="best-value", target=-1399, threads=1)
    assert [each.verdict for each in sweep.quality] == [None, "tied", None, "tied"]
    assert {each.level for each in sweep.quality} == {-1399}
    assert [each.cycles is None for each in sweep.quality[1:]] == [False, True, True]


def test_an_error_needs_an_optimum():
    own = hpga.Problem(lambda x: x[0], [(0, 1)] * 2, cost=1)
    sweep = hpga.sweep(problem=own, generations=1, vary={"islands": [1]}, metric="error")
    assert "no known optimum" in sweep.points[0].error
    result = hpga.run(problem=own, generations=1)
    with pytest.raises(InputError, match="no known optimum"):
        hpga.compare(result, result, metric="error")


def test_a_lower_negative_value_is_a_fall(runs):
    worse, better = sorted(runs[:2], key=lambda run: -run.fun)
    assert hpga.compare(worse, better, metric="best-value").results[1].change < 0


def test_the_rank_test_is_that_of_all_permutations_with_holms_correction():
    first, *others = np.random.default_rng(3).normal([[0], [2.5], [-1.5], [0]], 1, (4, 6)).tolist()

    def exact(other):
        def distance(ranks):
            return abs(sum(ranks) - 33)

        own = distance(sorted(first + other).index(value) for value in other)
        return fmean(distance(ranks) >= own for ranks in combinations(range(12), 6))

    raw = list(map(exact, others))
    scaled = [p * (3 - sorted(raw).index(p)) for p in raw]
    holm = [min(1, max(s for s, q in zip(scaled, raw, strict=True) if q <= p)) for p in raw]
    found = _rank_tests([first, *others])
    assert [p for p, _ in found[1:]] == pytest.approx(holm)
    assert found[1][1] == "worse"
    assert _rank_tests([[0, 0, 0], [0, 0, 0]])[1] == (1, "tied")

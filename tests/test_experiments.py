"""The scripts for the HPGA paper's figures, at a small size."""

import csv
import runpy
import sys
from pathlib import Path

import pytest

import hpga

pytestmark = pytest.mark.thorough

EXPERIMENTS = Path(__file__).parent.parent / "experiments"


@pytest.fixture
def experiment(tmp_path, monkeypatch):
    """Runs a script, checks its figure, and gives the rows of its table."""

    def run(script, name, arguments, functions=("--functions", "1")):
        monkeypatch.syspath_prepend(EXPERIMENTS)
        words = [script, "--out", str(tmp_path), *functions, *arguments.split()]
        monkeypatch.setattr(sys, "argv", words)
        runpy.run_path(str(EXPERIMENTS / script), run_name="__main__")
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        return list(csv.DictReader((tmp_path / f"{name}.csv").read_text("utf-8").splitlines()))

    return run


def test_fig_8(experiment):
    _, four = experiment("fig08_convergence.py", "fig08", "--islands 2 4 --generations 9")
    whole, half = (hpga.run(islands=4, generations=n).best.error for n in (9, 4))
    assert float(four["final error"]) == pytest.approx(whole)
    assert float(four["error at equal evaluations"]) == pytest.approx(half)


def test_table_1(experiment):
    arguments = "--islands 2 --generations 5 --timed-islands 32"
    [row] = experiment("table1_accuracy_and_time.py", "table1", arguments)
    # No point in the lower half of the box has a smaller error.
    assert float(row["error, as-printed"]) > 99_412
    assert float(row["parallel (s)"]) < float(row["sequential (s)"]) < float(row["master (s)"])


def test_fig_9(experiment):
    rows = experiment("fig09_scaling.py", "fig09", "--islands 2 4 --whole-machine 8")
    cellular, alone = (float(row["4 islands (µs)"]) for row in rows)
    assert alone > 5 * cellular


def test_fig_10(experiment):
    arguments = "--islands 2 --generations 60 --dims 10 100"
    low, high = experiment("fig10_dimensions.py", "fig10", arguments)
    assert int(low["levels off at generation"]) < int(high["levels off at generation"])


def test_fig_11(experiment):
    rows = experiment("fig11_seismic.py", "fig11", "--seeds 1 --generations 12", functions=())
    vp2, vs2 = hpga.run(problem="seismic", islands=1, generations=12).x
    assert float(rows[0]["Worst miss, m/s"]) == max(abs(vp2 - 4050), abs(vs2 - 2526))


def test_fig_13(experiment):
    arguments = "--seeds 1 --generations 1 --population 4"
    paper, _, random = experiment("fig13_rtm.py", "fig13", arguments, functions=())
    best_seconds = hpga.run(problem="rtm", generations=1, population=4).fun
    assert float(paper["ms at 1"]) == pytest.approx(1000 * best_seconds)
    assert float(random["ms at 1"]) <= float(random["ms at 0"])

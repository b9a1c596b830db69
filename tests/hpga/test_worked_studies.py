"""The headline rows of docs/studies.md are what the scripts give. If not, run them again."""

import importlib
from pathlib import Path

import pytest

import hpga
import swsim
from hpga.problems import cec2013

pytestmark = pytest.mark.thorough

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "studies.md").read_text(encoding="utf-8").splitlines()


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "experiments")
    return importlib.import_module


def undocumented(table):
    _title, _blank, *lines = table.to_markdown().splitlines()
    return [line for line in lines if line not in PAGE]


@pytest.mark.slow
def test_what_registers_buy_and_the_same_on_the_pro(script):
    by_chip = script("pro_study").measure_both("F1")
    assert undocumented(script("exchange_study").gains_table({"F1": by_chip["SW26010"]})) == []
    assert undocumented(script("pro_study").seconds_table({"F1": by_chip})) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["equal_area", pytest.param("equal_power", marks=pytest.mark.slow)]
)
def test_the_best_next_chip(script, name):
    experiment = script("next_chip_study")
    study = swsim.study(experiment.STUDIES / f"{name}.toml", threads=1)
    assert not any(design.past_limits for design in study.designs)
    assert undocumented(experiment.designs_table(study)) == []


def test_the_plain_functions_are_the_suites(script, tmp_path):
    source = script("code_study").write_plain_source(tmp_path, 10)
    for number in (1, 12):
        settings = {"dim": 10, "bounds": "-100:100", "islands": 1, "generations": 2}
        best = hpga.run(problem=f"{source}:f{number}", **settings).best
        assert best.value == pytest.approx(cec2013(number, 10)([best.x])[0], rel=1e-12)


@pytest.mark.slow
def test_what_the_code_matters_on_the_sphere(script, tmp_path):
    study = script("code_study")
    runs = study.measure("F1", study.write_plain_source(tmp_path, 100))
    assert undocumented(study.code_table({"F1": runs})) == []

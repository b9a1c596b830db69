"""What is saved at a path can be opened at that path, and only by a release that knows it."""

import numpy as np
import pytest

import hpga
import swsim
from helpers import FOUR_CPES, run_small
from viewed import stream

TINY = {"dim": 2, "islands": 1, "generations": 1, "machine": FOUR_CPES}


@pytest.fixture
def home(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    return tmp_path


def test_a_trace_its_view_and_a_report_go_to_new_folders_under_home(home):
    result = run_small(stream, trace="~/traced/trace.json")
    swsim.view("~/traced").save("~/views/stream.html")
    swsim.report(result).save("~/reports/stream.md")
    assert {file.name for file in home.glob("*/*")} == {"trace.json", "stream.html", "stream.md"}


def test_a_run_saved_under_home_is_loaded_and_resumed_there(request):
    hpga.run(**TINY)  # Compiled code is cached under the real home.
    request.getfixturevalue("home")
    assert hpga.run(out="~/run", **TINY) == hpga.load("~/run")
    assert hpga.resume("~/run", generations=2).generations == 2


def test_a_population_of_a_later_release_is_refused(tmp_path):
    population = hpga.run(out=tmp_path, save_population=True, **TINY).population
    np.savez(tmp_path / "population.npz", format_version=99, **vars(population))
    with pytest.raises(swsim.InputError, match="format version 99"):
        hpga.load(tmp_path)

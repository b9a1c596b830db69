"""Finding a problem, and what happens when it or its data cannot be found."""

import subprocess
import sys

import numpy as np
import pytest

from hpga.problems import cec2013
from hpga.problems.catalog import find_problem, list_problems
from hpga.problems.cec import data
from hpga.problems.cec.suite import DIMENSIONS
from hpga.problems.family import ProblemSummary
from hpga.settings.resolving import resolve
from swkit.errors import InputError


@pytest.mark.parametrize("name", ["cec2013:12", "CEC2013:F12", "cec2013:f12"])
def test_spellings_of_a_name(name):
    settings, _ = resolve(None, {"problem": name, "dim": 30})
    problem = find_problem(settings)
    assert settings.problem == problem.name == "cec2013:12"
    assert (problem.title, problem.dim, problem.optimum) == ("Rotated Rastrigin", 30, -300)
    assert (set(problem.lower), set(problem.upper)) == ({-100}, {100})


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("", "hpga problems"),
        ("cec2017:1", "Did you mean 'cec2013'"),
        ("cec2013:", "'' is not a function's number"),
        ("cec2013:1.5", "'1.5' is not a function's number"),
        ("cec2013:0", "no function 0"),
        ("cec2013:f29", "no function 29"),
    ],
)
def test_a_bad_name_gets_its_cause_and_the_right_form(name, cause):
    with pytest.raises(InputError, match=f"{cause}.* cec2013:12"):
        resolve(None, {"problem": name})


@pytest.mark.parametrize("number", [0, 29, 1.0, True, "12", [1]])
def test_a_bad_number_is_refused(number):
    with pytest.raises(InputError, match="functions are 1 to 28"):
        cec2013(number, dim=10)


@pytest.mark.parametrize("dim", [0, 3, 101, 10.0, "10", None])
def test_a_bad_dimension_is_refused(dim):
    with pytest.raises(InputError, match="2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100"):
        cec2013(1, dim=dim)


def test_numpy_integers_are_accepted():
    assert cec2013(np.int64(3), dim=np.int32(5)).name == "cec2013:3"


def test_the_list_of_problems():
    problems = list_problems()[:28]
    categories = ["unimodal"] * 5 + ["multimodal"] * 15 + ["composition"] * 8
    assert [problem.category for problem in problems] == categories
    assert problems[11] == ProblemSummary(
        "cec2013:12", "Rotated Rastrigin", "multimodal", -300, DIMENSIONS, 2
    )
    assert problems[27] == ProblemSummary(
        "cec2013:28", "Composition 8", "composition", 1400, DIMENSIONS, 4
    )


@pytest.mark.thorough
def test_numba_is_not_imported_before_an_evaluation():
    script = (
        "import sys; from hpga.problems.catalog import list_problems; list_problems();"
        "from hpga.algorithms.catalog import make_plan;"
        "from hpga.settings.resolving import resolve;"
        "make_plan(resolve(None, {'problem': 'cec2013:28'})[0]); sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.fixture
def data_file(tmp_path, monkeypatch):
    """Where the loader will look for the data of dimension 2."""
    monkeypatch.setattr(data.resources, "files", lambda _package: tmp_path)
    data.load_matrices.cache_clear()
    (tmp_path / "cec2013").mkdir()
    return tmp_path / "cec2013" / "cec2013_data_dim2.npz"


def test_other_matrices_are_refused(data_file):
    np.savez(data_file, **{f"rotation_{k}": np.eye(2) for k in range(1, 11)})
    with pytest.raises(InputError, match=r"not that of CEC2013.*pip install"):
        data.load_matrices(2)


@pytest.mark.parametrize("contents", [None, b"", b"PK\x03\x04 cut short"])
def test_a_missing_or_damaged_file_is_explained(data_file, contents):
    if contents is not None:
        data_file.write_bytes(contents)
    with pytest.raises(InputError, match=r"Cannot read.*dim2\.npz.*pip install"):
        data.load_matrices(2)

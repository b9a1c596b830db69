"""A damaged compile cache costs one compilation, and is whole again after it."""

import pytest
import typer
from typer.testing import CliRunner

from hpga.evolution import compiler
from swkit import compiling
from swkit.cli.app import make_app


def double(number):
    return 2 * number


@pytest.fixture
def compilations(tmp_path, monkeypatch):
    """Calls the function as a new process would, and says how often it had to be compiled."""
    monkeypatch.setattr(compiling, "_cache_folder", lambda *_: tmp_path)
    monkeypatch.setattr(double, "__module__", "hpga.evolution")

    def call(*numbers):
        function = compiler.compiled(double)
        assert [function(number) for number in numbers] == [n + n for n in numbers]
        return function.stats.cache_misses.total()

    return call


def zero_a_stretch(path):
    raw = path.read_bytes()
    start = len(raw) // 8
    path.write_bytes(raw[:start] + bytes(200) + raw[start + 200 :])


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-40]),
    "garbage": lambda path: path.write_bytes(bytes(range(256))),
    "zeroed": zero_a_stretch,
    "missing": lambda path: path.unlink(),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_replaced(suffix, damage, compilations, tmp_path):
    assert compilations(3) == 1
    (file,) = tmp_path.rglob(f"*.{suffix}")
    DAMAGE[damage](file)
    assert [compilations(3), compilations(3)] == [1, 0]


def test_the_code_of_another_signature_is_not_used(compilations, tmp_path):
    compilations(3, 0.25)
    whole, real = sorted(tmp_path.rglob("*.nbc"))
    real.write_bytes(whole.read_bytes())
    assert [compilations(0.25, 3), compilations(0.25, 3)] == [1, 0]


def test_an_index_that_cannot_be_read_or_replaced_means_compiling_each_time(compilations, tmp_path):
    compilations(3)
    (index,) = tmp_path.rglob("*.nbi")
    index.unlink()
    index.mkdir()
    assert [compilations(3), compilations(3)] == [1, 1]


def test_an_early_end_of_file_is_not_taken_for_an_abort():
    app = make_app("Help.", "example")
    inner = typer.Typer()
    app.add_typer(inner, name="inner")

    @inner.command()
    def read():
        raise EOFError("Ran out of input")

    done = CliRunner().invoke(app, ["inner", "read"])
    assert "Aborted" not in done.output
    assert isinstance(done.exception, OSError)
    assert "Ran out of input" in str(done.exception)
    assert __file__ in str(done.exception)

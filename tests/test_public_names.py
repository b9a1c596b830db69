"""The packages' names load on first use."""

import sys

import pytest

import hpga
import swsim
from commands import finished


@pytest.mark.parametrize("package", [swsim, hpga])
def test_every_name_is_listed_and_loads(package):
    assert {"Result", "load", "run", "sweep"} < set(package.__all__)
    assert dir(package) == sorted(package.__all__)
    for name in package.__all__:
        assert getattr(package, name).__name__.endswith(name)
    assert not hasattr(package, "runn")


def test_the_commands_start_without_a_heavy_import():
    script = "import sys, hpga.cli.app, swsim.cli.app; print(*sys.modules)"
    loaded = set(finished([sys.executable, "-c", script]).stdout.split())
    assert "typer" in loaded
    assert not loaded & {"charset_normalizer", "matplotlib", "numba", "numpy"}

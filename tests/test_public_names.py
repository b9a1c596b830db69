"""The packages' names load on first use."""

import ast
import sys
from collections import Counter
from pathlib import Path

import pytest

import hpga
import swsim
from commands import finished
from swsim import internal

ROOT = Path(__file__).parent.parent
DEFINITIONS = ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef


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


def test_the_doorway_holds_only_what_hpga_uses():
    used = {
        name.name
        for _, tree in sources("hpga")
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module == "swsim.internal"
        for name in node.names
    }
    assert used == set(internal.__all__)
    assert used.isdisjoint(swsim.__all__)
    assert all(hasattr(internal, name) for name in used)


def sources(*packages):
    """The lessons' starters are left out, since students get them as they are."""
    files = (file for name in packages for file in (ROOT / name).rglob("*.py"))
    return [(file, ast.parse(file.read_bytes())) for file in files if "starters" not in file.parts]


@pytest.mark.thorough
def test_no_class_name_means_two_things():
    trees = (tree for _, tree in sources("swkit", "swsim", "hpga"))
    names = Counter(n.name for tree in trees for n in tree.body if isinstance(n, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == ["Result"]


@pytest.mark.thorough
def test_every_public_class_and_function_has_a_docstring():
    def undocumented(body):
        for node in body:
            if isinstance(node, DEFINITIONS) and not node.name.startswith("_"):
                if not ast.get_docstring(node):
                    yield node.name
                if isinstance(node, ast.ClassDef):
                    yield from undocumented(node.body)

    everything = sources("swkit", "swsim", "hpga")
    assert [(file, name) for file, tree in everything for name in undocumented(tree.body)] == []

"""A working folder with the small C programs that the commands are tried on."""

import shutil
from pathlib import Path

import pytest

import swsim

PROGRAMS = Path(__file__).parent / "data" / "c_programs"
TWICE = ["--host", "host.c", "--slave", "slave.c"]
RING = ["mesh_host.c", "--slave", "mesh_slave.c", "--slave", "chain.S"]


@pytest.fixture(autouse=True)
def among_programs(tmp_path, monkeypatch):
    shutil.copytree(PROGRAMS, tmp_path / "work")
    monkeypatch.chdir(tmp_path / "work")


def twice(**options):
    return swsim.CProgram("host.c", "slave.c", **options)


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))

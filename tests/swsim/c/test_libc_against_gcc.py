"""The C library prints what glibc prints, on programs that make thousands of calls."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

import swsim

PROGRAMS = Path(__file__).parent / "libc_programs"


@pytest.mark.thorough
@pytest.mark.skipif(
    not shutil.which("gcc") or platform.libc_ver()[0] != "glibc", reason="needs gcc and glibc"
)
@pytest.mark.parametrize("name", ["formats", "files", "routines", "locks"])
def test_a_program_prints_what_it_does_under_gcc(name, tmp_path, monkeypatch, capsysbinary):
    source, native, simulated = PROGRAMS / f"{name}.c", tmp_path / "native", tmp_path / "simulated"
    native.mkdir()
    simulated.mkdir()
    flags = ["-w", "-std=gnu99", "-D_GNU_SOURCE", "-fno-builtin", "-pthread"]
    subprocess.run(["gcc", *flags, source, "-lm", "-o", tmp_path / name], check=True)
    variables = {"PATH": os.environ["PATH"], "TZ": "UTC"}
    wanted = subprocess.run(tmp_path / name, cwd=native, env=variables, capture_output=True)

    monkeypatch.chdir(simulated)
    result = swsim.run(swsim.CProgram(source))

    got = capsysbinary.readouterr()
    for ours, theirs in ((got.out, wanted.stdout), (got.err, wanted.stderr)):
        pairs = zip(ours.split(b"\n"), theirs.split(b"\n"), strict=False)
        assert [pair for pair in pairs if pair[0] != pair[1]][:5] == []
        assert len(ours) == len(theirs)
    assert (result.exit_status, wanted.returncode, result.warnings) == (0, 0, [])
    assert contents(simulated) == contents(native)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}

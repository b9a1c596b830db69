"""The compiler and the interpreter together, against the host's gcc on generated programs."""

import shutil
import subprocess

import pytest

import swsim
from generated_c import generated_program
from swsim.compiler.building import compile_file
from swsim.compiler.clang import Options

NATIVE = '#include <stdio.h>\nunsigned long check(void);\nint main() { printf("%lx", check()); }\n'
HOST = """#include <athread.h>
unsigned long check(void), result;
int main() { athread_spawn(kernel, 0); athread_join(); printf("%lx %lx", check(), result); }
"""
SLAVE = "unsigned long check(void), result;\nvoid kernel(void) { result = check(); }\n"
EXACT = "-ffp-contract=off"  # The host may have no fused multiply-add.


def compare(seed, level, folder, capsys):
    texts = {"check": generated_program(seed), "native": NATIVE, "host": HOST, "slave": SLAVE}
    for name, text in texts.items():
        (folder / f"{name}.c").write_text(text)
    gcc = ["gcc", "-w", "-O1", "-fsigned-char", EXACT, "check.c", "native.c", "-o", "native"]
    subprocess.run(gcc, cwd=folder, check=True, capture_output=True)
    expected = subprocess.run(
        [folder / "native"], check=True, capture_output=True, text=True
    ).stdout
    code = compile_file(folder / "check.c", "cpe", Options(code=[level, EXACT]))
    (listing := folder / "check.S").write_text(code.text)
    program = swsim.CProgram([folder / "host.c", listing], [folder / "slave.c", listing])
    swsim.run(program, set={"mesh.rows": 1, "mesh.cols": 1, "cpe.ldm_bytes": "256KB"})
    assert capsys.readouterr().out.split() == [expected, expected]


pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("seed", "level"), list(enumerate(["-O0", "-O1", "-O2", "-O2", "-O3"] * 2))
)
def test_both_kinds_of_core_agree_with_gcc(seed, level, tmp_path, capsys):
    compare(seed, level, tmp_path, capsys)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 220))
def test_many_more_programs(seed, tmp_path, capsys):
    compare(seed, f"-O{seed % 4}", tmp_path, capsys)

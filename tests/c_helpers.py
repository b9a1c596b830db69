"""Running C and assembly that a test has written, and finding its lines."""

from pathlib import Path

import swsim
from swsim.compiler.building import machine_macros
from swsim.runtime.athread.program import build, source_files

PROGRAMS = Path(__file__).parent / "data" / "c_programs"

SPAWNING_MAIN = """
.globl main
main:
    ldi $sp, -32($sp)
    stl $26, 0($sp)
    ldi $16, slave_kernel
    mov 0, $17
    bsr $26, __real_athread_spawn
    bsr $26, athread_join
    ldl $26, 0($sp)
    ldi $sp, 32($sp)
    mov 0, $0
    ret
"""
ONE_CPE = {"mesh.rows": 1, "mesh.cols": 1}
_LINKERS = {}


def written(path: Path, text: str) -> Path:
    path.write_text(text)
    return path


def assembly_program(folder: Path, text: str) -> swsim.CProgram:
    """A program that spawns the `kernel` of this assembly once. It needs no clang."""
    return swsim.CProgram(
        written(folder / "host.s", SPAWNING_MAIN), written(folder / "slave.s", text)
    )


def link_only_once(monkeypatch) -> None:
    """Have runs of the same files share their build, which takes longer than a short run."""

    def build_once(program, machine, define):
        texts = [(path, path.read_text(), side) for path, side in source_files(program)]
        key = repr((texts, machine_macros(machine), define))
        if key not in _LINKERS:
            _LINKERS[key] = build(program, machine, define)
        return _LINKERS[key]

    monkeypatch.setattr("swsim.running.build", build_once)


def line_of(path: Path, text: str) -> int:
    """The number of the only line that holds this text."""
    (number,) = (n for n, line in enumerate(path.read_text().split("\n"), 1) if text in line)
    return number


def call_once(routine, *arguments, returns=None, set=None, **options) -> swsim.Result:
    """Call a routine on a mesh of one CPE. The result's `value` is a list of what it gave."""

    async def kernel(cpe):
        return await cpe.call(routine, *arguments, returns=returns)

    return swsim.run(kernel, set=ONE_CPE | (set or {}), **options)

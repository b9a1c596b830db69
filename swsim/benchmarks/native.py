"""Running the benchmarks that are C programs. Each has a folder in programs/."""

from collections.abc import Sequence
from pathlib import Path
from typing import Final

from swkit.errors import InputError
from swsim.machine.description import Machine
from swsim.machine.loading import load_machine
from swsim.records.results import Result
from swsim.running import run
from swsim.runtime.athread.program import CProgram

PROGRAMS: Final = Path(__file__).parent / "programs"

_NO_MEMORY: Final = 2  # As in programs/host.h.
_STACK_BYTES: Final = 4096


def work_cycles(
    machine: Machine, name: str, job: Sequence[int], turns: Sequence[int], buffer_bytes: int = 0
) -> list[int]:
    """The cycles of a program's kernel for each count of turns, without spawn and join."""
    return kernel_cycles(run_benchmark(machine, name, job, turns, buffer_bytes))


def kernel_cycles(result: Result) -> list[int]:
    """Of each spawn that does the work to be measured."""
    return [spawn.cycles for spawn in result.spawns if spawn.function == "work"]


def run_benchmark(
    machine: Machine, name: str, job: Sequence[int], turns: Sequence[int], buffer_bytes: int
) -> Result:
    """Run a program, which spawns its kernel once for each count of turns.

    The buffers may fill the LDM: it then grows, to make room for the stack.
    Raises `InputError` if the arrays do not fit, and `RuntimeError` if the answer is wrong.
    """
    if buffer_bytes + _STACK_BYTES > machine.cpe.ldm_bytes:
        machine = load_machine(machine, set={"cpe.ldm_bytes": machine.cpe.ldm_bytes + _STACK_BYTES})
    folder = PROGRAMS / name
    program = CProgram(folder / "host.c", [folder / "slave.c", *folder.glob("*.S")])
    result = run(program, *job, *turns, machine=machine)
    if result.exit_status == _NO_MEMORY:
        raise InputError("the benchmark's arrays do not fit in main memory")
    if result.exit_status:
        raise RuntimeError(f"the {name} benchmark computed a wrong answer for {list(job)}")
    return result

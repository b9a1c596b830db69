"""Benchmarks of C on the MPE. Each raises `InputError` if main memory cannot hold its arrays."""

from pathlib import Path
from typing import Final

from swsim.benchmarks.timing import gb_per_s
from swsim.machine.description import Machine
from swsim.running import run
from swsim.runtime.athread.program import CProgram

_SOURCE: Final = Path(__file__).with_suffix(".c")
_DOUBLE_BYTES: Final = 8
# swDNN has 128 outputs or more, and 64 pixels or more. Each only repeats the same work.
_BATCH, _INPUTS, _OUTPUTS, _SIDE = 128, 128, 32, 3
_ELEMENTS: Final = _SIDE**2 * _INPUTS * _BATCH


def copy_gb_per_s(machine: Machine) -> float:
    """The bytes that `memcpy` copies, each counted once, between arrays that are in no cache."""
    return gb_per_s(machine, _ELEMENTS * _DOUBLE_BYTES, _cycles(machine, "memcpy"))


def scale_cycles_per_element(machine: Machine) -> float:
    """For ``a[j] = 2 * a[j]``, over doubles that are in no cache."""
    return _cycles(machine, "scale") / _ELEMENTS


def convolution_gflops(machine: Machine) -> float:
    """For a convolution as seven plain loops, with the batch innermost, as swDNN checks its own."""
    flops = 2 * _SIDE**2 * _OUTPUTS * _INPUTS * _BATCH
    return flops / _cycles(machine, "convolve") * machine.clock_hz / 1e9


def _cycles(machine: Machine, function: str) -> int:
    sizes = {"BATCH": _BATCH, "INPUTS": _INPUTS, "OUTPUTS": _OUTPUTS, "SIDE": _SIDE}
    program = CProgram(_SOURCE, define=sizes | {"ELEMENTS": _ELEMENTS}, arguments=[function])
    profile = run(program, machine=machine).profile
    assert profile is not None
    return sum(row.cycles for row in profile.functions if row.function == function)

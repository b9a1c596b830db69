"""Trying a user's function at one point after another on a simulated core, to learn its cost."""

import io
from collections.abc import Mapping
from contextlib import redirect_stderr, redirect_stdout
from copy import copy
from dataclasses import replace
from functools import lru_cache, partial
from typing import Final

import numpy as np
from numpy.typing import NDArray

from swsim.compiler.point_functions import PointFunction
from swsim.compiler.quoting import remember_sources
from swsim.hardware.ldm import MAX_USABLE_BYTES, aligned
from swsim.isa.linker import SLAVE_PREFIX, Linker
from swsim.isa.state import Stop
from swsim.isa.units import Label
from swsim.machine.description import Machine
from swsim.records.faults import BadAccess, ProgramCrash
from swsim.runtime.athread.calls import LIBRARY
from swsim.runtime.athread.cpe_thread import CpeThread
from swsim.runtime.athread.engine import STRIDE_CYCLES
from swsim.runtime.athread.rehearsal import LoneCore, LoneMpe
from swsim.runtime.athread.stops import HANDLERS
from swsim.runtime.athread.thread import Handler, Step, Thread
from swsim.runtime.athread.thread_memory import NULL_BYTES
from swsim.runtime.athread.watchdog import check_can_end
from swsim.runtime.measured import Measured

MAX_CALL_EFFORT: Final = 10**9
"""Of one call: see `FunctionTrial.effort`."""
_EFFORT_OF_A_STOP: Final = 2000
_ALIGNMENT_BYTES: Final = 256


class FunctionTrial:
    """The function's variables, and an MPE's caches, stay as each call leaves them.

    On a CPE the point and all the function's data are in the LDM, which is stretched to hold them.
    The stack may take as much as the real LDM has. Raises `CompileError` if it cannot be linked.
    """

    def __init__(self, machine: Machine, function: PointFunction, dim: int) -> None:
        self._function, self._dim, linker = function, dim, _linked(function)
        self._stops = self._done_instructions = self._effort_at_call = 0
        served = {**HANDLERS, Stop.PREEMPTED: _look_for_an_end, Stop.SPINNING: _spin_alone}
        handlers = {stop: partial(self._counted, serve) for stop, serve in served.items()}
        self._core: LoneMpe | _StretchedCpe
        if function.side == "mpe":
            self._core = LoneMpe(machine, linker, handlers)
            self._address, _ = self._core.allocate(8 * dim)
        else:
            self._core = _StretchedCpe(machine, linker, handlers, 8 * dim)
            self._address = self._core.point_address
        self._core.thread.environment.exit = _refuse_exit
        name, entries = function.name.removeprefix(SLAVE_PREFIX), self._core.image.entries
        self._entry = min(number for number, each in entries.items() if each == name)

    @property
    def effort(self) -> int:
        """So far, in instructions. What the interpreter leaves to Python counts as many."""
        instructions = self._done_instructions + self._core.thread.code.records["executed"].sum()
        return int(instructions) + _EFFORT_OF_A_STOP * self._stops

    @property
    def stack_bytes(self) -> int:
        """The most of an LDM that the stack has taken. 0 on an MPE."""
        thread = self._core.thread
        return thread.ldm.peak_bytes - thread.ldm.used_bytes if isinstance(thread, CpeThread) else 0

    def ldm_data(self) -> list[bytes]:
        """What each of the function's variables and constants in the LDM holds now."""
        thread, variables = self._core.thread, self._core.image.variables["ldm"]
        return [thread.read(address, section.size_bytes) for _, address, section in variables]

    def call(self, point: NDArray[np.float64]) -> Measured:
        """What it prints is dropped. Raises a `ProgramFault`, also if it passes the most effort."""
        thread, self._effort_at_call = self._core.thread, self.effort
        thread.write(self._address, point.tobytes())
        thread.context.slice_end = thread.core.clock.now + STRIDE_CYCLES
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            measured = self._core.measure_from(self._entry, [self._address, self._dim])
        self._done_instructions += measured.instructions
        return measured

    def _counted(self, serve: Handler, thread: Thread) -> Step:
        self._stops += 1
        if self.effort - self._effort_at_call > MAX_CALL_EFFORT:
            raise ProgramCrash(
                f"{self._function.name} has not returned, and is too long to simulate further",
                "look for a loop that does not end.",
            )
        return serve(thread)


class _PointThread(CpeThread):
    """Its LDM ends with the point."""

    def _outside_main_memory(self, what: str, address: int) -> BadAccess:
        if -64 < address - self.context.ldm_end < 63 * self.context.ldm_end:
            return BadAccess(f"{what}, past the end of the point or of the function's data")
        return super()._outside_main_memory(what, address)


class _StretchedCpe(LoneCore):
    """From the lowest address up, its LDM has the stack, the data and the point."""

    def __init__(
        self, machine: Machine, linker: Linker, handlers: Mapping[int, Handler], point_bytes: int
    ) -> None:
        self._stack_top = NULL_BYTES + (min(machine.cpe.ldm_bytes, MAX_USABLE_BYTES) & -32)
        super().__init__(machine, linker, handlers, self._stack_top)
        self.point_address = aligned(self.image.spaces["ldm"].stop, _ALIGNMENT_BYTES)
        self._group.ldms[0].capacity_bytes = self.point_address + point_bytes - NULL_BYTES
        self.thread = thread = _PointThread(self._environment, self._group, 0, NULL_BYTES)
        thread.place_variables()

    def _settle(self) -> None:
        self.thread.drain()


@lru_cache(maxsize=16)
def _linked(function: PointFunction) -> Linker:
    """For a CPE, the data that the function can reach is moved to the LDM, and the rest out."""
    unit = copy(function.unit)
    remember_sources([unit])
    if function.side == "cpe":
        reached = set(function.data.values())
        moved = {
            section: replace(section, space="ldm" if section in reached else "main")
            for section in unit.sections.values()
            if section.space != "private"
        }
        unit.sections = {name: moved.get(each, each) for name, each in unit.sections.items()}
        unit.labels = {
            name: Label(section and moved.get(section, section), offset)
            for name, (section, offset) in unit.labels.items()
        }
    return Linker([unit], LIBRARY)


def _refuse_exit(status: int) -> None:
    raise ProgramCrash(f"it called exit({status})", "return NAN for a point that is not allowed.")


def _spin_alone(thread: Thread) -> None:
    raise ProgramCrash("an endless loop: it waits for a variable that nothing will change")


def _look_for_an_end(thread: Thread) -> None:
    check_can_end(thread)
    thread.context.slice_end = thread.context.cycle + STRIDE_CYCLES

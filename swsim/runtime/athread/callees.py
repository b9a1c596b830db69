"""Routines within a simulation of Python programs: their code, their data, and their threads.

They use the same buses, memory controller and DMA engine as the Python code around them.
"""

from collections import defaultdict
from collections.abc import Sequence
from types import coroutine
from typing import Any

from swsim.hardware.core import Operation
from swsim.hardware.core_group import CoreGroup
from swsim.isa.state import LAST_CYCLE, Stop
from swsim.records.faults import BadCall
from swsim.runtime.athread.code import Code, Warnings
from swsim.runtime.athread.cpe_thread import CpeThread
from swsim.runtime.athread.engine import STRIDE_CYCLES, CompiledLoop
from swsim.runtime.athread.memory import FIRST_OFFSET, AddressSpace
from swsim.runtime.athread.routines import CRoutine, Routines, image_of
from swsim.runtime.athread.stops import HANDLERS
from swsim.runtime.athread.thread import Environment, Thread
from swsim.runtime.athread.thread_memory import NULL_BYTES
from swsim.runtime.athread.watchdog import check_can_end
from swsim.runtime.simulation import Simulation


class Callees:
    """The routines' LDM variables lie at the top of each LDM, and their stack below those."""

    def __init__(self, simulation: Simulation[Any]) -> None:
        self._machine = simulation.parts_machine
        self._engine = CompiledLoop(simulation.clock, int(min(simulation.max_cycles, LAST_CYCLE)))
        self.warnings = Warnings()
        self._codes: dict[tuple[Routines, int], Code] = {}
        self._ldm_starts: dict[Routines, int] = {}
        self._stack_top: int | None = None
        self.environments: dict[tuple[Routines, int], Environment] = {}
        self._threads: dict[tuple[Routines, int, int], CpeThread] = {}
        self._peers: defaultdict[int, defaultdict[int, list[CpeThread]]] = defaultdict(
            lambda: defaultdict(list)
        )

    @property
    def codes(self) -> list[Code]:
        """All that has been loaded."""
        return list(self._codes.values())

    @coroutine
    def call(
        self, group: CoreGroup[Any], cpe: int, routine: CRoutine, arguments: Sequence[int]
    ) -> Operation[int]:
        """Run a routine on a CPE, with these registers. Gives the low 64 bits of its result."""
        if group.mpe.clock.now > LAST_CYCLE:
            raise BadCall(f"instructions can run only in the first {LAST_CYCLE:.1e} cycles")
        thread = self._thread(group, cpe, routine.owner)
        address = thread.code.image.functions.get(("cpe", routine.name))
        if address is None or (entry := thread.code.entry("cpe", address)) is None:
            raise BadCall(f"{routine.name} is not defined when the code is built for this machine")
        thread.context.slice_end = group.mpe.clock.now + STRIDE_CYCLES
        thread.ldm.fresh_from = thread.ldm.capacity_bytes
        return (yield from thread.call(entry, arguments, self._stack_top or 0))

    def hand_back(self) -> None:
        """Bring the core groups' own parts up to date, whenever the clock stops."""

    def _thread(self, group: CoreGroup[Any], cpe: int, routines: Routines) -> CpeThread:
        key = routines, group.number, cpe
        if key not in self._threads:
            thread = CpeThread(self._environment(group, routines), group, cpe, NULL_BYTES)
            thread.place_variables()
            thread.peers = self._peers[group.number]
            self._peers[group.number][cpe].append(thread)
            self._threads[key] = thread
        return self._threads[key]

    def _environment(self, group: CoreGroup[Any], routines: Routines) -> Environment:
        if (routines, group.number) not in self.environments:
            capacity_bytes = min(self._machine.memory.bytes, routines._span_bytes // 2)
            space = AddressSpace(group.memory, routines._span_bytes, capacity_bytes)
            code = self._code(routines, space.start + FIRST_OFFSET, group.ldms[0].capacity_bytes)
            space.load(code.image)
            handlers = {**HANDLERS, Stop.PREEMPTED: _look_for_an_end}
            shared = code, space, self._engine, self.warnings, handlers
            self.environments[routines, group.number] = Environment(*shared)
        return self.environments[routines, group.number]

    def _code(self, routines: Routines, main_start: int, ldm_bytes: int) -> Code:
        linker = routines._linked(self._machine)
        if routines not in self._ldm_starts:
            trial = image_of(linker, main_start, 0)
            unit = max([32, *(each.section.alignment_bytes for each in trial.variables["ldm"])])
            top = self._stack_top or ldm_bytes + NULL_BYTES
            start = max(top - len(trial.spaces["ldm"]) & -unit, NULL_BYTES)
            self._ldm_starts[routines] = self._stack_top = start
        if (routines, main_start) not in self._codes:
            image = image_of(linker, main_start, self._ldm_starts[routines])
            self._codes[routines, main_start] = Code(image, self._machine)
        return self._codes[routines, main_start]


def _look_for_an_end(thread: Thread) -> None:
    check_can_end(thread)
    thread.context.slice_end = thread.context.cycle + STRIDE_CYCLES

"""A core on its own, which runs routines so that their cost can be charged elsewhere."""

from collections.abc import Mapping, Sequence
from typing import Final

import numpy as np

from swsim.hardware.memory import Bytes
from swsim.isa.linker import Image, Linker
from swsim.isa.state import LAST_CYCLE
from swsim.machine.description import Machine
from swsim.machine.pricing import Cost
from swsim.runtime.athread.code import Code, Warnings
from swsim.runtime.athread.engine import CompiledLoop
from swsim.runtime.athread.memory import FIRST_OFFSET, AddressSpace
from swsim.runtime.athread.mpe_parts import MpeParts
from swsim.runtime.athread.profile import take_totals
from swsim.runtime.athread.routines import CRoutine, Routines, image_of
from swsim.runtime.athread.simulation import CCore
from swsim.runtime.athread.stops import HANDLERS
from swsim.runtime.athread.thread import Environment, Handler, Thread
from swsim.runtime.athread.uses import idle_instruction_keys
from swsim.runtime.measured import Measured
from swsim.runtime.simulation import Simulation
from swsim.runtime.uses import confirm_uses

_STACK_BYTES: Final = 2**23
_CAPACITY_BYTES: Final = 2**29
"""Of main memory, for the variables and the heap of a user's function."""


class LoneCore:
    """A simulation with one thread, which a subclass makes, with its stack."""

    thread: Thread
    _stack_top: int

    def __init__(
        self,
        machine: Machine,
        linker: Linker,
        handlers: Mapping[int, Handler],
        ldm_start: int = 0,
        capacity_bytes: int = _CAPACITY_BYTES,
    ) -> None:
        self._simulation = simulation = Simulation(machine, CCore)
        self._group = simulation.group(0)
        space = AddressSpace(self._group.memory, 2 * capacity_bytes, capacity_bytes)
        self.image: Image = image_of(linker, space.start + FIRST_OFFSET, ldm_start)
        space.load(self.image)
        code = Code(self.image, simulation.parts_machine)
        engine = CompiledLoop(simulation.clock, LAST_CYCLE)
        self._environment = Environment(code, space, engine, Warnings(), handlers)

    def measure_from(self, entry: int, arguments: Sequence[int]) -> Measured:
        """Run from the instruction of this number, with these registers. Raises `ProgramFault`."""
        simulation, thread, core = self._simulation, self.thread, self.thread.core
        before, ledger = simulation.elapsed, np.array(core.ledger.by_cause())
        core.start(thread.call(entry, arguments, self._stack_top), lambda _: None)
        simulation.advance()
        self._settle()
        confirm_uses(simulation, idle_instruction_keys([thread.code]))
        counters = np.array(core.counters)
        core.counters[:] = [0] * len(counters)
        routines = take_totals(thread.code, counters)
        cost = Cost(*(end - start for start, end in zip(before, simulation.elapsed, strict=True)))
        by_cause = np.array(core.ledger.by_cause()) - ledger
        return Measured(cost, by_cause.tolist(), counters.tolist(), routines)

    def _settle(self) -> None:
        """After each call, before the core's counters are read."""


class LoneMpe(LoneCore):
    """Its caches stay as each routine leaves them."""

    def __init__(
        self,
        machine: Machine,
        linker: Linker,
        handlers: Mapping[int, Handler] = HANDLERS,
        capacity_bytes: int = _CAPACITY_BYTES,
    ) -> None:
        super().__init__(machine, linker, handlers, capacity_bytes=capacity_bytes)
        self.thread = thread = Thread(self._environment, self._group, self._group.mpe)
        self._parts = MpeParts(self._simulation.parts_machine)
        self._parts.attach(thread.context)
        thread.context.stack_floor = thread.space.allocate(_STACK_BYTES, "a stack")
        self._stack_top = thread.context.stack_floor + _STACK_BYTES

    def allocate(self, size_bytes: int) -> tuple[int, Bytes]:
        """The address and the bytes of a new block of zeros."""
        address = self.thread.space.allocate(size_bytes, "a block", alignment_bytes=256)
        return address, self.thread.view(address, size_bytes, writes=True)

    def _settle(self) -> None:
        self._parts.move_misses_to(self.thread.core.counters)


class Rehearsal(LoneMpe):
    """An MPE that runs some routines. `heap_bytes` bounds what is allocated."""

    def __init__(self, machine: Machine, routines: Routines, heap_bytes: int) -> None:
        capacity_bytes = heap_bytes + _STACK_BYTES + routines._span_bytes
        super().__init__(machine, routines._linked(machine), capacity_bytes=capacity_bytes)

    def measure(self, routine: CRoutine, arguments: Sequence[int]) -> Measured:
        """Run a routine with these registers. Raises any `ProgramFault`."""
        entry = self.thread.code.entry("mpe", self.image.functions["mpe", routine.name])
        return self.measure_from(entry or 0, arguments)

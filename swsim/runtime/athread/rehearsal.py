"""An MPE on its own, which runs routines so that their cost can be charged elsewhere."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from swsim.hardware.memory import Bytes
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
from swsim.runtime.athread.thread import Environment, Thread
from swsim.runtime.athread.uses import idle_instruction_keys
from swsim.runtime.measured import Measured
from swsim.runtime.simulation import Simulation
from swsim.runtime.uses import confirm_uses

_STACK_BYTES: Final = 2**23


class Rehearsal:
    """Its caches stay as each routine leaves them. `heap_bytes` bounds what is allocated."""

    def __init__(self, machine: Machine, routines: Routines, heap_bytes: int = 2**33) -> None:
        self._simulation = simulation = Simulation(machine, CCore)
        group, machine = simulation.group(0), simulation.parts_machine
        capacity_bytes = heap_bytes + _STACK_BYTES + routines._span_bytes
        self._space = space = AddressSpace(group.memory, 2 * capacity_bytes, capacity_bytes)
        image = image_of(routines._linked(machine), space.start + FIRST_OFFSET, 0)
        space.load(image)
        self._code, engine = Code(image, machine), CompiledLoop(simulation.clock, LAST_CYCLE)
        environment = Environment(self._code, space, engine, Warnings(), HANDLERS)
        self._thread, self._parts = Thread(environment, group, group.mpe), MpeParts(machine)
        self._parts.attach(self._thread.context)
        self._thread.context.stack_floor = space.allocate(_STACK_BYTES, "a stack")

    def allocate(self, size_bytes: int) -> tuple[int, Bytes]:
        """The address and the bytes of a new block of zeros."""
        address = self._space.allocate(size_bytes, "a block", alignment_bytes=256)
        return address, self._thread.view(address, size_bytes, writes=True)

    def measure(self, routine: CRoutine, arguments: Sequence[int]) -> Measured:
        """Run a routine with these registers. Raises any `ProgramFault`."""
        simulation, thread, core = self._simulation, self._thread, self._thread.core
        before, ledger = simulation.elapsed, np.array(core.ledger.by_cause())
        entry = self._code.entry("mpe", self._code.image.functions["mpe", routine.name])
        stack_top = thread.context.stack_floor + _STACK_BYTES
        core.start(thread.call(entry or 0, arguments, stack_top), lambda _: None)
        simulation.advance()
        self._parts.move_misses_to(core.counters)
        confirm_uses(simulation, idle_instruction_keys([self._code]))
        counters = np.array(core.counters)
        core.counters[:] = [0] * len(counters)
        routines = take_totals(self._code, counters)
        cost = Cost(*(end - start for start, end in zip(before, simulation.elapsed, strict=True)))
        by_cause = np.array(core.ledger.by_cause()) - ledger
        return Measured(cost, by_cause.tolist(), counters.tolist(), routines)

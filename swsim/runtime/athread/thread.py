"""A thread of C or assembly on one core: it runs the interpreter, and serves each of its stops."""

import ctypes
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from types import coroutine
from typing import Any

import numpy as np

from swsim.hardware.core import Core, Operation, Wait
from swsim.hardware.core_group import CoreGroup
from swsim.hardware.memory import Bytes
from swsim.isa import state, timing
from swsim.isa.instructions import ARGUMENTS, RESULT, RETURN_ADDRESS, STACK_POINTER
from swsim.isa.linker import RETURN
from swsim.isa.state import FILE_BYTES, REGISTER_BYTES, TALLIED, TIME, Context
from swsim.isa.units import Instruction, Side
from swsim.machine.pricing import ASSUMED, fixed_cost
from swsim.records.counters import BARRIER_ARRIVALS, DIRECT_ACCESSES, TRANSACTIONS
from swsim.records.events import Site, Span
from swsim.records.ledger import CAUSES, COMPUTE
from swsim.runtime.athread.code import Code, Warnings
from swsim.runtime.athread.engine import CompiledLoop
from swsim.runtime.athread.memory import AddressSpace
from swsim.runtime.athread.thread_memory import ThreadMemory

Step = Operation[None] | None
"""What a handler gives: an operation if it takes time."""
Handler = Callable[["Thread"], Step]


class Returned(Exception):
    """Ends a thread's function, with its result in the register for it."""


@dataclass
class Environment:
    """What the threads of one process share."""

    code: Code
    space: AddressSpace
    engine: CompiledLoop
    warnings: Warnings
    handlers: Mapping[int, Handler]
    """For each `Stop`."""
    exit: Callable[[int], None] | None = None
    """Ends the process with a status. None for a routine that a Python program calls."""
    shared: dict[object, Any] = field(default_factory=dict)
    """What the library keeps for the process."""
    cleanup: ExitStack = field(default_factory=ExitStack)
    """To be closed however the run ends."""


def broadcast_bit(line_length: int) -> int:
    """The bit of a put's target that means all the others: 3, or higher on a longer line."""
    return max(8, 1 << (line_length - 1).bit_length())


class Thread(ThreadMemory):
    """Its registers outlive a call. It raises a fault with no place: its core adds that."""

    def __init__(self, environment: Environment, group: CoreGroup[Any], core: Core) -> None:
        super().__init__(environment.space, group)
        self.environment, self.core = environment, core
        self.code, machine = environment.code, group.machine
        self.side: Side = "mpe" if core.id.cpe is None else "cpe"
        self._file = np.zeros(FILE_BYTES, np.uint8)
        self.words = self._file.data.cast("q")
        """The registers, 64 bits at a time."""
        self._times = self._file.view(np.int64)[TIME // 8 :: REGISTER_BYTES // 8]
        self.context = context = Context()
        self.address = ctypes.addressof(context)
        context.registers, context.slice_end = self._file.ctypes.data, state.NEVER
        context.free_slots = timing.free_slots(machine[self.side].issue_width)
        context.is_mpe = self.side == "mpe"
        context.all_assumed = context.is_mpe or machine.assumes("cpe.issue_width")
        taken, unaligned = (
            fixed_cost(machine, f"{self.side}.{name}_cycles")
            for name in ("taken_branch", "unaligned")
        )
        context.taken_cycles, context.taken_is_assumed = taken.cycles, bool(taken.assumed_cycles)
        context.unaligned_cycles = unaligned.cycles
        context.unaligned_is_assumed = bool(unaligned.assumed_cycles)
        own = self.code.image.sides[self.side]
        context.code, context.first_own, context.last_own = (
            self.code.address,
            own.start,
            own.stop - 1,
        )
        context.main_start, context.main_end = (
            self.space.start,
            self.space.start + len(self.space.bytes),
        )
        context.main = self.space.bytes.ctypes.data - self.space.start
        context.pages = self.space.pages.ctypes.data
        context.core_group = group.number % machine.network.core_groups_per_chip
        context.ldm_start = 1  # Past its end: an MPE has none.
        self.watch(bool(core.clock.observers))
        self.running = Wait(COMPUTE, "compute", split=self._spans)
        self.number = 0
        """Of the instruction at which it last stopped."""
        self._return = (self.code.image.functions[self.side, RETURN] - state.CODE_BASE) // 4
        self.local: dict[object, Any] = {}
        """What the library keeps for this thread."""
        environment.engine.add(context, core)
        if core.clock.auditor:
            core.clock.auditor.load_code(self.code)
        self._copy_private_data()

    def watch(self, is_observed: bool) -> None:
        """Begin or cease to tally its cycles by line, as an observer needs."""
        self._tally = np.zeros((len(self.code.lines) * is_observed, len(TALLIED)), int)
        self.context.tally = self._tally.ctypes.data if is_observed else 0

    def drain(self) -> None:
        """Let every result that is under way be ready, so that no earlier call delays the next."""
        self._times.fill(0)
        self.context.divider_free = 0

    def __getitem__(self, register: int) -> int:
        """The low 64 bits of a register, signed."""
        return self.words[register * REGISTER_BYTES // 8]

    def __setitem__(self, register: int, value: int) -> None:
        """Set the low 64 bits of a register, which is then ready."""
        self.words[register * REGISTER_BYTES // 8] = (value + 2**63) % 2**64 - 2**63
        self.set_time(register, 0)

    def vector(self, register: int) -> Bytes:
        """The low 32 bytes of a register, to read or write."""
        return self._file[register * REGISTER_BYTES :][:32]

    def set_time(self, register: int, time: int) -> None:
        """See `state.TIME`."""
        self.words[(register * REGISTER_BYTES + TIME) // 8] = time

    def time_of(self, register: int) -> int:
        """See `state.TIME`."""
        return self.words[(register * REGISTER_BYTES + TIME) // 8]

    @property
    def instruction(self) -> Instruction:
        """That at which it last stopped."""
        return self.code.image.instructions[self.number]

    def operand(self, role: int) -> int:
        """The low 64 bits of that instruction's source a, b or c, which are 0, 1 and 2."""
        register, (number, _) = self.instruction.sources[role]
        return int(self[register] + number)

    def site_at(self, pc: int, caller: int | None = None) -> Site | None:
        """The line of an instruction. For one of the library, that of the user's (latest) call."""
        sites, number_at = self.code.sites, self.code.number_at
        caller = self.context.caller if caller is None else caller
        return sites[number_at(pc)] or (sites[number_at(caller)] if caller else None)

    def warn(self, kind: str, message: str, site: Site | None = None) -> None:
        """Report something that the chip lets pass, at the present line unless one is given."""
        core = self.core
        self.environment.warnings.add(kind, message, site or core.site, core.id, core.clock.now)

    def arguments(self) -> Iterator[int]:
        """Those of the function that it has just entered, each as 64 signed bits."""
        yield from (self[register] for register in ARGUMENTS)
        yield from self.slots(self[STACK_POINTER])

    def view(self, address: int, size_bytes: int, writes: bool = False) -> Bytes:
        """Any auditor hears of it, while another core may use the same memory."""
        place, auditor = super().view(address, size_bytes, writes), self.core.clock.auditor
        if auditor and (self.side == "cpe" or auditor.is_watching(self.core)):
            auditor.touch(self.core, place, writes)
        return place

    def wrote(self, address: int) -> None:
        """It has written to something outside its own memory, which another core may wait on."""

    def will_call_at(self, cycle: int) -> None:
        """A call of the library is to take effect then, perhaps together with another thread's."""

    @coroutine
    def call(self, entry: int, arguments: Sequence[int], stack_top: int) -> Operation[int]:
        """Run the function that starts at instruction `entry`, and give its result's low bits."""
        context, core, environment = self.context, self.core, self.environment
        on_stack = arguments[len(ARGUMENTS) :]
        pointer = context.stack_low = context.stack_top = stack_top - 8 * len(on_stack) & -32
        if on_stack:
            self.pack(f"{len(on_stack)}Q", pointer, *(each % 2**64 for each in on_stack))
        for register, value in zip(ARGUMENTS, arguments, strict=False):
            self[register] = value
        self[STACK_POINTER], self[RETURN_ADDRESS] = pointer, state.CODE_BASE + 4 * self._return
        context.pc = self.code.address + entry * state.INSTRUCTION_BYTES
        context.cycle, context.slots, context.caller = core.clock.now, context.free_slots, 0
        context.effects += 1
        self.code.cores[self.side].add(core.id)
        try:
            while True:
                yield from self._run_to_stop()
                if self.number == self._return and context.stop == state.Stop.HOST:
                    return self[RESULT]
                if step := environment.handlers[context.stop](self):
                    yield from step
        except Returned:
            return self[RESULT]
        finally:
            self.settle()

    @coroutine
    def waiting(self, operation: Operation[Any], issue_cycles: int = 0) -> Operation[Any]:
        """Carry out an operation for the present instruction, which issues as that ends."""
        core, context, code = self.core, self.context, self.code
        # A wait within the library belongs to the line that called it.
        is_own = code.sites[self.number] or not context.caller
        waits = code.waits[self.number if is_own else code.number_at(context.caller)]
        while True:
            try:
                wait = operation.send(None)
            except StopIteration as end:
                result = end.value
                break
            start = core.clock.now
            yield wait
            waits[wait.cause] += core.clock.now - start - wait.issue_cycles
            waits[COMPUTE] += max(wait.issue_cycles - 1, 0)
        if (cycle := core.clock.now - issue_cycles) > context.cycle:
            own_slots = self.code.records["slots"][self.number] if issue_cycles else 0
            context.cycle, context.slots = cycle, context.free_slots + int(own_slots)
        if issue_cycles:
            context.slots |= state.P1_CLOSED
        return result

    def settle(self) -> None:
        """Move the interpreter's stalls and counts to its core, which took them all for compute."""
        context, cycles_by_cause = self.context, self.core.cycles_by_cause
        for cause, stalled in enumerate(context.stalls[:]):
            if stalled:
                cycles = min(stalled, cycles_by_cause[COMPUTE])  # One that is stopped may be ahead.
                cycles_by_cause[COMPUTE] -= cycles
                cycles_by_cause[cause] += cycles
                context.stalls[cause] = 0
        for counter in (DIRECT_ACCESSES, TRANSACTIONS):
            self.core.counters[counter] += context.direct_accesses
        self.core.counters[BARRIER_ARRIVALS] += context.barrier_arrivals
        context.direct_accesses = context.barrier_arrivals = 0

    def _run_to_stop(self) -> Operation[None]:
        context, core = self.context, self.core
        now, assumed = core.clock.now, core.basis // ASSUMED
        context.assumed = assumed - context.all_assumed * now
        stop = self.environment.engine.start(self.address)
        if not stop or context.cycle > now:
            if stop:
                core.wake(context.cycle)
            yield self.running
        core.basis += (context.assumed + context.all_assumed * core.clock.now - assumed) * ASSUMED
        self.number = self.code.number_at(context.stopped_at or context.pc)
        core.location = self.site_at(context.stopped_at or context.pc)

    def _spans(self, start: int, end: int) -> Iterator[Span]:
        """One for each cause: the tally knows how many cycles each had, but not in what order."""
        places = np.flatnonzero(self._tally)
        by_cause: dict[int, dict[Site | None, int]] = {cause: {} for cause in TALLIED}
        here, left = self.site_at(self.context.stopped_at or self.context.pc), end - start
        cycles_of = dict(zip(places.tolist(), self._tally.flat[places].tolist(), strict=True))
        self._tally.flat[places] = 0
        for place in sorted(cycles_of, key=lambda place: (place % len(TALLIED) == 0, -place)):
            line, column = divmod(place, len(TALLIED))
            lines, site = by_cause[TALLIED[column]], self.code.lines[line] or here
            cycles = min(cycles_of[place], left)
            lines[site], left = lines.get(site, 0) + cycles, left - cycles
        by_cause[COMPUTE][here] = by_cause[COMPUTE].get(here, 0) + left
        for cause, lines in by_cause.items():
            if parts := tuple(part for part in lines.items() if part[1]):
                stop, site = start + sum(lines.values()), max(lines, key=lines.__getitem__)
                doing = CAUSES[cause], "compute", self.core.phase, site
                yield Span(self.core.id, start, stop, *doing, lines=parts)
                start = stop

    def _copy_private_data(self) -> None:
        image = self.code.image
        if size_bytes := len(image.spaces["private"]):
            base = self.space.allocate(size_bytes, "a thread's own variables", alignment_bytes=256)
            self[state.PRIVATE_BASE] = base
            for offset, data in image.chunks["private"]:
                ThreadMemory.view(self, base + offset, len(data), writes=True)[:] = memoryview(data)


def bits_of(number: float) -> int:
    """A float or a double as a register holds it."""
    return int(struct.unpack("<q", struct.pack("<d", number))[0])


def number_of(bits: int) -> float:
    """The reverse of `bits_of`."""
    return float(struct.unpack("<d", struct.pack("<q", bits))[0])

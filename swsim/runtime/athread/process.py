"""One rank of a C program: its memory, its threads, and the core groups that they drive.

A thread keeps to one MPE. Where there are more threads than MPEs they take turns: a thread runs
until it must wait for another, or its slice of time is up.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from functools import cached_property
from types import coroutine
from typing import TYPE_CHECKING, Any, Final

from swsim.hardware.audit import Auditor
from swsim.hardware.core import Core, Location, Obstacle, Operation, Origin, Wait
from swsim.hardware.core_group import CoreGroup
from swsim.hardware.ldm import MAX_USABLE_BYTES
from swsim.hardware.memory import Bytes, MainMemory
from swsim.isa.state import LAST_CYCLE, NEVER, PRIVATE_BASE, Stop
from swsim.records.faults import BadCall
from swsim.records.ledger import IDLE
from swsim.runtime.athread.cluster import Cluster
from swsim.runtime.athread.cpe_thread import CpeThread
from swsim.runtime.athread.memory import AddressSpace
from swsim.runtime.athread.mpe_parts import MpeParts
from swsim.runtime.athread.stops import HANDLERS
from swsim.runtime.athread.thread import Environment, Thread
from swsim.runtime.athread.thread_memory import NULL_BYTES

if TYPE_CHECKING:
    from swsim.runtime.athread.simulation import CSimulation

LDM_WINDOW: Final = 2**48
"""From here on, the MPE sees the LDMs of its process: `MAX_USABLE_BYTES` for each."""

_SLICE_CYCLES: Final = 2**17
_SWITCH: Final = Wait(IDLE, "switch")
"""What a thread yields to give up its MPE. The core never sees it."""
_SLEEPING: Final = Wait(IDLE, "sleep")
_MOST_EXPOSED_STOPS: Final = 100_000
_MOST_NAMED: Final = 8
"""Of an MPE's threads, in the report of a deadlock."""


class MpeThread(Thread):
    """A thread of a process. `result` is None until it has finished."""

    def __init__(self, process: "Process", host: "MpeHost", stack_bytes: int) -> None:
        super().__init__(process.environment, host.group, host.group.mpe)
        self.process, self.host = process, host
        host.parts.attach(self.context)
        self.stack = self.space.allocate(stack_bytes, "a stack")
        if not self.stack:
            raise BadCall("main memory has no room for another thread's stack")
        self.context.stack_floor, self.stack_top = self.stack, self.stack + stack_bytes
        self.result: int | None = None
        self.id = len(process.threads) + 1
        self.name = f"thread {self.id - 1}" if process.threads else "the main thread"
        self.is_joinable = True
        self.joiners: list[MpeThread] = []
        self.waits_for = ""
        """What it is blocked on, in words."""
        self.blocked_at: Location = None
        self.program: Operation[int]
        self._is_woken = False
        self._exposed_stops = 0

    @coroutine
    def block(self, waits_for: str, until: float = math.inf) -> Operation[bool]:
        """Give up the MPE until another thread calls `unblock` (True), or until a cycle (False)."""
        if until <= self.core.clock.now:
            return False
        self.waits_for, self.blocked_at, self._is_woken = waits_for, self.core.location, False
        if until < math.inf:
            self.host.wake_at(self, int(min(until, LAST_CYCLE + 1)))
        yield _SWITCH
        self.core.location = self.blocked_at
        return self._is_woken

    def unblock(self, waker: Thread) -> None:
        """Let it go on, because of what another thread has just done."""
        self._is_woken = True
        self.host.make_ready(self, waker.core.origin())

    @coroutine
    def give_way(self) -> Operation[None]:
        """Let the other threads of its MPE run first, if any can."""
        self.host.ready.append(self)
        yield _SWITCH

    def view(self, address: int, size_bytes: int, writes: bool = False) -> Bytes:
        """As a thread's, and through the window on the LDMs too."""
        if found := self._through_window(address):
            owner, offset = found
            if (auditor := self.core.clock.auditor) and auditor.has_unjoined(self.core):
                auditor.doubt(self.core, "the MPE uses a CPE's LDM while its kernel runs")
            if NULL_BYTES <= offset <= owner.context.ldm_end - size_bytes:
                return owner.view(offset, size_bytes)
        return super().view(address, size_bytes, writes)

    def wrote(self, address: int) -> None:
        """The CPE may spin on it."""
        if found := self._through_window(address):
            found[0].notice(self.core.origin())

    def will_call_at(self, cycle: int) -> None:
        """The MPEs then go by core group, so that who gets a lock does not depend on a trace."""
        if len(hosts := self.process.hosts) > 1:
            places = {id(host.group.mpe): place for place, host in hosts.items()}
            work = self.core.clock[cycle]
            work.arrivals.append(lambda: work.cores.sort(key=lambda core: places.get(id(core), -1)))

    def settle(self) -> None:
        """As a thread's, with the misses of its MPE's caches."""
        super().settle()
        self.host.parts.move_misses_to(self.core.counters)

    def _run_to_stop(self) -> Operation[None]:
        # The interpreter checks the slice only in a long run, which a loop of calls never has.
        if self.core.clock.now > self.context.slice_end:
            yield from _preempted(self)
        if auditor := self.core.clock.auditor:
            self._expose_accesses(auditor)
        yield from super()._run_to_stop()

    def _expose_accesses(self, auditor: Auditor) -> None:
        """While it is shared, hide main memory, so that each access stops the interpreter."""
        is_exposed = auditor.is_watching(self.core)
        self._exposed_stops += is_exposed
        if is_exposed and self._exposed_stops > _MOST_EXPOSED_STOPS:
            auditor.doubt(
                self.core, "the MPE makes too many accesses while a kernel or a request is pending"
            )
            is_exposed = False
        self.context.main_end = self.space.start + (0 if is_exposed else len(self.space.bytes))

    def _through_window(self, address: int) -> tuple[CpeThread, int] | None:
        number, offset = divmod(address - LDM_WINDOW, MAX_USABLE_BYTES)
        place, cpe = divmod(number, self.group.machine.mesh.size)
        if not 0 <= place < len(self.process.group_numbers):
            return None
        return self.process.host(place).cluster.threads[cpe], offset


class MpeHost:
    """An MPE with its threads, and the CPEs that it commands."""

    def __init__(self, process: "Process", group: CoreGroup[Any]) -> None:
        self._process, self.group = process, group
        self.parts = MpeParts(group.machine)
        self.threads: list[MpeThread] = []
        """Those that have not finished."""
        self.ready: deque[MpeThread] = deque()
        self.current: MpeThread | None = None
        self._idle = Wait(IDLE, "a wait for another thread", self)
        self._is_waiting = False
        self._sleepers: dict[MpeThread, int] = {}
        self._alarm = math.inf
        """The cycle in which it next looks at those."""

    @property
    def active(self) -> list[MpeThread]:
        """The threads that will run without another's help; or else the first that is blocked."""
        current = [self.current] if self.current else []
        return [*current, *self.ready, *self._sleepers] or self.threads[:1]

    @cached_property
    def cluster(self) -> Cluster:
        """Its CPEs, with the program's variables in their LDMs."""
        return self._process.simulation.add_cluster(self._process.environment, self.group)

    def add(self, thread: MpeThread, origin: Origin | None) -> None:
        """Have a new thread run."""
        self.threads.append(thread)
        core = self.group.mpe
        if core.program is None:
            if origin:
                core.follow(origin)
            core.start(self._take_turns(), lambda _: None)
        self.make_ready(thread, origin)

    def make_ready(self, thread: MpeThread, origin: Origin | None) -> None:
        """Give a thread a turn, soon."""
        thread.waits_for = ""
        self._sleepers.pop(thread, None)
        self.ready.append(thread)
        self.interrupt(origin, self.group.mpe.clock.now + _SLICE_CYCLES)

    def interrupt(self, origin: Origin | None, slice_end: int) -> None:
        """Have the MPE choose a thread: now if it has none, or else after a cycle."""
        core = self.group.mpe
        if self._is_waiting:
            self._is_waiting, core.wait = False, Wait(IDLE, core.wait.action)
            if origin:
                core.follow(origin)
            core.wake(core.clock.now)
        elif self.current:
            self.current.context.slice_end = min(self.current.context.slice_end, slice_end)

    def wake_at(self, thread: MpeThread, cycle: int) -> None:
        """Make a blocked thread ready in a later cycle, unless something does so sooner."""
        self._sleepers[thread] = cycle
        if cycle < self._alarm:
            self._alarm = cycle
            self.group.mpe.clock[cycle].arrivals.append(self._ring)

    def obstacle(self, core: Core) -> Obstacle:
        """What its threads are blocked on."""
        named, more = self.threads[:_MOST_NAMED], len(self.threads) - _MOST_NAMED
        waits = [f"{x.name} waits for {x.waits_for} at {core.resolve(x.blocked_at)}" for x in named]
        state = "; ".join(waits + [f"and {more} more"] * (more > 0))
        others = [host.group.mpe for host in self._process.hosts.values() if host is not self]
        return Obstacle("threads", state, others, needs_all=False, missing_action="waking it")

    def _ring(self) -> None:
        if (now := self.group.mpe.clock.now) == self._alarm:
            self._alarm = math.inf
            for thread, cycle in sorted(self._sleepers.items(), key=lambda each: each[1]):
                if cycle <= now:
                    self.make_ready(thread, None)
                else:
                    self.wake_at(thread, cycle)

    def _take_turns(self) -> Operation[None]:
        core = self.group.mpe
        core.enter_phase("main")
        try:
            while self.threads and self._process.exit_status is None:
                if self.ready:
                    yield from self._turn(self.ready.popleft())
                else:
                    self._is_waiting, core.location = True, self.active[0].blocked_at
                    yield _SLEEPING if self._sleepers else self._idle
        finally:
            for thread in self.threads:
                thread.program.close()  # Its stalls go to the ledger.
            for collection in (self.threads, self.ready, self._sleepers):
                collection.clear()

    def _turn(self, thread: MpeThread) -> Operation[None]:
        self.current, now = thread, self.group.mpe.clock.now
        thread.context.slice_end = now + _SLICE_CYCLES if self.ready else NEVER
        try:
            while (wait := thread.program.send(None)) is not _SWITCH:
                yield wait
        except StopIteration as end:
            self._finish(thread, end.value)
        self.current = None

    def _finish(self, thread: MpeThread, result: int) -> None:
        thread.result = result
        self.threads.remove(thread)
        for joiner in thread.joiners:
            joiner.unblock(thread)
        for address in (thread.stack, thread[PRIVATE_BASE], thread.local.get("errno", 0)):
            block = thread.space.block_at(address)
            if block and block.address == address and block.is_live:
                thread.space.release(block)
        self._process.note_thread_end()


class Process:
    """Its main thread runs on the first of `group_numbers`, and further ones spread over all."""

    def __init__(self, simulation: "CSimulation", rank: int, group_numbers: Sequence[int]) -> None:
        self.simulation, self.rank, self.group_numbers = simulation, rank, group_numbers
        self._memory = MainMemory()
        capacity_bytes = simulation.machine.memory.bytes * len(group_numbers)
        space = AddressSpace(self._memory, simulation.span_bytes(capacity_bytes), capacity_bytes)
        space.load(simulation.code.image)
        handlers = {**HANDLERS, Stop.PREEMPTED: _preempted}
        shared = simulation.code, space, simulation.engine, simulation.warnings, handlers
        self.environment = Environment(*shared, exit=self._exit)
        self.hosts: dict[int, MpeHost] = {}
        self.threads: list[MpeThread] = []
        """All that were ever started. A thread's id is its place here, plus 1."""
        self.exit_status: int | None = None

    @property
    def running_threads(self) -> int:
        """How many have not finished."""
        return sum(len(host.threads) for host in self.hosts.values())

    def host(self, place: int) -> MpeHost:
        """That of the process's nth core group."""
        if place not in self.hosts:
            group = self.simulation.group(self.group_numbers[place])
            group.memory = self._memory
            for other in self.hosts.values():
                group.share_memory_with(other.group)
            self.hosts[place] = MpeHost(self, group)
        return self.hosts[place]

    def start_thread(
        self,
        program: Callable[[MpeThread], Operation[int]],
        creator: Thread | None,
        stack_bytes: int,
    ) -> MpeThread:
        """On the core group that has the fewest. Among equals, the main thread's comes last."""
        places = [*range(1, len(self.group_numbers)), 0] if creator else [0]

        def load(place: int) -> int:
            threads = self.hosts[place].threads if place in self.hosts else []
            return 2 * len(threads) - (self.threads[0] in threads if threads else 0)

        host = self.host(min(places, key=load))
        share = 2 if creator else 8
        thread = MpeThread(self, host, min(stack_bytes, self.environment.space.free_bytes // share))
        thread.program = program(thread)
        self.threads.append(thread)
        host.add(thread, creator.core.origin() if creator else None)
        return thread

    def note_thread_end(self) -> None:
        """A process whose threads have all left by `pthread_exit` ends with status 0."""
        if self.exit_status is None and not self.running_threads:
            self._exit(0)

    def _exit(self, status: int) -> None:
        """Other ranks may go on, but its own threads do not."""
        self.simulation.exit(self, status)
        for host in self.hosts.values():
            host.interrupt(None, slice_end=-1)


@coroutine
def _preempted(thread: Thread) -> Operation[None]:
    assert isinstance(thread, MpeThread)
    yield from thread.give_way()  # No instruction waits, so the profile does not have these cycles.
    context, now = thread.context, thread.core.clock.now
    if now > context.cycle:
        context.cycle, context.slots = now, context.free_slots

"""One rank of a C program: its memory, its threads, and the core groups that they drive.

A thread keeps to one MPE. Where there are more threads than MPEs they take turns: a thread runs
until it must wait for another, or its slice of time is up.
"""

from collections import deque
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from types import coroutine
from typing import TYPE_CHECKING, Any, Final

from swsim.hardware.core import Core, Location, Obstacle, Operation, Origin, Wait
from swsim.hardware.core_group import CoreGroup
from swsim.hardware.ldm import MAX_USABLE_BYTES
from swsim.hardware.memory import Bytes, MainMemory
from swsim.isa.state import NEVER, Stop
from swsim.records.faults import BadCall
from swsim.records.ledger import IDLE
from swsim.runtime.athread.cluster import Cluster
from swsim.runtime.athread.cpe_thread import CpeThread
from swsim.runtime.athread.memory import AddressSpace
from swsim.runtime.athread.stops import HANDLERS
from swsim.runtime.athread.thread import NULL_BYTES, Environment, Thread

if TYPE_CHECKING:
    from swsim.runtime.athread.simulation import CSimulation

LDM_WINDOW: Final = 2**48
"""From here on, the MPE sees the LDMs of its process: `MAX_USABLE_BYTES` for each."""

_SLICE_CYCLES: Final = 2**17
_SWITCH: Final = Wait(IDLE, "switch")
"""What a thread yields to give up its MPE. The core never sees it."""


class MpeThread(Thread):
    """A thread of a process. `result` is None until it has finished."""

    def __init__(self, process: "Process", host: "Host", stack_bytes: int) -> None:
        super().__init__(process.environment, host.group, host.group.mpe)
        self.process, self.host = process, host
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

    @coroutine
    def block(self, waits_for: str) -> Operation[None]:
        """Give up the MPE until another thread calls `unblock`."""
        self.waits_for, self.blocked_at = waits_for, self.core.location
        yield _SWITCH

    def unblock(self, waker: Thread) -> None:
        """Let it go on, because of what another thread has just done."""
        self.waits_for = ""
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
            if NULL_BYTES <= offset <= owner.context.ldm_end - size_bytes:
                return owner.view(offset, size_bytes)
        return super().view(address, size_bytes, writes)

    def wrote(self, address: int) -> None:
        """The CPE may spin on it."""
        if found := self._through_window(address):
            found[0].notice(self.core.origin())

    def _through_window(self, address: int) -> tuple[CpeThread, int] | None:
        number, offset = divmod(address - LDM_WINDOW, MAX_USABLE_BYTES)
        place, cpe = divmod(number, self.group.machine.mesh.size)
        if not 0 <= place < len(self.process.group_numbers):
            return None
        return self.process.host(place).cluster.threads[cpe], offset


class Host:
    """An MPE with its threads, and the CPEs that it commands."""

    def __init__(self, process: "Process", group: CoreGroup[Any]) -> None:
        self._process, self.group = process, group
        self.threads: list[MpeThread] = []
        """Those that have not finished."""
        self.ready: deque[MpeThread] = deque()
        self.current: MpeThread | None = None
        self._idle = Wait(IDLE, "a wait for another thread", self)

    @cached_property
    def cluster(self) -> Cluster:
        """Its CPEs, with the program's variables in their LDMs."""
        return self._process.simulation.add_cluster(self._process.environment, self.group)

    def add(self, thread: MpeThread, origin: Origin | None) -> None:
        """Have a new thread run."""
        self.threads.append(thread)
        core = self.group.mpe
        if core.program is None:
            core.follow(origin) if origin else None
            core.start(self._take_turns(), lambda _: None)
        self.make_ready(thread, origin)

    def make_ready(self, thread: MpeThread, origin: Origin | None) -> None:
        """Give a thread a turn, soon."""
        core = self.group.mpe
        self.ready.append(thread)
        if core.wait is self._idle:
            core.wait = Wait(IDLE, self._idle.action)  # It is woken only once.
            core.follow(origin) if origin else None
            core.wake(core.clock.now)
        elif self.current:
            context = self.current.context
            context.slice_end = min(context.slice_end, core.clock.now + _SLICE_CYCLES)

    def obstacle(self, core: Core) -> Obstacle:
        """What its threads are blocked on."""
        state = "; ".join(dict.fromkeys(thread.waits_for for thread in self.threads))
        others = [host.group.mpe for host in self._process.hosts.values() if host is not self]
        return Obstacle("threads", state, others, needs_all=False, missing_action="waking it")

    def _take_turns(self) -> Operation[None]:
        core = self.group.mpe
        core.enter_phase("main")
        while self.threads:
            if not self.ready:
                self.current, core.location = None, self.threads[0].blocked_at
                yield self._idle
            thread = self.current = self.ready.popleft()
            thread.context.slice_end = core.clock.now + _SLICE_CYCLES if self.ready else NEVER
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
        if stack := thread.space.block_at(thread.stack):
            thread.space.release(stack)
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
        self.environment = Environment(*shared, exit=partial(simulation.exit, self))
        self.hosts: dict[int, Host] = {}
        self.threads: list[MpeThread] = []
        """All that were ever started. A thread's id is its place here, plus 1."""
        self.exit_status: int | None = None

    @property
    def running_threads(self) -> int:
        """How many have not finished."""
        return sum(len(host.threads) for host in self.hosts.values())

    def host(self, place: int) -> Host:
        """That of the process's nth core group."""
        if place not in self.hosts:
            group = self.simulation.group(self.group_numbers[place])
            group.memory = self._memory
            self.hosts[place] = Host(self, group)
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
            self.simulation.exit(self, 0)


def _preempted(thread: Thread) -> Operation[None]:
    assert isinstance(thread, MpeThread)
    return thread.waiting(thread.give_way())

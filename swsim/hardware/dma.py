"""The timing of DMA in one core group.

A command passes one shared server, starts up, and then moves its data in bursts. A burst needs
its CPE's link, that CPE's data bus and the memory controller at once. Of the bursts that could
go, reads go first, then the oldest command's. Each CPE's commands finish in order.
"""

import math
from collections import Counter, deque
from collections.abc import Generator, Sequence
from functools import partial
from types import coroutine

from swsim.hardware.blame import locate
from swsim.hardware.clock import Clock, Server, to_ticks
from swsim.hardware.core import Core, Obstacle, Operation, Wait
from swsim.hardware.ldm import address
from swsim.hardware.memory import MemoryController
from swsim.hardware.transfers import Copy
from swsim.machine.description import Machine
from swsim.records.events import CoreId, DmaFinished
from swsim.records.faults import BadDma, CoreFault, quote
from swsim.records.ledger import DMA_WAIT

_TIMING_KEYS = (
    "dma.command_cycles",
    "dma.startup_cycles",
    "dma.link_bytes_per_cycle",
    "dma.bus_bytes_per_cycle",
    "dma.block_cycles",
    "dma.partial_write_cycles",
    "memory.gb_per_s",
    "memory.turnaround_cycles",
)
# No program that lets time pass reads one reply word this often in a cycle.
_MAX_POLLS = 100_000


class Transfer:
    """A DMA under way. Await it before touching its buffer."""

    def __init__(self, channel: "Channel", copy: Copy) -> None:
        self._channel, self._copy, self._call = channel, copy, channel.core.call
        self._command: Command
        self._is_finished = False
        self._polls = self._polled_cycle = 0

    @property
    def done(self) -> bool:
        """The reply word: whether the transfer has finished. Reading it takes no time."""
        if self._is_finished:
            self._channel.confirm(self)
            return True
        now = self._channel.core.clock.now
        self._polls = self._polls + 1 if self._polled_cycle == now else 1
        self._polled_cycle = now
        if self._polls > _MAX_POLLS:
            problem = "this loop polls a transfer but lets no time pass, so it would never end"
            raise BadDma(problem, "await the transfer, or await compute(...) inside the loop.")
        return False

    def __await__(self) -> Generator[Wait, None, None]:
        yield from self._channel.core.issue(self._channel.wait_for(self))  # type: ignore[misc]


class Channel:
    """One CPE's queue of transfers, and its link."""

    def __init__(self, engine: "DmaEngine", core: Core, bus: Server) -> None:
        self.engine, self.core, self.bus = engine, core, bus
        self.link = Server()
        self.queue: deque[Transfer] = deque()
        self.unconfirmed: deque[Transfer] = deque()
        """Transfers that the program has not yet seen to be finished."""
        self.collectives: Counter[str] = Counter()
        self.last_end = (0, 0)
        """The cycle at which the last transfer ended, and the assumed cycles behind that."""
        self.awaited: Transfer | None = None
        self._waiting = Wait(DMA_WAIT, "dma", self)

    def start(self, copy: Copy, members: Sequence["Channel"]) -> Transfer:
        for earlier in self.queue:
            if copy.conflicts_with(earlier._copy):
                problem = "its LDM buffer is still in use by an unfinished transfer"
                started = [f"which began at {quote(locate(earlier._call))}"]
                raise BadDma(problem, "await that transfer first.", details=started)
        transfer = Transfer(self, copy)
        transfer._command = self.engine.command_for(transfer, members)
        copy.begin()
        self.queue.append(transfer)
        self.unconfirmed.append(transfer)
        if len(self.queue) <= self.engine.spec.queue_depth:
            self.engine.post(transfer)
        else:
            self.core.owed = self._wait_for_room
        return transfer

    @coroutine
    def wait_for(self, transfer: Transfer) -> Operation[None]:
        yield from self._stall_until(transfer)
        self.confirm(transfer)

    def confirm(self, transfer: Transfer) -> None:
        while transfer in self.unconfirmed:
            self.unconfirmed.popleft()

    def finish_oldest(self, assumed_cycles: int) -> None:
        now, transfer = self.core.clock.now, self.queue.popleft()
        try:
            transfer._copy.land()
        except CoreFault as fault:
            raise fault.at(self.core.id, now, locate(transfer._call)) from None
        transfer._is_finished = True
        self.last_end = (now, assumed_cycles)
        if self.awaited is transfer:
            self.awaited, self.core.assumed_cycles = None, assumed_cycles
            self.core.wake(now)
        if len(self.queue) >= self.engine.spec.queue_depth:
            self.engine.post(self.queue[self.engine.spec.queue_depth - 1], self.last_end)

    def obstacle(self, core: Core) -> Obstacle:
        command = self.queue[0]._command
        mode = command.copy.sharing.mode
        absent = [
            member.core
            for member in command.members
            if not (member.queue and member.queue[0]._command is command)
        ]
        count = len(command.members)
        state = f"{count - len(absent)} of {count} CPEs have reached this {mode} transfer"
        fix = f"every CPE that a {mode} transfer spans must start it, in the same order."
        return Obstacle(state, absent, fix=fix)

    @coroutine
    def _wait_for_room(self) -> Operation[None]:
        if (excess := len(self.queue) - self.engine.spec.queue_depth) > 0:
            yield from self._stall_until(self.queue[excess - 1])

    @coroutine
    def _stall_until(self, transfer: Transfer) -> Operation[None]:
        if not transfer._is_finished:
            self.awaited = transfer
            yield self._waiting


class Command:
    """What the engine executes: one CPE's transfer, or one that a row or the mesh shares."""

    def __init__(self, engine: "DmaEngine", first: Transfer, members: Sequence[Channel]) -> None:
        spec, copy = engine.spec, first._copy
        self.members, self.copy, self.call = members, copy, first._call
        self.unstarted = self.unposted = len(members)
        self.posted = (0, 0)
        self.ready_cycle = 0
        self.bursts_left = bursts = math.ceil(copy.remote.nbytes / spec.burst_bytes)
        self.is_broadcast = "broadcast" in copy.sharing.mode
        rate = spec.broadcast_bytes_per_cycle if self.is_broadcast else spec.link_bytes_per_cycle
        self.link_cycles = copy.local.nbytes / rate
        link_ticks = to_ticks(self.link_cycles / bursts)
        bus_ticks = to_ticks(copy.remote.nbytes / spec.bus_bytes_per_cycle / bursts)
        self.memory_ticks = to_ticks(
            engine.memory.pattern_cycles(copy.pattern, copy.is_put) / bursts
        )
        self.wires = {member.link: link_ticks for member in members}
        self.wires |= {member.bus: bus_ticks for member in members}

    def rank(self) -> tuple[CoreId, int]:
        """Among commands of one cycle: by lowest CPE, then in the order that CPE gave them."""
        first = self.members[0]
        return first.core.id, [transfer._command for transfer in first.queue].index(self)


class DmaEngine:
    def __init__(
        self, machine: Machine, clock: Clock, memory: MemoryController, cores: Sequence[Core]
    ) -> None:
        self.spec, self.memory = machine.dma, memory
        self._clock = clock
        self._is_assumed = machine.assumes(*_TIMING_KEYS)
        self._broadcast_is_assumed = machine.assumes("dma.broadcast_bytes_per_cycle")
        per_bus = self.spec.cpes_per_bus
        buses = [Server() for _ in range(math.ceil(len(cores) / per_bus))]
        self.channels = [Channel(self, core, buses[n // per_bus]) for n, core in enumerate(cores)]
        self._command_server = Server()
        self._forming: dict[tuple[str, Channel, int], Command] = {}
        self._new: list[Command] = []
        self._active: list[Command] = []  # oldest first
        self._due: set[int] = set()

    def reset(self) -> None:
        """Forget how recently each part was used."""
        self._command_server.free_tick = 0
        for channel in self.channels:
            channel.link.free_tick = channel.bus.free_tick = 0
            channel.last_end = (0, 0)

    def command_for(self, transfer: Transfer, members: Sequence[Channel]) -> Command:
        """The members' nth transfers of one mode make up one command."""
        channel, copy = transfer._channel, transfer._copy
        mode = copy.sharing.mode
        channel.collectives[mode] += 1
        key = (mode, members[0], channel.collectives[mode])
        command = self._forming.pop(key, None) or Command(self, transfer, members)
        if len(members) > 1 and _signature(copy) != _signature(command.copy):
            problem = f"the CPEs disagree on the main memory side of this {mode} transfer"
            raise BadDma(problem, "give them all the same slice of one main memory array.")
        command.unstarted -= 1
        if command.unstarted:
            self._forming[key] = command
        return command

    def post(self, transfer: Transfer, stamp: tuple[int, int] | None = None) -> None:
        """A transfer has a place in its CPE's queue."""
        command, now = transfer._command, self._clock.now
        command.posted = max(command.posted, stamp or (now, transfer._channel.core.assumed_cycles))
        command.unposted -= 1
        if not command.unposted:
            self._new.append(command)
            self._arbitrate_at(now)

    def _arbitrate_at(self, cycle: int) -> None:
        if cycle not in self._due:
            self._due.add(cycle)
            self._clock[cycle].arbiters.append(self._arbitrate)

    def _arbitrate(self) -> None:
        now = self._clock.now
        self._due.remove(now)
        for command in sorted(self._new, key=Command.rank):
            served = self._command_server.occupy(now, to_ticks(self.spec.command_cycles))
            command.ready_cycle = served + self.spec.startup_cycles
            self._active.append(command)
        self._new.clear()
        while starts := self._earliest_starts():
            soonest = max(min(starts.values()), self.memory.server.free_cycle)
            if soonest > now:
                self._arbitrate_at(soonest)
                return
            ready = [command for command, start in starts.items() if start <= now]
            self._move_burst(min(ready, key=lambda command: command.copy.is_put), now)

    def _earliest_starts(self) -> dict[Command, int]:
        """When the wires could take a burst, for each command that heads all its queues."""
        return {
            command: max(command.ready_cycle, *(wire.free_cycle for wire in command.wires))
            for command in self._active
            if all(member.queue[0]._command is command for member in command.members)
        }

    def _move_burst(self, command: Command, now: int) -> None:
        ends = [wire.occupy(now, ticks) for wire, ticks in command.wires.items()]
        end = max(*ends, self.memory.serve(now, command.memory_ticks, command.copy.is_put))
        command.bursts_left -= 1
        if not command.bursts_left:
            self._active.remove(command)
            self._clock[end].arrivals.append(partial(self._finish, command))

    def _finish(self, command: Command) -> None:
        now = self._clock.now
        start, assumed_cycles = max(command.posted, *(each.last_end for each in command.members))
        if self._is_assumed:
            assumed_cycles += now - start
        elif command.is_broadcast and self._broadcast_is_assumed:
            assumed_cycles += min(now - start, int(command.link_cycles))
        for member in command.members:
            member.finish_oldest(assumed_cycles)
        if self._active:
            self._arbitrate_at(now)
        if observer := self._clock.observer:
            cores, copy = tuple(member.core.id for member in command.members), command.copy
            direction, times = "put" if copy.is_put else "get", (command.posted[0], now)
            observer(
                DmaFinished(cores, direction, copy.remote.nbytes, *times, locate(command.call))
            )


def _signature(copy: Copy) -> object:
    return address(copy.remote), copy.pattern, copy.is_put, copy.sharing.piece_bytes

"""The timing of DMA in one core group.

A command passes one shared server, starts up, and then moves its data in bursts. A burst needs
its CPE's link, that CPE's data bus and the memory controller at once. Of the bursts that could
go, the oldest command's does. Each CPE's commands finish in order.

While a read is waiting, the controller must turn around to write and back again: once to begin
a put, and once for every `burst_bytes` of it.
"""

import math
from bisect import insort
from collections.abc import Sequence
from functools import partial
from operator import attrgetter

from swsim.hardware.blame import locate
from swsim.hardware.channels import Channel, Transfer
from swsim.hardware.clock import TICKS_PER_CYCLE, Clock, Server, to_ticks
from swsim.hardware.core import Core
from swsim.hardware.ldm import address
from swsim.hardware.memory import MemoryController
from swsim.hardware.transfers import Copy
from swsim.machine.description import Machine
from swsim.records.events import CoreId, DmaFinished, Moment
from swsim.records.faults import BadDma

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


class Command:
    """What the engine executes: one CPE's transfer, or one that a row or the mesh shares."""

    def __init__(self, engine: "DmaEngine", first: Transfer, members: Sequence[Channel]) -> None:
        spec, copy = engine.spec, first._copy
        self.members, self.copy, self.call = members, copy, first._call
        self.unstarted = self.unposted = len(members)
        self.posted = (0, 0)
        self.origin: Moment | None = None
        """For an observer: the start of this transfer, or of the first that it queued behind."""
        self.hurdles = 1
        """Its admission, and each queue in which another transfer is ahead of it."""
        self.ready_cycle = 0
        self.age_rank = 0
        bursts = self.bursts = self.bursts_left = math.ceil(copy.remote.nbytes / spec.burst_bytes)
        self.burst_fill = copy.remote.nbytes / spec.burst_bytes / bursts
        """The bursts are equal, and each is this part of the longest."""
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
        self._clock, self._turnaround_cycles = clock, machine.memory.turnaround_cycles
        self._is_assumed = machine.assumes(*_TIMING_KEYS)
        self._broadcast_is_assumed = machine.assumes("dma.broadcast_bytes_per_cycle")
        per_bus = self.spec.cpes_per_bus
        buses = [Server() for _ in range(math.ceil(len(cores) / per_bus))]
        self.channels = [Channel(self, core, buses[n // per_bus]) for n, core in enumerate(cores)]
        self._command_server = Server()
        self._forming: dict[tuple[str, Channel, int], Command] = {}
        self._new: list[Command] = []
        self._heads: list[Command] = []  # oldest first
        self._admitted = 0
        self._due: set[int] = set()

    def reset(self) -> None:
        """Forget how recently each part was used."""
        self._command_server.free_tick = self.memory.server.free_tick = 0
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
        command.hurdles += bool(channel.queue)
        command.unstarted -= 1
        if command.unstarted:
            self._forming[key] = command
        return command

    def post(self, transfer: Transfer, stamp: tuple[int, int] | None = None) -> None:
        """A transfer has a place in its CPE's queue."""
        command, now = transfer._command, self._clock.now
        command.posted = max(command.posted, stamp or (now, transfer._channel.core.assumed_cycles))
        if self._clock.observer:
            channel = transfer._channel
            command.origin = channel.last_origin if stamp else Moment(channel.core.id, now)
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
            self._admitted += 1
            command.age_rank = self._admitted
            self._advance(command)
        self._new.clear()
        while self._heads:
            soonest = self.memory.server.free_cycle
            winner, soonest = self._next_burst(now) if soonest <= now else (None, soonest)
            if winner is None:
                self._arbitrate_at(soonest)
                return
            self._move_burst(winner, now)

    def _advance(self, command: Command) -> None:
        """A command competes once it is admitted and heads the queue of each of its CPEs."""
        command.hurdles -= 1
        if not command.hurdles:
            insort(self._heads, command, key=attrgetter("age_rank"))

    def _next_burst(self, now: int) -> tuple[Command | None, int]:
        """The first command whose wires are free; or else none, and when that will change."""
        starts = []
        for command in self._heads:
            start_tick = command.ready_cycle * TICKS_PER_CYCLE
            for wire in command.wires:
                if wire.free_tick > start_tick:
                    start_tick = wire.free_tick
            if start_tick // TICKS_PER_CYCLE <= now:
                return command, now
            starts.append(start_tick)
        return None, min(starts) // TICKS_PER_CYCLE

    def _move_burst(self, command: Command, now: int) -> None:
        memory_ticks = command.memory_ticks
        if command.copy.is_put and not all(other.copy.is_put for other in self._heads):
            is_first = command.bursts_left == command.bursts
            memory_ticks += to_ticks(self._turnaround_cycles * (is_first + command.burst_fill))
        ends = [wire.occupy(now, ticks) for wire, ticks in command.wires.items()]
        end = max(*ends, self.memory.server.occupy(now, memory_ticks))
        command.bursts_left -= 1
        if not command.bursts_left:
            self._heads.remove(command)
            self._clock[end].arrivals.append(partial(self._finish, command))

    def _finish(self, command: Command) -> None:
        now = self._clock.now
        start, assumed_cycles = max(command.posted, *(each.last_end for each in command.members))
        if self._is_assumed:
            assumed_cycles += now - start
        elif command.is_broadcast and self._broadcast_is_assumed:
            assumed_cycles += min(now - start, int(command.link_cycles))
        if self._clock.observer:
            ahead = max(command.members, key=attrgetter("last_end"))
            if ahead.last_end[0] > command.ready_cycle:
                command.origin = ahead.last_origin
        for member in command.members:
            member.finish_oldest(assumed_cycles)
            if member.queue:
                self._advance(member.queue[0]._command)
        if self._heads:
            self._arbitrate_at(now)
        if observer := self._clock.observer:
            cores, copy = tuple(member.core.id for member in command.members), command.copy
            direction, times = "put" if copy.is_put else "get", (command.posted[0], now)
            observer(
                DmaFinished(cores, direction, copy.remote.nbytes, *times, locate(command.call))
            )


def _signature(copy: Copy) -> object:
    return address(copy.remote), copy.pattern, copy.is_put, copy.sharing.piece_bytes

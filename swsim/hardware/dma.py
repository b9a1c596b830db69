"""The timing of DMA in one core group.

A command passes one shared server, starts up, and then moves its data in bursts. A burst needs
its CPE's link, that CPE's data bus and the memory controller at once. Of the bursts that could
go, the oldest command's does. Each CPE's commands finish in order. A one-sided
command stands in its issuer's queue alone, and needs the links and buses of all that it reaches.

While a read is waiting, the controller must turn around to write and back again: once to begin
a put, and once for every `burst_bytes` of it.
"""

import math
from bisect import insort
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from operator import attrgetter
from types import coroutine
from typing import Any, Final, NamedTuple

from swsim.hardware.clock import TICKS_PER_CYCLE, Clock, Server, to_ticks
from swsim.hardware.core import Core, Location, Obstacle, Operation, Origin, Wait
from swsim.hardware.descriptors import BROADCAST_MODES, ONE_SIDED_MODES, Descriptor
from swsim.hardware.ldm import Ldm
from swsim.hardware.memory import SEGMENT_SPAN, MainMemory, MemoryController
from swsim.machine.description import Machine
from swsim.machine.pricing import cycle_basis
from swsim.records.counters import DMA_COMMANDS, DMA_GET_BYTES, DMA_PUT_BYTES, TRANSACTIONS
from swsim.records.events import CoreId, DmaFinished, Site
from swsim.records.faults import BadDma, CoreFault
from swsim.records.ledger import DMA_WAIT

_TIMING_KEYS: Final = (
    "dma.command_cycles",
    "dma.startup_cycles",
    "dma.link_bytes_per_cycle",
    "dma.bus_bytes_per_cycle",
    "dma.block_cycles",
    "dma.partial_write_cycles",
    "memory.gb_per_s",
    "memory.turnaround_cycles",
)
_AGE_RANK: Final = attrgetter("age_rank")


class _Milestone(NamedTuple):
    """When a command was posted or ended, and the chain of events up to then."""

    cycle: int
    origin: Origin

    def sort_key(self) -> tuple[int, int]:
        return self.cycle, self.origin[2]


@dataclass(eq=False, slots=True)
class DmaRequest:
    """A descriptor in a CPE's queue."""

    descriptor: Descriptor
    location: Location
    land: "Landing"
    command: "_Command"
    is_finished: bool = False


Landing = Callable[[DmaRequest, Callable[[], None]], None]
"""Is given a request as it ends, and the function that moves its bytes. It may raise a fault.

A one-sided command lands once, for its issuer, and the function moves the bytes of all its CPEs.
The `last_end` of the request's channel is already this one's.
"""


def _at_once(request: DmaRequest, move: Callable[[], None]) -> None:
    move()


class DmaChannel:
    """One CPE's queue of requests, and its link."""

    def __init__(self, ldm: Ldm, bus: Server) -> None:
        self.core, self.ldm, self.bus, self.link = ldm.core, ldm, bus, Server()
        self.queue: deque[DmaRequest] = deque()
        self.shared_requests: Counter[tuple[str, int]] = Counter()
        """How many it has made in each collective mode, with each mask of rows."""
        self.last_end = _Milestone(0, self.core.origin())
        self.awaited: DmaRequest | None = None
        self._waiting = Wait(DMA_WAIT, "dma", self)

    @coroutine
    def wait_for(self, request: DmaRequest) -> Operation[None]:
        """Stall until a request, and so every earlier one, has finished."""
        if not request.is_finished:
            self.awaited = request
            yield self._waiting

    def obstacle(self, core: Core) -> Obstacle:
        """The CPEs that have not reached the shared command at the head of the queue."""
        command, mode = self.queue[0].command, self.queue[0].descriptor.mode
        absent = [
            member.core
            for member in command.members
            if not (member.queue and member.queue[0].command is command)
        ]
        count = len(command.members)
        state = f"{count - len(absent)} of {count} CPEs have reached this {mode} transfer"
        return Obstacle("shared transfer", state, absent, {"mode": mode})


class _Plan(NamedTuple):
    """What a command needs of the hardware. The bursts are equal, and ticks are those of one."""

    main_bytes: int
    bursts: int
    burst_fill: float
    """Each burst is this part of the longest that there may be."""
    broadcast_cycles: int
    """Those that its links spend at the broadcast rate."""
    transactions: int
    memory_ticks: int
    wires: dict[Server, int]
    """The ticks on each link and bus."""
    cores: tuple[CoreId, ...]
    """Those that give it, and then any others that it reaches."""


class _Command:
    """What the engine executes: one CPE's request, or one that a row or the mesh shares."""

    __slots__ = (
        "age_rank",
        "bursts_left",
        "conditions_left",
        "descriptor",
        "is_put",
        "members",
        "plan",
        "posted",
        "ready_cycle",
        "site",
        "unposted",
        "unrequested",
        "wires",
    )

    def __init__(self, descriptor: Descriptor, members: Sequence[DmaChannel], plan: _Plan) -> None:
        self.descriptor, self.members, self.plan = descriptor, members, plan
        self.is_put, self.wires, self.bursts_left = descriptor.is_put, plan.wires, plan.bursts
        self.unrequested = self.unposted = len(members)
        self.posted: _Milestone
        self.site: Site | None = None
        self.conditions_left = 1
        """Before it can compete: its admission, and reaching the head of each member's queue."""
        self.ready_cycle = self.age_rank = 0

    def rank(self) -> tuple[CoreId, int]:
        """Among commands of one cycle: by lowest CPE, then in the order that CPE gave them."""
        first = self.members[0]
        place = next(n for n, request in enumerate(first.queue) if request.command is self)
        return first.core.id, place


class DmaEngine:
    """Executes the descriptors of one core group's CPEs. `channels` are by CPE id."""

    def __init__(
        self,
        machine: Machine,
        clock: Clock,
        ldms: Sequence[Ldm],
        memory: MainMemory,
        controller: MemoryController,
    ) -> None:
        self.spec, self.mesh, self.controller = machine.dma, machine.mesh, controller
        self._clock, self._memory, self._ldms, self._machine = clock, memory, ldms, machine
        self._turnaround_cycles = machine.memory.turnaround_cycles
        self._cycle_basis = cycle_basis(machine, *_TIMING_KEYS)
        self._broadcast_basis = cycle_basis(machine, "dma.broadcast_bytes_per_cycle")
        per_bus = self.spec.cpes_per_bus
        buses = [Server() for _ in range(math.ceil(len(ldms) / per_bus))]
        self.channels = [DmaChannel(ldm, buses[n // per_bus]) for n, ldm in enumerate(ldms)]
        self._members = lru_cache(maxsize=1024)(self._find_members)
        self._plan = lru_cache(maxsize=4096)(self._work_out_plan)
        self._command_server = Server()
        self._forming: dict[tuple[str, int, int], _Command] = {}
        self._new: list[_Command] = []
        self._heads: list[_Command] = []  # oldest first
        self._admitted = 0
        self._due: set[int] = set()

    def request(self, cpe: int, descriptor: Descriptor, land: Landing = _at_once) -> DmaRequest:
        """Queue a descriptor. Past `queue_depth`, the CPE must then `wait_for_room`.

        In a collective mode, the members' nth requests of one mode and mask make up one command.
        Raises `BadDma` if they differ, or if a one-sided command is impossible.
        """
        channel = self.channels[cpe]
        if descriptor.mode == "single":
            command = self._command(descriptor, (channel,))
        elif descriptor.mode in ONE_SIDED_MODES:
            descriptor.check_one_sided(self.mesh)
            command = self._command(descriptor, (channel,))
        else:
            command = self._join(cpe, descriptor)
        if self._clock.observers and not command.site:
            command.site = channel.core.site
        if channel.queue:
            command.conditions_left += 1
        channel.queue.append(DmaRequest(descriptor, channel.core.location, land, command))
        if len(channel.queue) <= self.spec.queue_depth:
            self._post(command, _Milestone(self._clock.now, channel.core.origin()))
        return channel.queue[-1]

    @coroutine
    def wait_for_room(self, cpe: int) -> Operation[None]:
        """Stall until every request of a CPE has a place in its queue."""
        channel = self.channels[cpe]
        if (excess := len(channel.queue) - self.spec.queue_depth) > 0:
            yield from channel.wait_for(channel.queue[excess - 1])

    def reset(self) -> None:
        """Forget how recently each part was used."""
        self._command_server.free_tick = 0
        for channel in self.channels:
            channel.link.free_tick = channel.bus.free_tick = 0

    def _join(self, cpe: int, descriptor: Descriptor) -> _Command:
        """The collective command of which this is one CPE's part."""
        channel, mode, own_row = self.channels[cpe], descriptor.mode, 1 << cpe // self.mesh.cols
        rows = descriptor.row_mask & (1 << self.mesh.rows) - 1 if mode == "broadcast" else own_row
        if not rows & own_row:
            raise BadDma(f"the row mask {descriptor.row_mask:#x} leaves out this CPE's own row")
        channel.shared_requests[mode, rows] += 1
        key = mode, rows, channel.shared_requests[mode, rows]
        command = self._forming.pop(key, None) or self._command(descriptor, self._members(rows))
        if _shared_part(descriptor) != _shared_part(command.descriptor):
            problem = f"the CPEs disagree on the main memory side of this {mode} transfer"
            raise BadDma(problem, channel.core.advice("unequal transfers", {}))
        command.unrequested -= 1
        if command.unrequested:
            self._forming[key] = command
        return command

    def _find_members(self, rows: int) -> tuple[DmaChannel, ...]:
        cols = self.mesh.cols
        return tuple(each for n, each in enumerate(self.channels) if rows >> n // cols & 1)

    def _command(self, descriptor: Descriptor, members: tuple[DmaChannel, ...]) -> _Command:
        # Only an address's alignment bears on the cost, so a loop over an array needs few plans.
        is_put, address, _, size, block, gap, mode, piece, mask, _ = descriptor
        offset = address % SEGMENT_SPAN % (self._put_period if is_put else self._get_period)
        plan = self._plan(members, is_put, offset, 0, size, block, gap, mode, piece, mask)
        return _Command(descriptor, members, plan)

    @cached_property
    def _get_period(self) -> int:
        return self._machine.memory.transaction_bytes

    @cached_property
    def _put_period(self) -> int:
        return math.lcm(self._get_period, self.spec.write_word_bytes)

    def _work_out_plan(self, members: tuple[DmaChannel, ...], *fields: Any) -> _Plan:
        """`fields` are those of a descriptor, which is slow to make for every look-up."""
        descriptor, spec, mesh = Descriptor(*fields), self.spec, self.mesh
        extent, is_broadcast = descriptor.extent(mesh), descriptor.mode in BROADCAST_MODES
        bursts = math.ceil(extent.size_bytes / spec.burst_bytes) or 1
        rate = spec.broadcast_bytes_per_cycle if is_broadcast else spec.link_bytes_per_cycle
        link_cycles = {
            self.channels[cpe]: descriptor.ldm_bytes(cpe, mesh) / rate
            for member in members
            for cpe in descriptor.reaches(member.core.id.cpe or 0, mesh)
        }
        bus_ticks = to_ticks(extent.size_bytes / spec.bus_bytes_per_cycle / bursts)
        wires = {each.link: to_ticks(cycles / bursts) for each, cycles in link_cycles.items()}
        memory_cycles, transactions = self.controller.dma_cost(extent, descriptor.is_put)
        return _Plan(
            main_bytes=extent.size_bytes,
            bursts=bursts,
            burst_fill=extent.size_bytes / spec.burst_bytes / bursts,
            broadcast_cycles=int(max(link_cycles.values())) if is_broadcast else 0,
            transactions=transactions,
            memory_ticks=to_ticks(memory_cycles / bursts),
            wires=wires | {each.bus: bus_ticks for each in link_cycles},
            cores=tuple(each.core.id for each in dict.fromkeys((*members, *link_cycles))),
        )

    def _post(self, command: _Command, milestone: _Milestone) -> None:
        """One member's request has a place in its queue."""
        if (
            command.unposted == len(command.members)
            or milestone.sort_key() > command.posted.sort_key()
        ):
            command.posted = milestone
        command.unposted -= 1
        if not command.unposted:
            self._new.append(command)
            self._arbitrate_at(self._clock.now)

    def _arbitrate_at(self, cycle: int) -> None:
        if cycle not in self._due:
            self._due.add(cycle)
            self._clock[cycle].arbiters.append(self._arbitrate)

    def _arbitrate(self) -> None:
        now = self._clock.now
        self._due.remove(now)
        if len(self._new) > 1:
            self._new.sort(key=_Command.rank)
        for command in self._new:
            served = self._command_server.occupy(now, to_ticks(self.spec.command_cycles))
            command.ready_cycle = served + self.spec.startup_cycles
            self._admitted += 1
            command.age_rank = self._admitted
            self._advance(command)
        self._new.clear()
        while self._heads:
            soonest = self.controller.server.free_cycle
            winner, soonest = self._next_burst(now) if soonest <= now else (None, soonest)
            if winner is None:
                self._arbitrate_at(soonest)
                return
            self._move_burst(winner, now)

    def _advance(self, command: _Command) -> None:
        """A command competes once it is admitted and heads the queue of each of its CPEs."""
        command.conditions_left -= 1
        if not command.conditions_left:
            insort(self._heads, command, key=_AGE_RANK)

    def _next_burst(self, now: int) -> tuple[_Command | None, int]:
        """The first command whose wires are free; or else none, and when that will change."""
        soonest = math.inf
        for command in self._heads:
            if command.ready_cycle >= soonest:  # Younger commands are ready later still.
                break
            start = command.ready_cycle
            for wire in command.wires:
                if wire.free_tick // TICKS_PER_CYCLE > start:
                    start = wire.free_tick // TICKS_PER_CYCLE
            if start <= now:
                return command, now
            soonest = min(soonest, start)
        return None, int(soonest)

    def _move_burst(self, command: _Command, now: int) -> None:
        plan = command.plan
        memory_ticks = plan.memory_ticks
        if command.is_put and not all(other.is_put for other in self._heads):
            turns = plan.burst_fill + (1 if command.bursts_left == plan.bursts else 0)
            memory_ticks += to_ticks(self._turnaround_cycles * turns)
        end = self.controller.server.occupy(now, memory_ticks)
        for wire, ticks in command.wires.items():
            end = max(end, wire.occupy(now, ticks))
        command.bursts_left -= 1
        if not command.bursts_left:
            self._heads.remove(command)
            self._clock[end].arrivals.append(partial(self._finish, command))

    def _finish(self, command: _Command) -> None:
        now, members, plan = self._clock.now, command.members, command.plan
        ahead = members[0].last_end
        if len(members) > 1:
            ahead = max((member.last_end for member in members), key=_Milestone.sort_key)
        start, (core, cycle, basis) = ahead if ahead.cycle > command.ready_cycle else command.posted
        if self._cycle_basis:
            basis += (now - start) * self._cycle_basis
        elif plan.broadcast_cycles:
            basis += min(now - start, plan.broadcast_cycles) * self._broadcast_basis
        for member in members:
            self._finish_oldest(member, _Milestone(now, (core, cycle, basis)))
        if self._heads:
            self._arbitrate_at(now)
        counters = members[0].core.counters
        counters[DMA_COMMANDS] += 1
        counters[DMA_PUT_BYTES if command.is_put else DMA_GET_BYTES] += plan.main_bytes
        counters[TRANSACTIONS] += plan.transactions
        if self._clock.observers:
            direction, times = "put" if command.is_put else "get", (command.posted.cycle, now)
            self._clock.emit(
                DmaFinished(plan.cores, direction, plan.main_bytes, *times, command.site)
            )

    def _finish_oldest(self, channel: DmaChannel, end: _Milestone) -> None:
        core, queue, request = channel.core, channel.queue, channel.queue.popleft()
        channel.last_end = end
        try:
            where = core.id.cpe or 0, self.mesh, self._ldms, self._memory
            request.land(request, partial(request.descriptor.move, *where))
        except CoreFault as fault:
            raise fault.at(core.id, end.cycle, core.resolve(request.location)) from None
        # The front end's function may lead back to the request, and would keep both in memory.
        request.is_finished, request.land = True, _at_once
        if channel.awaited is request:
            channel.awaited = None
            core.follow(end.origin)
            core.wake(end.cycle)
        if len(queue) >= self.spec.queue_depth:
            self._post(queue[self.spec.queue_depth - 1].command, end)
        if queue:
            self._advance(queue[0].command)


def _shared_part(descriptor: Descriptor) -> Descriptor:
    return descriptor._replace(ldm_address=0, row_mask=-1, reply_address=None)

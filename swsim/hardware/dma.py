"""The DMA engine of one core group: each CPE's queue, and the life of a command.

A command passes one shared server, starts up, and then competes to move its data in bursts, once
it heads the queue of each of its CPEs. So each CPE's commands finish in order. A one-sided command
stands in its issuer's queue alone.
"""

import math
from collections import Counter, deque
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from types import coroutine
from typing import Any, Final

from swsim.hardware.clock import TICKS_PER_CYCLE, Clock, Server, to_ticks
from swsim.hardware.controller import MemoryController
from swsim.hardware.core import Core, Location, Obstacle, Operation, Origin, Wait
from swsim.hardware.descriptors import ONE_SIDED_MODES, Descriptor, move
from swsim.hardware.dma_arbiter import Contender, DmaArbiter
from swsim.hardware.dma_paths import ALWAYS_KEYS, CommandPlan, DmaPaths
from swsim.hardware.ldm import Ldm
from swsim.hardware.memory import SEGMENT_SPAN, Bytes, Extent, MainMemory
from swsim.machine.description import Machine
from swsim.machine.pricing import ASSUMED
from swsim.records.counters import (
    DMA_COMMANDS,
    DMA_GET_BYTES,
    DMA_PUT_BYTES,
    TRANSACTIONS,
    WORD_ACCESSES,
)
from swsim.records.events import CoreId, DmaFinished, Site
from swsim.records.faults import BadDma, CoreFault
from swsim.records.ledger import DMA_WAIT

_MAX_PLANS: Final = 2**14

Milestone = tuple[int, Origin]
"""The cycle in which a command was posted or ended, and the chain of events up to then."""
_UNPOSTED: Final[Any] = None


def _lateness(milestone: Milestone) -> tuple[int, int]:
    return milestone[0], milestone[1][2]


class DmaRequest:
    """A descriptor in a CPE's queue."""

    __slots__ = ("command", "descriptor", "is_finished", "land", "location")

    def __init__(
        self, descriptor: Descriptor, location: Location, land: "Landing", command: "_Command"
    ) -> None:
        self.descriptor, self.location, self.command = descriptor, location, command
        self.land, self.is_finished = land, False


Landing = Callable[[DmaRequest, Callable[[Descriptor], None]], None]
"""Is given a request as it ends, and its CPE's function that moves a descriptor's bytes.

It may raise a fault. A one-sided command lands once, for its issuer, and moves the bytes of all its
CPEs. The `last_end` of the request's channel is already this one's.
"""


def _at_once(request: DmaRequest, move: Callable[[Descriptor], None]) -> None:
    move(request.descriptor)


class DmaChannel:
    """One CPE's queue of requests."""

    def __init__(self, cpe: int, core: Core, mover: Callable[[Descriptor], None]) -> None:
        self.cpe, self.core, self.move, self.alone = cpe, core, mover, (self,)
        self.queue: deque[DmaRequest] = deque()
        self.shared_requests: Counter[tuple[str, int]] = Counter()
        """How many it has made in each collective mode, with each mask of rows."""
        self.last_end: Milestone = 0, core.origin()
        self.awaited: DmaRequest | None = None
        self._waiting = Wait(DMA_WAIT, "dma", self)
        self.startups = 0
        """The requests that found the queue empty, so that no transfer hid their start-up."""

    @coroutine
    def wait_for(self, request: DmaRequest) -> Operation[None]:
        """Stall until a request, and so every earlier one, has finished."""
        if not request.is_finished:
            yield self.wait_for_end(request)

    def wait_for_end(self, request: DmaRequest) -> Wait:
        """What the core must yield to stall until an unfinished request ends."""
        self.awaited = request
        return self._waiting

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


class _Command(Contender):
    """What the engine executes: one CPE's request, or one that a row or the mesh shares."""

    __slots__ = ("conditions_left", "late_cycles", "members", "posted", "site", "unposted")

    def __init__(
        self, line: int | None, members: tuple[DmaChannel, ...], plan: CommandPlan
    ) -> None:
        self.is_put, self.line, self.members, self.plan = plan.is_put, line, members, plan
        self.link, self.bursts_left, self.unposted = plan.link, plan.bursts, len(members)
        self.posted: Milestone = _UNPOSTED
        self.site: Site | None = None
        self.late_cycles = 0
        self.conditions_left = 1
        """Before it can compete: its admission, and reaching the head of each member's queue."""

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
        self._controller, self._memory = controller, memory
        spec = self.spec = machine.dma
        self.mesh, self._clock, self.queue_depth = machine.mesh, clock, spec.queue_depth
        self.command_ticks = to_ticks(spec.command_cycles)
        self._startup_cycles = spec.startup_cycles
        self.line_bytes = machine.memory.transaction_bytes
        self.period_bytes = min(math.lcm(self.line_bytes, spec.write_word_bytes), SEGMENT_SPAN)
        self.is_assumed = machine.assumes(*ALWAYS_KEYS)
        self.channels = [
            DmaChannel(cpe, ldm.core, partial(move, cpe, self.mesh, ldms, memory))
            for cpe, ldm in enumerate(ldms)
        ]
        self.paths, self._command_server = DmaPaths(machine, controller), Server()
        self.arbiter = DmaArbiter(machine, clock, controller, self._admit, self._finish)
        self._members = lru_cache(maxsize=1024)(self._find_members)
        self._plan = lru_cache(maxsize=_MAX_PLANS)(self._work_out_plan)
        self._forming: dict[tuple[str, int, int], tuple[_Command, Descriptor, int]] = {}
        """Collective commands, each with its first request and the number still to come."""
        self._new: list[_Command] = []
        self._admitted = self._ended = 0
        self._broadcast_cycles: Counter[int] = Counter()
        """By CPE id."""

    def request(self, cpe: int, descriptor: Descriptor, land: Landing = _at_once) -> DmaRequest:
        """Queue a descriptor. Past `queue_depth`, the CPE must then `wait_for_room`.

        In a collective mode, the members' nth requests of one mode and mask make up one command.
        Raises `BadDma` if they differ, or if a one-sided command is impossible.
        """
        channel, clock = self.channels[cpe], self._clock
        core, queue = channel.core, channel.queue
        if descriptor.mode == "single":
            command = self._command(descriptor, channel.alone)
        elif descriptor.mode in ONE_SIDED_MODES:
            descriptor.check_one_sided(self.mesh)
            command = self._command(descriptor, channel.alone)
        else:
            command = self._join(cpe, descriptor)
        if clock.observers and not command.site:
            command.site = core.site
        if queue:
            command.conditions_left += 1
        else:
            channel.startups += 1
        request = DmaRequest(descriptor, core.location, land, command)
        queue.append(request)
        if clock.auditor:
            command.late_cycles = max(command.late_cycles, clock.auditor.lateness(core, "dma"))
            clock.auditor.issue(core, request, self.queue_depth)
        if len(queue) <= self.queue_depth:
            self._post(command, (clock.now, (core, core.since, core.basis)))
        return request

    @coroutine
    def wait_for_room(self, cpe: int) -> Operation[None]:
        """Stall until every request of a CPE has a place in its queue."""
        channel = self.channels[cpe]
        if (excess := len(channel.queue) - self.queue_depth) > 0:
            yield from channel.wait_for(channel.queue[excess - 1])

    def plan(self, descriptor: Descriptor, members: tuple[DmaChannel, ...]) -> CommandPlan:
        """For a command that these CPEs give now."""
        # Only an address's alignment bears on the plan, so a loop over an array needs few.
        is_put, address, _, size, block, gap, mode, piece, mask, _ = descriptor
        offset, rivals = (
            address % SEGMENT_SPAN % self.period_bytes,
            self._controller.occupancy.rivals,
        )
        return self._plan(members, rivals, is_put, offset, 0, size, block, gap, mode, piece, mask)

    def count(self, plan: CommandPlan, times: int) -> None:
        """Book commands that have ended: to their first CPE, and to the parts that they held."""
        counters, busy = self.channels[plan.cpes[0]].core.counters, self._controller.dma_ticks
        counters[DMA_COMMANDS] += times
        counters[DMA_PUT_BYTES if plan.is_put else DMA_GET_BYTES] += times * plan.main_bytes
        counters[TRANSACTIONS] += times * plan.transactions
        counters[WORD_ACCESSES] += times * plan.ldm_words
        self._ended += times
        for key, ticks in plan.ticks_by_key:
            busy[key] += times * ticks
        if plan.broadcast_cycles:
            self._broadcast_cycles.update(dict.fromkeys(plan.cpes, times * plan.broadcast_cycles))
        times *= plan.bursts
        for wire, ticks in plan.wire_ticks:
            wire.busy_ticks += times * ticks

    def busy_ticks(self) -> dict[str, int]:
        """So far, of the busiest of each kind of part."""
        return {
            "dma_command_server": self._ended * self.command_ticks,
            "dma_bridge": max(wire.busy_ticks for wire in self.paths.bridges),
            "dma_bus": max(wire.busy_ticks for wire in self.paths.buses),
            "dma_link": max(wire.busy_ticks for wire in self.paths.links),
            "dma_same_line": self.arbiter.same_line_holds * self.arbiter.same_line_ticks,
        }

    @property
    def broadcast_cycles(self) -> int:
        """The part of the busiest link's time that it spent at the broadcast rate."""
        busy = [link.busy_ticks for link in self.paths.links]
        return self._broadcast_cycles[busy.index(max(busy))]

    def reset(self) -> None:
        """Forget how recently, and how much, each part was used."""
        self._command_server.reset()
        self._ended = 0
        self._broadcast_cycles.clear()
        for channel in self.channels:
            channel.startups = 0
        self.paths.reset()
        self.arbiter.reset()

    def _join(self, cpe: int, descriptor: Descriptor) -> _Command:
        """The collective command of which this is one CPE's part."""
        channel, mode, own_row = self.channels[cpe], descriptor.mode, 1 << cpe // self.mesh.cols
        rows = descriptor.row_mask & (1 << self.mesh.rows) - 1 if mode == "broadcast" else own_row
        if not rows & own_row:
            raise BadDma(f"the row mask {descriptor.row_mask:#x} leaves out this CPE's own row")
        channel.shared_requests[mode, rows] += 1
        key, members = (mode, rows, channel.shared_requests[mode, rows]), self._members(rows)
        if key in self._forming:
            command, first, absent = self._forming.pop(key)
        else:
            command, first, absent = self._command(descriptor, members), descriptor, len(members)
        if _shared_part(descriptor) != _shared_part(first):
            problem = f"the CPEs disagree on the main memory side of this {mode} transfer"
            raise BadDma(problem, channel.core.advice("unequal transfers", {}))
        if absent > 1:
            self._forming[key] = command, first, absent - 1
        return command

    def _find_members(self, rows: int) -> tuple[DmaChannel, ...]:
        cols = self.mesh.cols
        return tuple(each for each in self.channels if rows >> each.cpe // cols & 1)

    def _command(self, descriptor: Descriptor, members: tuple[DmaChannel, ...]) -> _Command:
        address, plan = descriptor.main_address, self.plan(descriptor, members)
        line = address - address % SEGMENT_SPAN % self.line_bytes if plan.main_bytes else None
        return _Command(line, members, plan)

    def _work_out_plan(
        self, members: tuple[DmaChannel, ...], rivals: int, *fields: Any
    ) -> CommandPlan:
        """`fields` are those of a descriptor, which is slow to make for every look-up."""
        return self.paths.plan([member.cpe for member in members], Descriptor(*fields), rivals)

    def _post(self, command: _Command, milestone: Milestone) -> None:
        """One member's request has a place in its queue."""
        if command.posted is _UNPOSTED or _lateness(milestone) > _lateness(command.posted):
            command.posted = milestone
        command.unposted -= 1
        if not command.unposted:
            self._new.append(command)
            self.arbiter.arbitrate_at(milestone[0])

    def _admit(self) -> None:
        """Pass this cycle's commands through the command server."""
        if not (new := self._new):
            return
        if len(new) > 1:
            new.sort(key=_Command.rank)
        for command in new:
            served = self._command_server.occupy(self._clock.now, self.command_ticks)
            command.ready_tick = (
                served + self._startup_cycles + command.late_cycles
            ) * TICKS_PER_CYCLE
            command.age_rank = self._admitted = self._admitted + 1
            command.conditions_left -= 1
            if not command.conditions_left:
                self.arbiter.enter(command)
        new.clear()

    def _finish(self, command: _Command) -> None:
        now, members, plan = self._clock.now, command.members, command.plan
        ahead = members[0].last_end
        if len(members) > 1:
            ahead = max((member.last_end for member in members), key=_lateness)
        was_held = ahead[0] * TICKS_PER_CYCLE > command.ready_tick
        start, (core, cycle, basis) = ahead if was_held else command.posted
        if self.is_assumed:
            basis += (now - start) * ASSUMED
        elif part := command.assumed_ticks // TICKS_PER_CYCLE + plan.assumed_cycles:
            basis += min(now - start, part) * ASSUMED
        end = now, (core, cycle, basis)
        if auditor := self._clock.auditor:
            requests = [member.queue[0] for member in members]
            extent = requests[0].descriptor.extent(self.mesh)
            auditor.land(members[0].core, requests, self._blocks_of(extent))
        for member in members:
            self._finish_oldest(member, end)
        self.count(plan, 1)
        if self._clock.observers:
            cores = tuple(self.channels[cpe].core.id for cpe in plan.cpes)
            direction, times = "put" if command.is_put else "get", (command.posted[0], now)
            self._clock.emit(DmaFinished(cores, direction, plan.main_bytes, *times, command.site))

    def _blocks_of(self, extent: Extent) -> list[Bytes]:
        try:
            return self._memory.views(extent) if extent.size_bytes else []
        except BadDma:  # Moving them will say so.
            return []

    def _finish_oldest(self, channel: DmaChannel, end: Milestone) -> None:
        core, queue, request = channel.core, channel.queue, channel.queue.popleft()
        channel.last_end = end
        try:
            request.land(request, channel.move)
        except CoreFault as fault:
            raise fault.at(core.id, end[0], core.resolve(request.location)) from None
        # The front end's function may lead back to the request, and would keep both in memory.
        request.is_finished, request.land = True, _at_once
        if channel.awaited is request:
            channel.awaited = None
            core.follow(end[1])
            core.wake(end[0])
        if queue:
            if len(queue) >= self.queue_depth:
                self._post(queue[self.queue_depth - 1].command, end)
            following = queue[0].command
            following.conditions_left -= 1
            if not following.conditions_left:
                self.arbiter.enter(following)


def _shared_part(descriptor: Descriptor) -> Descriptor:
    return descriptor._replace(ldm_address=0, row_mask=-1, reply_address=None)

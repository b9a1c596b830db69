"""A core group's buses, barriers, memory controller and DMA, compiled for an unobserved run."""

import ctypes
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from swsim.hardware.barriers import Barrier
from swsim.hardware.controller import DIRECT_KEYS
from swsim.hardware.core_group import CoreGroup
from swsim.hardware.long_lines import LongLine
from swsim.hardware.regbus import Port, Route
from swsim.isa.dma_state import FOR_REPLY
from swsim.isa.instructions import BARRIER_SCOPES
from swsim.isa.state import (
    INCOMING_BYTES,
    NEVER,
    OUTGOING_BYTES,
    PORT_BYTES,
    CompiledBarrier,
    CompiledController,
    CompiledPort,
    CompiledSegment,
    Context,
    IncomingSlot,
    OutgoingSlot,
    Stop,
)
from swsim.machine.description import Mesh
from swsim.machine.pricing import fixed_cost
from swsim.records.counters import BUS_SPANS
from swsim.runtime.athread.compiled_dma import CompiledDma, can_compile
from swsim.runtime.athread.cpe_thread import CpeThread
from swsim.runtime.athread.engine import CompiledLoop
from swsim.runtime.athread.memory import reserve
from swsim.runtime.athread.thread import broadcast_bit


class _CompiledLine:
    def __init__(self, line: LongLine) -> None:
        self.extra_cycles = (ctypes.c_int64 * len(line.extra_cycles))(*line.extra_cycles)
        self.segments = (CompiledSegment * len(line.up + line.down))()


class CompiledBuses:
    """Copies of a group's buses and barriers, which get their state back when a report needs it."""

    def __init__(
        self, group: CoreGroup[Any], threads: Sequence[CpeThread], engine: CompiledLoop
    ) -> None:
        self._threads, buses = threads, group.buses
        lanes = list(buses.lanes.values())
        self._originals = [lane[cpe] for cpe in range(len(threads)) for lane in lanes]
        self._ports = (CompiledPort * len(self._originals))()
        first = ctypes.addressof(self._ports)
        self._addresses = {port: first + n * PORT_BYTES for n, port in enumerate(self._originals)}
        out_bytes, in_bytes = (
            buses.send_slots * OUTGOING_BYTES,
            buses.receive_slots * INCOMING_BYTES,
        )
        self._slots = reserve(len(self._originals) * (out_bytes + in_bytes))
        self._lines = {line: _CompiledLine(line) for line in buses.long_lines}
        for number, (port, original) in enumerate(self._pairs()):
            port.out_start = port.out_head = port.out_tail = self._slots.ctypes.data + number * (
                out_bytes + in_bytes
            )
            port.out_end = port.in_start = port.in_head = port.in_tail = port.out_start + out_bytes
            port.in_end = port.in_start + in_bytes
            self._wire(port, original)
        self._records = np.ctypeslib.as_array(self._ports)
        engine.make_room(len(self._originals))
        self._barriers: dict[Barrier, CompiledBarrier] = {}
        self._ways_in = []
        for cpe in range(len(threads)):
            meetings = [group.barriers.of(cpe, scope) for scope in BARRIER_SCOPES.values()]
            for meeting in meetings:
                if meeting not in self._barriers:
                    self._barriers[meeting] = _barrier(meeting, group.machine.mesh)
            barriers = [ctypes.addressof(self._barriers[meeting]) for meeting in meetings]
            self._ways_in.append((self._addresses[lanes[0][cpe]], barriers))
        self.connect(True)

    def connect(self, is_used: bool) -> None:
        """Have the threads use these, or else the group's own. No packet may be under way."""
        for thread, (ports, barriers) in zip(self._threads, self._ways_in, strict=True):
            thread.context.ports = ports if is_used else 0
            thread.context.barriers[:] = barriers if is_used else [0] * len(barriers)

    def reset(self) -> None:
        """As `RegisterBuses.reset`."""
        self._records["out_free_tick"] = self._records["in_free_tick"] = 0
        for line in self._lines.values():
            ctypes.memset(line.segments, 0, ctypes.sizeof(line.segments))

    def hand_back(self) -> None:
        """Give the group's own parts the packets and the waiting cores, and count what was sent."""
        cores = {thread.address: thread.core for thread in self._threads}
        for meeting, barrier in self._barriers.items():
            if address := barrier.waiting:
                meeting.arrived = []
            while address:
                meeting.arrived.append(cores[address])
                cores[address].wait = meeting.waiting
                address = Context.from_address(address).next
        for line, compiled in self._lines.items():
            for segment, counted in zip(line.up + line.down, compiled.segments, strict=True):
                segment.packets = max(segment.packets, counted.packets)
        originals = {address: port for port, address in self._addresses.items()}
        signs = ("sent", "received", "out_count", "is_getting")
        for number in np.flatnonzero(sum(self._records[sign] for sign in signs)).tolist():
            port, original = self._ports[number], self._originals[number]
            thread, core = self._threads[original.number], original.core
            core.counters[original.counter] += port.sent
            core.counters[BUS_SPANS] += port.spans
            original.sent += port.sent
            original.received += port.received
            port.sent = port.spans = port.received = 0
            original.inbox.clear()
            original.outbox.clear()
            for slot in _outgoing(port):
                target = originals.get(slot.target)
                routes = (each for each in original.routes.values() if each.targets == (target,))
                route = next(routes) if target else original.broadcast
                site = thread.site_at(slot.pc)
                original.outbox.append((route, slot.put_cycle, 0, bytes(slot.data), site))
            for held in _incoming(port):
                sender = originals[held.sender]
                packet = _any_route(sender), 0, 0, bytes(held.data), thread.site_at(held.pc)
                original.inbox.append((held.arrival, sender.core.origin(), packet, sender, None))
            if thread.context.stop == Stop.BLOCKED and (port.is_getting or port.is_putting):
                core.wait = original.getting if port.is_getting else original.putting
                original.stalled_put = (b"", _any_route(original), 0) if port.is_putting else None

    def _pairs(self) -> Iterator[tuple[CompiledPort, Port]]:
        return zip(self._ports, self._originals, strict=True)

    def _wire(self, port: CompiledPort, original: Port) -> None:
        buses, direct = original.buses, next(iter(original.routes.values()), None)
        port.context = ctypes.addressof(self._threads[original.number].context)
        port.number, port.port_count, port.claimed_cycle = original.number, buses.port_count, -1
        port.send_slots, port.issue_cycles = buses.send_slots, buses.issue_cycles
        port.issue_rate = bool(buses.issue_basis)
        if direct:
            port.latency, port.packet_ticks = direct.latency_cycles, direct.packet_ticks
            port.rate = bool(direct.cycle_basis)
        if original.axis == "diagonal":
            line, port.place = direct.targets if direct else (), -1
        else:
            line, port.place, broadcast = tuple(original.line), original.place, original.broadcast
            port.broadcast_latency, port.packet_ticks = (
                broadcast.latency_cycles,
                broadcast.packet_ticks,
            )
            port.broadcast_rate = bool(broadcast.cycle_basis)
        if long_line := original.long_line:
            compiled = self._lines[long_line]
            port.extra_cycles = ctypes.addressof(compiled.extra_cycles)
            port.share_ticks, port.slack_ticks = long_line.share_ticks, long_line.slack_ticks
            if long_line.up:
                port.up = ctypes.addressof(compiled.segments)
                port.down = ctypes.addressof(compiled.segments[len(long_line.up)])
        addresses = [self._addresses[each] for each in line[:2]] or [0]
        port.line, port.line_step = addresses[0], addresses[-1] - addresses[0]
        port.line_length, port.broadcast_bit = len(line), broadcast_bit(len(line))


class CompiledParts:
    """All that a whole C program uses of a core group: those, its controller and its DMA engine."""

    def __init__(
        self, group: CoreGroup[Any], threads: Sequence[CpeThread], engine: CompiledLoop
    ) -> None:
        self._threads, self._buses = threads, CompiledBuses(group, threads, engine)
        self._controller = group.controller.occupancy = _controller(group)
        for thread in threads:
            thread.context.controller = ctypes.addressof(self._controller)
        self._dma = CompiledDma(group, threads, engine) if can_compile(group.machine) else None

    def hand_back(self) -> None:
        """As the buses do, with the transfers too."""
        if self._dma:
            self._dma.hand_back()
        for thread in self._threads:
            if thread.context.awaits == FOR_REPLY and thread.core.program is not None:
                thread.core.wait = thread.spinning
        self._buses.hand_back()


def _barrier(original: Barrier, mesh: Mesh) -> CompiledBarrier:
    barrier = CompiledBarrier(size=len(original.members))
    barrier.rows, barrier.cols = (1 << mesh.rows) - 1, (1 << mesh.cols) - 1
    barrier.cycles, barrier.assumed_cycles, _ = original.cost
    return barrier


def _controller(group: CoreGroup[Any]) -> CompiledController:
    controller, machine = CompiledController(), group.machine
    controller.rate, controller.word_bytes = (
        machine.assumes(*DIRECT_KEYS),
        machine.dma.write_word_bytes,
    )
    for kind, name in enumerate(("load", "store", "store")):
        cycles, assumed_cycles, _ = fixed_cost(machine, f"memory.{name}_cycles")
        controller.ticks[kind] = group.controller.direct_ticks(kind)
        controller.cycles[kind], controller.is_assumed[kind] = cycles, bool(assumed_cycles)
    return controller


def _any_route(port: Port) -> Route:
    return next(iter(port.routes.values()), None) or port.broadcast


def _outgoing(port: CompiledPort) -> Iterator[OutgoingSlot]:
    for place in range(port.out_count):
        offset = (port.out_head - port.out_start + place * OUTGOING_BYTES) % (
            port.out_end - port.out_start
        )
        yield OutgoingSlot.from_address(port.out_start + offset)


def _incoming(port: CompiledPort) -> Iterator[IncomingSlot]:
    ring_bytes = port.in_end - port.in_start
    for step in range(0, ring_bytes, INCOMING_BYTES):
        slot = IncomingSlot.from_address(
            port.in_start + (port.in_head - port.in_start + step) % ring_bytes
        )
        if slot.free_cycle != NEVER:
            return
        yield slot

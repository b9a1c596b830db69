"""A core group's DMA engine, compiled for an unobserved run.

The rules of what a command costs, and of what is legal, stay in Python. They are asked once for
each kind of command, and the answer is kept as a plan.
"""

import ctypes
from collections.abc import Iterator, Sequence
from typing import Any, Final

from swsim.hardware.clock import TICKS_PER_CYCLE, Server
from swsim.hardware.core_group import CoreGroup
from swsim.hardware.descriptors import Descriptor
from swsim.hardware.dma_paths import CommandPlan
from swsim.isa import transfers
from swsim.isa.dma_state import (
    COMMAND_BYTES,
    PLAN_BUCKETS,
    CompiledChannel,
    CompiledCommand,
    CompiledEngine,
    CompiledPlan,
    Target,
    WireUse,
)
from swsim.isa.state import LAST_CYCLE
from swsim.machine.description import Machine
from swsim.runtime.athread.cpe_thread import CpeThread, Pending
from swsim.runtime.athread.engine import CompiledLoop
from swsim.runtime.athread.memory import reserve

_MAX_PLANS: Final = 2**15
_MOST_TICKS: Final = LAST_CYCLE * TICKS_PER_CYCLE
"""Longer than any run, and short enough for 64 bits."""


def can_compile(machine: Machine) -> bool:
    """Whether the compiled engine's plain lists stay short. Otherwise Python's engine serves."""
    return machine.dma.queue_depth <= 64 and machine.dma.same_line_cycles <= 4096


class CompiledDma:
    """It stands in for the group's own engine, which gets its counts at the end."""

    def __init__(
        self, group: CoreGroup[Any], threads: Sequence[CpeThread], loop: CompiledLoop
    ) -> None:
        self._group, self._threads, dma = group, threads, group.dma
        paths, arbiter, first = dma.paths, dma.arbiter, threads[0]
        self._channels = (CompiledChannel * len(threads))()
        ring_bytes = (dma.queue_depth + 1) * COMMAND_BYTES
        self._commands = reserve(len(threads) * ring_bytes)
        # A CPE's first bursts are at least a cycle apart.
        self._held_lines = reserve(16 * len(threads) * (dma.spec.same_line_cycles + 1))
        self._open_lines = (ctypes.c_int64 * group.machine.memory.open_lines)()
        self._free_ticks = {
            wire: ctypes.c_int64() for wire in (*paths.links, *paths.buses, *paths.bridges)
        }
        self._engine = CompiledEngine(
            agenda=loop.address,
            controller=first.context.controller,
            channels=ctypes.addressof(self._channels),
            channel_count=len(threads),
            queue_depth=dma.queue_depth,
            command_ticks=dma.command_ticks,
            startup_cycles=dma.spec.startup_cycles,
            line_bytes=dma.line_bytes,
            period_bytes=dma.period_bytes,
            alignment_bytes=dma.spec.alignment_bytes,
            reply_mask=first.reply_mask,
            same_line_ticks=arbiter.same_line_ticks,
            turnaround_ticks=arbiter.turnaround_ticks,
            is_assumed=dma.is_assumed,
            assumes_bridges=arbiter.assumes_bridges,
            assumes_same_line=arbiter.assumes_same_line,
            assumes_turns=arbiter.assumes_turns,
            held_lines=self._held_lines.ctypes.data,
            open_lines=ctypes.addressof(self._open_lines),
            open_capacity=len(self._open_lines),
            main_ranges=tuple(each.address for each in first.space.fit_for_dma),
        )
        self._plans: dict[int, tuple[CompiledPlan, CommandPlan, object]] = {}
        """By address, each with what it points to."""
        for thread, channel in zip(threads, self._channels, strict=True):
            channel.engine, channel.context = ctypes.addressof(self._engine), thread.address
            channel.commands = self._commands.ctypes.data + thread.cpe * ring_bytes
            channel.ldm_ranges = thread.fit_for_dma.address
            thread.context.channel, thread.compiled_dma = ctypes.addressof(channel), self
            thread.context.ldm = thread.ldm.bytes.ctypes.data  # Others may write before it runs.
        loop.make_room(len(threads))

    def request(self, thread: CpeThread, descriptor: Descriptor) -> None:
        """Have a thread queue the legal command at which it stopped, as soon as it goes on."""
        if not (address := transfers.find_plan(thread.address)):
            if len(self._plans) >= _MAX_PLANS:
                self._forget_plans()
            address = self._compile(thread.cpe, descriptor)
            transfers.add_plan(thread.address, address)
        thread.context.transfer = address

    def pending(self, thread: CpeThread) -> list[Pending]:
        """A thread's transfers that have not finished."""
        found = []
        for command in self._queue(thread.cpe):
            plan, site = self._plans[command.plan][0], thread.site_at(command.pc, command.caller)
            ends = command.ldm, command.ldm + plan.own_bytes
            found.append(Pending(plan.is_put, *ends, command.reply, site, command.is_fenced))
        return found

    def fence(self, thread: CpeThread) -> None:
        """Order a thread's transfers before those that follow."""
        for command in self._queue(thread.cpe):
            command.is_fenced = True

    def hand_back(self) -> None:
        """Count what it has done since the last call, in the group's own parts."""
        dma, engine = self._group.dma, self._engine
        for compiled, plan, _ in self._plans.values():
            if compiled.uses or compiled.mixed_bursts:
                dma.count(plan, compiled.uses)
                dma.arbiter.count_turns(compiled.mixed_bursts * plan.mixed_ticks, 0)
                compiled.uses = compiled.mixed_bursts = 0
        dma.arbiter.count_turns(0, engine.turnarounds)
        dma.arbiter.same_line_holds += engine.same_line_holds
        engine.turnarounds = engine.same_line_holds = 0
        for original, channel in zip(dma.channels, self._channels, strict=True):
            original.startups = channel.startups

    def _queue(self, cpe: int) -> Iterator[CompiledCommand]:
        channel, length = self._channels[cpe], self._engine.queue_depth + 1
        for number in range(channel.head, channel.head + channel.count):
            yield CompiledCommand.from_address(channel.commands + number % length * COMMAND_BYTES)

    def _forget_plans(self) -> None:
        """All but those in use, so that a program of ever new sizes needs bounded memory."""
        self.hand_back()
        in_use = {command.plan for each in self._threads for command in self._queue(each.cpe)}
        in_use |= {each.context.transfer for each in self._threads}
        self._plans = {address: kept for address, kept in self._plans.items() if address in in_use}
        for channel in self._channels:
            channel.plans[:] = [0] * PLAN_BUCKETS

    def _compile(self, cpe: int, descriptor: Descriptor) -> int:
        dma = self._group.dma
        plan, mesh = dma.plan(descriptor, dma.channels[cpe].alone), dma.mesh
        extent, bridges = descriptor.extent(mesh), dma.paths.bridges
        uses = [
            WireUse(self._free_tick_at(wire), min(ticks, _MOST_TICKS), wire in bridges)
            for wire, ticks in plan.wire_ticks
        ]
        parts = [self._target(cpe, each, descriptor) for each in plan.cpes]
        wires, targets = (WireUse * len(uses))(*uses), (Target * len(parts))(*parts)
        compiled = CompiledPlan(
            is_put=descriptor.is_put,
            main_bytes=extent.size_bytes,
            block_bytes=extent.block_bytes,
            pitch_bytes=extent.block_bytes + extent.gap_bytes,
            span_bytes=extent.span_bytes,
            own_bytes=descriptor.ldm_bytes(cpe, mesh),
            most_bytes=descriptor.most_ldm_bytes(mesh),
            bursts=plan.bursts,
            memory_ticks=min(plan.memory_ticks, _MOST_TICKS),
            mixed_ticks=min(plan.mixed_ticks, _MOST_TICKS),
            assumed_ticks=min(plan.assumed_ticks, _MOST_TICKS),
            assumed_cycles=plan.assumed_cycles,
            wires=ctypes.addressof(wires),
            wire_count=len(wires),
            targets=ctypes.addressof(targets),
            target_count=len(targets),
        )
        self._plans[ctypes.addressof(compiled)] = compiled, plan, (wires, targets)
        return ctypes.addressof(compiled)

    def _free_tick_at(self, wire: Server) -> int:
        return ctypes.addressof(self._free_ticks[wire])

    def _target(self, issuer: int, cpe: int, descriptor: Descriptor) -> Target:
        mesh, piece_bytes = self._group.machine.mesh, descriptor.piece_bytes
        target = Target(self._threads[cpe].address, descriptor.ldm_bytes(cpe, mesh))
        target.piece_bytes = descriptor.size_bytes
        if "rank" in descriptor.mode:
            target.first, target.piece_bytes = cpe % mesh.cols * piece_bytes, piece_bytes
            target.step_bytes = mesh.cols * piece_bytes
        target.gets_reply = cpe == issuer or descriptor.mode != "rank"
        return target

"""The order and the time of one core group's bursts of DMA.

A burst needs the memory controller and all its wires at once. Of those that could go, the oldest
command's does. A command's first burst also keeps its distance from that of another command with
the same first line. While a read is waiting, a put pays for turning the controller around. In a
memory that rivals share, one always is.

This is where a DMA-heavy run spends the host's time, which is why it calls so little.
"""

from bisect import insort
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any, Final

from swsim.hardware.clock import TICKS_PER_CYCLE, Clock, Server, to_ticks
from swsim.hardware.controller import MemoryController
from swsim.hardware.dma_paths import Lane, Plan
from swsim.machine.description import Machine

_AGE_RANK: Final = attrgetter("age_rank")
_NEVER: Final = 2**100
_REMEMBERED_LINES: Final = 256
"""Past this, those that no longer hold anything back are dropped."""


class Contender:
    """What the arbiter knows of a command."""

    __slots__ = ("age_rank", "assumed_ticks", "bursts_left", "is_put", "line", "plan", "ready_tick")

    plan: Plan
    is_put: bool
    line: int | None
    """The first of main memory, until the first burst has gone."""
    bursts_left: int
    ready_tick: int
    """The end of its start-up."""
    age_rank: int
    assumed_ticks: int
    """Once its last burst has gone: what the arbiter's `assumed_ticks` gained as it competed."""


class DmaArbiter:
    """`admit` is called first in each cycle that it arbitrates, and `finish` as a command ends."""

    def __init__(
        self,
        machine: Machine,
        clock: Clock,
        controller: MemoryController,
        admit: Callable[[], None],
        finish: Callable[[Any], None],
    ) -> None:
        self._clock, self._controller, self._admit, self._finish = clock, controller, admit, finish
        memory = machine.memory
        self._same_line_ticks = to_ticks(machine.dma.same_line_cycles)
        self._turnaround_cycles = memory.turnaround_cycles
        self._mixed_cycles_per_byte = memory.mixed_write_cycles / memory.transaction_bytes
        self._assumes_bridges = machine.assumes("dma.bridge_bytes_per_cycle", "dma.cpes_per_bridge")
        self._assumes_same_line = machine.assumes("dma.same_line_cycles")
        self._assumes_turns = machine.assumes(
            "memory.turnaround_cycles", "memory.mixed_write_cycles", "memory.open_lines"
        )
        self._lanes: list[Lane] = []
        """Those that have commands."""
        self._reads = 0
        self._line_free_ticks: dict[int | None, int] = {}
        self._due: set[int] = set()
        self._ending: list[int] = []
        """The cycles in which commands will end, in order. It arbitrates in those anyway."""
        self.assumed_ticks = 0
        """Of the controller so far: spent on assumed penalties, or idle for an assumed limit."""
        self.same_line = Server()
        """Its `busy_ticks` are those from a first burst to the next one that it held back."""

    def enter(self, command: Contender) -> None:
        """Let a command compete."""
        lane = command.plan.lane
        commands = lane.commands
        if not commands:
            self._lanes.append(lane)
        if commands and commands[-1].age_rank > command.age_rank:
            insort(commands, command, key=_AGE_RANK)
        else:
            commands.append(command)
        command.assumed_ticks = -self.assumed_ticks
        if not command.is_put:
            self._reads += 1

    def arbitrate_at(self, cycle: int) -> None:
        """Have it run among that cycle's arbiters."""
        if cycle not in self._due:
            self._due.add(cycle)
            self._clock[cycle].arbiters.append(self._arbitrate)

    def reset(self) -> None:
        """Forget the lines of earlier commands."""
        self._line_free_ticks.clear()

    def _arbitrate(self) -> None:
        """Start this cycle's bursts, and later ones too for as long as nothing else can happen."""
        clock, lanes, ending = self._clock, self._lanes, self._ending
        now = clock.now
        self._due.remove(now)
        self._admit()
        while ending and ending[0] <= now:
            del ending[0]
        occupancy, line_free_ticks = self._controller.occupancy, self._line_free_ticks
        horizon = clock.quiet_until(self._arbitrate)
        while lanes:
            floor = occupancy.free_tick
            if floor < now * TICKS_PER_CYCLE:
                floor = now * TICKS_PER_CYCLE
            winner: Any = None
            start = _NEVER
            for lane in lanes:
                lane_tick = floor
                for wire in lane.wires:
                    if wire.free_tick > lane_tick:
                        lane_tick = wire.free_tick
                lane_cycle = lane_tick // TICKS_PER_CYCLE
                if lane_cycle > start:
                    continue
                for command in lane.commands:
                    tick = command.ready_tick
                    if tick > lane_tick:
                        # Younger commands are ready later still.
                        if tick // TICKS_PER_CYCLE > start:
                            break
                    else:
                        tick = lane_tick
                    for wire in command.plan.links:
                        if wire.free_tick > tick:
                            tick = wire.free_tick
                    if command.line in line_free_ticks and line_free_ticks[command.line] > tick:
                        tick = line_free_ticks[command.line]
                    cycle = tick // TICKS_PER_CYCLE
                    if cycle < start or (cycle == start and command.age_rank < winner.age_rank):
                        winner, start = command, cycle
                    if cycle == lane_cycle:
                        break
            if start >= horizon:
                if not ending or ending[0] > start:
                    self.arbitrate_at(start)
                return
            now = start
            if end := self._move_burst(winner, now):
                insort(ending, end)
                clock[end].arrivals.append(partial(self._finish, winner))
                self.arbitrate_at(end)
                if end < horizon:
                    horizon = end

    def _move_burst(self, command: Contender, now: int) -> int:
        """Gives the cycle in which the command ends if this is its last burst, and otherwise 0."""
        plan, occupancy, now_tick = command.plan, self._controller.occupancy, now * TICKS_PER_CYCLE
        end, memory_ticks = occupancy.free_tick, plan.memory_ticks
        if end < now_tick:
            if command.ready_tick < now_tick:
                self._explain_idleness(command, now_tick)
            end = now_tick
        if command.is_put:
            memory_ticks += self._turning_ticks(command)
        if command.line is not None:
            lines = self._line_free_ticks
            if len(lines) > _REMEMBERED_LINES:
                for line in [line for line, tick in lines.items() if tick <= now_tick]:
                    del lines[line]
            lines[command.line], command.line = now_tick + self._same_line_ticks, None
        self.assumed_ticks += plan.assumed_ticks
        end = occupancy.free_tick = end + memory_ticks
        for wire, ticks in plan.wire_ticks:
            free_tick = wire.free_tick
            free_tick = wire.free_tick = (free_tick if free_tick > now_tick else now_tick) + ticks
            wire.busy_ticks += ticks
            if free_tick > end:
                end = free_tick
        command.bursts_left -= 1
        if command.bursts_left:
            return 0
        lane, busy = plan.lane, self._controller.dma_cycles
        command.assumed_ticks += self.assumed_ticks
        lane.commands.remove(command)
        if not lane.commands:
            self._lanes.remove(lane)
        if not command.is_put:
            self._reads -= 1
        for key, cycles in plan.memory_cycles:
            busy[key] = busy.get(key, 0) + cycles
        return max(-(-end // TICKS_PER_CYCLE), now + 1)

    def _turning_ticks(self, put: Contender) -> int:
        controller, line = self._controller, put.line
        opens = line is not None and not controller.open_for_put(line)
        if not (self._reads or put.plan.rivals):
            return 0
        busy = controller.dma_cycles
        cycles = self._mixed_cycles_per_byte * put.plan.main_bytes / put.plan.bursts
        busy["memory.mixed_write_cycles"] = busy.get("memory.mixed_write_cycles", 0) + cycles
        if opens:
            cycles += self._turnaround_cycles
            key = "memory.turnaround_cycles"
            busy[key] = busy.get(key, 0) + self._turnaround_cycles
        ticks = round(cycles * TICKS_PER_CYCLE)
        if self._assumes_turns:
            self.assumed_ticks += ticks
        return ticks

    def _explain_idleness(self, command: Contender, now_tick: int) -> None:
        """The controller has waited for this burst. Note if a bridge or the line was why."""
        plan, other = command.plan, self._controller.occupancy.free_tick
        if command.ready_tick > other:
            other = command.ready_tick
        for wire in plan.links + plan.lane.buses:
            if wire.free_tick > other:
                other = wire.free_tick
        if other >= now_tick:
            return
        if self._line_free_ticks.get(command.line, 0) >= now_tick:
            self.same_line.busy_ticks += self._same_line_ticks
            self.assumed_ticks += (now_tick - other) * self._assumes_same_line
        elif self._assumes_bridges:
            for wire in plan.lane.bridges:
                if wire.free_tick >= now_tick:
                    self.assumed_ticks += now_tick - other
                    return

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

from swsim.hardware.clock import TICKS_PER_CYCLE, Clock, to_ticks
from swsim.hardware.controller import MemoryController
from swsim.hardware.dma_paths import CommandPlan, Lane, Wires
from swsim.machine.description import Machine

_AGE_RANK: Final = attrgetter("age_rank")
_NEVER: Final = 2**100
_REMEMBERED_LINES: Final = 256
"""Past this, those that no longer hold anything back are dropped."""


class Contender:
    """What the arbiter knows of a command."""

    __slots__ = (
        "age_rank",
        "assumed_ticks",
        "bursts_left",
        "is_put",
        "line",
        "link",
        "plan",
        "ready_tick",
    )

    plan: CommandPlan
    link: Wires
    """The plan's."""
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
        self.same_line_ticks = to_ticks(machine.dma.same_line_cycles)
        self.turnaround_ticks = to_ticks(machine.memory.turnaround_cycles)
        self.assumes_bridges = machine.assumes("dma.bridge_bytes_per_cycle", "dma.cpes_per_bridge")
        self.assumes_same_line = machine.assumes("dma.same_line_cycles")
        self.assumes_turns = machine.assumes(
            "memory.turnaround_cycles", "memory.mixed_write_cycles", "memory.open_lines"
        )
        self._lanes: list[Lane] = []
        """Those that have commands."""
        self._next: Contender | None = None
        """The command whose burst goes next, in the cycle that starts at `_next_tick`, if known."""
        self._next_tick = self._reads = 0
        self._line_free_ticks: dict[int | None, int] = {}
        self._due: set[int] = set()
        self._ending: list[int] = []
        """The cycles in which commands will end, in order. It arbitrates in those anyway."""
        self.assumed_ticks = 0
        """Of the controller so far: spent on assumed penalties, or idle for an assumed limit."""
        self.same_line_holds = 0
        """How often only that has kept a first burst back."""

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
        if command.ready_tick <= self._next_tick:
            self._next = None
        command.assumed_ticks = -self.assumed_ticks
        if not command.is_put:
            self._reads += 1

    def arbitrate_at(self, cycle: int) -> None:
        """Have it run among that cycle's arbiters."""
        if cycle not in self._due:
            self._due.add(cycle)
            self._clock[cycle].arbiters.append(self._arbitrate)

    def count_turns(self, mixed_ticks: int, turnarounds: int) -> int:
        """Book what puts lost to waiting reads, and give its ticks."""
        busy, turnaround_ticks = self._controller.dma_ticks, turnarounds * self.turnaround_ticks
        busy["memory.mixed_write_cycles"] += mixed_ticks
        busy["memory.turnaround_cycles"] += turnaround_ticks
        return mixed_ticks + turnaround_ticks

    def reset(self) -> None:
        """Forget the lines of earlier commands."""
        self._line_free_ticks.clear()
        self.same_line_holds = 0

    def _arbitrate(self) -> None:
        """Start this cycle's bursts, and later ones too for as long as nothing else can happen."""
        clock, ending, occupancy = self._clock, self._ending, self._controller.occupancy
        now = clock.now
        self._due.remove(now)
        self._admit()
        while ending and ending[0] <= now:
            del ending[0]
        horizon = clock.quiet_until(self._arbitrate)
        while self._lanes:
            free_tick, now_tick = occupancy.free_tick, now * TICKS_PER_CYCLE
            # A direct access may have taken the controller since the choice.
            if self._next is None or free_tick >= self._next_tick + TICKS_PER_CYCLE:
                self._choose(free_tick if free_tick > now_tick else now_tick)
            now = self._next_tick // TICKS_PER_CYCLE
            if now >= horizon:
                if not ending or ending[0] > now:
                    self.arbitrate_at(now)
                return
            command, self._next = self._next, None
            if end := self._move_burst(command, self._next_tick, free_tick):
                insort(ending, end)
                work = clock[end]
                work.arrivals.append(partial(self._finish, command))
                if end not in self._due:
                    self._due.add(end)
                    work.arbiters.append(self._arbitrate)
                if end < horizon:
                    horizon = end

    def _choose(self, floor: int) -> None:
        """Find the burst that can go first, from the tick `floor` on, and its cycle."""
        held_lines = self._line_free_ticks
        winner: Any = None
        first_tick = last_tick = _NEVER  # Of the winner's cycle.
        for lane in self._lanes:
            lane_tick, tick = lane.bus.free_tick, lane.bridge.free_tick
            if tick > lane_tick:
                lane_tick = tick
            if lane_tick > last_tick:
                continue
            if floor > lane_tick:
                lane_tick = floor
            for command in lane.commands:
                ready_tick = command.ready_tick
                if ready_tick > last_tick or (
                    lane_tick >= first_tick and command.age_rank > winner.age_rank
                ):
                    break  # Nor can any younger one win.
                tick = command.link.free_tick
                if ready_tick > tick:
                    tick = ready_tick
                if command.line in held_lines and held_lines[command.line] > tick:
                    tick = held_lines[command.line]
                is_held = tick > lane_tick
                if not is_held:
                    tick = lane_tick
                if tick < first_tick or (tick <= last_tick and command.age_rank < winner.age_rank):
                    winner, first_tick = command, tick - tick % TICKS_PER_CYCLE
                    last_tick = first_tick + TICKS_PER_CYCLE - 1
                if not is_held:
                    break
        self._next, self._next_tick = winner, first_tick

    def _move_burst(self, command: Any, now_tick: int, free_tick: int) -> int:
        """Gives the cycle in which the command ends if this is its last burst, and otherwise 0."""
        plan: CommandPlan = command.plan
        if free_tick < now_tick:
            if command.ready_tick < now_tick and command.link.free_tick < now_tick:
                self._explain_idleness(command, now_tick, free_tick)
            free_tick = now_tick
        end = free_tick + plan.memory_ticks
        if command.is_put:
            end += self._turning_ticks(command)
        self._controller.occupancy.free_tick = end
        if command.line is not None:
            lines = self._line_free_ticks
            if len(lines) > _REMEMBERED_LINES:
                lines = {line: tick for line, tick in lines.items() if tick > now_tick}
                self._line_free_ticks = lines
            lines[command.line], command.line = now_tick + self.same_line_ticks, None
        for wire, ticks in plan.wire_ticks:
            free_tick = wire.free_tick
            free_tick = wire.free_tick = (free_tick if free_tick > now_tick else now_tick) + ticks
            if free_tick > end:
                end = free_tick
        if plan.assumed_ticks:
            self.assumed_ticks += plan.assumed_ticks
        command.bursts_left -= 1
        if command.bursts_left:
            return 0
        command.assumed_ticks += self.assumed_ticks
        lane = plan.lane
        lane.commands.remove(command)
        if not lane.commands:
            self._lanes.remove(lane)
        if not command.is_put:
            self._reads -= 1
        return -(-end // TICKS_PER_CYCLE) if end > now_tick else now_tick // TICKS_PER_CYCLE + 1

    def _turning_ticks(self, put: Contender) -> int:
        opens = put.line is not None and not self._controller.open_for_put(put.line)
        if not (self._reads or put.plan.rivals):
            return 0
        ticks = self.count_turns(put.plan.mixed_ticks, opens)
        if self.assumes_turns:
            self.assumed_ticks += ticks
        return ticks

    def _explain_idleness(self, command: Contender, now_tick: int, free_tick: int) -> None:
        """The controller has waited for this burst. Note if a bridge or the line was why."""
        lane = command.plan.lane
        other = max(free_tick, command.ready_tick, command.link.free_tick, lane.bus.free_tick)
        if other >= now_tick:
            return
        if self._line_free_ticks.get(command.line, 0) >= now_tick:
            self.same_line_holds += 1
            self.assumed_ticks += (now_tick - other) * self.assumes_same_line
        elif lane.bridge.free_tick >= now_tick:
            self.assumed_ticks += (now_tick - other) * self.assumes_bridges

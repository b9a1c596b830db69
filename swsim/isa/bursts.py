"""The rules of `hardware.dma_arbiter`, compiled. A seeded test holds the two equal to the cycle."""

from typing import Any, Final

from swsim.hardware.clock import TICKS_PER_CYCLE
from swsim.isa.agenda import schedule_channel
from swsim.isa.dma_state import CHANNEL_BYTES, COMMAND_BYTES, WIRE_USE_BYTES
from swsim.isa.raw import (
    channel_at,
    command_at,
    controller_at,
    jit,
    peek,
    plan_at,
    poke,
    wire_use_at,
)
from swsim.isa.state import NEVER

_PAIR_BYTES: Final = 16


@jit.inlined
def queued(engine: Any, channel: Any, place: int) -> Any:
    """A command of a channel's queue. The oldest is at place 0."""
    number = (channel.head + place) % (engine.queue_depth + 1)
    return command_at(channel.commands + number * COMMAND_BYTES)


@jit.inlined
def enter(engine: Any, command: Any) -> None:
    """Let a command compete."""
    command.is_competing, command.assumed_ticks = 1, -engine.assumed_ticks
    engine.reads += not plan_at(command.plan).is_put


@jit.lean
def arbitrate(agenda: Any, engine: Any) -> None:
    """Admit this cycle's commands, start its bursts, and ask to be called for the next."""
    if engine.has_new:
        engine.has_new = 0
        _admit(engine, agenda.now)
    while True:
        address, cycle = _choose(engine, agenda.now)
        if not address:
            return
        channel = channel_at(address)
        if cycle == agenda.now:
            cycle = channel.landing_cycle = _move_burst(engine, queued(engine, channel, 0), cycle)
            channel.landing_order = engine.granted = engine.granted + 1
        # A channel's turn only ever moves later, so a call that is due already is soon enough.
        if cycle and not channel.is_due:
            channel.is_due = 1
            schedule_channel(agenda, channel, cycle)
        if cycle and not channel.landing_cycle:
            return


@jit.inlined
def _admit(engine: Any, now: int) -> None:
    for number in range(engine.channel_count):
        channel = channel_at(engine.channels + number * CHANNEL_BYTES)
        for place in range(min(channel.count, engine.queue_depth)):
            command = queued(engine, channel, place)
            if command.is_admitted:
                continue
            served_tick = max(engine.server_free_tick, now * TICKS_PER_CYCLE) + engine.command_ticks
            ready_cycle = -(-served_tick // TICKS_PER_CYCLE) + engine.startup_cycles
            engine.server_free_tick, command.ready_tick = served_tick, ready_cycle * TICKS_PER_CYCLE
            command.is_admitted, command.age_rank = 1, engine.admitted
            engine.admitted += 1
            if not place:
                enter(engine, command)


@jit.inlined
def _choose(engine: Any, now: int) -> tuple[int, int]:
    """The channel whose burst can go first, or 0, and its cycle."""
    floor = max(controller_at(engine.controller).free_tick, now * TICKS_PER_CYCLE)
    winner, start, age_rank = 0, NEVER, NEVER
    for number in range(engine.channel_count):
        address = engine.channels + number * CHANNEL_BYTES
        channel = channel_at(address)
        command = command_at(channel.commands + channel.head * COMMAND_BYTES)
        if not command.is_competing:
            continue
        tick = max(floor, command.ready_tick)
        if (tick // TICKS_PER_CYCLE, command.age_rank) > (start, age_rank):
            continue
        others, bridges = _free_ticks(plan_at(command.plan))
        cycle = max(tick, others, bridges, _line_free_tick(engine, command.line)) // TICKS_PER_CYCLE
        if (cycle, command.age_rank) < (start, age_rank):
            winner, start, age_rank = address, cycle, command.age_rank
    return winner, start


@jit.inlined
def _free_ticks(plan: Any) -> tuple[int, int]:
    """When its links and buses are all free, and when its bridges are."""
    others = bridges = 0
    for number in range(plan.wire_count):
        use = wire_use_at(plan.wires + number * WIRE_USE_BYTES)
        if use.is_bridge:
            bridges = max(bridges, peek(use.free_tick_at))
        else:
            others = max(others, peek(use.free_tick_at))
    return others, bridges


@jit.inlined
def _line_free_tick(engine: Any, line: int) -> int:
    tick = 0
    for number in range(engine.held_count if line >= 0 else 0):
        if peek(engine.held_lines + number * _PAIR_BYTES) == line:
            tick = peek(engine.held_lines + number * _PAIR_BYTES + 8)
    return tick


@jit.lean
def _move_burst(engine: Any, command: Any, now: int) -> int:
    """Gives the cycle in which the command ends if this is its last burst, and otherwise 0."""
    plan, controller = plan_at(command.plan), controller_at(engine.controller)
    now_tick = now * TICKS_PER_CYCLE
    _explain_idleness(engine, command, now_tick, controller.free_tick)
    end = max(controller.free_tick, now_tick) + plan.memory_ticks
    if plan.is_put:
        end += _turning_ticks(engine, command, plan)
    controller.free_tick = end
    if command.line >= 0:
        _hold_line(engine, command.line, now_tick)
        command.line = -1
    for number in range(plan.wire_count):
        use = wire_use_at(plan.wires + number * WIRE_USE_BYTES)
        poke(use.free_tick_at, max(peek(use.free_tick_at), now_tick) + use.ticks)
        end = max(end, peek(use.free_tick_at))
    engine.assumed_ticks += plan.assumed_ticks
    command.bursts_left -= 1
    if command.bursts_left:
        return 0
    command.is_competing = 0
    command.assumed_ticks += engine.assumed_ticks
    engine.reads -= not plan.is_put
    return max(-(-end // TICKS_PER_CYCLE), now + 1)


@jit.inlined
def _hold_line(engine: Any, line: int, now_tick: int) -> None:
    """Those that no longer hold anything back are dropped."""
    kept = engine.held_lines
    for number in range(engine.held_count):
        pair = engine.held_lines + number * _PAIR_BYTES
        if peek(pair + 8) > now_tick:
            poke(kept, peek(pair))
            poke(kept + 8, peek(pair + 8))
            kept += _PAIR_BYTES
    poke(kept, line)
    poke(kept + 8, now_tick + engine.same_line_ticks)
    engine.held_count = (kept - engine.held_lines) // _PAIR_BYTES + 1


@jit.inlined
def _turning_ticks(engine: Any, put: Any, plan: Any) -> int:
    opens = put.line >= 0
    for number in range(min(engine.opened, engine.open_capacity)):
        opens &= peek(engine.open_lines + 8 * number) != put.line
    if opens and engine.open_capacity:
        poke(engine.open_lines + 8 * (engine.opened % engine.open_capacity), put.line)
        engine.opened += 1
    if not (engine.reads or plan.rivals):
        return 0
    plan.mixed_bursts += 1
    engine.turnarounds += opens
    ticks: int = plan.mixed_ticks + opens * engine.turnaround_ticks
    engine.assumed_ticks += ticks * engine.assumes_turns
    return ticks


@jit.inlined
def _explain_idleness(engine: Any, command: Any, now_tick: int, free_tick: int) -> None:
    others, bridges = _free_ticks(plan_at(command.plan))
    idle_ticks = now_tick - max(free_tick, command.ready_tick, others)
    if idle_ticks <= 0:
        return
    if _line_free_tick(engine, command.line) >= now_tick:
        engine.same_line_holds += 1
        engine.assumed_ticks += idle_ticks * engine.assumes_same_line
    elif bridges >= now_tick:
        engine.assumed_ticks += idle_ticks * engine.assumes_bridges

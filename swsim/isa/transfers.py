"""The `dma` instruction without the host: a command's way from its queue to its landing.

It takes only what the front end has already found to be legal: a descriptor that has a plan,
between known ranges of addresses. For anything else the context stops, and the front end checks it.
"""

from typing import Any

from swsim.hardware.clock import TICKS_PER_CYCLE
from swsim.hardware.memory import SEGMENT_SPAN
from swsim.isa.accounts import assumed_at, charge, follow, waiter
from swsim.isa.agenda import schedule_context, schedule_engine
from swsim.isa.bursts import enter, queued
from swsim.isa.dma_state import FOR_REPLY, FOR_ROOM, PLAN_BUCKETS, TARGET_BYTES
from swsim.isa.raw import (
    address_of,
    agenda_at,
    channel_at,
    context_at,
    controller_at,
    copy_bytes,
    engine_at,
    fill_bytes,
    instruction_at,
    jit,
    peek,
    peek_word,
    plan_at,
    poke_byte,
    poke_word,
    ranges_at,
    target_at,
)
from swsim.isa.state import DRAINING, FILLING, MARK_SHIFT, REPLY
from swsim.records.ledger import DMA_WAIT

_REPLY_BITS = 0xFFFFFF


@jit.inlined
def _operands(context: Any) -> tuple[int, int, int]:
    """Of the `dma` at which it stopped: the addresses in main memory, the LDM and the reply's."""
    instruction, registers = instruction_at(context.stopped_at), context.registers
    main = peek(registers + instruction.b) + instruction.b_literal
    local = peek(registers + instruction.c) + instruction.c_literal
    reply_mask = engine_at(channel_at(context.channel).engine).reply_mask
    return main, local, peek(registers + instruction.a + 8) & reply_mask


@jit.inlined
def _key(context: Any) -> tuple[int, int, int, int]:
    """All that a plan depends on."""
    engine = engine_at(channel_at(context.channel).engine)
    descriptor = context.registers + instruction_at(context.stopped_at).a
    offset = _operands(context)[0] % SEGMENT_SPAN % engine.period_bytes
    rivals = controller_at(engine.controller).rivals
    return peek(descriptor), peek(descriptor + 8) & ~_REPLY_BITS, offset, rivals


@jit.inlined
def _bucket(key: tuple[int, int, int, int]) -> int:
    mixed = ((key[0] * 31 + (key[1] >> 24)) * 8191 + key[2]) * 0x2545F4914F6CDD1D
    return (mixed >> 40) % PLAN_BUCKETS


@jit.lean
def find_plan(address: int) -> int:
    """For the `dma` at which the context at `address` stopped, or 0."""
    context = context_at(address)
    key = _key(context)
    found: int = channel_at(context.channel).plans[_bucket(key)]
    while found:
        plan = plan_at(found)
        if (plan.first_word, plan.second_word, plan.offset, plan.rivals) == key:
            break
        found = plan.next
    return found


@jit.lean
def add_plan(address: int, plan_address: int) -> None:
    """Make that what `find_plan` gives."""
    context, plan = context_at(address), plan_at(plan_address)
    key, channel = _key(context), channel_at(context.channel)
    plan.first_word, plan.second_word, plan.offset, plan.rivals = key
    plan.next, channel.plans[_bucket(key)] = channel.plans[_bucket(key)], plan_address


@jit.lean
def plan_if_plain(context: Any) -> int:
    """The plan of a `dma` of which the front end would have nothing to say, and otherwise 0."""
    found = find_plan(address_of(context))
    if not found:
        return 0
    plan, channel = plan_at(found), channel_at(context.channel)
    (main, local, reply), engine = _operands(context), engine_at(channel.engine)
    if (
        main % engine.alignment_bytes
        or local % engine.alignment_bytes
        or (reply and not context.ldm_start <= reply <= context.ldm_end - 4)
        or not _holds(channel.ldm_ranges, local, plan.most_bytes)
        or not _holds(engine.main_ranges[plan.is_put], main, plan.span_bytes)
    ):
        return 0
    for place in range(channel.count):
        other = queued(engine, channel, place)
        its = plan_at(other.plan)
        overlaps = other.ldm < local + plan.own_bytes and local < other.ldm + its.own_bytes
        if overlaps and not other.is_fenced and not (plan.is_put and its.is_put):
            return 0
    return found


@jit.inlined
def _holds(address: int, start: int, size_bytes: int) -> bool:
    ranges = ranges_at(address)
    low, high = 0, ranges.count
    while low < high:
        middle = (low + high) // 2
        if peek(ranges.pairs + 16 * middle) <= start:
            low = middle + 1
        else:
            high = middle
    return low > 0 and max(size_bytes, 1) <= peek(ranges.pairs + 16 * low - 8) - start


@jit.lean
def request(context: Any, plan_address: int) -> bool:
    """Queue the command in the present cycle. Gives whether the context may go on."""
    channel, plan = channel_at(context.channel), plan_at(plan_address)
    engine = engine_at(channel.engine)
    command = queued(engine, channel, channel.count)
    if not channel.count:
        channel.startups += 1
    channel.count += 1
    command.main, command.ldm, command.reply = _operands(context)
    command.plan, command.pc, command.caller = plan_address, context.stopped_at, context.caller
    command.is_fenced, command.is_admitted, command.bursts_left = 0, 0, plan.bursts
    line = command.main - command.main % SEGMENT_SPAN % engine.line_bytes
    command.line = line if plan.main_bytes else -1
    _mark(context, command, DRAINING if plan.is_put else FILLING, REPLY)
    if channel.count > engine.queue_depth:
        context.awaits = FOR_ROOM
        return False
    _post(engine, command, context.cycle, assumed_at(context, context.cycle))
    return True


@jit.inlined
def _post(engine: Any, command: Any, cycle: int, assumed: int) -> None:
    command.posted_cycle, command.posted_assumed, engine.has_new = cycle, assumed, 1
    schedule_engine(agenda_at(engine.agenda), engine)


@jit.inlined
def _mark(context: Any, command: Any, buffer_mark: int, reply_mark: int) -> None:
    first = -(-command.ldm >> MARK_SHIFT)
    end = command.ldm + plan_at(command.plan).own_bytes >> MARK_SHIFT
    fill_bytes(context.marks + first, buffer_mark, max(end - first, 0))
    poke_byte(context.marks + (command.reply >> MARK_SHIFT), reply_mark)


@jit.lean
def land(channel: Any, now: int) -> None:
    """The oldest command ends."""
    engine, context = engine_at(channel.engine), context_at(channel.context)
    command = queued(engine, channel, 0)
    plan, start, assumed = plan_at(command.plan), command.posted_cycle, command.posted_assumed
    if channel.last_end_cycle * TICKS_PER_CYCLE > command.ready_tick:
        start, assumed = channel.last_end_cycle, channel.last_end_assumed
    part = command.assumed_ticks // TICKS_PER_CYCLE + plan.assumed_cycles
    assumed += now - start if engine.is_assumed else min(now - start, part)
    channel.last_end_cycle, channel.last_end_assumed, channel.landing_cycle = now, assumed, 0
    channel.head, channel.count = (channel.head + 1) % (engine.queue_depth + 1), channel.count - 1
    plan.uses += 1
    for number in range(plan.target_count):
        target = target_at(plan.targets + number * TARGET_BYTES)
        _move(command, plan, target)
        notice(target.context, now, assumed)
    _mark(context, command, 0, 0)
    for place in range(channel.count):
        other = queued(engine, channel, place)
        _mark(context, other, DRAINING if plan_at(other.plan).is_put else FILLING, REPLY)
    if context.awaits == FOR_ROOM:
        _wake(context, now, assumed)
    if channel.count == engine.queue_depth:
        _post(engine, queued(engine, channel, channel.count - 1), now, assumed)
    if channel.count and queued(engine, channel, 0).is_admitted:
        enter(engine, queued(engine, channel, 0))


@jit.inlined
def _move(command: Any, plan: Any, target: Any) -> None:
    """Copy a CPE's part, in runs that end with a piece of it or with a block of main memory."""
    context, done = context_at(target.context), 0
    while done < target.size_bytes:
        piece, within_piece = divmod(done, target.piece_bytes)
        place = target.first + piece * target.step_bytes + within_piece
        block, within_block = divmod(place, plan.block_bytes)
        size_bytes = min(
            target.size_bytes - done,
            target.piece_bytes - within_piece,
            plan.block_bytes - within_block,
        )
        remote = context.main + command.main + block * plan.pitch_bytes + within_block
        local = context.ldm + command.ldm + done
        if plan.is_put:
            copy_bytes(remote, local, size_bytes)
        else:
            copy_bytes(local, remote, size_bytes)
        done += size_bytes
    if target.gets_reply and command.reply:
        poke_word(context.ldm + command.reply, peek_word(context.ldm + command.reply) + 1)


@jit.lean
def notice(address: int, now: int, assumed: int) -> None:
    """Something has written to the LDM of the context at `address`, which may end its spin."""
    context = context_at(address)
    context.effects += 1
    if context.awaits == FOR_REPLY:
        _wake(context, now, assumed)


@jit.inlined
def _wake(context: Any, now: int, assumed: int) -> None:
    owner = waiter(context, instruction_at(context.stopped_at))
    charge(context, owner, DMA_WAIT, now - context.cycle, 0)
    if now > context.cycle:
        context.cycle, context.slots = now, context.free_slots
    follow(context, now, assumed)
    context.awaits = 0
    schedule_context(agenda_at(context.agenda), context, now)

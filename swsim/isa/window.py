"""The MPE's window, in which instructions run out of order.

An instruction issues into the window without waiting for its operands, begins once it has them,
and ends after its latency. It needs the place of the one that issued a whole window earlier, and so
waits for that to end. Such a stall is charged to the earlier one.
"""

from typing import Any

from swsim.isa import caches
from swsim.isa.accounts import charge_pipeline
from swsim.isa.raw import address_of, instruction_at, jit, peek, place_at, poke, window_at
from swsim.isa.state import PLACE_BYTES, RECENT_STORES, TIME
from swsim.records.ledger import DEPENDENCE, DIRECT_ACCESS


@jit.inlined
def wait_for_place(context: Any, cycle: int) -> int:
    """Gives the cycle from which a place is free, and charges those between `cycle` and that."""
    oldest = place_at(window_at(context.window).oldest)
    if oldest.end > cycle + 1:
        _charge(context, oldest, oldest.end - cycle - 1)
    return oldest.end  # type: ignore[no-any-return]


@jit.inlined
def enter(context: Any, instruction: Any, cycle: int) -> None:
    """Time an instruction that has issued in `cycle`, and is no load or store."""
    _take_place(context, instruction, max(cycle, operands_cycle(context, instruction)), DEPENDENCE)


@jit.lean
def enter_access(context: Any, instruction: Any, cycle: int, address: int, writes: bool) -> None:
    """As `enter`, for an access to main memory. A load also waits for a store to its address."""
    window, begin = window_at(context.window), max(cycle, operands_cycle(context, instruction))
    recent = (address >> 3) % RECENT_STORES
    if writes:
        window.store_addresses[recent], window.store_cycles[recent] = address, begin
    elif window.store_addresses[recent] == address:
        begin = max(begin, window.store_cycles[recent])
    ready = caches.access(context, address, writes, cycle, begin)
    _take_place(context, instruction, ready, DIRECT_ACCESS if ready > begin else DEPENDENCE)


@jit.lean
def hold(context: Any, instruction: Any, until: int) -> None:
    """Stall an instruction that has issued: until all before it have ended, or until a cycle."""
    window = window_at(context.window)
    address = window.oldest
    while context.cycle < until:
        place = place_at(address)
        end = min(place.end, until)
        if end > context.cycle:
            _charge(context, place, end - context.cycle)
            context.cycle, context.slots = end, context.free_slots + instruction.slots
        address = _after(window, address)
        if address == window.oldest:
            break


@jit.inlined
def operands_cycle(context: Any, instruction: Any) -> int:
    """The first in which they are all ready."""
    times = context.registers + TIME
    a, b, c = peek(times + instruction.a), peek(times + instruction.b), peek(times + instruction.c)
    return max(a, b, c) >> 1


@jit.inlined
def _take_place(context: Any, instruction: Any, begin: int, cause: int) -> None:
    window, time = window_at(context.window), 2 * begin + instruction.latency
    poke(context.registers + TIME + instruction.d, time)
    place = place_at(window.oldest)
    place.end, place.pc, place.cause = time >> 1, address_of(instruction), cause
    window.oldest = _after(window, window.oldest)


@jit.inlined
def _after(window: Any, address: int) -> int:
    return window.first if address == window.last else address + PLACE_BYTES


@jit.inlined
def _charge(context: Any, place: Any, cycles: int) -> None:
    charge_pipeline(context, instruction_at(place.pc), place.cause, cycles, True)

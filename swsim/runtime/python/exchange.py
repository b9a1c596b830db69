"""A loop that puts and gets packets in turn, as nearly all the time of an exchange is spent.

It has two forms with the same cycles and ledgers. The plain one shows each operation to an
observer. The fused one wakes its core once a turn, and not three times.
"""

from collections.abc import Awaitable, Sequence
from functools import cache
from types import coroutine

from swsim.hardware.core import Operation, Wait
from swsim.hardware.regbus import Lane, Port, Route
from swsim.machine.ops import Ops
from swsim.machine.pricing import Cost
from swsim.records.events import PacketBytes
from swsim.records.ledger import RECEIVE_STALL, SEND_STALL
from swsim.runtime.python.cpe import Cpe

_NOWHERE = Route(targets=(), latency_cycles=0, packet_ticks=0, cycle_basis=0)


def put_and_get(
    cpe: Cpe,
    lane: Lane,
    packets: Sequence[bytes],
    to: int | None,
    gets: int,
    lag: int,
    ops_per_packet: Ops,
) -> Awaitable[list[bytes]]:
    """Put the packets, each a packed `Packet`, and get `gets` others, starting `lag` turns later.

    `to` is the target's column on a row, and otherwise its row; or None if there are no packets.
    `lag` is at most the number of packets.
    """
    port = cpe._ports[lane]
    route = _NOWHERE if to is None else port.routes[to]
    one, two = map(cpe._price, _once_and_twice(ops_per_packet))
    turns = _plain_turns if cpe._core.clock.observers else _fused_turns
    return cpe._core.issue(turns(port, route, packets, range(lag, lag + gets), one, two))


@cache
def _once_and_twice(ops: Ops) -> tuple[Ops, Ops]:
    return ops, ops * 2


async def _plain_turns(
    port: Port, route: Route, packets: Sequence[bytes], get_turns: range, one: Cost, two: Cost
) -> list[bytes]:
    received = []
    for turn in range(max(len(packets), get_turns.stop)):
        is_putting, is_getting = turn < len(packets), turn in get_turns
        await port.core.spend(two if is_putting and is_getting else one)
        if is_putting:
            await port.put(PacketBytes(packets[turn]), route)
        if is_getting:
            received.append(await port.get())
    return received


@coroutine
def _fused_turns(
    port: Port, route: Route, packets: Sequence[bytes], get_turns: range, one: Cost, two: Cost
) -> Operation[list[bytes]]:
    core, issue_cycles = port.core, port.buses.issue_cycles
    # A turn is one wait, of which the work and the instructions are not a stall.
    putting = Wait(SEND_STALL, port.putting.action, port, one.cycles + issue_cycles)
    getting = Wait(RECEIVE_STALL, port.getting.action, port, one.cycles + issue_cycles)
    both = Wait(RECEIVE_STALL, port.getting.action, port, two.cycles + 2 * issue_cycles)
    both_start, both_stop = get_turns.start, min(len(packets), get_turns.stop)
    begin_put, take, received = port.begin_put, port.take, []

    def only_put(packets: Sequence[bytes]) -> Operation[None]:
        cycles, basis = one.cycles, one.basis
        for packet in packets:
            core.basis += basis
            begin_put(packet, route, core.since + cycles, False)
            yield putting

    yield from only_put(packets[:both_start])
    cycles, basis, port.stall_cycles = two.cycles, two.basis, 0
    for packet in packets[both_start:both_stop]:
        core.basis += basis
        begin_put(packet, route, core.since + cycles, True)
        yield both
        received.append(take())
    core.cycles_by_cause[RECEIVE_STALL] -= port.stall_cycles
    core.cycles_by_cause[SEND_STALL] += port.stall_cycles
    yield from only_put(packets[both_stop:])
    cycles, basis = one.cycles, one.basis
    for _ in get_turns[len(received) :]:
        core.basis += basis
        port.begin_get(core.since + cycles)
        yield getting
        received.append(take())
    return received

"""The neighbour exchange as one would first write it in SimPy: the peer of benchmark.py.

There is a Store for each buffer, and a timeout for each put, hop and get. It moves the same
packets as the packet engine, on the same schedule, but keeps no ledger and arbitrates nothing.
"""

import struct
from collections.abc import Generator
from typing import Any

import simpy

SIDE, RECORD_BYTES, DATA_BYTES = 8, 76 * 24, 24
SEND_SLOTS, RECEIVE_SLOTS, LATENCY = 4, 6, 10
PACKET = struct.Struct("<24sHBBHH")
# Whose record is passed on, and whose that is to the receiver, as (row, column) offsets.
SHIFTS = [((0, 0), (0, col)) for col in (-1, 1)] + [
    ((0, col), (row, col)) for row in (-1, 1) for col in (-1, 0, 1)
]

Process = Generator[simpy.Event, Any, None]


def exchange() -> int:
    """Returns the number of packets delivered."""
    env = simpy.Environment()
    places = [(row, col) for row in range(SIDE) for col in range(SIDE)]
    ports = [(place, axis) for place in places for axis in ("row", "col")]
    outboxes = {port: simpy.Store(env, SEND_SLOTS) for port in ports}
    inboxes = {port: simpy.Store(env, RECEIVE_SLOTS) for port in ports}
    barriers = [(env.event(), []) for _ in SHIFTS]
    delivered = 0

    def link(outbox: simpy.Store) -> Process:
        while True:
            inbox, packet = yield outbox.get()
            yield env.timeout(LATENCY)
            yield inbox.put(packet)

    def cell(row: int, col: int) -> Process:
        nonlocal delivered
        records = {(0, 0): bytearray(RECORD_BYTES)}
        for (sends, delivers), (release, arrived) in zip(SHIFTS, barriers, strict=True):
            axis = "col" if delivers[0] else "row"
            to = row + sends[0] - delivers[0], col + sends[1] - delivers[1]
            is_sender = to in places and (row, col + sends[1]) in places
            is_receiver = (row + delivers[0], col + delivers[1]) in places
            outbox, inbox = outboxes[(row, col), axis], inboxes[(row, col), axis]
            source, target = records[sends], records.setdefault(delivers, bytearray(RECORD_BYTES))
            for start in range(0, RECORD_BYTES, DATA_BYTES):
                if is_sender:
                    data = source[start : start + DATA_BYTES]
                    yield env.timeout(1)
                    yield outbox.put((inboxes[to, axis], PACKET.pack(data, start, 0, 0, 24, 0)))
                if is_receiver:
                    data, respos, _, _, cva, _ = PACKET.unpack((yield inbox.get()))
                    yield env.timeout(1)
                    target[respos : respos + cva] = data[:cva]
                    delivered += 1
            arrived.append((row, col))
            if len(arrived) == len(places):
                release.succeed()
            yield release

    for outbox in outboxes.values():
        env.process(link(outbox))
    for place in places:
        env.process(cell(*place))
    env.run()
    return delivered

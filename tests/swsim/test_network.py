"""Messages between MPEs. Two core groups make a chip, and two chips a supernode."""

import numpy as np
import pytest

from helpers import run_small


def received_at(routes, size_bytes):
    ends = {}

    async def main(mpe):
        if mpe.id in routes:
            await mpe.send(bytes(size_bytes), to=routes[mpe.id])
        if mpe.id in routes.values():
            await mpe.receive()
            ends[mpe.id] = mpe.now

    run_small(main, core_groups=8)
    return [ends[target] for target in routes.values()]


@pytest.mark.parametrize(
    ("routes", "flights"),
    [
        ({0: 1}, [40 + 100]),  # on a chip, at 10 bytes a cycle
        ({0: 2}, [200 + 300]),  # between chips, at 2
        ({0: 4}, [200 + 300 + 500]),  # between supernodes
        ({0: 2, 1: 3}, [500, 200 + 500]),  # a chip has one port
        ({0: 2, 3: 1}, [500, 500]),  # which works both ways at once
        ({0: 4, 2: 6}, [1000, 200 + 1000]),  # two chips share the way out of a supernode
    ],
)
def test_400_bytes(routes, flights):
    # Each MPE copies for 100, on top of 1,000 to send and 600 to receive.
    assert received_at(routes, 400) == [1100 + flight + 700 for flight in flights]


def test_a_large_message_takes_a_handshake_instead_of_copies():
    assert received_at({0: 2}, 4000) == [(1000 + 3000) + (700 + 2000 + 300) + (600 + 3000)]


def test_messages_are_copies_matched_by_source_and_tag_in_order():
    async def main(mpe):
        if mpe.id == 0:
            wanted = [(2, 1), (1, 0), (1, 0), (None, 1), (None, 0), (2, 0)]
            return [(await mpe.receive(source, tag)).tolist() for source, tag in wanted]
        data = np.array([mpe.id, 0])
        for tag in (0, 0, 1):
            await mpe.send(data, to=0, tag=tag)
            data[1] += 1
        return None

    assert run_small(main, core_groups=3).value == [[2, 2], [1, 0], [1, 1], [1, 2], [2, 0], [2, 1]]

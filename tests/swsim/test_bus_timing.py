"""Register bus cycle counts, worked out by hand.

Latency 10 (15 for a broadcast), 2 cycles a packet, 1 to issue, 2 send and 3 receive slots.
"""

import pytest

from helpers import PACKET, run_small


def stream(packets, receiver_delay=0, changes=None):
    """CPE 0 sends to CPE 1. Gives when each put and each get ended, and the result."""

    async def kernel(cpe):
        ends = []
        await cpe.compute(receiver_delay * cpe.id)
        for _ in range(packets):
            await (cpe.get_row() if cpe.id else cpe.put_row(PACKET, to_col=1))
            ends.append(cpe.now)
        return ends

    result = run_small(kernel, rows=1, cols=2, changes=changes)
    return *result.value, result


def test_one_packet_takes_the_latency():
    puts, gets, result = stream(1)
    assert (puts, gets, result.cycles.total) == ([1], [10], 10)
    # The last of the get's 10 cycles is the instruction itself.
    receiver = result.cores[2].ledger
    assert (receiver["receive_stall"], receiver["compute"]) == (9, 1)


def test_a_packet_that_has_arrived_takes_only_the_issue():
    assert stream(1, receiver_delay=50)[1] == [51]


@pytest.mark.parametrize(("axis", "reached"), [("row", [4, 6, 7]), ("col", [1, 9])])
def test_a_broadcast_reaches_the_rest_of_its_line_at_once(axis, reached):
    async def kernel(cpe):
        if cpe.id == 5:
            await getattr(cpe, f"broadcast_{axis}")(PACKET)
        elif cpe.id in reached:
            await getattr(cpe, f"get_{axis}")()
        return cpe.now

    ends = run_small(kernel, rows=3).value
    assert ends == [1 if n == 5 else 15 * (n in reached) for n in range(12)]


def test_full_buffers_stall_the_sender():
    puts, gets, result = stream(7, receiver_delay=100)
    # Packets 0-2 leave at 0, 2, 4 and fill the receiver; 3 and 4 fill the sender. The get that
    # ends at 101 lets 3 leave, so put 5 ends at 102. Packet 4 leaves at 103: put 6 ends at 104.
    assert puts == [1, 2, 3, 4, 5, 102, 104]
    # 3-5 leave at 101, 103, 105 and hold all the slots in flight; 6 leaves when 3 is taken.
    assert gets == [101, 102, 103, 111, 113, 115, 121]
    assert result.cores[1].ledger["send_stall"] == 104 - 7


def test_a_fractional_rate_carries_its_remainder():
    _, gets, _ = stream(5, changes={"regbus.cycles_per_packet": 2.5, "regbus.receive_slots": 8})
    # They leave at 0, 2.5, 5, 7.5 and 10, each within its whole cycle.
    assert gets == [10, 12, 15, 17, 20]


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        # A tie goes to the lower id, and the other waits 2 cycles for the receiver's port.
        ({1: (0, 1), 2: (0, 1)}, [(1, 10), (2, 12)]),
        # At cycle 2, CPE 2's packet of cycle 1 beats CPE 1's of cycle 2.
        ({1: (2, 1), 2: (0, 2)}, [(2, 10), (2, 12), (1, 14)]),
    ],
)
def test_two_senders_are_served_oldest_first_then_by_id(plan, expected):
    async def kernel(cpe):
        if cpe.id == 0:
            return [((await cpe.get_row())[0], cpe.now) for _ in expected]
        delay, packets = plan[cpe.id]
        await cpe.compute(delay)
        for _ in range(packets):
            await cpe.put_row(bytes([cpe.id] * 32), to_col=0)
        return None

    assert run_small(kernel, rows=1, cols=3).value[0] == expected


def test_separate_pairs_of_one_row_do_not_slow_each_other():
    async def kernel(cpe):
        await cpe.put_row(PACKET, to_col=cpe.col ^ 1)
        await cpe.get_row()

    assert run_small(kernel).cycles.total == 10

"""What a larger mesh or LDM costs, worked out by hand.

A packet takes 2 cycles, and arrives after 10. That covers 7 hops, and each further one takes 2.
"""

import pytest

import swsim
from c_helpers import call_once, written
from helpers import PACKET, run_small, with_status


def streams(pairs, cols, packets=1, **options):
    """Each pair of a row is a sender and its target. Gives when the last packet is taken."""
    senders = dict(pairs)

    async def kernel(cpe):
        for _ in range(packets):
            if cpe.col in senders:
                await cpe.put_row(PACKET, senders[cpe.col])
            if cpe.col in senders.values():
                await cpe.get_row()
        return cpe.now

    return max(run_small(kernel, rows=1, cols=cols, **options).value)


def across_the_middle(count, cols):
    return [(cols // 2 - count + n, cols // 2 + n) for n in range(count)]


@pytest.mark.parametrize(
    ("pair", "cycles"), [((0, 1), 10), ((20, 13), 10), ((0, 8), 12), ((63, 0), 10 + 2 * 56)]
)
def test_latency_grows_past_the_reach(pair, cycles):
    assert streams([pair], 64) == cycles


@pytest.mark.parametrize(("sender", "cycles"), [(0, 15 + 2 * 8), (7, 15 + 2), (15, 15 + 2 * 8)])
def test_a_broadcast_takes_as_long_as_its_furthest_target(sender, cycles):
    async def kernel(cpe):
        await (cpe.broadcast_row(PACKET) if cpe.col == sender else cpe.get_row())

    assert run_small(kernel, rows=1, cols=16).cycles.total == cycles


def test_pairs_that_cross_the_middle_share_its_four_channels():
    def cycles_a_round(pairs):
        changes = {"regbus.hop_cycles": 0, "regbus.receive_slots": 9}
        short, long = (streams(pairs, 64, packets, changes=changes) for packets in (20, 60))
        return (long - short) / 40

    assert [cycles_a_round(across_the_middle(n, 64)) for n in (1, 4, 8, 32)] == [2, 2, 4, 16]
    assert cycles_a_round([(n, n + 1) for n in range(0, 64, 2)]) == 2


def test_each_direction_has_its_own_channels():
    changes = {"regbus.line_channels": 1}
    assert streams([(0, 2), (3, 1)], 4, changes=changes) == 10
    assert streams([(0, 2), (1, 3)], 4, changes=changes) == 12


def test_the_real_chips_lines_rest_on_nothing_assumed():
    async def kernel(cpe):
        for _ in range(50):
            await cpe.put_row(PACKET, (cpe.col + 4) % 8)
            await cpe.get_row()

    result = swsim.run(kernel)
    free = swsim.run(kernel, set={"regbus.line_channels": 1000, "regbus.hop_cycles": 0})
    assert (result.cycles.total, result.cycles.assumed_share) == (free.cycles.total, 0)


@pytest.mark.parametrize(
    ("width_bytes", "latency", "apart"), [(32, 10, 2), (16, 12, 4), (12, 14, 6), (64, 10, 1)]
)
def test_the_width_sets_the_beats_of_a_packet(width_bytes, latency, apart):
    changes = {"regbus.width_bytes": width_bytes, "regbus.receive_slots": 20}
    assert [streams([(0, 1)], 2, n, changes=changes) for n in (1, 11)] == [
        latency,
        latency + 10 * apart,
    ]


@pytest.mark.parametrize(
    ("ldm_bytes", "further"), [("64KB", 0), ("256KB", 0), ("257KB", 1), ("512KB", 1), ("4MB", 4)]
)
def test_a_load_takes_longer_in_an_ldm_past_256_kb(ldm_bytes, further, tmp_path):
    chase = (
        ".globl chase\nchase: stl $sp, -8($sp); mov $sp, $1\n.rept 100; ldl $1, -8($1); .endr\nret"
    )
    routine = swsim.compile(written(tmp_path / "chase.s", chase)).chase
    machine = with_status(swsim.load_machine(set={"mesh.rows": 1, "mesh.cols": 1}), "published")

    async def counted(cpe):
        await cpe.compute(ops=swsim.Ops(accesses=100))

    def cycles(size):
        changes = {"cpe.ldm_bytes": size}
        by_count = swsim.run(counted, machine=machine, set=changes).cycles.total
        return by_count, call_once(routine, set=changes).cycles.total

    (counted_small, chased_small), (counted_large, chased_large) = cycles("64KB"), cycles(ldm_bytes)
    # The last load's latency holds nothing up.
    assert (counted_large - counted_small, chased_large - chased_small) == (
        100 * further,
        99 * further,
    )

"""DMA that one CPE issues for several, on the bare hardware. The mesh has 3 rows of 4."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from helpers import small_machine
from swsim.hardware.core import Core
from swsim.hardware.descriptors import Descriptor
from swsim.records.faults import BadDma
from swsim.runtime.simulation import Simulation

REPLY = 4000
MACHINE = small_machine(3, 4)


class Bare:
    def __init__(self):
        self.simulation = Simulation(MACHINE, Core)
        self.group = self.simulation.group(0)
        self.segment = self.group.memory.map((np.arange(2048) % 251).astype(np.uint8))
        self.landings = []

    def issue(self, cpe, size_bytes, is_put=False, **fields):
        fields = {"ldm_address": 64, "reply_address": REPLY} | fields
        descriptor = Descriptor(is_put, self.segment.address, size_bytes=size_bytes, **fields)
        channel = self.group.dma.channels[cpe]

        def land(request, move):
            cycle, origin = channel.last_end
            self.landings.append((cycle, origin[0].id.cpe))
            move(request.descriptor)

        def program():
            yield from channel.wait_for(self.group.dma.request(cpe, descriptor, land))

        self.group.cpes[cpe].start(program(), lambda _: None)
        return descriptor

    def run(self):
        self.simulation.advance()
        return self.simulation.clock.now

    def replies(self):
        return [int(ldm.bytes[REPLY]) for ldm in self.group.ldms]


@pytest.mark.parametrize(("issuer", "middle_row"), [(1, [0, 0, 0, 0]), (5, [0, 1, 0, 0])])
def test_a_multicast_fills_its_rows_and_replies_once_in_each_cpe(issuer, middle_row):
    bare = Bare()
    bare.issue(issuer, 200, mode="multicast", row_mask=0xF5)
    assert bare.run() == 10 + 100 + 200 // 4
    assert [int(ldm.bytes[64 + 199]) for ldm in bare.group.ldms] == [199] * 4 + [0] * 4 + [199] * 4
    assert bare.replies() == [1] * 4 + middle_row + [1] * 4
    assert bare.landings == [(160, issuer)]


def test_rank_deals_from_column_0_and_ends_within_a_piece():
    bare = Bare()
    descriptor = bare.issue(6, 44, mode="rank", piece_bytes=8)
    assert bare.run() == 10 + 100 + 4  # One line, so one transaction at the controller.
    row = [ldm.bytes[64:80].tolist() for ldm in bare.group.ldms[4:8]]
    assert row[0] == [*range(8), *range(32, 40)]
    assert row[1] == [*range(8, 16), *range(40, 44), 0, 0, 0, 0]
    assert row[3] == [*range(24, 32), *[0] * 8]
    assert bare.replies() == [0] * 6 + [1] + [0] * 5
    assert descriptor.reaches(6, MACHINE.mesh) == [4, 5, 6, 7]
    assert [descriptor.ldm_bytes(cpe, MACHINE.mesh) for cpe in range(4, 8)] == [16, 12, 8, 8]
    assert descriptor._replace(size_bytes=12).reaches(6, MACHINE.mesh) == [4, 5]
    assert descriptor._replace(mode="row").reaches(6, MACHINE.mesh) == [6]


def test_a_rank_multicast_deals_to_each_row_at_the_broadcast_rate():
    bare = Bare()
    bare.issue(0, 400, mode="rank-multicast", piece_bytes=200, row_mask=0b110)
    assert bare.run() == 10 + 100 + 200 // 4
    assert [int(ldm.bytes[65]) for ldm in bare.group.ldms] == [0] * 4 + [1, 201, 0, 0] * 2
    assert bare.replies() == [1, 0, 0, 0] + [1] * 8


@pytest.mark.parametrize(("other", "end"), [(4, 110 + 256 + 128), (8, 110 + 32 + 128)])
def test_a_multicast_holds_the_links_of_its_receivers(other, end):
    """A CPE that it does not reach waits only for the controller's 8 transactions."""
    bare = Bare()
    bare.issue(0, 1024, mode="multicast", row_mask=0b010)
    bare.issue(other, 1024, ldm_address=2048)
    bare.run()
    assert (end, other) in bare.landings


@given(st.integers(0, 300), st.integers(1, 90), st.sampled_from([0, 12]), st.booleans())
def test_rank_moves_each_byte_to_or_from_its_place(size, piece, block, is_put):
    bare = Bare()
    for cpe, ldm in enumerate(bare.group.ldms):
        ldm.bytes[:400] = np.arange(400) * 7 % 256 ^ cpe
    memory, ldms = bare.segment.bytes.copy(), [ldm.bytes[:400].copy() for ldm in bare.group.ldms]
    for n in range(size):
        far = n + (n // block * 4 if block else 0)
        ldm, near = ldms[8 + n // piece % 4], 64 + n // (4 * piece) * piece + n % piece
        memory[far] = ldm[near] = ldm[near] if is_put else memory[far]
    bare.issue(9, size, is_put, mode="rank", piece_bytes=piece, block_bytes=block, gap_bytes=4)
    bare.run()
    assert np.array_equal(bare.segment.bytes, memory)
    assert np.array_equal([ldm.bytes[:400] for ldm in bare.group.ldms], ldms)


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"mode": "multicast", "is_put": True}, "only be a get"),
        ({"mode": "rank-multicast", "row_mask": 0b1000}, "0x8 has no row"),
        ({"mode": "rank", "piece_bytes": 0}, "pieces of 0 bytes"),
        ({"mode": "rank", "ldm_address": 16380}, "not in the LDM"),
    ],
)
def test_an_impossible_command_is_a_fault(fields, problem):
    bare = Bare()
    bare.issue(0, 64, **fields)
    with pytest.raises(BadDma, match=problem):
        bare.run()

"""DMA by descriptor: from a program that is no Python kernel, and for views of any shape."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

import swsim
from helpers import run_small, small_machine
from swsim.hardware.core import Core
from swsim.hardware.descriptors import Descriptor
from swsim.records.events import Site
from swsim.runtime.simulation import Simulation

REPLY = 1000


def run_bare(descriptor_at, cpes, rows=1):
    """Each of `cpes` gives one descriptor and waits for it, with no front end at all."""
    simulation = Simulation(small_machine(rows, 2), Core)
    group = simulation.group(0)
    segment = group.memory.map(np.arange(256, dtype=np.uint8))

    def program(cpe):
        group.cpes[cpe].location = Site("slave.c", 12)
        request = group.dma.request(cpe, descriptor_at(segment.address))
        yield from group.dma.channels[cpe].wait_for(request)

    for cpe in cpes:
        group.cpes[cpe].start(program(cpe), lambda _: None)
    simulation.advance()
    return simulation.clock.now, [ldm.bytes for ldm in group.ldms], segment.bytes


def test_a_strided_get_with_a_short_last_block_raises_its_reply_word():
    def descriptor(at):
        return Descriptor(False, at + 4, 64, 20, block_bytes=8, gap_bytes=24, reply_address=REPLY)

    cycles, (ldm, _), _ = run_bare(descriptor, [0])
    assert ldm[64:85].tolist() == [*range(4, 12), *range(36, 44), *range(68, 72), 0]
    assert ldm[REPLY : REPLY + 4].view(np.uint32) == 1
    # The server, the start-up, and three transactions of one line, which each pay for two revisits.
    assert cycles == 10 + 100 + 3 * (4 + 2 * 2)


def test_a_put_leaves_the_gaps_alone():
    _, _, memory = run_bare(lambda at: Descriptor(True, at, 0, 12, 8, 4), [0])
    assert memory[:18].tolist() == [0] * 8 + [8, 9, 10, 11] + [0] * 4 + [16, 17]


def test_a_broadcast_reaches_the_rows_of_its_mask():
    def descriptor(at):
        return Descriptor(False, at + 8, 0, 4, mode="broadcast", row_mask=0b101)

    _, ldms, _ = run_bare(descriptor, [0, 1, 4, 5], rows=3)
    assert [ldm[0] for ldm in ldms] == [8, 8, 0, 0, 8, 8]
    with pytest.raises(swsim.ProgramFault, match="leaves out this CPE's own row"):
        run_bare(descriptor, [2], rows=3)
    with pytest.raises(swsim.Deadlock, match=r"(?s)3 of 4 CPEs have reached.*slave\.c:12"):
        run_bare(descriptor, [0, 1, 4], rows=3)


@pytest.mark.parametrize(
    ("main_offset", "ldm_address", "place"),
    [(252, 0, "main memory"), (-8, 0, "main memory"), (0, 16380, "the LDM")],
)
def test_an_address_outside_its_memory_is_a_fault_at_the_line(main_offset, ldm_address, place):
    with pytest.raises(swsim.ProgramFault, match=rf"(?s)not in {place}.*slave\.c:12"):
        run_bare(lambda at: Descriptor(False, at + main_offset, ldm_address, 8), [0])


def get_all(*views):
    async def kernel(cpe):
        for transfer in [cpe.dma_get(view, cpe.ldm.alloc(view.shape)) for view in views]:
            await transfer

    return run_small(kernel, rows=1, cols=1)


GRID = np.zeros((6, 8, 16))


@pytest.mark.parametrize(
    ("view", "commands"),
    [
        (GRID[:, :, :4], 1),  # Its two outer strides are one.
        (GRID[:, :4], 1),
        (GRID[:, :4, :4], 6),
        (GRID[::-1], 6),
        (GRID[0].T, 16),
        (np.broadcast_to(GRID[0, 0], (5, 16)), 5),
    ],
)
def test_a_view_takes_the_time_of_the_commands_that_it_needs(view, commands):
    result = get_all(view)
    assert result.counters["dma_commands"] == commands
    if commands > 1:
        assert result.cycles.total == get_all(*view).cycles.total


def test_two_strides_by_hand():
    """The queue holds two commands, so each pair starts up when the one before it ends."""
    # Four blocks, each in a line of its own. Their pitch is under a DRAM row, so each takes only
    # its transaction, and the link moves their 128 bytes in the same time.
    blocks = 4 * 4
    one = 10 + 100 + blocks  # With the server and the start-up.
    assert get_all(GRID[:, :4, :4]).cycles.total == 3 * one + blocks


steps = st.sampled_from([1, 2, -1, -3])


@pytest.mark.thorough
@given(st.tuples(steps, steps, steps), st.permutations(range(3)), st.sampled_from([0, 8, 16]))
def test_any_view_moves_the_bytes_that_numpy_says(strides, axes, piece_bytes):
    """With `piece_bytes`, it is dealt along a row of two CPEs."""

    def view(array):
        return array[tuple(slice(None, None, step) for step in strides)].transpose(axes)

    source, target = np.arange(4.0 * 6 * 12).reshape(4, 6, 12), np.zeros((4, 6, 12))
    cols, mode = (2, {"mode": "row", "piece_bytes": piece_bytes}) if piece_bytes else (1, {})

    async def kernel(cpe):
        local = cpe.ldm.alloc(view(source).size // cols)
        await cpe.dma_get(view(source), local, **mode)
        await cpe.dma_put(local, view(target), **mode)
        return local

    dealt = view(source).reshape(-1, cols, piece_bytes // 8 or 1).transpose(1, 0, 2)
    np.testing.assert_array_equal(
        run_small(kernel, rows=1, cols=cols).value, dealt.reshape(cols, -1)
    )
    np.testing.assert_array_equal(view(target), view(source))
    assert target.sum() == view(source).sum()


@pytest.mark.parametrize(
    ("sources", "fault"),
    [
        ([None, GRID[0, :4, :4].T], "1 of 2 CPEs"),
        ([GRID[0, :4, :4].T, GRID[1, :4, :4].T], "disagree"),
    ],
)
def test_a_row_that_moves_its_own_pieces_must_still_agree(sources, fault):
    async def kernel(cpe):
        if sources[cpe.id] is not None:
            await cpe.dma_get(sources[cpe.id], cpe.ldm.alloc(8), mode="row", piece_bytes=64)

    with pytest.raises(swsim.ProgramFault, match=fault):
        run_small(kernel, rows=1, cols=2)


def test_a_buffer_is_off_limits_until_the_last_command_has_ended():
    seen = []

    async def kernel(cpe):
        transfer = cpe.dma_get(np.arange(16.0)[::-1], local := cpe.ldm.alloc(16))
        await cpe.compute(1)  # It stalls first, until only two commands are left.
        seen.append(local[0])
        local[0] = -1
        await transfer

    with pytest.raises(swsim.ProgramFault, match="written before it finished"):
        run_small(kernel, rows=1, cols=1)
    assert np.isnan(seen[0])


def test_reusing_a_buffer_that_was_freed_too_soon_names_the_freeing():
    async def kernel(cpe):
        cpe.dma_get(np.zeros(4), first := cpe.ldm.alloc(4))
        cpe.ldm.free(first)
        await cpe.dma_get(np.zeros(4), cpe.ldm.alloc(4))

    with pytest.raises(swsim.ProgramFault, match="freed before it finished"):
        run_small(kernel)

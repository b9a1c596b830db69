"""Diagonal links, with cycle counts worked out by hand.

Latency 7, 3 cycles a packet, 1 to issue, 2 send and 3 receive slots.
"""

import pytest

import swsim
from helpers import PACKET, run_small, small_machine, with_status
from swsim.hardware.wiring import DIAGONALS
from swsim.reports.machines import parameter_list

LINKS = {"regbus.diagonal_links": True}


async def stream(cpe, packets, receiver_delay=0):
    """CPE 0 sends to CPE 3 of a 2 x 2 mesh. Gives when each put or get ended."""
    ends = []
    await cpe.compute(receiver_delay * (cpe.id == 3))
    for _ in range(packets * (cpe.id in (0, 3))):
        await (cpe.get_diagonal((-1, -1)) if cpe.id else cpe.put_diagonal(PACKET, to=(1, 1)))
        ends.append(cpe.now)
    return ends


def test_a_link_has_its_own_latency_and_rate():
    result = run_small(stream, 3, cols=2, changes=LINKS)
    # The packets leave at 0, 3 and 6.
    assert result.value == [[1, 2, 3], [], [], [7, 10, 13]]
    assert result.cycles.assumed_share == 0
    assert result.cores[1].packets_sent == {"row": 0, "col": 0, "diagonal": 3}


def test_full_buffers_stall_the_sender():
    puts, _, _, gets = run_small(stream, 6, 100, cols=2, changes=LINKS).value
    # Packets 0-2 leave at 0, 3 and 6, and the last makes room for put 4. 3 and 4 then fill the
    # sender until the get that ends at 101. 3-5 leave at 101, 104 and 107.
    assert puts == [1, 2, 3, 4, 7, 102]
    assert gets == [101, 102, 103, 108, 111, 114]


def test_the_four_links_of_a_cpe_share_nothing():
    async def kernel(cpe):
        if cpe.id == 4:
            return [((await cpe.get_diagonal(step))[0], cpe.now) for step in DIAGONALS[::-1]]
        if cpe.row != 1 and cpe.col != 1:
            await cpe.put_diagonal(bytes([cpe.id] * 32), to=(1 - cpe.row, 1 - cpe.col))
        return None

    # All arrive at 7, and each get picks its sender.
    centre = run_small(kernel, rows=3, cols=3, changes=LINKS).value[4]
    assert centre == [(8, 7), (6, 8), (2, 9), (0, 10)]


def test_time_on_the_real_chips_links_counts_as_assumed():
    machine = {**LINKS, "mesh.rows": 2, "mesh.cols": 2}
    cycles = swsim.run(stream, 1, set=machine).cycles
    assert cycles.assumed_share * cycles.total == pytest.approx(10)


@pytest.mark.parametrize(
    ("changes", "offset", "message"),
    [
        ({}, (1, 1), "small has no diagonal links.*diagonal_links=true"),
        (LINKS, (0, 1), r"\(0, 1\) is not the offset of a diagonal neighbour"),
        (LINKS, 5, "5 is not the offset"),
        (LINKS, (-1, 1), "from row 0, column 0 is off the mesh"),
    ],
)
@pytest.mark.parametrize("is_put", [True, False])
def test_a_link_that_is_not_there_is_a_fault(changes, offset, message, is_put):
    async def kernel(cpe):
        await (cpe.put_diagonal(PACKET, offset) if is_put else cpe.get_diagonal(offset))

    with pytest.raises(swsim.ProgramFault, match=f"(?s){message}") as caught:
        run_small(kernel, changes=changes)
    assert "test_diagonal_links.py" in str(caught.value)


def test_a_get_from_the_wrong_buffer_is_explained():
    async def kernel(cpe):
        if cpe.id == 0:
            await cpe.put_col(PACKET, to_row=1)
        elif cpe.id == 4:
            await cpe.get_diagonal((-1, 1))

    with pytest.raises(swsim.Deadlock, match="CPE 1 finished without sending") as caught:
        run_small(kernel, changes=LINKS)
    assert "diagonal link receive buffer empty (0/3), but get_col would find 1" in str(caught.value)


def test_a_packet_left_on_a_link_is_reported():
    async def kernel(cpe):
        if cpe.id == 0:
            await cpe.put_diagonal(PACKET, (1, 1))

    with pytest.raises(swsim.ProgramFault, match=r"(?s)1 packet unread.*get_diagonal"):
        run_small(kernel, changes=LINKS)


async def corner_to_corner(cpe):
    if cpe.machine.regbus.diagonal_links:
        await stream(cpe, 1)
    else:
        await cpe.compute(70)


def test_a_switch_is_set_shown_and_swept_as_true_or_false():
    machine = swsim.load_machine(set={"regbus.diagonal_links": "true"})
    assert "regbus.diagonal_links = true " in "".join(map(str, parameter_list(machine).renderables))
    with pytest.raises(swsim.InputError, match="diagonal_links = 2: should be a valid boolean"):
        swsim.load_machine(set={"regbus.diagonal_links": "2"})
    key = "machine.regbus.diagonal_links"
    sweep = swsim.sweep(corner_to_corner, machine=small_machine(2, 2), vary={key: "false,true"})
    assert [(point.set[key], point.value) for point in sweep.points] == [(False, 70), (True, 7)]


@pytest.mark.thorough
def test_sensitivity_flips_a_switch_and_keeps_it_out_of_the_assumed_range():
    machine = with_status(small_machine(2, 2), "assumed")
    study = swsim.sensitivity(corner_to_corner, machine=machine, threads=1)
    [links] = (effect for effect in study.parameters if effect.key == "regbus.diagonal_links")
    assert (links.halved.value, links.doubled.value) == (70, 7)
    assert links.doubled.setting is True
    assert study.assumed_range == (70, 70)
    assert "off, on" in study._repr_html_()

"""What the viewer says of transfers, packets and faults, and how a reader gets to a moment."""

import json

import numpy as np
import pytest

import swsim
from helpers import PACKET, run_small
from viewed import of_every_kind, stream, view_small
from viewer_page import always_in_both, tabs, viewer  # noqa: F401

FAR = np.zeros(4000)


async def put_then_get(cpe):
    if cpe.id == 0:
        small, large = cpe.ldm.alloc(4), cpe.ldm.alloc(4000)
        put = cpe.dma_put(small, np.zeros(4))
        await cpe.dma_get(FAR, large)
        await put


@pytest.mark.thorough
def test_a_wait_names_the_transfer_that_ends_it(viewer, tmp_path):
    swsim.run(put_then_get, trace=tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    (get,) = (each for each in events if each["name"] == "dma_get" and each["cat"] == "dma")
    viewer.open(swsim.view(tmp_path), f"#cpe=0&cycle={get['ts'] + 20}")
    end = get["ts"] + get["dur"]
    assert f"Its dma_get of 32,000 bytes ends at cycle {end:,}." in viewer.text(".why")
    assert "queued behind a dma_put of 32 bytes" in viewer.text(".why")
    viewer.open(swsim.view(put_then_get, trace_window=(0, end - 9)), f"#cpe=0&cycle={end - 20}")
    assert "The trace ends before the transfer does" in viewer.text(".why")


def test_the_totals_are_the_ledgers(viewer):
    cpes = run_small(of_every_kind).cores[1:]
    labels = {"compute": "working", "dma_wait": "DMA wait", "barrier": "barrier"}
    labels |= {"send_stall": "send stall", "receive_stall": "receive stall"}
    viewer.open(view_small(of_every_kind))
    for group in (cpes, cpes[:1]):
        shown = {row[0]: int(row[1].replace(",", "")) for row in viewer.rows("#totals tr")}
        for cause, label in labels.items():
            assert shown.get(label, 0) == sum(core.ledger[cause] for core in group)
        viewer.tab.press("ArrowDown")


READINGS = [
    ("float64", np.array([1234567.0, 0.1, -0.0]), "1234567, 0.1, -0"),
    ("float32", np.array([0.1, 2, 3e-40, 16777216, np.inf, np.nan], np.float32), None),
    ("int64", np.array([2**63 - 1, -5]), "9223372036854775807, -5"),
    ("int32", np.array([-1, 7, 8], np.int16), "524287, 2 bytes left over"),
    ("text", "<b>é</b>".encode(), '"<b>é</b>"'),
]


@pytest.mark.thorough
def test_the_reader_picks_the_type_and_no_digit_is_lost(viewer):
    async def kernel(cpe):
        for _, data, _ in READINGS if cpe.id < 2 else ():
            packet = swsim.Packet(data=data, respos=0, src=0, dst=1, cva=memoryview(data).nbytes)
            await (cpe.get_row() if cpe.id else cpe.put_row(packet, to_col=1))

    viewer.open(view_small(kernel), "#packet=1")
    assert viewer.text("#reading") == ", ".join(map(str, READINGS[0][1].tobytes()))
    for name, _, text in READINGS:
        viewer.press_button(name)
        assert viewer.text("#reading") == (text or "0.1, 2, 3e-40, 16777216, Infinity, NaN")
        assert "elay" not in viewer.text()
        viewer.tab.press("n")


async def relaying(cpe):
    """CPE 0 reaches CPE 5 by way of CPE 1, which keeps a second packet."""
    if cpe.id == 0:
        for respos in (0, 648):
            await cpe.put_row(swsim.Packet(data=b"hi", respos=respos, src=0, dst=5, cva=2), 1)
    elif cpe.id == 1:
        first, _ = await cpe.get_row(), await cpe.get_row()
        await cpe.put_col(swsim.Packet.unpack(first), to_row=1)
    elif cpe.id == 5:
        await cpe.get_col()


def test_a_relayed_packet_says_so_and_leads_to_its_other_hop(viewer):
    viewer.open(view_small(relaying), "#packet=1")
    assert viewer.text("#relay") == "Relayed: it is for CPE 5, and CPE 1 passes it on in #3."
    viewer.press_button("#3")
    assert viewer.text("#relay") == "Relayed: CPE 1 passes on data of CPE 0, which came in #1."
    viewer.tab.press("N", shift=True)
    assert "does not show CPE 1 relaying it" in viewer.text("#relay")


async def far_corner(cpe):
    with cpe.phase("load"):
        for _ in range(100):
            await cpe.compute(150 + cpe.id)
    with cpe.phase("send"):
        await cpe.sync()
        if cpe.id == 62:
            await cpe.put_row(PACKET, to_col=7)
        elif cpe.id == 63:
            await cpe.get_row()


@pytest.fixture(scope="module")
def corner_page():
    return view_small(far_corner, 8, 8).to_html()


SHOWN_PACKET = "mesh.chips.some((chip) => chip.isFlying && chip.packet === player.packet)"
LEAVES = 100 * 213 + 80  # The last CPE's work, and the barrier.


@pytest.mark.thorough
@always_in_both
def test_the_address_follows_the_view_and_brings_it_back(viewer, corner_page):
    viewer.open(corner_page, "#packet=1&zoom=in")
    assert (viewer.cycle, viewer.evaluate(SHOWN_PACKET)) == (LEAVES, True)
    assert viewer.text("#shown") == "Close-up: 9 of 64 CPEs"
    pages = viewer.tab.evaluate("history.length")
    viewer.press_button("int32")
    viewer.tab.press("ArrowRight")
    assert viewer.settled_address() == f"#cycle={LEAVES + 1}&packet=1&as=int32&zoom=in"
    viewer.tab.click(*viewer.on_card(45))
    address, shown = viewer.settled_address(), (viewer.text("body"), viewer.evaluate("player.area"))
    assert address == f"#cycle={LEAVES + 1}&cpe=45&as=int32&zoom=45-63"
    assert viewer.tab.evaluate("history.length") == pages
    viewer.open(corner_page, address)
    assert (viewer.text("body"), viewer.evaluate("player.area")) == shown


def test_play_hurries_to_the_first_packet_and_then_slows_down(viewer, corner_page):
    viewer.open(corner_page)
    viewer.deal_frames()
    viewer.tab.press(" ")
    frames = viewer.evaluate("""Array.from({ length: 150 }, (_, n) => {
        due?.(100 * n);
        return mesh.chips.some((chip) => chip.isFlying);
    })""")
    assert frames.index(True) < 110
    assert frames.count(True) >= 20  # a flight of 10 cycles, at 4 a second


def test_the_next_phase_and_the_next_packet(viewer, corner_page):
    viewer.open(corner_page, "#zoom=in")
    viewer.click("#phase")
    assert viewer.cycle == 100 * 150
    viewer.click("#packet")
    assert (viewer.cycle, viewer.evaluate(SHOWN_PACKET)) == (LEAVES, True)
    viewer.tab.press("F", "F", shift=True)
    assert viewer.cycle == 0


@pytest.mark.thorough
@always_in_both
def test_space_presses_the_focused_button_and_otherwise_plays(viewer):
    viewer.open(view_small(stream), "#packet=1")
    viewer.deal_frames()
    viewer.tab.evaluate("document.getElementById('step').focus()")
    viewer.tab.press(" ", " ")
    assert (viewer.cycle, viewer.text("#play-word")) == (2, "Play")
    viewer.tab.evaluate("document.querySelector('[value=float64]').focus()")
    viewer.tab.press(" ")
    assert viewer.text("#reading") == "0.5"
    assert viewer.tab.evaluate("document.activeElement.value") == "float64"
    viewer.tab.evaluate("document.getElementById('play').focus()")
    viewer.tab.press(" ")
    assert viewer.text("#play-word") == "Pause"
    viewer.tab.evaluate("document.activeElement.blur()")
    viewer.tab.press(" ")
    assert viewer.text("#play-word") == "Play"


def test_a_kernel_that_does_nothing_lists_no_source(viewer):
    async def kernel(cpe):
        pass

    page = swsim.view(kernel).to_html()
    viewer.open(page)
    assert viewer.text("#source") == "No line of the program takes any time."
    assert "mpe.spawn(kernel" not in page

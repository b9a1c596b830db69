"""The mesh viewer under a real keyboard and mouse. What it paints is read from screenshots."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import hpga
import swsim
from helpers import PACKET, run_small
from swsim.reports.viewer.page import page_of
from swsim.reports.viewer.reading import read_replay
from viewed import (
    fetching,
    late_broadcast,
    late_for_barrier,
    of_every_kind,
    ring,
    stream,
    view_small,
)
from viewer_page import ALARM, BLUE, INK, ORANGE, VERMILION, tabs, viewer  # noqa: F401

MARKUP = "</title></script><!--<script>console.log(1)</script><img src=x>\"'><b id=mine>"


@pytest.mark.thorough
def test_the_states_of_all_cycles_add_up_to_the_ledgers(viewer):
    viewer.open(view_small(of_every_kind))
    steps = viewer.evaluate("""changeCycles.slice(1).map(() => {
        const badges = [...document.querySelectorAll("#legend .state")].map((e) => e.textContent);
        const from = player.cycle;
        player.goToChange(1);
        return [badges, player.cycle - from];
    })""")
    cycles = Counter()
    for badges, length in steps:
        for count, _, label in (badge.partition(" ") for badge in badges):
            cycles[label] += int(count) * length
    cpes = [core for core in run_small(of_every_kind).cores if core.cpe is not None]
    labels = {"compute": "working", "dma_wait": "DMA wait"}
    for cause in ("compute", "send_stall", "receive_stall", "dma_wait", "barrier"):
        booked = sum(core.ledger[cause] for core in cpes)
        assert cycles[labels.get(cause, cause.replace("_", " "))] == booked > 0


@pytest.mark.thorough
def test_keys_buttons_and_the_slider_move_in_time(viewer):
    viewer.open(view_small(stream))
    for keys, cycle in [
        (["ArrowLeft"], 0),
        (["ArrowRight"] * 3 + ["ArrowLeft"], 2),
        (["s"], 5),
        (["s"], 33),  # three gets find a packet, and the fourth must wait
        (["End", "ArrowRight"], 45),
        (["Home"], 0),
    ]:
        viewer.tab.press(*keys)
        assert viewer.cycle == cycle
    for button, cycle in [("stall", 5), ("step", 6), ("back", 5), ("last", 45), ("first", 0)]:
        viewer.click(f"#{button}")
        assert viewer.cycle == cycle
    viewer.click("#scrub", across=20 / 45)
    assert viewer.cycle == 20
    viewer.tab.press("ArrowRight", shift=True)
    assert viewer.cycle == 30
    viewer.tab.press("S", shift=True)
    assert viewer.cycle == 5


@pytest.mark.thorough
def test_it_plays_four_cycles_a_second_and_pauses(viewer):
    viewer.open(view_small(stream))
    viewer.deal_frames()
    viewer.tab.press(" ")
    assert viewer.text("#play-word") == "Pause"
    viewer.tab.evaluate("for (let ms = 0; ms <= 2100; ms += 50) due(ms)")
    viewer.tab.press(" ")
    assert (viewer.text("#play-word"), viewer.cycle) == ("Play", 8)
    assert viewer.tab.evaluate("due") is None


@pytest.mark.thorough
def test_playing_stops_at_the_end(viewer):
    viewer.open(view_small(stream))
    viewer.tab.press(*"+++++++ ")
    viewer.tab.evaluate("""new Promise(function poll(done) {
        const word = document.getElementById("play-word").textContent;
        word === "Play" ? done() : setTimeout(poll, 10, done);
    })""")
    assert viewer.cycle == 45


@pytest.mark.thorough
def test_a_stalled_cpe_shows_its_colour_line_slots_and_culprit(viewer):
    viewer.open(view_small(stream), "#cycle=20")
    picture = viewer.picture()
    assert [picture.getpixel(viewer.on_card(cpe, down=0.03)) for cpe in (0, 1)] == [VERMILION, BLUE]
    for cpe, slots in [(0, 2), (1, 3)]:
        (left, y), (right, _) = (viewer.on_card(cpe, edge, down=0.65) for edge in (0, 1))
        is_ink = np.all(np.asarray(picture)[y, left:right] == INK, axis=1)
        assert np.count_nonzero(is_ink[1:] & ~is_ink[:-1]) == slots
    viewer.tab.click(*viewer.on_card(0))
    assert "send stall Waits for CPE 1. Its row send buffer is full" in viewer.text()
    assert "from cycle 5, for 26 cycles. row send 2/2 #4#5" in viewer.text()
    assert "await cpe.put_row(packet, to_col=1)" in viewer.text(".chosen")
    assert viewer.picture().getpixel(viewer.on_card(1, across=-0.01, down=0.9)) == ALARM


def test_a_packet_in_flight_shows_its_bits_by_field(viewer):
    viewer.open(view_small(stream), "#cycle=7")
    x, y = viewer.on_mesh("mesh.chips.find((chip) => chip.isFlying && chip.packet.number === 2)")
    # It left at 2 and arrives at 12, so it is halfway, on the bus above the two CPEs.
    (left, top), (right, _) = viewer.on_card(0, down=0), viewer.on_card(1)
    assert (x, y < top) == (pytest.approx((left + right) / 2, abs=1), True)
    viewer.tab.click(x, y)
    assert viewer.text("#times") == "put 1, leaves 2, arrives 12, taken 32"
    sent = swsim.Packet(data=np.array([1.5]), respos=301, src=0, dst=1, cva=8).pack()
    assert viewer.text("#bytes") == sent.hex(" ")
    bits = viewer.tab.evaluate("[...document.querySelectorAll('.bits i')].map((e) => e.className)")
    assert [bit == "one" for bit in bits] == np.unpackbits(np.frombuffer(sent, np.uint8)).tolist()
    for field in (
        "data 192 bits",
        "respos 16 bits 301",
        "dst 8 bits 1",
        "cva 16 bits 8",
    ):
        assert field in viewer.text("#fields")


def test_a_broadcast_of_raw_bytes_by_keyboard(viewer):
    viewer.open(view_small(late_broadcast))
    viewer.tab.press("s")
    assert "Waits for CPE 0. Packet #1 has not been put yet" in viewer.text()
    viewer.tab.press(*["ArrowRight"] * 6, "ArrowDown")
    assert viewer.text().startswith("CPE 2")
    assert "is in flight, and arrives at cycle 20" in viewer.text()
    assert viewer.picture().getpixel(viewer.on_card(3)) == ORANGE
    assert viewer.evaluate("mesh.chips.filter((chip) => chip.isFlying).length") == 3
    viewer.tab.press("p")
    assert "CPE 0 to its whole row" in viewer.text()
    viewer.press_button("float64")
    assert viewer.text("#reading") == "1.5, -2, 0, 8"


async def diagonal(cpe):
    for _ in range(6 if cpe.id == 4 else 0):
        await cpe.put_diagonal(PACKET, to=(-1, 1))
    if cpe.id == 1:
        await cpe.compute(30)
        for _ in range(6):
            await cpe.get_diagonal((1, -1))


async def signalled(cpe):
    if cpe.id == 3:
        await cpe.compute(10)
        await cpe.signal()
    elif cpe.id == 0:
        await cpe.wait()


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("program", "fragment", "words"),
    [
        (late_for_barrier, "#cycle=5&cpe=0", "barrier Waits for CPEs 2 and 5."),
        (late_for_barrier, "#cycle=10&cpe=0", "Waits for CPE 5."),
        (late_for_barrier, "#cycle=40&cpe=0", "All have arrived. It opens at cycle 80."),
        (fetching, "#cycle=5&cpe=0", "Waits for the DMA engine. Its dma_get of 512 bytes"),
        (signalled, "#cycle=5&cpe=0", "flag wait Waits for CPE 3."),
        (diagonal, "#cycle=20&cpe=4", "Waits for CPE 1. Its NE diagonal send buffer is full"),
        (stream, "#cycle=nonsense&cpe=99", "2 × 4 CPEs 45 cycles, 6 packets"),  # noqa: RUF001
    ],
)
def test_each_kind_of_wait_is_explained(viewer, program, fragment, words):
    viewer.open(view_small(program, changes={"regbus.diagonal_links": True}), fragment)
    assert words in viewer.text()


def test_a_deadlock_opens_at_the_end_with_its_cycle_drawn(viewer):
    viewer.open(view_small(ring))
    assert viewer.cycle == 14  # when the third packet lands
    assert viewer.text("ol") == (
        "CPE 0 waits in put_row for CPE 1 CPE 1 waits in put_col for CPE 5 "
        "CPE 5 waits in put_row for CPE 4 CPE 4 waits in put_col for CPE 0"
    )
    is_alarm = np.all(np.asarray(viewer.picture()) == ALARM, axis=2)
    for one, other in [(0, 1), (1, 5), (5, 4), (4, 0)]:
        x, y = np.add(viewer.on_card(one, down=0.5), viewer.on_card(other, down=0.5)) // 2
        across_the_gap = (
            is_alarm[y - 60 : y + 60, x] if abs(one - other) == 1 else is_alarm[y, x - 60 : x + 60]
        )
        assert across_the_gap.any()
    viewer.tab.click(*viewer.on_card(5))
    assert "Waits for CPE 4. This wait never ends." in viewer.text()


def test_another_fault_marks_its_cpe_and_line(viewer):
    async def kernel(cpe):
        await cpe.compute(10 + cpe.id)
        if cpe.id == 3:
            cpe.ldm.alloc(10**6)

    viewer.open(view_small(kernel), "#cpe=3")
    assert viewer.cycle == 13
    assert "fault LDM overflow on CPE 3 at cycle 13" in viewer.text()
    assert "cpe.ldm.alloc(10**6)" in viewer.text(".chosen")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("rows", "cols", "size"), [(1, 2, (1024, 768)), (16, 16, (1920, 1080)), (8, 3, (700, 1000))]
)
def test_any_mesh_fits_the_window(viewer, rows, cols, size):
    viewer.open(view_small(late_broadcast, rows, cols), "#cycle=10&zoom=out", size)
    page = "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
    assert viewer.tab.evaluate(page) == list(size)
    viewer.tab.click(*viewer.on_card(rows * cols - 1))
    assert f"row {rows - 1}, column {cols - 1}" in viewer.text()
    viewer.tab.press("z")
    assert viewer.text("#shown") == (f"Close-up: 9 of {rows * cols} CPEs" if rows > 1 else "")


@pytest.mark.thorough
def test_the_second_island_of_an_hpga_run(viewer, tmp_path):
    settings = {"machine.mesh.rows": 2, "machine.mesh.cols": 2}
    traced = {"trace": True, "trace_cores": "1:all", "out": tmp_path / "run"}
    hpga.run(dim=2, islands=2, generations=1, set=settings, **traced)
    events = json.loads((tmp_path / "run" / "trace.json").read_text())["traceEvents"]
    packets = [each["args"] for each in events if each.get("cat") == "packet"]
    viewer.open(swsim.view(tmp_path / "run", core_group=1))
    assert f"{len(packets)} packets" in viewer.text()
    first_put = min(packet["put"] for packet in packets)
    viewer.tab.evaluate(f"""new Promise((done) => {{
        addEventListener("hashchange", () => done());
        location.hash = "cycle={first_put}&cpe=0";
    }})""")
    assert "Phase: exchange" in viewer.text()
    viewer.tab.press("p")
    assert "respos 16 bits 0" in viewer.text("#fields")


def test_a_trace_stored_by_the_release(viewer):
    stored = Path(__file__).parent / "data" / "release_1" / "swsim_run"
    events = json.loads((stored / "trace.json").read_text(encoding="utf-8"))["traceEvents"]
    first = min((e["args"] for e in events if e.get("cat") == "packet"), key=lambda p: p["put"])
    viewer.open(swsim.view(stored), "#packet=1")
    assert viewer.text("#times").startswith(f"put {first['put']:,}, leaves {first['sent']:,},")
    assert viewer.text("#bytes") == bytes.fromhex(first["data"]).hex(" ")


def test_two_views_in_a_notebook_each_run_in_their_own_frame(viewer):
    viewer.open("".join(view_small(program)._repr_html_() for program in (stream, ring)))
    cycles = "Array.from(frames, (frame) => frame.document.getElementById('cycle').innerText)"
    assert viewer.tab.evaluate(cycles) == ["0", "14"]
    viewer.tab.evaluate("frames[0].document.getElementById('last').click()")
    assert viewer.tab.evaluate(cycles) == ["45", "14"]


def test_the_modules_leave_no_global_names(viewer):
    viewer.open(view_small(stream))
    kinds = viewer.tab.evaluate("[typeof player, typeof packets, typeof countUpTo]")
    assert (viewer.text("#speed"), kinds) == ("4 cycles/s", ["undefined"] * 3)


def test_markup_in_titles_and_sources_is_shown_as_text(viewer, tmp_path):
    program = tmp_path / "program.py"
    program.write_text(f"async def kernel(cpe):\n    await cpe.compute(5)  # {MARKUP}\n")
    run_small(program, trace=tmp_path / "trace.json")
    viewer.open(page_of(read_replay(tmp_path / "trace.json"), title=MARKUP))
    assert viewer.tab.evaluate("document.querySelectorAll('img, #mine').length") == 0
    assert viewer.text("h1") == MARKUP
    assert MARKUP in viewer.text("#lines")

"""The viewer's table of stages. `pipelined.py` has the programs."""

import re

import pytest

import swsim
from pipelined import PASSING, WORKED, calling, loop, view_of
from viewer_page import tabs, viewer  # noqa: F401

pytestmark = pytest.mark.thorough


def test_the_table_has_the_stages_the_pipes_and_what_each_stall_waits_for(viewer, tmp_path):
    viewer.open(view_of(tmp_path, WORKED))
    viewer.press_button("Pipeline of CPE 0")
    cycles, p0, p1, _ = (row[2:] for row in viewer.rows("#stages thead tr"))
    assert cycles[:13] == [*(f"{n:02}" for n in range(11)), "×24", "35"]  # noqa: RUF001
    assert (p0[:7], p1[:7]) == (["", "", "", "", "2", "4", ""], ["1", "", "", "", "3", "", ""])
    rows = [[cell for cell in row if cell] for row in viewer.rows("#stages tbody tr")]
    assert rows[0] == ["#1vldd $1, 256($31)", "P1", "2", "3", "4"]
    assert rows[1] == ["#2vmad $1, $1, $1, $2", "$1 from #1", "dep", "P0", *"234567"]
    assert rows[4][1:4] == ["divider of #4", "busy pipe", "P0"]
    assert rows[7][1:] == ["$7 from #7, branch", "P1", "branch"]
    viewer.tab.press("s")
    assert viewer.cycle == 1
    assert "Waits 3 cycles for $1, the result of #1 vldd $1, 256($31)" in viewer.text()
    assert viewer.text(".awaited").startswith("#1")
    assert viewer.text(".line.chosen").startswith("3 vmad $1, $1, $1, $2")
    assert viewer.text("samp.now") == "vmad $1, $1, $1, $2"
    viewer.tab.press("ArrowDown")
    assert (viewer.cycle, "It issues beside #2" in viewer.text()) == (4, True)
    viewer.click("#stages tbody tr:nth-child(5) th")
    viewer.press_button("#4 fdivd $4, $4, $5")
    assert (viewer.cycle, "its result is ready at 39" in viewer.text()) == (5, True)
    viewer.tab.press("i")
    assert (viewer.cycle, viewer.box("#mesh")["width"] > 0) == (5, True)


def test_its_totals_are_the_ledger_and_a_wait_names_the_other_core(viewer, tmp_path):
    kernel, options = calling(tmp_path, PASSING + WORKED, cols=2)
    viewer.open(swsim.view(kernel, **options, trace_pipeline=1), "#pipeline=1&cycle=10")
    assert "Waits 25 cycles for CPE 0. Packet #1 has not been put yet" in viewer.text()
    badges = viewer.tab.evaluate(
        "[...document.querySelectorAll('#summary .state')].map((e) => e.textContent)"
    )
    shown = {label: int(count) for count, _, label in (each.partition(" ") for each in badges)}
    ledger = swsim.run(kernel, **options).cores[2].ledger
    names = {cause: cause.replace("_", " ") for cause in ledger} | {"compute": "working"}
    assert shown == {names[cause]: n for cause, n in ledger.items() if n and cause != "idle"}
    viewer.tab.press("Escape", "ArrowUp")
    assert "run with --trace-pipeline 0@10" in viewer.text()


def test_pages_the_address_and_the_edge_of_what_was_traced(viewer, tmp_path):
    made = view_of(tmp_path, loop("again", 5000, "vaddd $1, $1, $1"), trace_pipeline="0@7000")
    viewer.open(made, "#pipeline=0", size=(390, 844))
    assert viewer.cycle in range(6993, 7001)
    viewer.tab.evaluate("document.getElementById('later').click()")
    viewer.tab.press("ArrowDown")
    address = viewer.settled_address()
    assert re.fullmatch(r"#cycle=\d+&cpe=0&pipeline=0&instruction=22", address)
    shown = viewer.text(), viewer.text("#stages")
    assert viewer.rows("#stages tbody tr")[0][0].startswith("#21")
    assert viewer.tab.evaluate("document.documentElement.scrollWidth") <= 390
    viewer.open(made, address, size=(390, 844))
    assert (viewer.text(), viewer.text("#stages")) == shown
    viewer.tab.press("Home")
    assert "To see it here, run with --trace-pipeline 0@0" in viewer.text()

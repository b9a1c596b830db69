"""The cycle table, `swsim.view` and the command."""

import re
from collections import Counter
from pathlib import Path

import pytest

import swsim
from commands import command, json_of
from helpers import SMALL_MACHINE, run_small
from viewed import late_broadcast, of_every_kind, ring, stream, view_small

SWAP = """\
async def kernel(cpe, packets=1):
    print("the program's own output")
    if cpe.id < 2:
        for _ in range(packets):
            await cpe.put_row(bytes(32), to_col=1 - cpe.id)
        for _ in range(packets):
            await cpe.get_row()
"""
SMALL = "--machine", SMALL_MACHINE


def rows_of(table):
    """The cells of each row by its cycles, with source lines left out."""
    rows = [line.split("|") for line in table.split("\n\n")[0].splitlines()[3:]]
    return {
        cycles.strip(): [" ".join(re.sub(r"  \d+( |$)", " ", cell).split()) for cell in cells]
        for cycles, *cells in rows
    }


@pytest.fixture
def program(tmp_path):
    path = tmp_path / "swap.py"
    path.write_text(SWAP)
    return path


def test_back_pressure_cycle_by_cycle():
    assert rows_of(view_small(stream).table(window=(0, 32))) == {
        "0": ["put 0/2", "compute 1/3", "#1 0->1 put, leaves"],
        "1": ["put 1/2", "compute 1/3", "#2 0->1 put"],
        "2": ["put 1/2", "compute 2/3", "#2 0->1 leaves; #3 0->1 put"],
        "3": ["put 2/2", "compute 2/3", "#4 0->1 put"],
        "4": ["put 2/2", "compute 3/3", "#3 0->1 leaves; #5 0->1 put"],
        "5-9": ["send stall 2/2", "compute 3/3", ""],
        "10": ["send stall 2/2", "compute 3/3", "#1 0->1 arrives"],
        "11": ["send stall 2/2", "compute 3/3", ""],
        "12": ["send stall 2/2", "compute 3/3", "#2 0->1 arrives"],
        "13": ["send stall 2/2", "compute 3/3", ""],
        "14": ["send stall 2/2", "compute 3/3", "#3 0->1 arrives"],
        "15-29": ["send stall 2/2", "compute 3/3", ""],
        "30": ["send stall 2/2", "get 3/3", ""],
        "31": ["put 2/2", "get 3/3", "#1 0->1 taken; #4 0->1 leaves; #6 0->1 put"],
    }


def test_a_broadcast_is_one_packet_with_several_takers():
    rows = rows_of(view_small(late_broadcast).table(cpes="1,3"))
    assert rows["20"] == ["done 0/3", "done 0/3", "#1 0->row arrives, taken by 1,3"]


def test_each_cpes_rows_add_up_to_its_ledger():
    made = view_small(of_every_kind)
    causes = {"put": "compute", "get": "compute", "DMA wait": "dma_wait", "done": "idle"}
    for core in run_small(of_every_kind).cores[1:]:
        shown = Counter()
        for cycles, (cell, _) in rows_of(made.table(cpes=[core.cpe])).items():
            first, _, last = cycles.partition("-")
            word = re.sub(r" \d.*", "", cell)
            shown[causes.get(word, word.replace(" ", "_"))] += int(last or first) - int(first) + 1
        shown["idle"] -= 1  # The last row is the state after the last cycle.
        assert +shown == +Counter(core.ledger)


def test_a_deadlock_is_shown_and_not_raised():
    made = view_small(ring)
    assert made.fault.startswith("Deadlock at cycle 5")
    assert rows_of(made.table())["14"][:4] == ["send stall 2/2 3/3"] * 4


def test_a_window_that_closes_before_the_spawn_is_explained():
    assert "no CPE does anything" in swsim.view(stream, trace_window=(0, 100)).table()


def test_a_partial_trace_shows_only_what_it_covers(tmp_path):
    trace = tmp_path / "part.json"
    run_small(stream, trace=trace, trace_cores="1", trace_window=(20, 31))
    assert rows_of(swsim.view(trace).table(cpes=[1, 2])) == {
        "20-29": ["compute 3/3", "not traced", ""],
        "30": ["get 3/3", "not traced", ""],
    }


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cpes": [8]}, "from 0 to 7"),
        ({"cpes": "a"}, "--cpes a"),
        ({"window": "9:3"}, "--window 9:3: should be START:END"),
        ({"window": (100, 200)}, "from cycle 0 to 45"),
    ],
)
def test_a_bad_choice_for_the_table(options, words):
    with pytest.raises(swsim.InputError, match=words):
        view_small(stream).table(**options)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "holds no trace.json: run again with --trace"),
        ('{"format_version": 1, "traceEv', "is damaged"),
        ('{"format_version": 1, "traceEvents": [], "otherData": {}}', "is damaged"),
        ('{"format_version": 1}', "is not a trace"),
        ('{"format_version": 99}', "Upgrade swsim"),
    ],
)
def test_a_folder_without_a_sound_trace(tmp_path, content, words):
    if content:
        (tmp_path / "trace.json").write_text(content)
    with pytest.raises(swsim.InputError, match=words):
        swsim.view(tmp_path)


def test_what_a_traced_run_cannot_give(tmp_path):
    run_small(stream, trace=tmp_path / "trace.json")
    with pytest.raises(swsim.InputError, match="nothing of core group 2"):
        swsim.view(tmp_path, core_group=2)
    with pytest.raises(swsim.InputError, match="max-cycles is only for a program"):
        swsim.view(tmp_path, max_cycles=5)
    with pytest.raises(swsim.InputError, match=r"ends in \.html"):
        swsim.view(tmp_path).save(tmp_path / "trace.json")


@pytest.mark.thorough
def test_the_command_saves_a_page_beside_the_program_even_after_a_fault(program):
    page = program.with_name("swap.view.html")
    printed = json_of("swsim", "view", program, *SMALL)
    cycles = {"first": 0, "last": 10}
    assert printed == {"page": str(page), "table": None, "cycles": cycles, "fault": None}
    done = command("swsim", "view", program, *SMALL, "--set", "program.packets=9", status=3)
    assert "Cycle of waits" in done.stderr
    assert "Cycle of waits" in page.read_text(encoding="utf-8")


def test_the_command_prints_the_table_of_a_traced_run(program, tmp_path):
    run_small(program, trace=tmp_path / "run" / "trace.json")
    done = command("swsim", "view", tmp_path / "run", "--text", "--cpes", "1", "--window", "10:")
    assert list(rows_of(done.stdout)) == ["10"]
    assert [path.name for path in (tmp_path / "run").iterdir()] == ["trace.json"]


def test_out_replaces_nothing_unasked(program, tmp_path):
    page = tmp_path / "mine.html"
    page.write_text("mine")
    assert "--overwrite" in command("swsim", "view", program, "--out", page, status=2).stderr
    assert page.read_text() == "mine"


def test_the_table_in_the_docs_is_real(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "viewer.md").read_text(encoding="utf-8")
    source, table = re.findall(r"```(?:python|text)\n(.*?)```", page, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(source, {})
    assert capsys.readouterr().out == table + "\n"


async def failing(cpe, how):
    await cpe.compute(5)
    if (cpe.core_group, cpe.id) == (1, 2):
        await (cpe.get_row() if how == "deadlock" else cpe.put_row(b"short", to_col=0))


@pytest.mark.parametrize(("how", "state"), [("deadlock", "receive stall"), ("payload", "fault")])
def test_the_core_group_of_a_fault_is_the_one_shown(how, state):
    options = {"machine": SMALL_MACHINE, "core_groups": 2}
    made = swsim.view(failing, how, **options)
    assert state in made.table([2])
    assert ", core group 1</h1>" in made.to_html()
    other = swsim.view(failing, how, **options, core_group=0).table([2])
    assert state not in other.partition("Note")[0]
    assert "this is core group 0, and the fault is in 1" in other

"""`swsim lesson`, as a student meets it."""

import json
import sys
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from typer.testing import CliRunner

from commands import command
from course import LESSONS, edited, saved, solution, starter
from swsim import InputError
from swsim.cli.app import app
from swsim.lessons import catalog

WITHOUT_NUMBA_OR_MPI = """
import sys
sys.modules.update(numba=None, llvmlite=None, mpi4py=None)
from swsim.cli.app import app
for number in "12345678":
    assert not app(["lesson", number, "--out", "lab"], standalone_mode=False)
assert app(["lesson", "--check", "lab/packet.py"], standalone_mode=False) == 1
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lesson(*words, status=0):
    done = CliRunner().invoke(app, ["lesson", *map(str, words)], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return json.loads(done.stdout) if "--json" in words else done.stdout


def test_the_list_has_twelve_lessons_in_order_and_hpga_registers_the_ninth():
    listed = lesson("--json")["lessons"]
    assert [each["number"] for each in listed] == list(range(1, 13))
    assert listed[8] == {"number": 9, "name": "generation", "title": "One HPGA generation"}


@pytest.mark.thorough
def test_lessons_1_to_8_and_the_list_need_neither_numba_nor_mpi():
    printed = command("swsim", "lesson", prelude=WITHOUT_NUMBA_OR_MPI).stdout
    assert "9  generation" in printed
    assert len([*Path("lab").glob("*.py")]) == len([*Path("lab").glob("*.html")]) == 8


def test_lesson_9_says_that_it_needs_numba(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    with pytest.raises(InputError, match="pip install numba"):
        lesson(9, "--out", "lab")


def test_a_package_that_cannot_be_imported_costs_only_its_own_lesson(monkeypatch, capsys):
    broken = EntryPoint("extra", "no_such_package:LESSON", catalog.ENTRY_POINTS)
    monkeypatch.setattr(catalog, "entry_points", lambda group: [broken])
    assert len(list(catalog.lessons())) == 11
    assert "'extra' cannot be loaded" in capsys.readouterr().err


@pytest.mark.parametrize("name", LESSONS)
def test_a_name_alone_asks_the_question_and_gives_nothing_away(name):
    printed = " ".join(lesson(name).split())
    assert LESSONS[name].question in printed
    assert LESSONS[name].answer not in printed
    assert lesson(LESSONS[name].number, "--json")["source"] == starter(name)
    assert len(starter(name).splitlines()) <= 50
    assert list(Path().iterdir()) == []


def test_running_again_shows_the_edited_program_and_keeps_it():
    first = lesson("packet", "--out", "my lab", "--json")
    assert (first["edited"], Path(first["program"]).read_text()) == (False, starter("packet"))
    mine = edited(starter("packet"), "TARGET = 1", "TARGET = 6  # mine").encode("utf-16")
    Path(first["program"]).write_bytes(mine)
    printed = lesson(1, "--out", "my lab")
    assert "with your edits" in printed
    assert "CPE 6 is done at cycle 10" in printed
    assert "Answer" not in printed
    assert f'--check "{first["program"]}"' in printed
    assert "# mine" in Path(first["page"]).read_text(encoding="utf-8")
    assert Path(first["program"]).read_bytes() == mine


def test_a_syntax_error_names_its_line_and_loses_nothing(tmp_path):
    page = Path(lesson(1, "--out", ".", "--json")["page"])
    before, broken = page.read_bytes(), edited(starter("packet"), "TARGET = 1", "TARGET = = 1")
    program = saved(tmp_path, "packet", broken)
    with pytest.raises(InputError, match=r"packet\.py:6: TARGET = = 1"):
        lesson(1, "--out", ".")
    marked = lesson("--check", program, "--json", status=2)
    assert "packet.py:6: TARGET = = 1" in marked["message"]
    assert (program.read_text(), page.read_bytes()) == (broken, before)


def test_a_deadlock_of_the_students_own_is_a_fault_with_a_page(tmp_path):
    saved(tmp_path, "diagonals", edited(starter("diagonals"), "cpe.id == 9", "cpe.id > 8"))
    shown = lesson(5, "--out", ".", "--json", status=3)
    assert "CPEs 10-63 wait for ever" in shown["fault"]
    assert "CPEs 10-63 wait for ever" in Path(shown["page"]).read_text(encoding="utf-8")


def test_an_endless_loop_is_stopped_and_its_output_cut_short(tmp_path):
    saved(tmp_path, "packet", "async def kernel(cpe):\n    while True: print('again')\n")
    shown = lesson(1, "--out", ".", "--json", status=3)
    assert "packet.py:2: while True" in shown["fault"]
    *kept, last = shown["output"].splitlines()
    assert kept == ["again"] * 200
    assert last.endswith("more lines")
    assert shown["page"] is None


def test_an_error_in_lesson_9s_own_function_names_its_line(tmp_path):
    small = '"dim": 20', '"dim": 2', '"islands": 2', '"islands": 1', 'ions": 1', 'ions": 0'
    saved(tmp_path, "generation", edited(starter("generation"), *small, "in PHASES", "in PHASE"))
    fault = lesson(9, "--out", ".", "--json", status=3)["fault"]
    assert "NameError" in fault
    assert "generation.py:19: for phase in PHASE:" in fault


def test_the_mark_is_in_the_status_and_a_hint_comes_only_with_a_wrong_answer(tmp_path):
    right = lesson(3, "--check", saved(tmp_path, "mine", solution("broadcast")), "--json")
    wrong = lesson("--check", saved(tmp_path, "broadcast", starter("broadcast")), status=1)
    assert (right["passed"], right["hint"]) == (True, None)
    assert wrong.startswith("Not yet. The check tried the root at CPE 18.")
    assert LESSONS["broadcast"].hint in " ".join(wrong.split())


def test_the_case_that_fails_can_be_stepped_through(tmp_path):
    program = saved(tmp_path, "deadlock", starter("deadlock"))
    marked = lesson("--check", program, "--out", "lab", "--json", status=3)
    assert "2 packets a CPE" in marked["message"]
    assert "waits in put_col" in Path(marked["page"]).read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_timing_that_fails_can_be_stepped_through(tmp_path):
    marked = lesson(
        "--check", saved(tmp_path, "luck", starter("luck")), "--out", ".", "--json", status=1
    )
    assert "put 16 of CPE 0 (luck.py:15) is 50 cycles late" in marked["message"]
    assert "`trade` returned packets not as sent" in Path(marked["page"]).read_text("utf-8")


def test_a_seed_draws_other_data_and_the_same_each_time(tmp_path):
    program = saved(tmp_path, "memory", edited(solution("memory"), "return total", "return 0"))
    usual, zero, other, again = (
        lesson("--check", program, *seed, status=1)
        for seed in ([], ["--seed", 0], *[["--seed", 5]] * 2)
    )
    assert usual == zero != other == again


def test_a_companion_is_copied_once_and_the_students_own_is_run():
    lesson("pipeline", "--out", "lab")
    driver = Path("lab/pipeline_driver.py")
    driver.write_text(edited(driver.read_text("utf-8"), "4096", "64"), "utf-8")
    assert "64 values take" in lesson("pipeline", "--out", "lab", "--json")["output"]


def test_c_that_leaves_packets_unread_is_warned_with_its_line(tmp_path):
    edits = "PACKETS 75", "PACKETS 1", "= simd_getr(received[i])", "= packets[i]"
    saved(tmp_path, "exchange", edited(starter("exchange"), *edits))
    output = lesson(10, "--out", ".", "--json")["output"]
    assert "unread" in output
    assert "exchange.c:11: if (sends) simd_putr" in output


def test_endless_assembly_is_stopped_and_not_told_to_raise_a_budget(tmp_path):
    edits = "subl $17, 32", "addl $17, 32", "addl $16, 256", "addl $16, 0"
    saved(tmp_path, "pipeline", edited(starter("pipeline"), *edits))
    assert lesson(11, "--out", ".", "--json", status=3)["fault"].endswith("Fix: end the loop.")


def test_a_slip_in_assembly_is_reported_as_its_own_and_not_the_drivers(tmp_path):
    saved(tmp_path, "pipeline", edited(starter("pipeline"), "bgt", "jg"))
    with pytest.raises(InputError, match=r"^pipeline\.S:29: ") as raised:
        lesson(11, "--out", ".")
    assert "driver" not in str(raised.value)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["dedlock"], "Did you mean 'deadlock'?"),
        (["13"], "a number from 1 to 12"),
        (["1", "--seed", "2", "--out", "lab"], "give --check FILE too"),
        (["--out", "lab"], "say which lesson"),
        (["--check", "mine.py"], "say which lesson"),
        (["1", "--check", "mine.py", "--out", "lab"], "cannot read mine.py"),
        (["1", "--out", "notes"], "it is a file"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(words, cause):
    Path("notes").write_text("mine")
    with pytest.raises(InputError, match=cause):
        lesson(*words)
    assert [(file.name, file.read_text()) for file in Path().iterdir()] == [("notes", "mine")]

"""`--check` takes any right solution, and says what is wrong with the others.

The solutions in the docs are marked in test_course_text.py.
"""

import re

import pytest

import hpga
from course import LESSONS, saved, solution
from course_answers import LATE, RIGHT, WRONG
from hpga.lessons.starters.generation import SETTINGS
from swkit.errors import ProgramFault
from swsim.lessons.attempts import check_solution

# Marking these takes seconds. CI has a few answers of each kind.
LONG_LESSONS = ("deadlock", "reduction", "generation", "exchange", "luck")
IN_CI = (
    *("6 starter", "6 no diagonals", "6 its own too", "6 drops the rest of batches of 3"),
    *("6 a set", "6 a str", "6 keeps the puts"),
    *("7 starter", "7 ignores ties", "7 too slow", "7 the helper", "7 swapped", "7 still packed"),
    *("9 starter", "9 no diagonals", "9 wide numbers", "9 another lesson", "9 fewer genes"),
    *("10 starter", "10 counts bytes", "10 returns nothing", "10 through main memory"),
    *("10 a missing get", "10 no semicolon"),
    *("12 sides swapped", "12 one list", "12 starter"),
)
OTHER_SEEDS = (1, 2)


def cases(answers):
    return [
        pytest.param(
            name,
            *rest,
            id=title,
            marks=[pytest.mark.slow] if name in LONG_LESSONS and title not in IN_CI else [],
        )
        for title, (name, *rest) in answers.items()
    ]


def marked(name, source, lab, **options):
    return check_solution(LESSONS[name], saved(lab, name, source), **options)


@pytest.mark.thorough
@pytest.mark.parametrize(("name", "source"), cases(RIGHT))
def test_other_right_solutions_pass(name, source, tmp_path):
    verdict = marked(name, source, tmp_path)
    assert verdict.error is None, verdict.message


@pytest.mark.thorough
@pytest.mark.parametrize(("name", "source", "reason"), cases(WRONG))
def test_a_wrong_solution_is_told_why_and_shown_only_its_own_lines(name, source, reason, tmp_path):
    verdict = marked(name, source, tmp_path)
    assert verdict.error is not None
    assert reason in verdict.message
    quoted = set(re.findall(r"(\w+\.\w+|<.*>):\d", verdict.message))
    own = LESSONS[name].starter.name
    assert quoted == {own} if isinstance(verdict.error, ProgramFault) else quoted <= {own}
    assert "--max-cycles" not in verdict.message
    assert "lessons" not in verdict.message.replace(str(tmp_path), "")


@pytest.mark.slow
@pytest.mark.parametrize("seed", OTHER_SEEDS)
@pytest.mark.parametrize("name", LESSONS)
def test_a_mark_does_not_depend_on_the_seed(name, seed, tmp_path):
    assert marked(name, solution(name), tmp_path, seed=seed).error is None
    for title, (lesson, source, reason) in WRONG.items():
        if lesson == name and reason != LATE:
            assert marked(name, source, tmp_path, seed=seed).error is not None, title


@pytest.mark.parametrize("title", ["4 rounds down", "4 the wrong bus", "10 the wrong bus"])
def test_the_page_of_a_fault_has_none_of_the_markings_source(title, tmp_path):
    name, source, _ = WRONG[title]
    page = marked(name, source, tmp_path, folder=tmp_path).page.read_text(encoding="utf-8")
    assert LESSONS[name].starter.name in page
    assert "Examiner" not in page


@pytest.mark.parametrize(
    "title", ["1 false respos", "4 rounds down", "10 a null pointer", "11 starter"]
)
def test_a_file_with_a_byte_order_mark_and_crlf_gets_the_same_mark(title, tmp_path):
    name, source, _ = WRONG[title]
    plain = marked(name, source, tmp_path)
    file = tmp_path / LESSONS[name].starter.name
    file.write_text(source, encoding="utf-8-sig", newline="\r\n")
    assert check_solution(LESSONS[name], file).message == plain.message


@pytest.mark.slow
def test_a_lucky_reduction_passes_with_a_note(tmp_path):
    assert LATE in marked(*RIGHT["7 the first to come wins a tie"], tmp_path).message


def test_a_file_of_settings_alone_is_marked_as_it_was_first_and_told_so(tmp_path):
    cycles = hpga.run(set=SETTINGS).cycles.by_phase["exchange"]
    too_slow = marked(*WRONG["9 settings as they were"][:2], tmp_path)
    assert f"takes {cycles:,} cycles. The limit is {cycles * 4 // 5:,}." in too_slow.message
    assert "only its settings were marked" in too_slow.message
    assert (
        "only its settings were marked" in marked(*RIGHT["9 as first released"], tmp_path).message
    )

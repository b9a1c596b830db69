"""docs/lessons says what the lessons say, and every program, output and number in it is true."""

import io
import re
import shlex
import tomllib
from bisect import bisect_right
from contextlib import redirect_stdout
from itertools import pairwise
from pathlib import Path

import pytest
from typer.testing import CliRunner

import swsim
from course import DOCS, LESSONS, edited, saved, solution, starter
from course_numbers import TRUE_PHRASES
from swsim.cli.app import app
from swsim.lessons.attempts import check_solution
from swsim.lessons.submission import Submission
from swsim.reports.viewer.reading import read_replay

FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = {name: DOCS / f"{lesson.number}-{name}.md" for name, lesson in LESSONS.items()}
PAGES |= {"index": DOCS / "README.md", "teacher": DOCS / "teacher.md"}


@pytest.fixture(autouse=True)
def _beside_the_lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lab").mkdir()


def blocks(name, language):
    found = FENCED.findall(PAGES[name].read_text(encoding="utf-8"))
    return [text for kind, text in found if kind == language]


def prose(name):
    return " ".join(FENCED.sub("", PAGES[name].read_text(encoding="utf-8")).split())


def printed_by(name, source, trace=None):
    lesson, printed = LESSONS[name], io.StringIO()
    with redirect_stdout(printed):
        try:
            lesson.simulate(Submission(saved(Path("lab"), name, source), lesson.max_lines, trace))
        except swsim.ProgramFault as fault:
            print(fault)
    return printed.getvalue().replace("lab\\", "lab/")


def printed_by_command(line):
    done = CliRunner().invoke(app, shlex.split(line, comments=True)[1:], catch_exceptions=False)
    return done.stdout


@pytest.mark.thorough
@pytest.mark.parametrize("name", LESSONS)
def test_a_page_has_its_lessons_words_program_output_and_moment(name):
    lesson, text = LESSONS[name], prose(name)
    assert text.startswith(f"# Lesson {lesson.number}: {lesson.title} {lesson.idea}")
    assert all(words in text for words in (lesson.question, lesson.answer, lesson.exercise))
    assert blocks(name, "python" if lesson.suffix == ".py" else "") == [starter(name)]
    assert blocks(name, "text")[0] == printed_by(name, starter(name), Path("trace.json"))

    caption = rf"`lab/{name}\.html#cycle=(\d+)(.*?)`, (CPE \d+) is in a \*\*(.+?)\*\*"
    cycle, rest, core, state = re.search(caption, text).groups()
    replay = read_replay("trace.json")
    starts = [stretch.start_cycle for stretch in replay.cores[core]]
    assert replay.first_cycle <= int(cycle) <= replay.last_cycle
    assert replay.cores[core][bisect_right(starts, int(cycle)) - 1].activity.word == state
    for number in re.findall(r"packet=(\d+)", rest):
        packet = replay.packets[int(number) - 1]
        assert packet.sent_cycle <= int(cycle) < packet.arrival_cycle
        assert core in [f"CPE {target}" for target in packet.targets]


@pytest.mark.parametrize("name", LESSONS)
def test_changing_one_thing_gives_the_output_shown(name):
    shown = blocks(name, "text")[1]
    if command := re.search(r"Try `(swsim .+?)`", prose(name)):
        saved(Path("lab"), name, starter(name))
        assert printed_by_command(command[1]).startswith(shown)
    else:
        new, how, old = re.search(r"Try `(.+?)` (in place of|before) `(.+?)`", prose(name)).groups()
        new = f"{new}; {old}" if how == "before" else new
        assert printed_by(name, edited(starter(name), old, new)) == shown


@pytest.mark.parametrize("name", PAGES)
def test_every_number_in_the_prose_is_accounted_for(name):
    text = prose(name)
    for phrase in TRUE_PHRASES[name](*blocks(name, "text")):
        assert phrase in text
        text = text.replace(phrase, "")
    # Names, and what the other tests of this file check.
    for pattern in (
        r"CPE \d+|[Ll]esson \d+|SW26010|\bP[01]\b|int256|\]\(.+?\)",
        r"`lab/\w+\.html#.+?`|Try `.+?`( (in place of|before) `.+?`)?|\| \d+-\d+ \|",
    ):
        text = re.sub(pattern, "", text)
    assert re.findall(r".{0,30}\d.{0,30}", text) == []


@pytest.mark.thorough
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] if name == "exchange" else [])
        for name in LESSONS
    ],
)
def test_a_solution_passes_as_the_table_says(name):
    verdict = check_solution(LESSONS[name], saved(Path(), name, solution(name)))
    table = (DOCS / "solutions" / "README.md").read_text(encoding="utf-8")
    [row] = [line for line in table.splitlines() if line.startswith(f"| [{name}.")]
    assert verdict.error is None
    assert row.endswith(f"| {verdict.message} |")


def test_the_first_commands_and_the_install_check_work():
    *_, run, check = map(printed_by_command, blocks("index", "sh")[0].splitlines())
    assert "open lab/packet.html" in run.replace("\\", "/")
    assert check.startswith("Not yet.")
    _, install_check = blocks("teacher", "sh")[0].splitlines()
    assert blocks("teacher", "text")[0] in printed_by_command(install_check)
    assert Path("check/packet.html").exists()
    project = tomllib.loads((DOCS.parent.parent / "pyproject.toml").read_text(encoding="utf-8"))
    assert f"Python {project['project']['requires-python'][2:]} or later" in prose("teacher")


@pytest.mark.slow
def test_the_checker_says_of_the_lucky_program_what_its_page_shows():
    saved(Path("lab"), "luck", starter("luck"))
    output, _, findings = blocks("luck", "text")
    command = re.search(r"Run `(swsim check lab.+?)`", prose("luck"))[1]
    assert printed_by_command(command).replace("lab\\", "lab/") == output + findings
    assert Path(re.search(r"Open `(.+?)`", prose("luck"))[1]).exists()
    assert swsim.check(saved(Path("lab"), "luck", solution("luck"))).verdict == "proved"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("generation", ["CPE 9 has the bits of CPE 18"]),
        ("exchange", ["CPE 9 has 600 packets, from 8 10 1 0 2 17 16 18", "putc"]),
        ("pipeline", ["The sum is right.", "dependence", "branch"]),
    ],
)
def test_the_commands_in_a_pages_prose_run_its_solution(name, words):
    saved(Path("lab"), name, solution(name))
    commands = re.findall(r"(?<!Try )`(swsim [^`]*lab/[^`]+)`", prose(name))
    printed = "".join(map(printed_by_command, commands))
    assert [word for word in words if word not in printed] == []


@pytest.mark.parametrize("lab", ["first", "second"])
def test_a_lab_fills_its_90_minutes(lab):
    section = prose("teacher").partition(f"## The {lab} lab")[2].partition("## ")[0]
    slots = [tuple(map(int, row)) for row in re.findall(r"\| (\d+)-(\d+) \|", section)]
    assert (slots[0][0], slots[-1][1]) == (0, 90)
    assert all(start < end == following for (start, end), (following, _) in pairwise(slots))


def test_every_link_and_picture_is_there():
    targets = [
        page.parent / target
        for page in DOCS.rglob("*.md")
        for target in re.findall(r"\]\(([^)#]+)", FENCED.sub("", page.read_text(encoding="utf-8")))
    ]
    assert [target for target in targets if not target.exists()] == []
    assert {*PAGES.values(), *DOCS.glob("images/*")} <= set(targets)

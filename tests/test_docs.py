"""The manual's blocks run, its links lead somewhere, and it leaves nothing public out."""

import re
import runpy
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

import hpga
import swsim
from hpga.settings.model import HostOptions, Settings
from manual import (
    APPS,
    COMMANDS,
    PAGES,
    ROOT,
    anchors,
    blocks,
    check_experiment,
    find_command,
    flags_of,
    follow,
    prose,
)
from swkit.inputs.settings import dotted_fields

DOCS = ROOT / "docs"


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda p: p.relative_to(ROOT).as_posix())


def links(page):
    """The file and the anchor of each link within the repository."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`.+?`", "", prose(page)))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def commands_under(name, command):
    yield name, command
    for word, child in getattr(command, "commands", {}).items():
        yield from commands_under(f"{name} {word}", child)


EVERY_COMMAND = dict(pair for top in COMMANDS.items() for pair in commands_under(*top))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.thorough
@each_page([page for page in PAGES if blocks(page)])
def test_every_block_runs(page):
    shutil.copytree(ROOT / "examples", "examples")
    follow(page)


@pytest.mark.parametrize(
    ("language", "text", "error"),
    [
        ("sh", "hpga run --islnds 4", AssertionError),
        ("sh", "mpiexec -n 2 hpga report nowhere", swsim.InputError),
        ("sh", "python experiments/pro_study.py --fast", SystemExit),
        ("sh", "frobnicate", AssertionError),
        ("toml", "islnds = 4", swsim.InputError),
        ("toml", 'extends = "sw26010"\nclock = 1', swsim.InputError),
        ("bash", "hpga problems", AssertionError),
    ],
)
def test_a_wrong_block_is_caught(language, text, error):
    Path("page.md").write_text(f"```{language}\n{text}\n```\n", encoding="utf-8")
    with pytest.raises(error):
        follow(Path("page.md"))


@each_page(PAGES)
def test_commands_and_flags_named_in_the_prose_exist(page):
    for words in map(str.split, re.findall(r"`([^`]+)`", prose(page))):
        if words and words[0] in COMMANDS:
            command, rest = find_command(words)
            assert {word for word in rest if word.startswith("--")} <= flags_of(command), words
        elif " ".join(words).startswith("python experiments/"):
            check_experiment(words[1], words[2:])


def test_make_targets_and_extras_exist():
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text("utf-8"), re.MULTILINE)
    assert set(re.findall(r"(?:^|`)make ([a-z-]+)", text, re.MULTILINE)) <= set(targets)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = ",".join(re.findall(r"pip install .*\[(.+?)\]", text)).split(",")
    assert set(extras) <= set(project["optional-dependencies"])


@each_page(PAGES)
def test_links_and_anchors_lead_somewhere(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(DOCS.glob("*.md")) - {file for file, _ in links(ROOT / "README.md")} == set()


@pytest.mark.parametrize("package", [swsim, hpga, hpga.problems], ids=lambda each: each.__name__)
def test_the_list_of_public_names_is_exact(package):
    listed = re.findall(rf"`{package.__name__}\.(\w+)`", prose(DOCS / "python.md"))
    assert set(listed) == set(package.__all__)


@pytest.mark.parametrize(("package", "page"), [(swsim, "programs.md"), (hpga, "hpga.md")])
def test_every_key_of_a_result_is_described(package, page):
    section = prose(DOCS / page).partition("\n## The result\n")[2].partition("\n## ")[0]
    keys = {key for key, field in package.Result.model_fields.items() if not field.exclude}
    assert keys - set(re.findall(r"`(\w+)", section)) == set()


def test_every_setting_is_described():
    text = "".join(map(prose, PAGES))
    keys = [key for model in (Settings, HostOptions) for key, _ in dotted_fields(model)]
    keys = [key for key in keys if not key.startswith(("machine.", "own_problem", "own_operators"))]
    assert [
        key for key in keys if not re.search(rf"`(--)?{key.replace('_', '[_-]')}\b", text)
    ] == []


@pytest.mark.parametrize("name", ["parameter_page.py", "instruction_page.py", "command_page.py"])
def test_a_generated_page_is_current(name):
    script = runpy.run_path(str(ROOT / "experiments" / name))
    is_current = script["PAGE"].read_text(encoding="utf-8") == script["page_text"]()
    assert is_current, f"run: python experiments/{name}"


@pytest.mark.parametrize("name", EVERY_COMMAND)
def test_a_command_has_help_for_each_option_and_an_example(name):
    command = EVERY_COMMAND[name]
    assert command.help
    assert [parameter.name for parameter in command.params if not parameter.help] == []
    assert f"{command.epilog} ".startswith(f"Example: {name} ")
    example, arguments = find_command(shlex.split(command.epilog)[1:])
    example.make_context(name, arguments)  # It raises if they do not parse.


def test_the_deadlock_report_is_real():
    *_, program = blocks(DOCS / "programs.md", "python")
    *_, report = blocks(DOCS / "programs.md", "text")
    Path("swap.py").write_text(program.text, encoding="utf-8")
    with pytest.raises(swsim.Deadlock) as caught:
        swsim.run("swap.py")
    cycle = re.compile(r"cycle [\d,]+")  # it moves with the machine's calibration
    assert cycle.sub("", str(caught.value)) == cycle.sub("", report.text.strip())


def test_the_readmes_kernel_prints_what_it_shows():
    (kernel,), (shown,) = (blocks(ROOT / "README.md", language) for language in ("c", "text"))
    Path("rows.c").write_text(kernel.text, encoding="utf-8")
    words = ["run", str(ROOT / "examples/c/hello/host.c"), "--slave", "rows.c"]
    printed = CliRunner().invoke(APPS["swsim"], words).stdout.splitlines()
    assert set(shown.text.splitlines()) - set(printed) == {"..."}

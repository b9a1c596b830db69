"""Reading the manual's pages, and doing what their blocks say, at a small size."""

import argparse
import re
import runpy
import shlex
import sys
import tomllib
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import hpga.cli.app
import swsim.cli.app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
APPS = {"hpga": hpga.cli.app.app, "swsim": swsim.cli.app.app}
COMMANDS = {name: get_command(app) for name, app in APPS.items()}

# How the lines that are not run begin. Any other line that is not ours fails the test.
NOT_RUN = {
    "they install, or run these tests": ("make", "pip", "git", "python -m pip", "python -m venv"),
    "they change the shell": ("source", "cd", "set", "export"),
    "they need a cluster": ("module", "sbatch", "[ -f", "python -m mpi4py.bench"),
}
# These are taken off, and one process runs the rest. tests/hpga/test_mpi.py uses a real one.
LAUNCHERS = ("mpiexec", "srun")
# No flag goes higher than this.
MOST = {"--generations": 2, "--islands": 4, "--dim": 10, "--core-groups": 4, "--repeats": 2}
MOST["--max-evaluations"] = 1000
MOST["--population"] = 16  # One for each CPE of the small mesh.

_FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    lines_above: int

    @property
    def file_name(self):
        """A block that begins as `# mine.py` does is saved, for the blocks that follow."""
        named = re.match(r"(?:#|//) ([\w-]+\.\w+)\n", self.text)
        return named and named[1]


def blocks(page, language=None):
    text = page.read_text(encoding="utf-8")
    return [
        Block(match[1], match[2], text.count("\n", 0, match.start(2)))
        for match in _FENCED.finditer(text)
        if language in (None, match[1])
    ]


def prose(page):
    return _FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def find_command(words):
    """The command that `words` name, and the words left for it."""
    command, rest = COMMANDS[words[0]], words[1:]
    while rest and hasattr(command, "commands") and not rest[0].startswith("-"):
        command, rest = command.commands[rest[0]], rest[1:]
    return command, rest


def flags_of(command):
    return {flag for parameter in command.params for flag in parameter.opts} | {"--help"}


def follow(page):
    """Do what each block says, in order, in the current folder."""
    namespace = {"__name__": "__main__"}
    for block in blocks(page):
        if block.file_name:
            Path(block.file_name).write_text(block.text, encoding="utf-8")
        match block.language:
            case "python":
                # The padding makes a traceback point at the page's own line.
                exec(compile("\n" * block.lines_above + block.text, page, "exec"), namespace)
            case "toml" | "c" if block.file_name:
                users = (each for each in blocks(page) if each != block)
                is_used = any(block.file_name in each.text for each in users)
                assert is_used, f"no command uses {block.file_name}"
            case "toml":
                _run_toml(block.text)
            case "sh":
                for line in block.text.replace("\\\n", " ").splitlines():
                    _run_line(shlex.split(line, comments=True))
            case other:
                assert other in ("", "text", "json", "csv"), f"nothing runs a {other} block"


def check_experiment(script, arguments):
    """An experiment takes minutes, so it is stopped once it has accepted its arguments."""
    source = (ROOT / script).read_text(encoding="utf-8")
    if not arguments:
        compile(source, script, "exec")
        return
    assert re.search(r"argparse|\boptions\(", source), f"{script} takes no arguments"

    class Accepted(Exception):
        pass

    def parse_and_stop(parser, parse=argparse.ArgumentParser.parse_args):
        parse(parser)
        raise Accepted

    with mock.patch("argparse.ArgumentParser.parse_args", parse_and_stop), pytest.raises(Accepted):
        _run_script(ROOT / script, arguments)


def _run_script(path, arguments):
    with mock.patch.multiple(sys, argv=[str(path), *arguments], path=[str(path.parent), *sys.path]):
        runpy.run_path(str(path), run_name="__main__")


def _run_toml(text):
    """A block without a name is a machine file or a run file."""
    Path("block.toml").write_text(text, encoding="utf-8")
    is_machine = "extends" in tomllib.loads(text)
    _run_line(f"{'swsim machine show' if is_machine else 'hpga run'} block.toml".split())


def _run_line(words):
    words = ["python" if word == "python3" else word for word in words]
    if words and words[0] in LAUNCHERS:
        words = words[min(words.index(name) for name in (*APPS, "python") if name in words) :]
    if ">" in words:
        words = words[: words.index(">")]
    line = " ".join(words) + " "
    if not words or any(line.startswith(f"{s} ") for starts in NOT_RUN.values() for s in starts):
        return
    if line.startswith("python experiments/"):
        check_experiment(words[1], words[2:])
    elif words[0] == "python":
        _run_script(Path(words[1]), words[2:])
    else:
        assert words[0] in APPS, f"cannot run `{line}`: see NOT_RUN in tests/manual.py"
        small = _cut_down(words)
        # Drawing would take a third of the time. A report keeps its figures: it reads them back.
        with nullcontext() if "report" in words else mock.patch("matplotlib.figure.Figure.savefig"):
            done = CliRunner().invoke(APPS[words[0]], small[1:], catch_exceptions=False)
        # An exercise that nobody has done yet must fail its check.
        is_right = done.stdout.startswith("Not yet.") if "--check" in words else not done.exit_code
        assert is_right, f"{shlex.join(small)}\n{done.output}"


def _cut_down(words):
    small = [_capped(flag, word) for flag, word in zip(["", *words], words, strict=False)]
    command, rest = find_command(words)
    given = command.make_context("", list(rest), resilient_parsing=True).params
    line = " ".join(words)
    defaults = ["--generations"]
    # Another problem, or a run file, may need its own sizes.
    if not given.get("file") and (given.get("problem") or "cec2013").startswith("cec2013"):
        defaults += ["--dim"] if command.name == "scaling" else ["--dim", "--islands"]
    for flag in defaults:
        if flag in flags_of(command) and not re.search(rf"{flag}\b|\b{flag[2:]}=", line):
            small += [flag, str(MOST[flag])]
    # The examples run on a mesh of any shape, and the widest neighbourhood fits in 4 x 4.
    is_example = " examples/" in line
    if "--set" in flags_of(command) and (words[0] == "hpga" or is_example) and "mesh." not in line:
        side = 2 if is_example or command.name == "sensitivity" else 4
        small += ["--set", f"machine.mesh.rows={side}", "--set", f"machine.mesh.cols={side}"]
    if command.name.startswith("balance-"):
        small += ["--set", f"ga.generations={MOST['--generations']}"]
    if command.name == "validate" and not given["series"]:
        small.append("regbus_latency")
    return small


def _capped(flag, value):
    if flag not in MOST:
        return value
    return ",".join(dict.fromkeys(str(min(int(n), MOST[flag])) for n in value.split(",")))

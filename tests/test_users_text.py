"""Users' text stays text: in plots, in the terminal, and in the commands that we print."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import matplotlib
import pytest
from matplotlib.text import Text
from typer.testing import CliRunner

import hpga
import swsim
from commands import command, program
from helpers import FOUR_CPES
from hpga.cli.app import app as hpga_app
from swkit.output.printing import printable, shell_path
from swsim.cli.app import app as swsim_app
from swsim.cli.lesson import _typed

MATHS = "a$^$b"
ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b31m"
PROGRAM = """
async def main(mpe, name="plain", fails=False):
    with mpe.phase(name):
        await mpe.compute(ops=__import__("swsim").Ops(flops=9))  # \x1b[2J
    if fails:
        raise ValueError(name)
"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoked(name, *words):
    done = CliRunner().invoke({"swsim": swsim_app, "hpga": hpga_app}[name], words)
    assert done.exit_code == 0, done.output or done.exception
    return done


def output_of(name, *words):
    return invoked(name, *words).stdout


@pytest.fixture
def drawn(monkeypatch):
    """Each text that reaches a saved plot, and whether as mathematics, for a user of TeX."""
    texts, draw = set(), Text.draw

    def spy(text, renderer):
        if text.get_visible() and text.get_text():
            assert not text.get_usetex()
            texts.add((text.get_text(), text.get_parse_math()))
        draw(text, renderer)

    monkeypatch.setattr(Text, "draw", spy)
    with matplotlib.rc_context({"text.usetex": True, "axes.formatter.use_mathtext": True}):
        before = rc_text()
        yield texts
        assert rc_text() == before
    assert texts
    for text, is_maths in texts:
        if "$" in text:
            assert is_maths == text.startswith(r"$\mathdefault"), text


def rc_text():
    return dict(matplotlib.rcParams.find_all(r"^(text|axes)\."))


def test_ticks_hold_no_bytes_that_a_font_lacks(drawn):
    Path("program.py").write_text(PROGRAM)
    swsim.sweep("program.py", vary={"program.name": ["a\udcff", "b\x1b"]}, out="sweep")
    assert {("a?", False), (r"b\x1b", False)} <= drawn


@pytest.mark.thorough
def test_the_plots_of_studies(drawn):
    Path(f"{MATHS}.py").write_text(PROGRAM)
    vary = "--vary", f"program.name={MATHS},_hidden", "--vary", "mpe.flop_cycles=1,2"
    output_of("swsim", "sweep", f"{MATHS}.py", *vary, "--out", "sweep")
    assert {(MATHS, False), ("_hidden, 1", False), ("_hidden", False)} <= drawn
    drawn.clear()
    output_of("swsim", "sensitivity", f"{MATHS}.py", "--out", "sensitivity")
    assert any(MATHS in text for text, _ in drawn)


def test_the_plot_of_a_validation(drawn):
    Path(f"{MATHS}.toml").write_text('extends = "sw26010"')
    output_of("swsim", "validate", "regbus_latency", "--machine", f"{MATHS}.toml", "--out", "out")
    assert any(MATHS in text for text, _ in drawn)


@pytest.mark.thorough
def test_the_plots_of_an_objective(drawn):
    Path(f"{MATHS}.py").write_text("def f(x):\n    return 1 + float(x @ x)\n")
    run = f"--problem={MATHS}.py:f --bounds=-9:9 --dim=2 --generations=3".split()
    run += ["--machine", FOUR_CPES]
    output_of("hpga", "run", *run, "--out", "run")
    hpga.report("run").to("html")
    output_of("hpga", "scaling", *run, "--core-groups", "1,2", "--out", "scale")
    assert sum(MATHS in text for text, _ in drawn) == 2
    assert any("10^{" in text for text, _ in drawn)


@pytest.mark.thorough
def test_a_gantt_chart(drawn):
    servers = Path(__file__).parent.parent / "examples" / "balancing" / "servers.toml"
    output_of("hpga", "balance-shots", str(servers), "--out", "out")


def test_printable_text_has_no_controls_and_keeps_the_rest():
    assert printable("é 神威\\\t\n\x1b[0m\r\x9b\x7f") == "é 神威\\\t\n\\x1b[0m\\x0d\\x9b\\x7f"


def test_no_escape_reaches_the_terminal_and_json_keeps_them():
    file, out = "p\x1b[2J.py", "out\x1b[2J"
    Path(file).write_text(PROGRAM.replace('"plain"', repr(ESCAPES + "[/bold]")))
    commands = [
        ("run", file, "--trace", "--out", out),
        ("run", file, "--out", "other"),
        ("view", out),
        ("compare", out, "other"),
        *(("report", out, "--format", form) for form in ("html", "md", "csv", "latex")),
        ("sweep", file, "--vary", "program.fails=false,true"),
        *(("compare", out, "other", "--format", form) for form in ("md", "csv", "latex")),
    ]
    for words in commands:
        output = invoked("swsim", *words).output
        assert "x1b" in output, words
        assert not set(output) & set("\x1b\x07\x9b"), words
    assert (
        ESCAPES + "[/bold]"
        in json.loads(Path(out, "result.json").read_bytes())["cycles"]["by_phase"]
    )
    printed = json.loads(output_of("swsim", "run", file, "--json"))
    assert ESCAPES + "[/bold]" in printed["cycles"]["by_phase"]


def test_a_fault_is_escaped_and_what_the_program_prints_is_not():
    Path("p.py").write_text(
        f"async def main(mpe):\n    print({ESCAPES!r})\n    raise ValueError({ESCAPES!r})\n"
    )
    done = command("swsim", "run", "p.py", status=3, encoding="utf-8")
    assert done.stdout == ESCAPES + "\n"
    assert r"ValueError: \x1b]0;title\x07" in done.stderr


def in_a_shell(line):
    path = os.pathsep.join([str(Path(program("swsim")).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path}
    return subprocess.run(["sh", "-c", line], env=env, check=True, capture_output=True).stdout


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["-dash", '--it\'s a "$name"'])
def test_the_printed_command_repeats_a_program(name):
    Path(f"{name}.py").write_text(PROGRAM)
    Path(f"{name}.toml").write_text('extends = "sw26010"\nmpe.flop_cycles = 7')
    given = "--machine", f"./{name}.toml", "--set", f"program.name={json.dumps(name)}"
    first = json.loads(output_of("swsim", "run", f"./{name}.py", *given, "--out", "o", "--json"))
    assert name in first["cycles"]["by_phase"]
    assert json.loads(in_a_shell(f"{swsim.report('o').command} --json")) == first


@pytest.mark.thorough
def test_the_printed_commands_repeat_and_resume_an_evolution():
    name = "-it's"
    Path(f"{name}.py").write_text("def f(x):\n    return float(x @ x)\n")
    run = f"--problem=./{name}.py:f --bounds=-9:-1 --dim=2 --generations=3".split()
    run += [
        "--set",
        "machine.mesh.rows=2",
        "--set",
        "machine.mesh.cols=2",
        "--out",
        f"./{name}",
        "--json",
    ]
    first = output_of("hpga", "run", *run)
    line = hpga.report(name).command
    assert json.loads(in_a_shell(f"{line} --json"))["best"] == json.loads(first)["best"]
    Path(name, "result.json").unlink()
    with pytest.raises(swsim.InputError) as caught:
        hpga.report(name)
    output_of(*shlex.split(str(caught.value).split("Finish it with: ")[1]))
    assert Path(name, "result.json").exists()


@pytest.mark.parametrize("typed", [shell_path, _typed])
@pytest.mark.parametrize("name", ["-x", "a b", "it's", 'a"b', "$HOME", "a;b", "(神威)"])
def test_a_path_in_advice_reaches_the_command_whole(typed, name):
    Path(name).write_text("found")
    assert in_a_shell(f"cat {typed(Path(name))}") == b"found"

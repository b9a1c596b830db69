"""`swsim run` and `swsim view` on C."""

import json
import re
from pathlib import Path

import pytest

import swsim
from c_folder import RING, TWICE, among_programs, edit, twice  # noqa: F401
from commands import command
from swkit.output import compile_notice
from swsim.cli.programs import take_program


@pytest.mark.thorough
def test_the_summary_follows_the_programs_own_output():
    flags = ["-DN=4", "-D", "PENDING", "-D", "ROUNDS=9", "-DSTATUS=5", "--set", "program.N=8"]
    text = command("swsim", "run", *TWICE, *flags, "--", "a b", "--json", "").stdout
    assert text.startswith("N=8 wrong=0 [a b] [--json] []\n\nhost.c slave.c on 1 core group")
    assert re.search(r"Exit status +5: the program reports a failure", text)
    assert re.search(r"Spawns of .*\ntwice +[\d,]+ +9 ", text)
    assert re.search(r"slave.c:13 +[\d.]+% +dma_wait +while \(reply != 1\);", text)
    assert re.search(r"slave.c:20: warning: .*pending \(576 times, first on CPE 0 at cycle", text)


@pytest.mark.thorough
def test_json_is_alone_on_standard_output_and_loads_again():
    Path("headers").mkdir()
    Path("sizes.h").rename("headers/sizes.h")
    flags = ["-Iheaders", "-I", "/usr/include", "-DPENDING", "-DROUNDS=3", "--spawns", "2"]
    done = command("swsim", "run", "host.c", "--slave", "slave.c", *flags, "--json", "--out", "o")
    result = json.loads(done.stdout)
    assert (result["exit_status"], len(result["spawns"])) == (None, 2)
    assert "slave.c:20: warning: " in done.stderr
    assert json.loads(swsim.load("o").to_json()) == result


@pytest.mark.thorough
def test_a_compile_error_is_bad_input_and_a_fault_is_the_programs():
    edit("slave.c", "mine[i] *= 2;", "mine[i] *= TWO;")
    assert "slave.c:18" in command("swsim", "run", *TWICE, status=2).stderr
    done = command("swsim", "run", *RING, "-DSTUCK", status=3)
    assert "mesh_slave.c:18: token = simd_getr(token);" in done.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"program": Path("a.py"), "define": ["N=1"]}, "-D is for a C program, and a.py is not"),
        ({"program": Path("a.py"), "slave": ["slave.c"]}, "--slave is for a C program"),
        ({"program": Path("a.py"), "arguments": ["1"]}, "what follows -- is for a C program"),
        ({"program": Path("a.out"), "arguments": ["1"]}, "a.out: there is no such file"),
        ({"slave": ["slave.c"]}, "name a program"),
        ({"host": ["host.c"], "define": ["2N=1"]}, "'2N' is not the name of a macro"),
        ({"host": ["host.c"], "spawns": "0"}, "spawns"),
    ],
)
def test_a_bad_choice_of_program_is_named(flags, message):
    Path("a.py").touch()
    with pytest.raises(swsim.InputError, match=message):
        take_program(flags)


def test_a_stray_word_gets_advice():
    assert "need --host or --slave" in command("swsim", "run", "host.c", "slave.c", status=2).stderr


def test_a_python_program_may_still_follow_the_dashes():
    assert take_program({"arguments": ["-odd.py"]}) == Path("-odd.py")


def test_only_a_macro_that_was_defined_can_be_set(capsys):
    with pytest.raises(swsim.InputError, match="as in -D N=1"):
        swsim.run(twice(), set={"program.N": 2})
    assert swsim.run(twice(define={"STATUS": 0}), set={"program.STATUS": True}).exit_status == 1


@pytest.mark.thorough
def test_the_view_of_c_is_saved_beside_its_first_file():
    assert "mesh_host.view.html" in command("swsim", "view", *RING).stderr
    assert "vmad SUM, SUM" in Path("mesh_host.view.html").read_text()


def test_compilation_is_announced_once_and_only_for_the_modules_named(monkeypatch):
    from swkit.compiling import numba

    def double(x):
        return 2 * x

    monkeypatch.setattr(compile_notice, "_pending_notices", ["wait"])
    said = []
    with compile_notice.announcing_compilation(said.append, within="swsim."):
        numba.njit(double)(1)
        assert said == []
        double.__module__ = "swsim.isa"
        numba.njit(double)(1)
        numba.njit(double)(1.0)
    assert said == ["wait"]

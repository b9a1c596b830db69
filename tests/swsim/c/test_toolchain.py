"""`swsim cc`, and the stand-ins of `swsim env`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import swsim
from c_folder import among_programs, edit, twice  # noqa: F401
from commands import command, finished
from swsim.cli.toolchain.cc_flags import read_flags
from swsim.cli.toolchain.launching import launch
from swsim.cli.toolchain.stand_ins import act_as
from swsim.runtime.athread import program

MAKEFILE = """
CC = sw5cc.old
run: twice
\tbsub -I -b -q q_sw_expr -n 1 -cgsp 64 -host_stack0 256 -sw3runarg "-a 1" -o log ./twice one
\t./twice two
twice: host.o libkernel.a
\tmpicc -hybrid host.o -L. -lkernel -lm_slave -allshare -o $@
libkernel.a: slave.o
\tswar rcs $@ $^
host.o: host.c
\tmpicc -O3 -msimd -OPT:IEEE_arith=1 -I/usr/sw-mpp/mpi2/include -I/usr/include -c $<
slave.o: slave.c
\t$(CC) -c $< -o $@
"""


def needs(*tools):
    return pytest.mark.skipif(not all(map(shutil.which, tools)), reason=f"needs {tools}")


def cc(line, tool="sw5cc"):
    act_as(tool, line.split())


def run_host(source, flags=""):
    Path("main.c").write_text(source)
    cc(f"main.c {flags}")
    return swsim.run("a.out").exit_status


@pytest.mark.slow
@needs("make", "ar")
def test_an_untouched_makefile_builds_and_runs_with_no_swsim_on_the_path():
    Path("Makefile").write_text(MAKEFILE)
    options = ["--set", "machine.mesh.rows=2", "--out", "out", "--trace"]
    variables = os.environ | {"PATH": str(Path(shutil.which("make")).parent) + ":" + os.defpath}
    done = command("swsim", "env", *options, "make", "-s", env=variables)
    assert done.stdout == "N=16 wrong=0 [one]\nN=16 wrong=0 [two]\n"
    assert Path("log").read_text() == "N=16 wrong=0 [one]\n"
    assert done.stderr.count("Exit status") == 2
    notes = {line for line in done.stderr.splitlines() if "note" in line}
    assert notes == {"bsub: note: -cgsp 64 has no effect: a core group has its 16 CPEs"}
    first, second = swsim.load("out"), swsim.load("out/2")
    assert (first.settings.c.arguments, second.settings.c.arguments) == (["one"], ["two"])
    assert second.settings.machine.mesh.rows == 2
    assert second.critical_path.length == second.cycles.total
    again = command("swsim", "env", "--out", "out", "touch", "ran", status=2)
    assert "already holds" in again.stderr
    assert not Path("ran").exists()


@pytest.mark.slow
def test_env_passes_on_the_status_and_its_limits():
    command("swsim", "cc", "-host", "-DSTATUS=7", "-c", "host.c")
    cc("-hybrid host.o -slave slave.c")
    command("swsim", "env", "mpirun", "-np", "1", "a.out", status=7)
    command("swsim", "env", "--max-cycles", "1000", "bsub", "a.out", status=3)
    assert "stopped after 1 spawn" in command("swsim", "env", "--spawns=1", "bsub", "a.out").stderr
    assert "cannot run nothing" in command("swsim", "env", "nothing", status=2).stderr


@pytest.mark.thorough
def test_compiling_does_not_load_numba():
    script = "from swsim.cli.toolchain import __main__ as m; import sys; "
    script += "m.act_as('sw5cc', ['-slave', '-c', 'slave.c']); print('numba' in sys.modules)"
    assert finished([sys.executable, "-c", script]).stdout == "False\n"


@pytest.mark.thorough
@pytest.mark.parametrize("listing", ["again.S", "again.s"])
def test_a_listing_assembles_again_to_the_same_cycles(listing, capsys):
    cc("-slave -S slave.c")
    cc("-slave -S slave.c -o -")
    assert capsys.readouterr().out == Path("slave.s").read_text()
    Path("slave.s").rename(listing)
    cc(f"-slave -c {listing}")
    cc("-hybrid host.c again.o")
    assert swsim.run("a.out").spawns == swsim.run(twice()).spawns


def test_the_flag_decides_the_side():
    cc("-c host.c slave.c")
    with pytest.raises(swsim.InputError, match=r"host\.c does, but was compiled for the CPEs"):
        cc("-hybrid host.o slave.o")
    cc("-c host.c", "mpicc")
    cc("host.o slave.o", "mpif90")
    assert os.access("a.out", os.X_OK)
    assert swsim.run("a.out").exit_status == 0
    with pytest.raises(swsim.InputError, match="compiled already"):
        swsim.run(swsim.CProgram("a.out", define={"N": 2}))


def test_errors_come_at_their_own_step_and_write_nothing():
    edit("chain.S", "subl", "sbul")
    with pytest.raises(swsim.InputError, match=r"chain\.S:9: .*sbul"):
        cc("-slave -c chain.S")
    with pytest.raises(swsim.InputError, match=r"host\.c:13: no file for the CPEs defines twice"):
        cc("-hybrid host.c")
    assert not {"chain.o", "a.out"} & {path.name for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("tool", "line", "message"),
    [
        ("sw5CC", "-host -c a.cpp", r"a\.cpp:1: C\+\+ is not supported"),
        ("mpif90", "-c a.f90", r"a\.f90:1: Fortran is not supported"),
        ("swacc", "host.c", "OpenACC is not supported"),
        ("sw5cc", "-c host.c slave.c -o x.o", "-o names one file"),
        ("sw5cc", "-c slave.c -o slave.c", "both an input and the output"),
        ("sw5cc", "-host -slave -c slave.c", "not both"),
        ("sw5cc", "-c slave.c -o", "-o needs a value"),
        ("sw5cc", "-std=c++11 -c slave.c", r"-std=c\+\+11 is not supported"),
        ("sw5cc", "-hybrid gone.o", r"gone\.o: no such file"),
        ("sw5cc", "-O2", "no files"),
        ("bsub", "-I -n 1", "needs a program"),
        ("bsub", "-n 1 host.c", "did not link it"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(tool, line, message):
    before = Path("slave.c").read_text()
    with pytest.raises(swsim.InputError, match=message):
        cc(line, tool)
    assert Path("slave.c").read_text() == before


def test_only_flags_that_might_matter_get_a_note():
    quiet = "-msimd -g -Wall -Werror -OPT:IEEE_arith=1 -allshare -fPIC -Wl,-z,muldefs -cpp -static"
    assert read_flags(quiet.split()).notices == []
    notes = read_flags(["-fopenmp", "-fzany", "-Wl,--defsym=a=1"]).notices
    assert all(a in b for a, b in zip(["OpenMP", "-fzany", "--defsym=a=1"], notes, strict=True))


@pytest.mark.parametrize(
    ("expression", "flags", "plain", "changed"),
    [
        ("(char)200 > 0", "-funsigned-char", 0, 1),
        ("__STDC_VERSION__ / 100 % 100", "-std=c11", 99, 11),
        ("sizeof(enum { A })", "-fshort-enums", 4, 1),
        ("X", "-D X=2 -UX -DX=3", 1, 3),
        ("X + 1", "-include x.h", 2, 6),
    ],
)
def test_a_flag_changes_the_meaning(expression, flags, plain, changed):
    Path("x.h").write_text("#define X 5\n")
    source = f"#ifndef X\n#define X 1\n#endif\nint main() {{ return {expression}; }}"
    assert (run_host(source), run_host(source, flags)) == (plain, changed)


@pytest.mark.parametrize("flags", ["-O0", "-O1 -fno-inline", "-Ofast -funroll-loops -fwrapv -ansi"])
def test_every_level_gives_the_right_answer(flags):
    cc(f"-slave -c slave.c {flags} -std=c99")
    cc(f"-host host.c slave.o {flags}")
    assert swsim.run("a.out").exit_status == 0


def test_muldefs_takes_the_first_definition():
    Path("b.c").write_text("int f() { return 2; }")
    source = "__attribute__((noinline)) int f() { return 1; } int main() { return f(); }"
    with pytest.raises(swsim.InputError, match="f is defined twice"):
        run_host(source, "b.c")
    assert run_host(source, "b.c -Wl,-zmuldefs") == 1


@needs("ar")
def test_an_archive_gives_only_the_members_that_are_needed(capsys):
    members = {"g": "int g = 4;", "f": "extern int g; int f() { return g; }"}
    members["a_member_with_a_long_name"] = "int main() { return undefined(); }"
    for name, source in members.items():
        Path(f"{name}.c").write_text(source)
        cc(f"-host -c {name}.c")
    subprocess.run(["ar", "rcs", "libmine.a", *(f"{name}.o" for name in members)], check=True)
    assert run_host("int main() { return f(); }", "-L nowhere -L . -lmine -lm -lgone") == 4
    assert capsys.readouterr().err.count("note: -l") == 1


def test_preprocessing_and_rules_for_make(capsys):
    cc("-slave -E -P -DN=77 slave.c")
    assert "mine[77]" in capsys.readouterr().out
    cc("-host -MM host.c")
    assert capsys.readouterr().out == "host.o: host.c \\\n sizes.h\n"
    cc("-slave -M slave.c")
    assert "slave.h" in capsys.readouterr().out
    cc("-slave -c slave.c -o k.o -MMD -MP")
    assert Path("k.d").read_text() == "k.o: slave.c \\\n sizes.h\nsizes.h:\n"
    cc("-slave -c slave.c -Wp,-MMD,rule -MT all")
    assert Path("rule").read_text().startswith("all: slave.c")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("flags", "groups"),
    [("-n 2", [0, 1]), ("-n2 -np 1", [0, 4]), ("-N 2 -np 2", [0, 1, 4, 5]), ("-N 2 -n 2", [0, 4])],
)
def test_bsub_places_the_ranks(flags, groups, monkeypatch):
    cc("-slave -c slave.c")
    cc("host.c slave.o")
    monkeypatch.setenv("SWSIM_ENV", '{"out": "out", "scratch": "."}')
    assert launch("bsub", [*flags.split(), "./a.out"]) == 0
    assert sorted(spawn.core_group for spawn in swsim.load("out").spawns) == groups


def test_bsub_says_what_it_does_not_do(capsys):
    run_host("int main() { return 0; }")
    launch("bsub", ["-cgsp", "8", "-odd", "3", "-allmaster", "-switch", "a.out"])
    notes = [line for line in capsys.readouterr().err.splitlines() if "note" in line]
    flags = ["-odd 3", "-allmaster", "-switch", "-cgsp 8"]
    assert all(f"note: {flag} " in note for flag, note in zip(flags, notes, strict=True))


def test_an_installed_packages_headers_are_found_and_the_systems_are_not(tmp_path, monkeypatch):
    monkeypatch.setattr(program, "_HOST_HEADERS", (tmp_path,))
    (package := tmp_path / "package").mkdir()
    (tmp_path / "stdio.h").touch()
    assert program.include_flags([str(tmp_path), str(package)]) == [f"-I{package}"]

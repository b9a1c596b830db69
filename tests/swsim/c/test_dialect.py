"""C as it is written for sw5cc: old habits, vectors, inline assembly, and what is refused."""

from pathlib import Path

import pytest

import swsim
from swsim.cli.toolchain.compiling import compile_and_link
from swsim.isa.source import CompileError
from swsim.records.faults import BadCall

PROGRAMS = Path(__file__).parent / "dialect_programs"
SPAWNER = "#include <athread.h>\nint main() { athread_spawn(kernel, 0); athread_join(); }\n"


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["habits", "vectors", "assembly"])
def test_every_check_of_a_program_holds_on_both_sides(name, capsys):
    source = PROGRAMS / f"{name}.c"
    swsim.run(swsim.CProgram([PROGRAMS / "host.c", source], source))
    count = source.read_text().count("CHECK(") + source.read_text().count("LANES(")
    assert capsys.readouterr().out == f"{count} checks\n" * 2


def test_private_variables_locks_and_buses(capsys):
    swsim.run(swsim.CProgram(PROGRAMS / "sharing_host.c", PROGRAMS / "sharing_slave.c"))
    assert capsys.readouterr().out.split() == ["64", "2016", "1126", "8", "128", "2", "3", "7"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("long double f(long double x) { return x * x; }", "long double is not supported"),
        ("int f(int a) { int g(int b) { return a + b; } return g(1); }", "a nested function"),
        ("int f() { return g(); } double g() { return 1; }", "conflicting types for 'g'"),
        ("void f() { static void *p[] = {&&a, &&b}; a: g(); b: goto *p[g()]; }", "label"),
        ("void f() { void *p[] = {&&a, &&b}; a: g(); b: goto *p[g()]; }", "label"),
        ("__attribute__((constructor)) void f() { g(); }", "constructor"),
        ('void f() { asm volatile("vfoo $1, $2"); }', "the instruction vfoo is not supported"),
        ('register long r asm("$9"); long f() { return r; }', "register"),
        ("#include <iostream>", r"C\+\+ is not supported"),
        ("template <class T> T f(T a) { return a; }", r"C\+\+ is not supported"),
        ("      subroutine f(a)\n      end", "Fortran is not supported"),
    ],
)
def test_what_is_not_supported_is_refused_by_name_and_line(tmp_path, source, words):
    (tmp_path / "slave.c").write_text(f"/* one */\n\n{source}\n")
    with pytest.raises(CompileError, match=rf"slave\.c:3:.*{words}"):
        compile_and_link("sw5cc", ["-slave", "-c", str(tmp_path / "slave.c"), "-o", "/dev/null"])


def test_sources_as_windows_saves_them_in_a_chinese_folder(tmp_path, capsys):
    (folder := tmp_path / "从核 程序").mkdir()
    comment = "/* 初始化 */ // 中文注释\r\n".encode("gbk")
    (folder / "主核.c").write_bytes(b"\xef\xbb\xbf" + SPAWNER.replace("\n", "\r\n").encode())
    (folder / "头 文件.h").write_bytes(comment + b"#define TWICE(x) \\\r\n (2 * (x))\r\n")
    (folder / "加.S").write_bytes(comment + b".globl add\r\nadd: addl $16, $17, $0\r\nret\r\n")
    kernel = """#include <slave.h>
        #include "头 文件.h"
        void kernel() {
            floatv4 f = 1.5;
            doublev4 d = strlen("é") ? f : f;
        #pragma omp parallel for
            for (int i = _MYID; i < 1; i++) printf("%d %g", add(TWICE(2), 3), d[3]);
        }"""
    (folder / "从核.c").write_bytes(comment + kernel.replace("\n", "\r\n").encode())
    swsim.run(swsim.CProgram(folder / "主核.c", [folder / "从核.c", folder / "加.S"]))
    printed = capsys.readouterr()
    assert printed.out == "7 1.5"
    assert "从核.c:7: note: OpenMP is not supported" in printed.err


def test_objects_are_merged_and_functions_wrapped(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("a.c").write_text('int main() { printf("twice %d", twice(4)); }')
    Path("b.c").write_text("int twice(int x) { return 2 * x; }")
    Path("c.c").write_text("int __wrap_twice(int x) { return __real_twice(x) + 1; }")
    compile_and_link("sw5cc", ["-host", "-c", "a.c", "b.c"])
    compile_and_link("sw5ld", ["-r", "a.o", "b.o", "-o", "both.o"])
    compile_and_link("sw5cc", ["-hybrid", "both.o", "c.c", "-Wl,-wrap,twice"])
    swsim.run(swsim.CProgram("a.out"))
    assert capsys.readouterr().out == "twice 9"


def test_data_above_the_working_folder_is_named_as_the_cause_of_a_null_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.c").write_text('#include <stdio.h>\nmain() { return getc(fopen("../data", "r")); }')
    with pytest.raises(BadCall, match=r"'\.\./data' was refused"):
        swsim.run(swsim.CProgram("a.c"))


def test_a_vector_of_a_named_array_is_one_access_which_traps_unless_aligned(tmp_path):
    (source := tmp_path / "pick.c").write_text(
        "#include <slave.h>\n__thread_local double x[16];\n"
        "void plain(int i) { doublev4 v; simd_load(v, &x[i]); simd_store(v + v, x + 8); }\n"
        "void loose(int i) { doublev4 v; simd_loadu(v, &x[i]); simd_store(v + v, x + 8); }\n"
    )
    routines = swsim.compile(source)

    async def kernel(cpe):
        cycles = []
        for routine in (routines.plain, routines.loose):
            for first in (4, 5):
                start = cpe.now
                await cpe.call(routine, first)
                cycles.append(cpe.now - start)
        return cycles

    plain, trapped, *loose = swsim.run(kernel, set={"mesh.rows": 1, "mesh.cols": 1}).value[0]
    assert trapped == plain + 1000
    assert plain <= loose[0] == loose[1] <= plain + 1

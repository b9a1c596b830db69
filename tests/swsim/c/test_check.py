"""`swsim check`, on C."""

import importlib
from pathlib import Path

import pytest

import swsim

ROOT = Path(__file__).parents[3]
HOST = """
#include <athread.h>
#include <stdio.h>
extern SLAVE_FUN(kernel)();
long data[4][8], out[4][8];
int main(void) {
    for (int i = 0; i < 32; i++) data[i / 8][i %% 8] = i + 1;
    athread_init();
    athread_spawn(kernel, 0);
    %s
    for (int i = 0; i < 4; i++) printf("%%ld\\n", out[i][0]);
    return 0;
}
"""
SLAVE = """
#include <slave.h>
#include <stdio.h>
extern long data[4][8], out[4][8];
__thread_local volatile int reply, other;
__thread_local long a[8], b[8];
#define GET(to, word) athread_get(PE_MODE, data[_MYID], to, 64, &word, 0, 0, 0)
#define PUT(from, word) athread_put(PE_MODE, from, out[_MYID], 64, &word, 0, 0)
#define DAWDLE for (volatile int i = 0; i < 2000; i++) {}
#define FENCE __asm__ volatile("" ::: "memory")
void kernel(void) { %s }
"""
SUM = """
    int256 p = _COL;
    if (_COL) { simd_putr(p, 0); return; }
    long s = 0;
    for (int n = 1; n < 4; n++) { __asm__ volatile("getr %%0%s" : "=r"(p)); s = %d * s + p[0]; }
    out[0][0] = s;
"""
SHIFT = """
    int256 p = _COL;
    for (int way = 1; way > -2; way -= 2) {
        for (int n = 0; n < 75; n++) {
            if (_COL + way >= 0 && _COL + way < 4) simd_putr(p, _COL + way);
            if (_COL - way >= 0 && _COL - way < 4) p = simd_getr(p);
        }
        %s
    }
"""


@pytest.fixture
def check(tmp_path):
    def checked(kernel, main="athread_join();", **options):
        (tmp_path / "host.c").write_text(HOST % main)
        (tmp_path / "slave.c").write_text(SLAVE % kernel)
        program = swsim.CProgram(tmp_path / "host.c", tmp_path / "slave.c")
        return swsim.check(program, set={"mesh.rows": 1, "mesh.cols": 4}, tries=8, **options)

    return checked


SEND = "FENCE; PUT(a, other); while (!other) {}"
CASES = {
    "a plain wait": (f"GET(a, reply); while (reply != 1) {{}} {SEND}", "proved"),
    "a wait for the first of two": (
        f"GET(a, reply); GET(b, reply); while (reply < 1) {{}} a[0]++; {SEND}",
        "proved",
    ),
    "a wait that a second transfer can spoil": (
        f"GET(a, reply); GET(b, reply); while (reply != 1) {{}} {SEND}",
        "deadlock",
    ),
    "a wait for the wrong one": (
        "GET(b, reply); GET(a, reply); DAWDLE while (reply < 1) {} FENCE; out[_MYID][0] = a[0];"
        "while (reply < 2) {}",
        "differs",
    ),
    "a reply word that is cleared too soon": (
        "GET(a, reply); DAWDLE reply = 0; GET(b, reply); while (reply < 1) {} FENCE;"
        "out[_MYID][0] = b[0];",
        "differs",
    ),
    "a put that nobody waits for": ("a[0] = 7; PUT(a, reply); DAWDLE", "differs"),
    "a wait with a nop in it": (
        f'GET(a, reply); do __asm__ volatile("nop"); while (reply < 1); {SEND}',
        "proved",
    ),
    "a reply word that is cleared too late": (
        "GET(a, reply); reply = 0; while (!reply) {}",
        "deadlock",
    ),
    "a buffer that printf reads too soon": (
        'GET(a, reply); DAWDLE printf("%s", (char *)a); while (!reply) {}',
        "differs",
    ),
    "a buffer that sprintf writes too soon": (
        'PUT(a, reply); DAWDLE sprintf((char *)a, "%d", _MYID); while (!reply) {}',
        "differs",
    ),
    "a poll": (
        "GET(a, reply); long n = 0; while (!reply) n++; out[_MYID][0] = n;",
        "differs",
    ),
    "the cycle counter": ("if (__swsim_cycles() < 5) out[0][0] = 1;", "unknown"),
    "a shift": (SHIFT % "", "deadlock"),
    "a shift with barriers": (SHIFT % "athread_syn(ARRAY_SCOPE, 0xffff);", "proved"),
    "a sum in any order": (SUM % ("", 1), "unknown"),
    "a sum that says so": (SUM % (" !any_order", 1), "proved"),
    "digits that say so too": (SUM % (" !any_order", 10), "differs"),
    "stores to one word": ("out[0][0] = _MYID;", "differs"),
}


@pytest.mark.thorough
@pytest.mark.parametrize(("kernel", "verdict"), CASES.values(), ids=CASES)
def test_the_verdict(check, kernel, verdict):
    found = check(kernel)
    assert found.verdict == verdict, found.reason


@pytest.mark.thorough
def test_the_mpes_own_accesses_count_while_a_kernel_runs(check, tmp_path):
    kernel, dawdle = "out[_MYID][0] = 5;", "for (volatile int i = 0; i < 900; i++) {}"
    assert check(kernel, f"{dawdle} out[0][1] = 1; athread_join();").verdict == "proved"
    main = f'{dawdle} printf("%ld\\n", *(volatile long *)out); athread_join();'
    found = check(kernel, main, out=tmp_path / "out")
    assert found.verdict == "differs"
    assert {Path(x.file).name for x in (found.races[0].first, found.races[0].second)} == {
        "host.c",
        "slave.c",
    }
    assert (tmp_path / "out" / "view.html").exists()


def test_a_file_on_a_cpe_is_no_proof(check, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kernel = 'fprintf((FILE *)data[0][0], "%d", _MYID);'
    main = 'athread_join(); data[0][0] = (long)fopen("log", "w"); athread_spawn(kernel, 0);'
    found = check(f"if (data[0][0] > 1) {kernel}", main + "athread_join();")
    assert found.verdict == "unknown"
    assert "a CPE uses a file" in found.reason


RANKS = """
#include <mpi.h>
#include <stdio.h>
volatile int x[9000], y[9000];
#define SEND(how, at, n, ...) how((void *)at, n, MPI_INT, !me, 0, MPI_COMM_WORLD, ##__VA_ARGS__)
int main(int argc, char **argv) {
    int me;
    MPI_Request a, b;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    %s
    MPI_Finalize();
}
"""
BOTH = "SEND(MPI_Irecv, y, 4, &a); SEND(MPI_Isend, x, 4, &b); %s MPI_Wait(&a, 0); MPI_Wait(&b, 0);"
OF_MPI = {
    "other bytes, and reads of a send": (BOTH % "y[4] = x[3]; x[4] = 1;" + "x[0] = y[0];", None),
    "a pending receive is read": (BOTH % "x[5] = y[3];", "1 race"),
    "a pending send is written": (BOTH % "x[3] = 1;", "1 race"),
    "small sends cross": ("SEND(MPI_Send, x, 4); SEND(MPI_Recv, y, 4, 0);", None),
    "large sends cross": ("SEND(MPI_Send, x, 9000); SEND(MPI_Recv, y, 9000, 0);", "MPI_Send waits"),
    "after their receives": (
        "SEND(MPI_Irecv, y, 9000, &a); SEND(MPI_Send, x, 9000); MPI_Wait(&a, 0);",
        None,
    ),
    "each has a file": ('fclose(fopen(me ? "a" : "b", "w")); fclose(fopen("host.c", "r"));', None),
    "both have one file": ('fopen("a", me ? "r" : "w");', "writes a file that another uses"),
}


@pytest.mark.parametrize(("body", "doubt"), OF_MPI.values(), ids=OF_MPI)
def test_ranks(body, doubt, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("host.c").write_text(RANKS % body)
    found = swsim.check(swsim.CProgram("host.c"), core_groups=2, tries=2)
    assert found.verdict == ("unknown" if doubt else "proved")
    assert (doubt or "No timing") in found.reason


@pytest.mark.thorough
def test_waiting_for_one_cpe_orders_only_that_one(check):
    main = "athread_wait(0); out[%d][0]++; athread_join();"
    assert check("out[_MYID][0] = 5;", main % 0).verdict == "proved"
    assert check("out[_MYID][0] = 5;", main % 1).verdict == "differs"


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "sizes"),
    [("gemm", {"M": 48, "N": 48, "K": 96}), ("stencil", {"ROWS": 24, "WIDTH": 64, "SWEEPS": 2})],
    ids=["gemm", "stencil"],
)
def test_the_workloads_are_proved(name, sizes):
    folder = ROOT / "examples" / "workloads" / name
    program = swsim.CProgram(folder / "host.c", folder / "slave.c", sizes)
    found = swsim.check(program, set={"mesh.rows": 2, "mesh.cols": 3}, tries=0)
    assert found.verdict == "proved", found


@pytest.mark.thorough
@pytest.mark.parametrize("torus", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("neighborhood", ["moore", "von-neumann", "cross", "diamond", "compact"])
def test_a_generation_of_hpga_is_proved(neighborhood, torus, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "experiments")
    changes = {"machine.mesh.rows": 5, "machine.mesh.cols": 5, "mutation.rate": 0.2}
    settings = {"dim": 20, "neighborhood": neighborhood, "torus": torus, "set": changes}
    found = importlib.import_module("prove_hpga").check_generations(1, tries=1, **settings)
    assert (found.verdict, found.races) == ("proved", [])
    assert {Path(line.file).name for line in found.any_order} == {"buses.c"}

"""MPI from one rank to another: matching, requests, datatypes and the start and end."""

import pytest

import swsim
from mpi_programs import run_mpi

MATCHING = """
    int x[4] = {0}, n, flag;
    MPI_Status s, all[4];
    MPI_Request r[4];
    MPI_Comm twin;
    MPI_Comm_dup(WORLD, &twin);

    /* Messages that came first are picked by communicator, source and tag, and else in order. */
    if (rank) {
        work(rank * 50000);
        n = -rank, MPI_Send(&n, 1, MPI_INT, 0, 0, twin);
        EACH(i, 3) n = 10 * rank + i, MPI_Send(&n, 1, MPI_INT, 0, i / 2, WORLD);
    } else {
        work(200000);
        int wanted[][4] = {
            {2, 1, 22, 1}, {MPI_ANY_SOURCE, 1, 12, 1}, {2, MPI_ANY_TAG, 20, 0},
            {MPI_ANY_SOURCE, MPI_ANY_TAG, 10, 0}, {2, 0, 21, 0}, {1, 0, 11, 0}};
        EACH(i, 6) {
            MPI_Probe(wanted[i][0], wanted[i][1], WORLD, all);
            MPI_Recv(x, 4, MPI_INT, wanted[i][0], wanted[i][1], WORLD, &s);
            assert(x[0] == wanted[i][2] && s.MPI_SOURCE == x[0] / 10 && s.MPI_TAG == wanted[i][3]);
            assert(all->MPI_SOURCE == s.MPI_SOURCE && all->MPI_TAG == s.MPI_TAG && !x[1]);
        }
        MPI_Get_count(&s, MPI_SHORT, &n), assert(n == 2);
        MPI_Get_count(&s, MPI_DOUBLE, &n), assert(n == MPI_UNDEFINED);
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &flag, &s), assert(!flag);
        MPI_Iprobe(2, 0, twin, &flag, &s), assert(flag && s.MPI_SOURCE == 2);
        EACH(i, 2) MPI_Recv(x, 1, MPI_INT, MPI_ANY_SOURCE, 0, twin, IGNORE), assert(*x == -1 - i);
    }

    /* Receives that came first are filled in the order of posting, whichever is waited for. */
    if (!rank) {
        MPI_Irecv(x + 0, 1, MPI_INT, 1, 7, WORLD, r + 0);
        MPI_Irecv(x + 1, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, r + 1);
        MPI_Irecv(x + 2, 1, MPI_INT, 1, 5, WORLD, r + 2);
        MPI_Irecv(x + 3, 1, MPI_INT, MPI_ANY_SOURCE, 5, WORLD, r + 3);
    }
    MPI_Barrier(WORLD);
    if (rank == 1) EACH(i, 4) MPI_Rsend(&i, 1, MPI_INT, 0, i < 3 ? 5 : 7, WORLD);
    if (!rank) {
        MPI_Wait(r + 3, &s), assert(x[3] == 2 && r[3] == MPI_REQUEST_NULL);
        MPI_Waitall(4, r, all), assert(x[0] == 3 && x[1] == 0 && x[2] == 1);
        assert(all[0].MPI_TAG == 7 && all[1].MPI_TAG == 5 && all[3].MPI_SOURCE == MPI_ANY_SOURCE);
    }

    x[0] = rank;
    MPI_Sendrecv_replace(x, 1, MPI_INT, (rank + 1) % 3, 0, (rank + 2) % 3, 0, WORLD, &s);
    assert(x[0] == (rank + 2) % 3);
    MPI_Sendrecv(&rank, 1, MPI_INT, 0, 4, x, 1, MPI_INT, 0, 4, MPI_COMM_SELF, &s);
    assert(x[0] == rank && s.MPI_SOURCE == 0);
    MPI_Sendrecv(0, 9, MPI_INT, MPI_PROC_NULL, 0, x, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &s);
    MPI_Get_count(&s, MPI_INT, &n);
    assert(x[0] == rank && n == 0 && s.MPI_SOURCE == MPI_PROC_NULL && s.MPI_TAG == MPI_ANY_TAG);
    MPI_Probe(MPI_PROC_NULL, 0, WORLD, all), assert(all->MPI_SOURCE == MPI_PROC_NULL);
"""

REQUESTS = """
    int x[3] = {0}, flag, which;
    MPI_Request r[3];
    MPI_Status s;
    if (rank) {
        MPI_Recv(0, 0, MPI_INT, 0, 0, WORLD, IGNORE);
        work(300000 - rank * 100000);
        MPI_Isend(&rank, 1, MPI_INT, 0, 0, WORLD, r), MPI_Request_free(r);
        assert(*r == MPI_REQUEST_NULL);
    } else {
        r[0] = MPI_REQUEST_NULL;
        EACH(i, 2) MPI_Irecv(x + i + 1, 1, MPI_INT, i + 1, 0, WORLD, r + i + 1);
        MPI_Test(r + 1, &flag, &s), assert(!flag);
        MPI_Testany(3, r, &which, &flag, &s), assert(!flag && which == MPI_UNDEFINED);
        EACH(i, 2) MPI_Send(0, 0, MPI_INT, i + 1, 0, WORLD);
        MPI_Waitany(3, r, &which, &s), assert(which == 2 && x[2] == 2 && s.MPI_SOURCE == 2);
        MPI_Testall(3, r, &flag, MPI_STATUSES_IGNORE), assert(!flag && r[1] != MPI_REQUEST_NULL);
        do MPI_Testany(3, r, &which, &flag, &s); while (!flag);
        assert(which == 1 && x[1] == 1);
        MPI_Waitany(3, r, &which, &s), assert(which == MPI_UNDEFINED);
        MPI_Testany(3, r, &which, &flag, &s), assert(flag && which == MPI_UNDEFINED);
        MPI_Testall(3, r, &flag, MPI_STATUSES_IGNORE), assert(flag);
    }
    MPI_Barrier(WORLD);

    /* A synchronous send ends only after its receive has begun, be that early or late. */
    long start = now();
    static char room[400];
    if (rank == 0) {
        MPI_Issend(&size, 1, MPI_INT, 1, 1, WORLD, r), work(50000);
        MPI_Test(r, &flag, IGNORE), assert(!flag);
        MPI_Wait(r, IGNORE), assert(now() - start > 200000);
        MPI_Ssend(&size, 1, MPI_INT, 2, 1, WORLD);
        MPI_Buffer_attach(room, sizeof room), MPI_Bsend(&size, 1, MPI_INT, 2, 2, WORLD);
        void *back;
        MPI_Buffer_detach(&back, &which), assert(back == room && which == 400);
    } else if (rank == 1) {
        work(210000), MPI_Recv(x, 1, MPI_INT, 0, 1, WORLD, IGNORE), assert(*x == 3);
    } else {
        MPI_Irecv(x, 1, MPI_INT, 0, 1, WORLD, r), MPI_Request_free(r);
        MPI_Recv(x + 1, 1, MPI_INT, 0, 2, WORLD, IGNORE), assert(x[0] == 3 && x[1] == 3);
    }

    /* Loops of tests that end by themselves are left to do so. */
    EACH(i, 50) MPI_Iprobe(0, 99, WORLD, &flag, IGNORE);
    for (double end = MPI_Wtime() + 1e-5; MPI_Wtime() < end;) MPI_Iprobe(0, 99, WORLD, &flag, &s);
"""

DATATYPES = """
    struct atom { char kind; double x[2]; int id; } atoms[3] = {0}, *a = atoms;
    int grid[4][5], got[20] = {0}, n;
    MPI_Aint low, extent, places[3];
    MPI_Datatype column, narrow, picked, pairs, atom, absolute;
    MPI_Status s;
    EACH(i, 4) EACH(j, 5) grid[i][j] = 10 * i + j;
#define COPY(from, n, type, to, m, other) \\
    MPI_Sendrecv(from, n, type, 0, 0, to, m, other, 0, 0, WORLD, &s)
#define GOT(...) assert(!memcmp(got, (int[20]){__VA_ARGS__}, 80)), memset(got, 0, 80)

    MPI_Type_vector(4, 1, 5, MPI_INT, &column), MPI_Type_commit(&column);
    MPI_Type_size(column, &n), MPI_Type_get_extent(column, &low, &extent);
    assert(n == 16 && low == 0 && extent == 64);
    COPY(&grid[0][2], 1, column, got, 20, MPI_INT), GOT(2, 12, 22, 32);
    COPY(grid[1], 3, MPI_INT, got + 1, 1, column), GOT([1] = 10, [6] = 11, [11] = 12);
    MPI_Get_count(&s, column, &n), assert(n == MPI_UNDEFINED);

    MPI_Type_create_resized(column, 0, sizeof(int), &narrow), MPI_Type_free(&column);
    MPI_Type_contiguous(2, narrow, &pairs), MPI_Type_commit(&pairs);
    COPY(grid, 2, pairs, got, 20, MPI_INT);
    GOT(0, 10, 20, 30, 1, 11, 21, 31, 2, 12, 22, 32, 3, 13, 23, 33);
    assert(column == MPI_DATATYPE_NULL);

    MPI_Type_indexed(3, (int[]){2, 0, 1}, (int[]){3, 9, -1}, MPI_INT, &picked);
    MPI_Type_commit(&picked), MPI_Type_get_extent(picked, &low, &extent);
    assert(low == -4 && extent == 24);
    COPY(grid[1], 2, picked, got, 6, MPI_INT), GOT(13, 14, 4, 24, 30, 20);

    int lengths[] = {1, 2, 1};
    MPI_Datatype types[] = {MPI_CHAR, MPI_DOUBLE, MPI_INT};
    MPI_Type_create_struct(3, lengths, (MPI_Aint[]){0, 8, 24}, types, &atom);
    MPI_Type_commit(&atom);
    MPI_Type_size(atom, &n), MPI_Type_get_extent(atom, &low, &extent);
    assert(n == 21 && extent == sizeof *atoms);
    struct atom given[] = {{'h', {1.5, 2.5}, 7}, {'o', {3.5, 4.5}, 8}};
    COPY(given, 2, atom, atoms + 1, 2, atom);
    assert(a[1].x[1] == 2.5 && a[2].kind == 'o' && a[2].x[0] == 3.5 && a[2].id == 8 && !a->id);

    /* Its parts lie in a variable, on the stack and on the heap. */
    static char kind;
    double *x = malloc(1 << 20);
    MPI_Get_address(&kind, places), MPI_Get_address(x, places + 1), MPI_Get_address(&n, places + 2);
    MPI_Type_create_struct(3, lengths, places, types, &absolute), MPI_Type_commit(&absolute);
    COPY(given, 1, atom, MPI_BOTTOM, 1, absolute), assert(kind == 'h' && x[1] == 2.5 && n == 7);

#define SIZED(type, c) MPI_Type_get_extent(type, &low, &extent), assert(extent == sizeof(c))
    SIZED(MPI_SHORT_INT, struct { short v; int i; }), SIZED(MPI_UINT16_T, short);
    SIZED(MPI_DOUBLE_INT, struct { double v; int i; }), SIZED(MPI_C_BOOL, _Bool);
    SIZED(MPI_WCHAR, wchar_t), SIZED(MPI_LONG_LONG_INT, long long), SIZED(MPI_2INT, int[2]);
"""


@pytest.mark.parametrize(
    ("body", "ranks"),
    [(MATCHING, 3), (REQUESTS, 3), (DATATYPES, 1)],
    ids=["matching", "requests", "datatypes"],
)
def test_programs_that_check_themselves(tmp_path, body, ranks):
    assert run_mpi(tmp_path, ranks, body, trace=True).warnings == []


def test_a_short_message_that_overtakes_a_long_one_is_still_second(tmp_path):
    # A thread of rank 0 has a core group of its own, and sends while the first is still at work.
    before = """
    static char big[1 << 20];
    static volatile int has_begun;
    static void *send_short(void *unused) {
        while (!has_begun) {}
        work(100);
        MPI_Send(big, 1, MPI_CHAR, 1, 0, WORLD);
        return 0;
    }"""
    body = """
    pthread_t other;
    MPI_Status s;
    int n;
    if (rank == 0) {
        pthread_create(&other, 0, send_short, 0), work(100000);
        has_begun = 1, MPI_Send(big, sizeof big, MPI_CHAR, 1, 0, WORLD);
        pthread_join(other, 0);
    } else EACH(i, 2) {
        MPI_Recv(big, sizeof big, MPI_CHAR, 0, 0, WORLD, &s), MPI_Get_count(&s, MPI_CHAR, &n);
        assert(n == (i ? 1 : sizeof big));
    }"""
    events = []
    slow = {"network.rendezvous_cycles": 100_000}
    run_mpi(tmp_path, 2, body, before, observer=events.append, trace=True, set=slow)
    arrivals = {e.bytes: e.arrival_cycle for e in events if type(e).__name__ == "MessageSent"}
    assert arrivals[1] < arrivals[2**20]


def test_the_start_and_the_end(tmp_path, capsys):
    (tmp_path / "a.c").write_text(r"""
    #include <mpi.h>
    #include <stdio.h>
    static void show(void) {
        int started, ended;
        MPI_Initialized(&started), MPI_Finalized(&ended), printf("%d%d\n", started, ended);
    }
    int main(void) {
        char name[MPI_MAX_PROCESSOR_NAME];
        int level, length;
        show(), MPI_Init_thread(0, 0, MPI_THREAD_FUNNELED, &level), show();
        MPI_Get_processor_name(name, &length), printf("%s,%d,%d\n", name, length, level);
        MPI_Finalize(), show();
    }""")
    swsim.run(swsim.CProgram(tmp_path / "a.c"), core_groups=5)
    expected = ["00", "10", "11"] * 5 + ["chip0,5,1"] * 4 + ["chip1,5,1"]
    assert sorted(capsys.readouterr().out.split()) == sorted(expected)

"""What an MPI program is told when it is wrong."""

import pytest

import swsim
from mpi_programs import run_mpi
from swsim.records.faults import BadAccess, BadCall, Deadlock, ProgramCrash

# Rank 1 makes each call, with two ints from rank 0 on their way to it.
MISTAKES = [
    (
        "MPI_Send(x, 1, MPI_INT, 2, 0, WORLD)",
        BadCall,
        "destination is 2, and the communicator has ranks 0 to 1",
    ),
    ("MPI_Recv(x, 1, MPI_INT, -7, 0, WORLD, 0)", BadCall, "in MPI_Recv, the source is -7"),
    ("MPI_Bcast(x, 1, MPI_INT, 5, WORLD)", BadCall, "the root is 5"),
    ("MPI_Send(x, -1, MPI_INT, 0, 0, WORLD)", BadCall, "a count of -1 is negative"),
    ("MPI_Send(x, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD)", BadCall, "the tag -1 is negative"),
    ("MPI_Send(x, 1, MPI_SUM, 0, 0, WORLD)", BadCall, "0x30000003 is no datatype"),
    ("MPI_Type_contiguous(2, MPI_INT, x), MPI_Bcast(x, 1, *x, 0, WORLD)", BadCall, "not committed"),
    ("MPI_Type_vector(2e9, 1, 2, MPI_INT, x)", BadCall, "2,000,000,000 pieces"),
    ("MPI_Barrier(MPI_COMM_NULL)", BadCall, "the communicator is MPI_COMM_NULL"),
    ("*x = WORLD, MPI_Comm_free(x)", BadCall, "a predefined communicator cannot be freed"),
    ("MPI_Wait(x, 0)", BadCall, "0x0 is no request"),
    (
        "MPI_Irecv(0, 0, MPI_INT, -1, 0, WORLD, x), x[1] = *x, MPI_Wait(x, 0), MPI_Wait(x + 1, 0)",
        BadCall,
        "the request has been freed",
    ),
    (
        "MPI_Recv(x, 1, MPI_INT, 0, 0, WORLD, 0)",
        BadCall,
        "from rank 0 is truncated: it has 8 bytes",
    ),
    ("MPI_Bsend(x, 1, MPI_INT, 0, 0, WORLD)", BadCall, "4 bytes, and 0 are attached"),
    (
        "MPI_Allreduce(x, x + 2, 1, MPI_DOUBLE, MPI_BOR, WORLD)",
        BadCall,
        "MPI_BOR is not defined for MPI_DOUBLE",
    ),
    ("MPI_Reduce(MPI_IN_PLACE, x, 1, MPI_INT, MPI_SUM, 0, WORLD)", BadCall, "MPI_IN_PLACE cannot"),
    ("MPI_Cart_shift(WORLD, 0, 1, x, x)", BadCall, "has no grid"),
    ("*x = 4, MPI_Dims_create(6, 2, x)", BadCall, "6 ranks do not fill a grid of [4, 0]"),
    ("MPI_Init(0, 0)", BadCall, "initialized already"),
    ("MPI_Irecv(0, 1, MPI_INT, 0, 1, WORLD, x)", BadAccess, "null pointer"),
    (
        "MPI_Send(malloc(8), 1 << 30, MPI_INT, 0, 0, WORLD)",
        BadAccess,
        "a read of 4,294,967,296 bytes",
    ),
    ('MPI_Recv("constant", 2, MPI_INT, 0, 0, WORLD, 0)', BadAccess, "which is constant"),
    ("MPI_Abort(WORLD, 3)", ProgramCrash, "rank 1 ended the run with error code 3"),
]

DEADLOCKS = [
    (
        "MPI_Recv(x, 1, MPI_INT, !rank, 4, WORLD, 0)",
        ["Cycle of waits", "waits in MPI_Recv for", "no message with tag 4 from rank 1"],
    ),
    (
        "MPI_Ssend(x, 1, MPI_INT, !rank, 4, WORLD)",
        ["Cycle of waits", "in MPI_Ssend: rank 0 has not received the message with tag 4"],
    ),
    (
        "rank ? MPI_Barrier(WORLD) : MPI_Allreduce(x, x + 1, 1, MPI_INT, MPI_SUM, WORLD)",
        ["for collective 1, MPI_Barrier (it sent one for collective 1, MPI_Allreduce)"],
    ),
    (
        "MPI_Bcast(x, 1, MPI_INT, !rank, WORLD)",
        ["MPI_Bcast with root 0", "MPI_Bcast with root 1", "with the same root"],
    ),
    (
        "rank ? MPI_Send(x, 1, MPI_INT, 0, 3, WORLD) : MPI_Probe(MPI_ANY_SOURCE, 2, WORLD, 0)",
        ["in MPI_Probe: no message with tag 2 from any rank (one with tag 3 has come)"],
    ),
    (
        "if (rank) exit(0); MPI_Irecv(x, 1, MPI_INT, 1, 0, WORLD, x + 1), MPI_Wait(x + 1, 0)",
        ["waits in MPI_Wait, but the MPE of core group 1 finished without sending"],
    ),
    (
        "while (!rank && !*x) MPI_Iprobe(1, 0, WORLD, x, 0)",
        ["in MPI_Iprobe: no message with tag 0 from rank 1", "in MPI_Finalize"],
    ),
    (
        "EACH(i, 2) MPI_Irecv(0, 0, MPI_INT, !rank, i, WORLD, x + i); "
        "while (!x[2] || !x[3]) MPI_Test(x, x + 2, 0), MPI_Test(x + 1, x + 3, 0)",
        ["in MPI_Test: no message with tag", "and 1 more"],
    ),
]


def one_of(cases, start=""):
    """One program for all the cases, which its argument picks from."""
    lines = (f"case {number}: {case[0]}; break;" for number, case in enumerate(cases))
    return f"static int x[4]; {start} switch (atoi(argv[1])) {{\n" + "\n".join(lines) + "\n}"


@pytest.mark.parametrize("number", range(len(MISTAKES)))
def test_a_mistake_is_named_with_its_core_and_line(tmp_path, number):
    code, kind, words = MISTAKES[number]
    body = one_of(MISTAKES, "if (!rank) MPI_Send(x, 2, MPI_INT, 1, 0, WORLD); else")
    with pytest.raises(kind) as caught:
        run_mpi(tmp_path, 2, body, arguments=[number])
    fault = caught.value
    assert words in fault.problem
    assert (fault.core.core_group, fault.cycle > 0, code in fault.site.text) == (1, True, True)


@pytest.mark.parametrize("number", range(len(DEADLOCKS)))
def test_a_deadlock_says_who_waits_for_whom_in_which_call(tmp_path, number):
    with pytest.raises(Deadlock) as caught:
        run_mpi(tmp_path, 2, one_of(DEADLOCKS), arguments=[number], trace=True, max_cycles=10**7)
    for words in [*DEADLOCKS[number][1], f"case {number}:"]:
        assert words in str(caught.value)


@pytest.mark.parametrize(
    ("start", "words"),
    [("", "before MPI_Init"), ("MPI_Init(0, 0), MPI_Finalize();", "after MPI_Finalize")],
)
def test_a_call_outside_init_and_finalize(tmp_path, start, words):
    source = f"#include <mpi.h>\nint main() {{ {start} MPI_Barrier(MPI_COMM_WORLD); }}"
    (tmp_path / "a.c").write_text(source)
    with pytest.raises(BadCall, match=f"MPI_Barrier is called {words}"):
        swsim.run(swsim.CProgram(tmp_path / "a.c"))


def test_ranks_that_reduce_different_counts(tmp_path):
    body = "int x[2] = {0}, y[2]; MPI_Reduce(x, y, 1 + rank, MPI_INT, MPI_SUM, 0, WORLD);"
    with pytest.raises(BadCall, match="some ranks give 4 bytes, and others 8"):
        run_mpi(tmp_path, 2, body)


def test_messages_that_nobody_received_are_a_warning(tmp_path):
    body = "if (rank) EACH(i, 3) MPI_Send(&i, 1, MPI_INT, 0, 6, WORLD);"
    (warning,) = run_mpi(tmp_path, 2, body).warnings
    assert warning.message == "rank 0 never received the message with tag 6 that was sent here"
    assert warning.count == 3
    assert body in (tmp_path / "ranks.c").read_text().splitlines()[warning.line - 1]

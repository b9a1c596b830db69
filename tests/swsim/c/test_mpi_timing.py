"""MPI costs what a Python program's messages do."""

import pytest

import swsim
from mpi_programs import run_mpi
from swsim.records.events import MessageSent, MessageTaken

SIZES = [0, 8, 1000, 100_000]
PING_PONG = """
    static char data[100000];
    int far = size - 1, sizes[] = {0, 8, 1000, 100000};
    EACH(turn, 8) {
        int i = turn % 4; /* The first round fills the caches. */
        work(rank ? 0 : 100000); /* So that the other rank already waits. */
        long start = now();
        if (rank == 0) MPI_Send(data, sizes[i], MPI_CHAR, far, 0, WORLD);
        if (rank == 0 || rank == far)
            MPI_Recv(data, sizes[i], MPI_CHAR, far - rank, 0, WORLD, IGNORE);
        if (rank == far) MPI_Send(data, sizes[i], MPI_CHAR, 0, 0, WORLD);
        times[i] = now() - start;
    }
    if (rank == 0) EACH(i, 4) printf("%ld ", times[i]);
"""


def python_ping_pong(size_bytes, ranks):
    async def main(mpe):
        if mpe.id == 0:
            await mpe.send(bytes(size_bytes), to=ranks - 1)
            await mpe.receive()
        elif mpe.id == ranks - 1:
            await mpe.send(await mpe.receive(), to=0)

    return swsim.run(main, core_groups=ranks).cycles.total


@pytest.mark.parametrize("ranks", [2, 5], ids=["on a chip", "between chips"])
def test_a_ping_pong_takes_a_python_programs_cycles_and_its_own_instructions(
    tmp_path, capsys, ranks
):
    run_mpi(tmp_path, ranks, PING_PONG, "long times[4];")
    in_c = map(int, capsys.readouterr().out.split())
    extras = {c - python_ping_pong(n, ranks) for c, n in zip(in_c, SIZES, strict=True)}
    assert len(extras) == 1
    assert 0 < extras.pop() < 200


def test_the_path_through_a_ping_pong_has_exactly_a_python_programs_cycles_of_network(tmp_path):
    (tmp_path / "a.c").write_text("""
    #include <mpi.h>
    char data[1000];
    int main(void) {
        int rank;
        MPI_Request request;
        MPI_Init(0, 0), MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Irecv(data, 1000, MPI_CHAR, !rank, 0, MPI_COMM_WORLD, &request);
        if (rank) MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Send(data, 1000, MPI_CHAR, !rank, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }""")
    events, program = [], swsim.CProgram(tmp_path / "a.c")
    result = swsim.run(program, core_groups=2, trace=True, observer=events.append)
    assert result.critical_path.by_cause["network"] == python_ping_pong(1000, 2)
    assert result.critical_path.length == result.cycles.total
    assert result.cycles == swsim.run(program, core_groups=2).cycles
    sent = [event for event in events if isinstance(event, MessageSent)]
    assert [(e.source.core_group, e.bytes, e.site.line) for e in sent] == [
        (0, 1000, 10),
        (1, 1000, 10),
    ]
    taken = [event for event in events if isinstance(event, MessageTaken)]
    assert taken == [MessageTaken(event, event.arrival_cycle) for event in sent]


def test_a_long_flight_is_not_a_deadlock_and_polling_through_it_is_quick(tmp_path):
    body = """
    MPI_Request r;
    int x, flag = 0;
    if (rank == 0) MPI_Ssend(&size, 1, MPI_INT, 1, 0, WORLD);
    else for (MPI_Irecv(&x, 1, MPI_INT, 0, 0, WORLD, &r); !flag;) MPI_Test(&r, &flag, IGNORE);"""
    result = run_mpi(tmp_path, 2, body, set={"network.on_chip_latency_ns": 1e9}, trace=True)
    # The message, its acknowledgement, and the last barrier.
    assert result.simulated_seconds == pytest.approx(3, abs=1e-3)


def test_a_sum_costs_a_float_operation_an_element(tmp_path):
    body = "static double x[1000], y[1000]; MPI_Reduce(x, y, 1000, MPI_DOUBLE, MPI_SUM, 0, WORLD);"
    cheap, dear = (
        run_mpi(tmp_path, 2, body, set={"mpe.flop_cycles": cycles}).cycles.total
        for cycles in (1, 3)
    )
    assert dear - cheap == 2000

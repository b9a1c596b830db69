"""Running the body of an MPI program, which checks itself with `assert` or prints what it got."""

import swsim

_START = r"""
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define EACH(i, n) for (int i = 0; i < (n); i++)
int rank, size;
static long now(void) { return MPI_Wtime() / MPI_Wtick() + 0.5; }
static void work(long cycles) {
    for (long end = now() + cycles; now() < end;) EACH(i, 500) asm("");
}
"""
_MAIN = """
int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    %s
    MPI_Finalize();
    return 0;
}
"""


def run_mpi(folder, ranks, body, before="", arguments=(), **options):
    """With `trace`, it also checks that the critical path covers the whole run."""
    path = folder / "ranks.c"
    path.write_text(_START + before + _MAIN % body)
    result = swsim.run(swsim.CProgram(path, arguments=arguments), core_groups=ranks, **options)
    assert result.exit_status == 0
    if options.get("trace"):
        assert result.critical_path.length == result.cycles.total
    return result

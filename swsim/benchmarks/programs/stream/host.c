#include "../host.h"
#include "job.h"

static Job job;

static double *at(char *array, long offset) { return (double *)(array + offset); }

static void fill(long offset) {
    *at(job.x, offset) = offset + 1;
    *at(job.y, offset) = 2 * offset + 5;
}

static void check(long offset) {
    double x = *at(job.x, offset), y = *at(job.y, offset);
    double expected[] = {[COPY] = x, [SCALE] = SCALAR * x, [ADD] = x + y, [TRIAD] = x + SCALAR * y};
    if (*at(job.result, offset) != expected[job.kernel]) exit(WRONG);
}

/* The first and last element of every command. All of them would take longer than the kernel. */
static void at_the_ends(void visit(long), long turns, long last) {
    for (long cpe = 0; cpe < SWSIM_CPES; cpe++)
        for (long turn = 0; turn < turns; turn++) {
            long first = cpe * job.cpe_bytes + turn * job.turn_bytes;
            visit(first);
            visit(first + last);
        }
}

int main(int argc, char **argv) {
    job = (Job){atol(argv[1]), atol(argv[2]), atol(argv[3]), atol(argv[4]), atol(argv[5]),
                atol(argv[6])};
    long past_a_line = atol(argv[7]), turns = largest(argv + 8);
    long span = job.bytes + (job.bytes / job.block_bytes - 1) * job.gap_bytes;
    long bytes = (SWSIM_CPES - 1) * job.cpe_bytes + (turns - 1) * job.turn_bytes + span;
    job.x = array(bytes, past_a_line);
    job.y = array(bytes, past_a_line);
    job.result = array(bytes, past_a_line);

    at_the_ends(fill, turns, span - sizeof(double));
    measure(&job, argv + 8);
    at_the_ends(check, turns, span - sizeof(double));
    return RIGHT;
}

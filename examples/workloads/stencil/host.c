/* A five-point stencil: the same on any mesh, LDM and vector width, to compare designs by.
 *
 *     swsim run examples/workloads/stencil/host.c --slave examples/workloads/stencil/slave.c
 *
 * A sweep adds to each point its four neighbours. It reads the grid from main memory and writes it
 * back, however large the LDM is, so memory sets the pace.
 *
 * -D sets ROWS, WIDTH and SWEEPS. The run's cycles include the CPEs' writing the first grid. The
 * exit status is 1 if the answer is wrong. An argument names a file for it, as raw doubles. */
#include "../mpe.h"
#include "stencil.h"

extern SLAVE_FUN(stencil)();

Grid grids[2];
double checksum;

/* What a row costs beyond its own points, in doubles: a line of memory on each side, and about
 * seven more for turning the memory from reads to writes. */
enum { SIDES = 2 * LINE, TURN = 7 * LINE };

/* Narrow strips pay more often for their sides, and wide ones more for the two rows that each CPE
 * reads beyond its own. */
static long choose_strips(void) {
    long best = 0, lowest = 0;
    for (long strips = 1; strips <= WIDTH / UNIT; strips++) {
        long width = widest(strips), rows = divide_up(strips * ROWS, SWSIM_CPES);
        long cost = (rows + 2) * (width + SIDES) + rows * (width + TURN);
        if (room_for(width) <= ROOM && (!best || cost < lowest)) best = strips, lowest = cost;
    }
    return best;
}

/* A sweep is Y + X, where Y adds the points above and below, and X the three in a row. The first
 * grid is a product f[i] g[j], so by the binomial theorem the last is a short sum of products. */
static void predict(Expected *expected) {
    static long f[SWEEPS + 1][ROWS + 2], g[SWEEPS + 1][WIDTH + 2];
    for (long i = 1; i <= ROWS; i++) f[0][i] = term(DOWN, i - 1);
    for (long j = 1; j <= WIDTH; j++) g[0][j] = term(ACROSS, j - 1);
    for (int t = 0; t < SWEEPS; t++) {
        for (long i = 1; i <= ROWS; i++) f[t + 1][i] = f[t][i - 1] + f[t][i + 1];
        for (long j = 1; j <= WIDTH; j++) g[t + 1][j] = g[t][j - 1] + g[t][j] + g[t][j + 1];
    }
    for (long t = 0, ways = 1; t <= SWEEPS; t++, ways = ways * (SWEEPS + 1 - t) / t) {
        long *down = f[t] + 1, *across = g[SWEEPS - t] + 1, down_sum = 0, across_sum = 0;
        for (long i = 0; i < ROWS; i++) down_sum += down[i];
        for (long j = 0; j < WIDTH; j++) across_sum += across[j];
        expected->checksum += ways * down_sum * across_sum;
        for (int sample = 0; sample < SAMPLES; sample++) {
            long i = sample_row(sample, ROWS), j = sample_col(sample, WIDTH);
            expected->samples[sample].place = &grids[SWEEPS % 2][1 + i][LINE + j];
            expected->samples[sample].value += ways * down[i] * across[j];
        }
    }
}

int main(int argc, char **argv) {
    static Expected expected;
    double bound = 256.0 * ROWS * WIDTH;
    for (int t = 0; t < SWEEPS; t++) bound *= 5;
    if (bound > 0x1p53) {
        fprintf(stderr, "The sums would be too large to be exact. Lower SWEEPS.\n");
        return 2;
    }

    athread_init();
    athread_spawn(stencil, (void *)choose_strips());
    predict(&expected); /* While the CPEs work, so that it adds no cycles. */
    athread_join();

    int status = verdict(&expected, checksum);
    double *answer = &grids[SWEEPS % 2][1][LINE];
    return status == 0 && argc > 1 ? save(argv[1], answer, ROWS, WIDTH, PITCH) : status;
}

/* C = A B in doubles: the same product on any mesh, LDM and vector width, to compare designs by.
 *
 *     swsim run examples/workloads/gemm/host.c --slave examples/workloads/gemm/slave.c
 *
 * -D sets M, N and K. The run's cycles include the CPEs' writing A and B, once. The exit status is
 * 1 if the answer is wrong. An argument names a file for C, as raw doubles. */
#include "../mpe.h"
#include "gemm.h"

extern SLAVE_FUN(gemm)();

double a[M][K], b[K][N], c[M][N], checksum;

/* The tiling that fits and fetches least. What room is left makes the panels deeper. */
static Plan choose_plan(void) {
    long bands = divide_up(M / BAND, SWSIM_ROWS), spans = divide_up(N / SPAN, SWSIM_COLS);
    long fewest = 0;
    Plan best;
    for (long down = 1; down <= bands; down++) {
        if (fewest && down * N >= fewest) break;
        for (long across = 1; across <= spans; across++) {
            /* A is read once for each column of tiles, and B once for each row of them. */
            long fetched = across * M + down * N;
            if (fewest && fetched >= fewest) break;
            Plan plan = {down, across, divide_up(bands, down) * BAND,
                         divide_up(spans, across) * SPAN, SLICE};
            if (room_for(plan) <= ROOM) best = plan, fewest = fetched;
        }
    }
    for (Plan plan = best; plan.depth <= K / 4 && room_for(plan) <= ROOM; plan.depth += SLICE)
        best = plan;
    return best;
}

static long sum_of_terms(int sequence, long count) {
    long sum = 0;
    for (long i = 0; i < count; i++) sum += term(sequence, i);
    return sum;
}

/* The sum over k of (x + p[k]) (q[k] + y) needs only three sums, whatever x and y are. */
static void predict(Expected *expected) {
    long p = sum_of_terms(A_ACROSS, K), q = sum_of_terms(B_DOWN, K), pq = 0;
    for (long k = 0; k < K; k++) pq += term(A_ACROSS, k) * term(B_DOWN, k);
    for (int sample = 0; sample < SAMPLES; sample++) {
        long i = sample_row(sample, M), j = sample_col(sample, N);
        long x = term(A_DOWN, i), y = term(B_ACROSS, j);
        expected->samples[sample].place = &c[i][j];
        expected->samples[sample].value = K * x * y + x * q + p * y + pq;
    }
    long xs = sum_of_terms(A_DOWN, M), ys = sum_of_terms(B_ACROSS, N);
    expected->checksum = K * xs * ys + N * xs * q + M * p * ys + pq * M * N;
}

int main(int argc, char **argv) {
    static Expected expected;
    Plan plan = choose_plan();
    athread_init();
    athread_spawn(gemm, &plan);
    predict(&expected); /* While the CPEs work, so that it adds no cycles. */
    athread_join();

    int status = verdict(&expected, checksum);
    return status == 0 && argc > 1 ? save(argv[1], c[0], M, N, N) : status;
}

/* C = A B in doubles: the same product on any mesh, LDM and vector width, to compare designs by.
 *
 *     swsim run examples/workloads/gemm/host.c --slave examples/workloads/gemm/slave.c
 *
 * -D sets M, N and K. The run's cycles include the CPEs' writing A and B, once. The exit status is
 * 1 if the answer is wrong. An argument names a file for C, as raw doubles. */
#include <limits.h>

#include "../mpe.h"
#include "gemm.h"

extern SLAVE_FUN(gemm)();

double a[M][K], b[K][N], c[M][N], checksum;

/* Rough costs on the SW26010: the cycles to load and store a patch, and for a CPE's turn to
 * broadcast; and the bytes that memory gives in a cycle. No macro tells a design's own. */
enum { PATCH_CYCLES = 75, TURN_CYCLES = 80, MEMORY_BYTES = 19 };

/* A is read once for each column of tiles, and B once for each row of them. */
static long fetch_cycles(long down, long across) {
    return 8 * K * (across * M + down * N) / MEMORY_BYTES;
}

/* What a plan costs beyond the product itself. Large tiles fetch less, but leave room only for
 * shallow panels, and so take more steps. */
static long overhead(Plan plan) {
    long patches = plan.height / BAND * (plan.width / SPAN);
    long step = patches * PATCH_CYCLES + (SWSIM_ROWS + SWSIM_COLS) * TURN_CYCLES;
    long broadcasts = K * (plan.height + plan.width) * 3 / 4;
    long tile = divide_up(K, plan.depth) * step + broadcasts;
    return fetch_cycles(plan.down, plan.across) + plan.down * plan.across * tile;
}

static Plan choose_plan(void) {
    long bands = divide_up(M / BAND, SWSIM_ROWS), spans = divide_up(N / SPAN, SWSIM_COLS);
    long lowest = LONG_MAX;
    Plan best;
    for (long down = 1; down <= bands && fetch_cycles(down, 1) < lowest; down++)
        for (long across = 1; across <= spans && fetch_cycles(down, across) < lowest; across++) {
            Plan plan = {down, across, divide_up(bands, down) * BAND,
                         divide_up(spans, across) * SPAN, SLICE};
            /* With fewer than four steps, little of the fetching would be hidden. */
            for (; plan.depth <= most(K / 4, SLICE) && room_for(plan) <= ROOM; plan.depth += SLICE)
                if (overhead(plan) < lowest) best = plan, lowest = overhead(plan);
        }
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

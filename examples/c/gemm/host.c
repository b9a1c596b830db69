#include <athread.h>
#include <stdio.h>

#include "gemm.h"

extern SLAVE_FUN(gemm)();

double a[M][K], b[K][N], c[M][N];

/* Whether C x equals A (B x). The entries are small integers, so every sum is exact. */
static int is_right(void) {
    static double bx[K];
    for (int k = 0; k < K; k++)
        for (int j = 0; j < N; j++) bx[k] += b[k][j] * (j + 1);
    for (int i = 0; i < M; i++) {
        double difference = 0;
        for (int j = 0; j < N; j++) difference += c[i][j] * (j + 1);
        for (int k = 0; k < K; k++) difference -= a[i][k] * bx[k];
        if (difference != 0) return 0;
    }
    return 1;
}

int main(void) {
    unsigned seed = 1;
    for (int i = 0; i < M; i++)
        for (int k = 0; k < K; k++) a[i][k] = (seed = seed * 69069 + 1) >> 28;
    for (int k = 0; k < K; k++)
        for (int j = 0; j < N; j++) b[k][j] = (seed = seed * 69069 + 1) >> 28;

    athread_init();
    unsigned long start = rpcc();
    athread_spawn(gemm, 0);
    athread_join();
    double cycles = rpcc() - start, peak_per_cycle = 8.0 * SWSIM_CPES;

    int right = is_right();
    printf("The product is %s. With spawn and join it took %.0f cycles: %.1f%% of peak.\n",
           right ? "right" : "wrong", cycles, 100 * (2.0 * M * N * K) / cycles / peak_per_cycle);
    return !right;
}

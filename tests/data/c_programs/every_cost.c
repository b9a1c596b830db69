/* For either kind of core: it meets each cost that only instructions have. */
#include <simd.h>
#include <stdlib.h>

static volatile int seven = 7;

void work(void) {
    double numbers[12] __attribute__((aligned(32))) = {0};
    volatile double quotients[2];
    int divisor = seven;
    for (int i = 0; i < divisor; i++) numbers[i] = 1000 / (divisor + i);
    double a = numbers[0] / divisor, b = numbers[1] / divisor;
    quotients[0] = a, quotients[1] = b;
    *(volatile doublev4 *)(numbers + divisor) = a;
    void *volatile block = malloc(8);
    free(block);
}

#ifdef __sw_host__
#include <athread.h>

/* Its rows are one more than a set of the L1 holds. */
static volatile char rows[9][4096];

int main(void) {
    for (int i = 0; i < 18; i++) rows[i % 9][0]++, rows[i % 9][64]++;
    athread_spawn(work, 0);
    athread_join();
    work();
    return 0;
}
#endif

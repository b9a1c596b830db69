#include "../host.h"
#include "job.h"

enum { SIDE = SWSIM_ROWS };

extern SLAVE_FUN(hand_back)();

static Job job;

static double *matrix(long tile) { return (double *)array(SWSIM_CPES * tile * sizeof(double), 0); }

static double *filled(long tile) {
    static unsigned seed = 1;
    double *entries = matrix(tile);
    for (long i = 0; i < SWSIM_CPES * tile; i++) entries[i] = (seed = seed * 69069 + 1) >> 28;
    return entries;
}

/* Adds the matrix times x to y. An entry (i, j) of a tile is at i * down + j * across. */
static void apply(const double *tile, long rows, long cols, long down, long across,
                  const double *x, double *y) {
    for (long cpe = 0; cpe < SWSIM_CPES; cpe++, tile += rows * cols)
        for (long i = 0; i < rows; i++) {
            double sum = 0;
            for (long j = 0; j < cols; j++)
                sum += tile[i * down + j * across] * x[cpe % SIDE * cols + j];
            y[cpe / SIDE * rows + i] += sum;
        }
}

static double *vector(long tile) { return (double *)array(SIDE * tile * sizeof(double), 0); }

/* Whether C x equals A (B x) so many times over. The entries are small integers, so it is exact. */
static int is_right(long products) {
    double *x = vector(job.n), *bx = vector(job.k), *abx = vector(job.m), *cx = vector(job.m);
    for (long j = 0; j < SIDE * job.n; j++) x[j] = j + 1;
    apply(job.b, job.k, job.n, job.n, 1, x, bx);
    apply(job.a, job.m, job.k, 1, job.m, bx, abx);
    apply(job.c, job.m, job.n, job.n, 1, x, cx);
    for (long i = 0; i < SIDE * job.m; i++)
        if (cx[i] != products * abx[i]) return 0;
    return 1;
}

int main(int argc, char **argv) {
    job = (Job){atol(argv[1]), atol(argv[2]), atol(argv[3])};
    job.a = filled(job.k * job.m), job.b = filled(job.k * job.n), job.c = matrix(job.m * job.n);
    measure(&job, argv + 4);
    athread_spawn(hand_back, 0);
    athread_join();

    long products = 0;
    for (char **count = argv + 4; *count; count++) products += atol(*count);
    return is_right(products) ? RIGHT : WRONG;
}

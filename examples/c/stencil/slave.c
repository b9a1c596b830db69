/* Each CPE sweeps a band of rows. While it computes one, DMA fetches and stores others. */
#include <slave.h>

#include "stencil.h"

__thread_local double in[4][PITCH]; /* A ring: three rows in use, and one on its way. */
__thread_local double out[2][WIDTH];
__thread_local volatile int fetched, stored;

static void relax(const double *above, const double *row, const double *below, double *result) {
    for (int j = 0; j < WIDTH; j += 4) {
        doublev4 north, south, west, east;
        simd_load(north, above + j + 4);
        simd_load(south, below + j + 4);
        simd_loadu(west, row + j + 3);
        simd_loadu(east, row + j + 5);
        simd_store(((north + south) + (west + east)) * 0.25, result + j);
    }
}

void sweep(Grids *shared) {
    Grids grids = *shared; /* Each use of *shared would be a direct load. */
    int first = ROWS * _MYID / SWSIM_CPES, count = ROWS * (_MYID + 1) / SWSIM_CPES - first;
    if (count == 0) return;

    fetched = stored = 0;
    for (int i = 0; i < 3; i++)
        athread_get(PE_MODE, grids.before[first + i], in[i], sizeof in[0], &fetched, 0, 0, 0);
    for (int i = 0; i < count; i++) {
        while (fetched < i + 3) {}
        if (i + 1 < count) {
            double *next = in[(i + 3) & 3];
            athread_get(PE_MODE, grids.before[first + i + 3], next, sizeof in[0], &fetched, 0, 0, 0);
        }
        while (stored < i - 1) {} /* The row before last has left its buffer. */
        relax(in[i & 3], in[(i + 1) & 3], in[(i + 2) & 3], out[i & 1]);
        double *target = grids.after[first + i + 1] + 4;
        athread_put(PE_MODE, out[i & 1], target, sizeof out[0], &stored, 0, 0);
    }
    while (stored < count) {}
}

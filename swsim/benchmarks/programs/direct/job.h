/* STREAM Triad with no DMA. Each CPE has `share` vectors of each array, and a turn takes one. */
#include <simd.h>

#define SCALAR 3.0

typedef struct {
    long share;
    doublev4 *x, *y, *result;
} Job;

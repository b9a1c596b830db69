#include <slave.h>

#include "job.h"

__thread_local Job job;
__thread_local long vectors;
__thread_local doublev4 *x, *y;
__thread_local volatile int reply;

void prepare(const Job *given) {
    job = *given;
    vectors = (job.bytes + sizeof(doublev4) - 1) / sizeof(doublev4);
    x = ldm_malloc(vectors * sizeof(doublev4));
    if (job.kernel >= ADD) y = ldm_malloc(vectors * sizeof(doublev4));
}

/* In place, as three buffers of 24 KB would not fit. */
static void compute(doublev4 *restrict x, const doublev4 *restrict y, long vectors) {
    if (job.kernel == SCALE)
        for (long i = 0; i < vectors; i++) x[i] *= SCALAR;
    else if (job.kernel == ADD)
        for (long i = 0; i < vectors; i++) x[i] += y[i];
    else if (job.kernel == TRIAD)
        for (long i = 0; i < vectors; i++) x[i] += SCALAR * y[i];
}

void work(long turns) {
    int operands = job.kernel >= ADD ? 2 : 1;
    int bytes = job.bytes, block = job.block_bytes, gap = job.gap_bytes;
    long offset = _MYID * job.cpe_bytes;
    for (long turn = 0; turn < turns; turn++, offset += job.turn_bytes) {
        reply = 0;
        athread_get(PE_MODE, job.x + offset, x, bytes, &reply, 0, gap, block);
        if (operands == 2) athread_get(PE_MODE, job.y + offset, y, bytes, &reply, 0, gap, block);
        while (reply != operands) {}
        compute(x, y, vectors);
        reply = 0;
        athread_put(PE_MODE, x, job.result + offset, bytes, &reply, gap, block);
        while (reply != 1) {}
    }
}

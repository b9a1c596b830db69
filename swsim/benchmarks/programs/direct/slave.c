#include <slave.h>

#include "job.h"

__thread_local Job job;

void prepare(const Job *given) { job = *given; }

void work(long turns) {
    doublev4 *x = job.x, *y = job.y, *result = job.result;
    for (long i = _MYID * job.share, end = i + turns; i < end; i++)
        result[i] = x[i] + SCALAR * y[i];
}

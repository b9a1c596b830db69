#include <slave.h>

#include "job.h"

__thread_local Job job;
__thread_local char *buffer, *memory;
__thread_local volatile int reply;

void prepare(const Job *given) {
    job = *given;
    buffer = ldm_malloc(job.bytes);
    memory = job.memory + start_of(&job, _MYID);
}

void work(long turns) {
    if (_MYID >= job.cpes) return;
    for (long turn = 0; turn < turns; turn++) {
        reply = 0;
        if (job.is_put)
            athread_put(PE_MODE, buffer, memory, job.bytes, &reply, job.gap_bytes, job.block_bytes);
        else
            athread_get(PE_MODE, memory, buffer, job.bytes, &reply, 0, job.gap_bytes,
                        job.block_bytes);
        while (reply != 1) {}
    }
}

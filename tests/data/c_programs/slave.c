#include <slave.h>
#include "sizes.h"

extern double data[];
extern volatile double factor;
__thread_local double mine[N];
__thread_local volatile int reply;

void twice(void) {
    int id = athread_get_id(-1);
    reply = 0;
    athread_get(PE_MODE, data + N * id, mine, sizeof mine, &reply, 0, 0, 0);
    while (reply != 1);
    for (int i = 0; i < N; i++)
#ifdef DIRECT
        mine[i] *= factor;
#else
        mine[i] *= 2;
#endif
    athread_put(PE_MODE, mine, data + N * id, sizeof mine, &reply, 0, 0);
#ifndef PENDING
    while (reply != 2);
#endif
}

/* One CPE gets a table for them all. Then a vector goes round each row. */
#include <slave.h>

extern double table[32];
extern void chain(long steps);
__thread_local double copy[32];
__thread_local volatile int reply;

void ring(void) {
    int id = athread_get_id(-1), col = id % SWSIM_COLS;
    doublev4 token = id;
    reply = 0;
    athread_syn(ARRAY_SCOPE, 0xffff);
    if (id == 0) athread_get(BCAST_MODE, table, copy, sizeof copy, &reply, 0xff, 0, 0);
    while (reply != 1);
    chain(4 + col);
#ifdef STUCK
    token = simd_getr(token);
#endif
    simd_putr(token, (col + 1) % SWSIM_COLS);
    token = simd_getr(token);
    copy[0] = token[0];
}

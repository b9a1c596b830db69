/* Lesson 10: the exchange in C. This file is for the CPEs, and exchange_host.c for the MPE. */
#include <slave.h>

#define PACKETS 75

/* Every CPE sends `count` packets one column on: `step` is 1 or -1. Returns how many came. */
static int shift_row(const int256 *packets, int count, int step, int256 *received) {
    int to = _COL + step, from = _COL - step;
    int sends = 0 <= to && to < 8, receives = 0 <= from && from < 8;
    for (int i = 0; i < count; i++) {
        if (sends) simd_putr(packets[i], to);
        if (receives) received[i] = simd_getr(received[i]);
    }
    athread_syn(ROW_SCOPE, 0xff); /* Nobody sends the other way until all are done. */
    return receives ? count : 0;
}

/* Stores the neighbours' packets in any order, and returns their number. 8 * count fit.
 * Exercise: this hears only from the left and the right. Hear from all eight neighbours. */
int exchange(const int256 *mine, int count, int256 *received) {
    int total = shift_row(mine, count, 1, received);
    total += shift_row(mine, count, -1, received + total);
    return total;
}

__thread_local int256 ldm_mine[PACKETS], ldm_received[8 * PACKETS];

void kernel(int256 (*table)[PACKETS]) {
    volatile int reply = 0;
    athread_get(PE_MODE, table[_MYID], ldm_mine, sizeof ldm_mine, &reply, 0, 0, 0);
    while (reply != 1) {} /* The DMA adds 1 to this word as it ends. */
    athread_syn(ARRAY_SCOPE, 0xffff);
    long start = RTC();
    int total = exchange(ldm_mine, PACKETS, ldm_received);
    long cycles = RTC() - start;
    if (_MYID != 9) return;
    printf("After %ld cycles, CPE 9 has %d packets, from", cycles, total);
    for (int i = 0; i < total; i += PACKETS) printf(" %ld", (long)ldm_received[i][0]);
    printf("\n");
}

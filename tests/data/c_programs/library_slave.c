#include <slave.h>
#include "library.h"

__thread_local int buffer[WORDS], visits = 40, *kept;
__thread_local volatile int reply, request, answer;
extern volatile int gate;

static long now(void) {
    long cycles;
    asm volatile("rcsr %0, 4" : "=r"(cycles));
    return cycles;
}

static void pass(long cycles) {
    for (long end = now() + cycles; now() < end;) {}
}

/* The last word is the reply's. */
static void report(void) {
    volatile long done = 0;
    buffer[WORDS - 1] = reply;
    athread_put(PE_MODE, buffer, out[_MYID], sizeof buffer, &done, 0, 0);
    while (done != 1) {}
}

/* given: the issuer, the mode, the bytes, the mask, the gap and the block. */
static void get(void) {
    if (_MYID == given[0]) {
        athread_get(given[1], in + 1, buffer, given[2], &reply, given[3], given[4], given[5]);
        dma_wait(&reply, 1);
    }
    athread_syn(ARRAY_SCOPE, 0xffff);
    report();
}

static void put(void) {
    for (int n = 0; n < WORDS; n++) buffer[n] = -100 * _MYID - n;
    athread_syn(ARRAY_SCOPE, 0xffff);
    if (_MYID != given[0]) return;
    dma_desc d = 0;
    dma_set_op(&d, DMA_PUT), dma_set_mode(&d, given[1]), dma_set_size(&d, given[2]);
    dma_set_stepsize(&d, given[4]), dma_set_bsize(&d, given[5]), dma_set_reply(&d, &reply);
    dma(d, in + 1, buffer);
    dma_wait(&reply, 1);
}

/* No barrier: the others learn of it by their own reply words. */
static void await_broadcast(void) {
    if (_MYID == 0) pass(5000), athread_get(BCAST_MODE, in + 7, buffer, 16, &reply, 0xff, 0, 0);
    while (reply != 1) {}
    buffer[4] = now();
    report();
}

static void many_transfers(void) {
    reply = 10;
    for (int n = 0; n < 12; n++) athread_get(PE_MODE, in + 100 * n + _MYID, buffer + n, 4, &reply, 0, 0, 0);
    dma_wait(&reply, 22);
    report();
}

static void fenced(void) {
    athread_get(PE_MODE, in + _MYID, buffer, 8, &reply, 0, 0, 0);
    athread_dma_barrier();
    athread_put(PE_MODE, buffer, out[_MYID], 8, &reply, 0, 0);
    dma_wait(&reply, 2);
}

/* given: the scope, its mask, the rows and the columns that call it, and one that is late. */
static void barrier(void) {
    int scope = given[0], mask = given[1];
    if (!(given[2] >> _ROW & given[3] >> _COL & 1)) return;
    if (_MYID == given[4]) pass(100000);
    athread_syn(scope, mask);
    out[_MYID][0] = now();
}

void keep(long turn) {
    visits += _MYID;
    if (!turn) *(kept = ldm_malloc(100)) = 7 * _MYID;
    int *other = ldm_malloc(100);
    *other = -1;
    int *row = out[_MYID];
    row[0] = visits, row[1] = *kept, row[2] = (long)other % 32, row[3] = other - kept;
    ldm_free(other, 100);
}

static void allocate(void) {
    int *row = out[_MYID], most = row[0] = get_allocatable_size();
    void *first = ldm_malloc(1000);
    row[1] = get_allocatable_size();
    row[2] = ldm_malloc(most) == NULL;
    ldm_free(first, 1000);
    volatile char *all = ldm_malloc(most);
    all[0] = all[most - 1] = 1;
    row[3] = get_allocatable_size();
}

void square(void) {
    for (int turn = 0; turn < 3 && _MYID < 4; turn++) {
        while (!request) {}
        int number = request;
        request = 0;
        pass(3000);
        answer = number * number;
    }
}

static void ticket_lock(void) {
    static volatile int next, serving;
    for (int turn = 0; turn < 2; turn++) {
        int ticket;
        asm volatile("faaw %0, 0(%1)" : "=r"(ticket) : "r"(&next) : "memory");
        while (serving != ticket) {}
        ((volatile int *)in)[0] += _MYID + 1;
        out[_MYID][turn] = ticket;
        asm volatile("memb" : : : "memory");
        serving = ticket + 1;
    }
}

void mark(long value) { out[athread_get_id(-1)][0] += value; }

void await_gate(void) {
    while (!gate) {}
    mark(8);
}

void take_time(void) {
    if (_MYID) return;
    long start = now();
    pass(1450000);
    out[0][0] = now() - start;
}

static void leave(void) {
    if (_MYID == 5) exit(given[0]);
    athread_syn(ARRAY_SCOPE, 0xffff);
}

/* It fills the LDM but for 2 KB, and has the transfer's reply word at the top. */
static void fill(void) {
    volatile int done = 0;
    int big[SWSIM_LDM_BYTES / 4 - 512], *last = big + sizeof big / 4 - 8;
    for (int n = 0; n < sizeof big / 4; n++) big[n] = n;
    athread_get(PE_MODE, in + 5, last + 4, 16, &done, 0, 0, 0);
    dma_wait(&done, 1);
    athread_put(PE_MODE, last, out[_MYID], 32, &done, 0, 0);
    dma_wait(&done, 2);
}

static void ring(void) {
    intv8 own = _MYID, got = 0;
    simd_putr(own, (_COL + 1) % SWSIM_COLS);
    buffer[0] = simd_getr(got)[7];
    if (_ROW == SWSIM_ROWS - 1) simd_putc(own, SWSIM_BROADCAST);
    else buffer[1] = simd_getc(got)[0];
    athread_syn(ARRAY_SCOPE, 0xffff);
    if (_MYID == 0) athread_get(BCAST_MODE, in + 9, buffer + 2, 4, &reply, 0xff, 0, 0);
    dma_wait(&reply, 1);
    buffer[3] = _ROW, buffer[4] = _COL;
    report();
}

static void peak(void) {
    volatile char local[8000];
    local[given[0]] = 1;
    void *block = ldm_malloc(_MYID == 3 ? 20000 : 64);
    ldm_free(block, 0);
}

#define NAMED(f) {#f, f}
struct named kernels[] = {
    NAMED(get), NAMED(put), NAMED(await_broadcast), NAMED(many_transfers), NAMED(fenced),
    NAMED(barrier), NAMED(allocate), NAMED(ticket_lock), NAMED(leave), NAMED(fill), NAMED(ring),
    NAMED(peak), {0}};

/* In round r, the CPEs of row r broadcast their tiles of B along the columns, and those of column
 * r their tiles of A along the rows. */
#include <slave.h>

#include "job.h"

/* In tile.S. Each adds a product to `c`, and sends or gets each of the factors. */
typedef void Product(const double *a, const double *b, double *c, long m, long n, long k);
Product get_get, get_send, send_get, send_send;

__thread_local Job job;
__thread_local double *a, *b, *c;
__thread_local volatile int reply;

static double *fetched(const double *tiles, long entries) {
    double *own = ldm_malloc(entries * sizeof(double));
    reply = 0;
    athread_get(PE_MODE, tiles + _MYID * entries, own, entries * sizeof(double), &reply, 0, 0, 0);
    while (reply != 1) {}
    return own;
}

void prepare(const Job *given) {
    job = *given;
    a = fetched(job.a, job.k * job.m);
    b = fetched(job.b, job.k * job.n);
    c = fetched(job.c, job.m * job.n);
}

void work(long turns) {
    for (long turn = 0; turn < turns; turn++)
        for (int round = 0; round < SWSIM_ROWS; round++) {
            Product *product = _COL == round ? (_ROW == round ? send_send : send_get)
                                             : (_ROW == round ? get_send : get_get);
            product(a, b, c, job.m, job.n, job.k);
            /* A packet does not say who sent it, so the next senders must not start early. */
            athread_syn(ARRAY_SCOPE, 0xffff);
        }
}

void hand_back(void) {
    long entries = job.m * job.n;
    reply = 0;
    athread_put(PE_MODE, c, job.c + _MYID * entries, entries * sizeof(double), &reply, 0, 0);
    while (reply != 1) {}
}

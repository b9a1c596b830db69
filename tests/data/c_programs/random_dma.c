/* Seeded transfers of every mode, with direct accesses among them, on one or more core groups.
 * Arguments: the seed, and the number of threads. Races are welcome: their outcome must be equal. */
#include <swsim.h>

enum { MAIN_BYTES = 1 << 16, SLOT_BYTES = 1024, SLOTS = 6 };
typedef struct { unsigned seed; unsigned long sums[SWSIM_CPES]; } Job;

#ifdef __sw_host__
#include <athread.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

extern SLAVE_FUN(transfer)();
unsigned char *shared;
static Job jobs[2];

static void *drive(void *job) {
    athread_init();
    for (int spawn = 0; spawn < 2; spawn++) { /* The second finds its commands known. */
        athread_spawn(transfer, job);
        athread_join();
    }
    return 0;
}

int main(int count, char **arguments) {
    int threads = atoi(arguments[2]);
    unsigned long sum = 0;
    pthread_t other;
    shared = malloc(MAIN_BYTES);
    for (int n = 0; n < MAIN_BYTES / 4; n++) ((unsigned *)shared)[n] = n * 2654435761u;
    jobs[0].seed = atoi(arguments[1]), jobs[1].seed = ~jobs[0].seed;
    if (threads > 1) pthread_create(&other, 0, drive, jobs + 1);
    drive(jobs);
    if (threads > 1) pthread_join(other, 0);
    for (int n = 0; n < SWSIM_CPES; n++) sum = sum * 31 + jobs[0].sums[n] + jobs[1].sums[n];
    /* The threads race for main memory in an order that no rule gives. */
    for (int n = 0; n < MAIN_BYTES / 8; n++) sum = sum * 31 + ((unsigned long *)shared)[n];
    printf("%lx\n", threads > 1 ? 0 : sum);
    return 0;
}
#else
#include <slave.h>

extern unsigned char *shared;
__thread_local unsigned char slots[SLOTS][SLOT_BYTES], dealt[SLOT_BYTES];
__thread_local volatile int reply, heard;

static unsigned draw(unsigned *state, unsigned below) {
    *state = *state * 1664525 + 1013904223;
    return (*state >> 12) % below;
}

void transfer(Job *job) {
    static const short sizes[] = {0, 4, 96, 128, 520, 1024}, blocks[] = {0, 0, 8, 36, 128};
    static const short gaps[] = {4, 92, 2048};
    unsigned common = job->seed, own = common + 7919 * _MYID;
    unsigned char *memory = shared;
    unsigned long sum = 0;
    int spread = draw(&common, 2) ? 4 : 4096, pause = draw(&common, 2) ? 1 : 200;
    for (int round = 0; round < 5; round++) {
        int started = reply = 0;
        for (int slot = draw(&own, SLOTS); slot < SLOTS; slot++, started++) {
            int size = sizes[draw(&own, 6)], block = blocks[draw(&own, 5)];
            int gap = block >= 36 ? gaps[draw(&own, 2 + (size < 1024))] : block ? 4 : 0;
            unsigned char *place = memory + 32 * draw(&own, spread) % 8192 + 4 * draw(&own, 2);
            if (draw(&own, 2))
                athread_get(PE_MODE, place, slots[slot], size, &reply, 0, gap, block);
            else
                athread_put(PE_MODE, slots[slot], place, size, &reply, gap, block);
            for (int wait = draw(&own, pause); wait; wait--) asm volatile("");
            if (!draw(&own, 5)) *(volatile int *)place += 1;
        }
        while (reply != started) {}
        for (int n = 0; n < SLOTS * SLOT_BYTES; n += 124) sum = sum * 31 + slots[0][n];

        int kind = draw(&common, 6), issuer = draw(&common, SWSIM_CPES);
        int size = 4 * draw(&common, SLOT_BYTES / 4), block = 4 + 8 * draw(&common, 9);
        int gap = draw(&common, 2) * 20;
        if (kind > 3) continue;
        heard = 0;
        athread_syn(ARRAY_SCOPE, 0xffff);
        if (_MYID == issuer && kind < 3)
            athread_get((dma_mode[]){BCAST_MODE, BROW_MODE, RANK_MODE}[kind], memory + 64, dealt,
                        size, &heard, 0xff, gap, block);
        else if (_MYID == issuer)
            athread_put(ROW_MODE, dealt, memory + 8, size, &heard, gap, block);
        while ((kind < 2 || _MYID == issuer) && !heard) {}
        athread_syn(ARRAY_SCOPE, 0xffff);
        for (int n = 0; n < SLOT_BYTES; n += 4) sum = sum * 31 + dealt[n];
    }
    job->sums[_MYID] += sum;
}
#endif

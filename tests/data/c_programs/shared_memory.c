/* Two threads drive a core group each, and their kernels get blocks of one memory at once. */
#ifdef __sw_host__
#include <athread.h>
#include <pthread.h>

extern SLAVE_FUN(work)();
char memory[4096];

static void *drive(void *none) {
    athread_init();
    athread_spawn(work, 0);
    athread_join();
    return 0;
}

int main(void) {
    pthread_t other;
    pthread_create(&other, 0, drive, 0);
    drive(0);
    return pthread_join(other, 0);
}
#else
#include <slave.h>

extern char memory[];
static __thread_local char local[1024];

void work(void *none) {
    for (int i = 0; i < 8; i++) {
        volatile int reply = 0;
        athread_get(PE_MODE, memory, local, sizeof local, &reply, 0, 128, 128);
        while (!reply) {}
    }
}
#endif

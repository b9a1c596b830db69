/* Two threads, each of which drives a core group. */
#include <athread.h>

double table[32];

void *drive(void *unused) {
    athread_init();
    athread_spawn(ring, 0);
    athread_join();
    return 0;
}

int main(void) {
    pthread_t other;
    pthread_create(&other, 0, drive, 0);
    drive(0);
    pthread_join(other, 0);
    return 0;
}

/* Lesson 10: the MPE fills each CPE's packets with its id, and starts `kernel` on all of them. */
#include <athread.h>

extern SLAVE_FUN(kernel)();

long table[64][75][4];

int main(void) {
    for (int cpe = 0; cpe < 64; cpe++)
        for (int i = 0; i < 75; i++) table[cpe][i][0] = cpe;
    athread_init();
    athread_spawn(kernel, table);
    athread_join();
    athread_halt();
    return 0;
}

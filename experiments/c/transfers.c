/* Each CPE gets a chunk and puts it back. The arguments are its bytes, and the number of turns. */
enum { MOST_BYTES = 32768 };

#ifdef __sw_host__
#include <athread.h>
#include <stdlib.h>

extern SLAVE_FUN(transfer)();
char memory[SWSIM_CPES * MOST_BYTES];
int chunk_bytes, turns;

int main(int count, char **arguments) {
    chunk_bytes = atoi(arguments[1]);
    turns = atoi(arguments[2]);
    athread_init();
    athread_spawn(transfer, 0);
    athread_join();
    return 0;
}
#else
#include <slave.h>

extern char memory[];
extern int chunk_bytes, turns;
__thread_local char chunk[MOST_BYTES];

void transfer(void) {
    int bytes = chunk_bytes;
    char *own = memory + _MYID * bytes;
    for (int left = turns; left; left--) {
        volatile int reply = 0;
        athread_get(PE_MODE, own, chunk, bytes, &reply, 0, 0, 0);
        while (reply != 1) {}
        athread_put(PE_MODE, chunk, own, bytes, &reply, 0, 0);
        while (reply != 2) {}
    }
}
#endif

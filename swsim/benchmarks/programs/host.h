/* What the benchmarks' hosts share.
 *
 * A host's arguments are the sizes of its job, and then one or more counts of turns. It spawns
 * `prepare`, which takes the job into each LDM, and then `work` once for each count. So a spawn of
 * `work` holds nothing but the loop that is measured. */
#include <athread.h>
#include <stdlib.h>

/* Exit statuses, which native.py reads. */
enum { RIGHT, WRONG, NO_MEMORY };

extern SLAVE_FUN(prepare)(), SLAVE_FUN(work)();

/* Zeros, which start `offset` bytes past a line of any likely length. */
static char *array(long bytes, long offset) {
    enum { PAGE = 4096 };
    char *block = calloc(bytes + offset + PAGE, 1);
    if (!block) exit(NO_MEMORY);
    return block + (-(long)block & PAGE - 1) + offset;
}

/* `counts` ends with a null pointer, as argv does. */
static void measure(void *job, char **counts) {
    athread_init();
    athread_spawn(prepare, job);
    athread_join();
    for (; *counts; counts++) {
        athread_spawn(work, (void *)atol(*counts));
        athread_join();
    }
}

static long largest(char **counts) {
    long most = 0;
    for (; *counts; counts++)
        if (atol(*counts) > most) most = atol(*counts);
    return most;
}

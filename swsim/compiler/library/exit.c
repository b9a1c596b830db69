/* The end of a process. Returning from main calls exit. */
#include <stdlib.h>

static void (*handlers[32])(void);
static int handler_count;

int atexit(void (*handler)(void)) {
    if (handler_count == sizeof handlers / sizeof *handlers) return -1;
    handlers[handler_count++] = handler;
    return 0;
}

void exit(int status) {
#ifdef __sw_host__ /* They are the MPE's functions. */
    while (handler_count) handlers[--handler_count]();
#endif
    _Exit(status);
}

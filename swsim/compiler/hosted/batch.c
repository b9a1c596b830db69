/* Calling a function at many points on the host, and outliving its crash.
 *
 * The host's headers may be missing, so Linux's records are only room that is large enough. */
typedef struct { long room[128]; } __attribute__((aligned(16))) Opaque;

void *signal(int, void (*)(int));
int sigaction(int, const Opaque *, Opaque *);
int __sigsetjmp(Opaque *, int) __attribute__((returns_twice));
void siglongjmp(Opaque *, int) __attribute__((noreturn));

enum { SIGILL = 4, SIGTRAP = 5, SIGBUS = 7, SIGFPE = 8, SIGSEGV = 11 };

static Opaque earlier[SIGSEGV + 1];
static __thread Opaque *volatile way_out;

/* A crash of other code happens again on the return, and finds the handler that it had. */
static void on_crash(int number) {
    if (way_out) siglongjmp(way_out, 1);
    sigaction(number, earlier + number, 0);
}

__attribute__((visibility("default"))) void catch_crashes(void) {
    static const int crashes[] = {SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV};
    for (int i = 0; i < sizeof crashes / sizeof *crashes; i++) {
        sigaction(crashes[i], 0, earlier + crashes[i]);
        signal(crashes[i], on_crash);
    }
}

/* Gives how many values it found: fewer than `count` after a crash. The function gets a copy of
 * each point, aligned for vectors and followed by zeros, so that no value depends on the batch. */
__attribute__((visibility("default"))) long evaluate(
    double (*function)(double *, long), const double *points, long count, long n, double *values) {
    double room[n + 32], *x = (double *)((long)room + 127 & -64);
    __builtin_memset(room, 0, sizeof room);
    Opaque here;
    volatile long done = 0;
    if (!__sigsetjmp(&here, 1)) {
        way_out = &here;
        for (long row = 0; row < count; done = ++row) {
            __builtin_memcpy(x, points + row * n, n * sizeof *x);
            values[row] = function(x, n);
        }
    }
    way_out = 0;
    return done;
}

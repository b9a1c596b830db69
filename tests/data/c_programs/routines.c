/* Functions for Python kernels to call. */
#include <slave.h>

#ifndef FIRST
#define FIRST 100
#endif

#define SAME(name, type) type name(type x) { return x; }
SAME(same_char, signed char)
SAME(same_byte, unsigned char)
SAME(same_short, short)
SAME(same_int, int)
SAME(same_unsigned, unsigned)
SAME(same_long, long)
SAME(same_size, unsigned long)
SAME(same_float, float)
SAME(same_double, double)
SAME(same_vector, doublev4)

long widened(unsigned a, int b, unsigned char c) { return (long)a + b + c; }
int is_null(const double *p) { return !p; }
void nothing(void) {}

double weighted(int a, double b, long c, float d, int e, int f, double g, int h, float i) {
    return a + 10 * b + 1e2 * c + 1e3 * d + 1e4 * e + 1e5 * f + 1e6 * g + 1e7 * h + 1e8 * i;
}

double dot(const double *a, const double *b, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += a[i] * b[i];
    return sum;
}

void scale(double *a, int n, double by) {
    for (int i = 0; i < n; i++) a[i] *= by; /* scale */
}

__thread_local int own = FIRST;
int in_main_memory = FIRST;
int next_own(int step) { return own += step; }
int next_shared(void) { return ++in_main_memory; }

void fetch(double *local, const double *far, int n) {
    volatile int reply = 0;
    athread_get(PE_MODE, far, local, 8 * n, &reply, 0, 0, 0);
    dma_wait(&reply, 1);
}

void store(const double *local, double *far, int n) {
    volatile int reply = 0;
    athread_put(PE_MODE, local, far, 8 * n, &reply, 0, 0); /* store */
    dma_wait(&reply, 1);
}

void double_and_return(int to) {
    doublev4 v = 0;
    v = simd_getr(v); /* receive */
    simd_putr(v * 2.0, to);
    athread_syn(ROW_SCOPE, 0xff);
}

int deep(int at) { volatile char local[30000]; /* deep */ local[at] = 3; return local[at]; }
void for_ever(void) { for (;;) {} /* for_ever */ }
void leave(void) { exit(2); /* leave */ }

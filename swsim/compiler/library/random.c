/* Random numbers, in glibc's sequences. The MPEs and the CPEs each have a state. */
#include <stdlib.h>

/* An additive generator: each value is the sum of those 3 and 31 before it. One counter into a
 * ring of 32 stays in bounds when many cores call at once. */
static unsigned ring[32], count, is_seeded;

static inline unsigned step(void) {
    unsigned n = count++;
    return (ring[n % 32] = ring[(n - 3) % 32] + ring[(n - 31) % 32]) >> 1;
}

static void seed_ring(unsigned seed) {
    long value = seed ? (int)seed : 1;
    for (int n = 0; n < 31; n++) {
        ring[(n < 3 ? n + 31 : n) % 32] = value;
        value = value * 16807 % 2147483647;
        if (value < 0) value += 2147483647;
    }
    count = 34;
    for (int n = 0; n < 310; n++) step();
    is_seeded = 1;
}

static inline unsigned next(void) {
    if (!is_seeded) seed_ring(1);
    return step();
}

void srand(unsigned seed) { seed_ring(seed); }
void srandom(unsigned seed) { seed_ring(seed); }
int rand(void) { return next(); }
long random(void) { return next(); }

int rand_r(unsigned *seed) {
    int result = 0;
    for (int part = 0; part < 3; part++) {
        *seed = *seed * 1103515245 + 12345;
        result = result << 10 ^ *seed >> 16 & (part ? 1023 : 2047);
    }
    return result;
}

static unsigned short state[3];

static unsigned long next48(unsigned short x[3]) {
    unsigned long value = x[0] | (unsigned long)x[1] << 16 | (unsigned long)x[2] << 32;
    value = value * 0x5deece66d + 11 & (1UL << 48) - 1;
    x[0] = value, x[1] = value >> 16, x[2] = value >> 32;
    return value;
}

double erand48(unsigned short x[3]) { return (long)next48(x) * 0x1p-48; }
long nrand48(unsigned short x[3]) { return next48(x) >> 17; }
long jrand48(unsigned short x[3]) { return (int)(next48(x) >> 16); }
double drand48(void) { return (long)next48(state) * 0x1p-48; }
long lrand48(void) { return next48(state) >> 17; }
long mrand48(void) { return (int)(next48(state) >> 16); }
void srand48(long seed) { state[0] = 0x330e, state[1] = seed, state[2] = seed >> 16; }

unsigned short *seed48(unsigned short seed[3]) {
    static unsigned short old[3];
    for (int n = 0; n < 3; n++) {
        unsigned short part = seed[n];
        old[n] = state[n], state[n] = part;
    }
    return old;
}

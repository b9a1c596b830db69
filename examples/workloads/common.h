/* What the workloads' two sides share. */
#ifndef COMMON_H
#define COMMON_H

#define LANES (SWSIM_VECTOR_BYTES >= 64 ? 8 : 4)

/* The doubles that a CPE may use for tiles. The rest is for its stack and its variables. */
#define ROOM ((SWSIM_LDM_BYTES - 2048L) / 8)

#if SWSIM_LDM_BYTES < 16384
#error "the workloads need an LDM of 16 KB or more"
#endif

static inline long least(long a, long b) { return a < b ? a : b; }
static inline long most(long a, long b) { return a > b ? a : b; }
static inline long divide_up(long a, long b) { return (a + b - 1) / b; }

/* Where a part starts, if `count` things are dealt into parts that differ by one at most. */
static inline long part_start(long count, long part, long parts) {
    return (unsigned long)(count * part) / parts;
}

/* Term i of a sequence of whole numbers from 1 to 16. Sums of these are exact in any order, so
 * every tiling gives the same answer to the bit. */
static inline long term(long sequence, long i) {
    unsigned x = 4 * i + sequence + 1;
    return 1 + (x * x * 2654435761u >> 28);
}

#endif

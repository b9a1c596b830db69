/* What the workloads' CPEs share: vectors, making the inputs, and adding up the answer. */
#include <slave.h>

#include "common.h"

#if LANES == 8
typedef doublev8 Vector;
#else
typedef doublev4 Vector;
#endif

#define AT(place) (*(Vector *)(place))
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("nounroll")

/* The LDM for tiles. ldm_malloc aligns only to the machine's vectors, which may be narrower. */
static double *reserve(long doubles) {
    return (double *)(((long)ldm_malloc(8 * doubles + 64) + 63) & -64L);
}

static void meet(void) { athread_syn(ARRAY_SCOPE, 0xffff); }

enum { FILL_PIECE = 256, FILL_BUFFERS = 4, FILL_ROOM = (1 + FILL_BUFFERS) * FILL_PIECE };

/* Sets this CPE's share of the entries (i, j) to term(down, i) + term(across, j), or to their
 * product. The MPE would take longer over this than the CPEs do over the workload. */
static inline void fill(double *matrix, long rows, long cols, long pitch, int down, int across,
                        int product, double *room) {
    static __thread_local volatile int filled;
    long count = divide_up(cols, FILL_PIECE) * rows, sent = 0;
    long next = part_start(count, _MYID, SWSIM_CPES);
    long end = part_start(count, _MYID + 1, SWSIM_CPES);
    filled = 0;
    for (; next < end; next++, sent++) {
        long i = next % rows, first = next / rows * FILL_PIECE;
        long width = least(FILL_PIECE, cols - first);
        if (sent == 0 || i == 0)
            for (long j = 0; j < width; j++) room[j] = term(across, first + j);
        double *piece = room + (1 + sent % FILL_BUFFERS) * FILL_PIECE;
        Vector own = (double)term(down, i);
        while (filled <= sent - FILL_BUFFERS) {}
        for (long j = 0; j < width; j += 2 * LANES) {
            Vector left = AT(room + j), right = AT(room + j + LANES);
            AT(piece + j) = product ? left * own : left + own;
            AT(piece + j + LANES) = product ? right * own : right + own;
        }
        athread_put(PE_MODE, piece, matrix + i * pitch + first, 8 * width, &filled, 0, 0);
    }
    while (filled < sent) {}
}

/* The sum of a multiple of four vectors. */
static double sum_of(const double *values, long count) {
    Vector sums[4] = {0};
    for (long i = 0; i < count; i += 4 * LANES)
        UNROLLED for (int way = 0; way < 4; way++) sums[way] += AT(values + i + way * LANES);
    double lanes[LANES] __attribute__((aligned(64))), sum = 0;
    AT(lanes) = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (int lane = 0; lane < LANES; lane++) sum += lanes[lane];
    return sum;
}

/* The sums are exact, so their order does not matter. This tells swsim check. */
#define GET_ANY(op) \
    ({ doublev4 packet; __asm__ volatile(op " %0 !any_order" : "=r"(packet)); packet; })

/* Adds over the buses, since a store from each CPE would cost a larger mesh more. */
static void hand_in(double own, double *total) {
    doublev4 sum = own;
    meet();
    if (_COL != 0) {
        simd_putr(sum, 0);
        return;
    }
    for (int col = 1; col < SWSIM_COLS; col++) sum += GET_ANY("getr");
    if (_ROW != 0) {
        simd_putc(sum, 0);
        return;
    }
    for (int row = 1; row < SWSIM_ROWS; row++) sum += GET_ANY("getc");
    *total = sum[0];
}

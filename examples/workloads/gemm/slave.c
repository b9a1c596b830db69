/* The mesh's rows share out the rows of C, and its columns the columns, as evenly as patches allow.
 *
 * So a row of CPEs needs the same panel of A, and a column the same panel of B. Each CPE fetches a
 * piece of both and broadcasts it. While it multiplies the panels, DMA fetches its next pieces. */
#include "../cpe.h"
#include "gemm.h"

extern double a[M][K], b[K][N], c[M][N], checksum;

/* A tile of C, and the part of the sum over k to add to it. The tile may be empty. */
typedef struct {
    long tile, row, col, height, width, k, depth;
} Step;

__thread_local Plan plan;
__thread_local double *own_a, *own_b, *a_panel, *b_panel, *c_tile;
__thread_local volatile int fetched, stored;
__thread_local long gets_made, puts_made;

enum { PACKET = 4 }; /* Doubles, however wide the vectors are. */

/* Nothing hides the first fetch, so the first steps are shallow. A tile's last step is as deep as
 * can be, since it hides the tile's way back to memory. */
static long depth_at(long tile, long k) {
    long depth = tile == 0 ? least(plan.depth, most(k, SLICE)) : plan.depth;
    return K - k <= plan.depth ? K - k : least(depth, K - k - plan.depth);
}

static Step first_step(long tile) {
    long row = BAND * part_start(M / BAND, _ROW, SWSIM_ROWS) + tile / plan.across * plan.height;
    long col = SPAN * part_start(N / SPAN, _COL, SWSIM_COLS) + tile % plan.across * plan.width;
    long height = least(plan.height, BAND * part_start(M / BAND, _ROW + 1, SWSIM_ROWS) - row);
    long width = least(plan.width, SPAN * part_start(N / SPAN, _COL + 1, SWSIM_COLS) - col);
    return (Step){tile, row, col, most(height, 0), most(width, 0), 0, depth_at(tile, 0)};
}

static Step next_step(Step step) {
    step.k += step.depth;
    if (step.k == K) return first_step(step.tile + 1);
    step.depth = depth_at(step.tile, step.k);
    return step;
}

/* The first row of each panel that a CPE of this column, or of this row, brings. The rounding
 * differs from row to row, lest the same columns' links carry all of A. */
static long a_start(const Step *step, long col) {
    return BAND * ((unsigned long)(step->height / BAND * col + _ROW % SWSIM_COLS) / SWSIM_COLS);
}
static long b_start(const Step *step, long row) {
    return (unsigned long)(step->depth * row + _COL % SWSIM_ROWS) / SWSIM_ROWS;
}

static void get_block(const double *from, double *to, long rows, long cols, long pitch) {
    if (rows == 0 || cols == 0) return;
    long gap = 8 * (pitch - cols);
    athread_get(PE_MODE, from, to, 8 * rows * cols, &fetched, 0, gap, gap ? 8 * cols : 0);
    gets_made++;
}

static void fetch(const Step *step) {
    long i = a_start(step, _COL), k = b_start(step, _ROW);
    get_block(&a[step->row + i][step->k], own_a, a_start(step, _COL + 1) - i, step->depth, K);
    get_block(&b[step->k + k][step->col], own_b, b_start(step, _ROW + 1) - k, step->width, N);
}

/* Each band of A's panel is laid out as a packet of each of its rows in turn, so that `add_patch`
 * needs one pointer for all of them. */
static void send_a(doublev4 *to, long rows, long depth) {
    for (const double *band = own_a; band < own_a + rows * depth; band += BAND * depth)
        ROLLED for (long k = 0; k < depth; k += PACKET, to += BAND) {
            doublev4 packets[BAND];
            UNROLLED for (int i = 0; i < BAND; i++) simd_load(packets[i], band + i * depth + k);
            UNROLLED for (int i = 0; i < BAND; i++) {
                if (SWSIM_COLS > 1) simd_putr(packets[i], SWSIM_BROADCAST);
                to[i] = packets[i];
            }
        }
}

static inline void send_b(doublev4 *to, const doublev4 *from, int count) {
    doublev4 packets[8];
    UNROLLED for (int i = 0; i < count; i++) packets[i] = from[i];
    UNROLLED for (int i = 0; i < count; i++) {
        if (SWSIM_ROWS > 1) simd_putc(packets[i], SWSIM_BROADCAST);
        to[i] = packets[i];
    }
}

/* The CPEs of a line send in turn. None starts until it has the last packet of the one before, and
 * a broadcast reaches all buffers together, so the order needs no barrier. */
static __attribute__((noinline)) void share(const Step *step) {
    doublev4 *to = (doublev4 *)a_panel;
    for (long col = 0, first = 0, last; col < SWSIM_COLS; col++, first = last) {
        last = a_start(step, col + 1);
        doublev4 *end = (doublev4 *)(a_panel + last * step->depth);
        if (col == _COL)
            send_a(to, last - first, step->depth);
        else
            ROLLED for (; to < end; to += 16)
                UNROLLED for (int i = 0; i < 16; i++) to[i] = simd_getr(to[i]);
        to = end;
    }
    to = (doublev4 *)b_panel;
    for (long row = 0; row < SWSIM_ROWS; row++) {
        doublev4 *end = (doublev4 *)(b_panel + b_start(step, row + 1) * step->width);
        if (row == _ROW) {
            const doublev4 *from = (doublev4 *)own_b;
            ROLLED for (; to + 8 <= end; to += 8, from += 8) send_b(to, from, 8);
            ROLLED for (; to < end; to += 2, from += 2) send_b(to, from, 2);
        } else {
            ROLLED for (; to + 8 <= end; to += 8)
                UNROLLED for (int i = 0; i < 8; i++) to[i] = simd_getc(to[i]);
            ROLLED for (; to < end; to += 2)
                UNROLLED for (int i = 0; i < 2; i++) to[i] = simd_getc(to[i]);
        }
    }
}

/* The compiler keeps inline assembly in order. Left free, it works out so many loads and addresses
 * ahead that the sums no longer fit the registers. */
#if LANES == 8
#define WIDE ".64"
#else
#define WIDE ""
#endif
#define LOAD(op, to, base, doubles) \
    __asm__ volatile(op WIDE " %0, %2(%1)" : "=r"(to) : "r"(base), "i"(8 * (doubles)))
#define STORE(from, base, doubles) \
    __asm__ volatile("vstd" WIDE " %0, %2(%1)" : : "r"(from), "r"(base), "i"(8 * (doubles)))
#define MULTIPLY_ADD(sum, x, y) \
    __asm__ volatile("vmad" WIDE " %1, %2, %0, %0" : "+r"(sum) : "r"(x), "r"(y))
#define ADVANCE(place, doubles) __asm__ volatile("s8addl %1, %0, %0" : "+r"(place) : "r"(doubles))

/* Where the nth entry to be used lies in a band. */
#define PLACE(n) (((n) / BAND / PACKET * BAND + (n) % BAND) * PACKET + (n) / BAND % PACKET)

/* Sixteen sums at once hide the latency of a multiply-add, and the other pipe loads their factors
 * a little ahead. The last of those loads run past the panels, and are not used. */
static inline __attribute__((always_inline)) void
add_patch(double *patch, const double *band, const double *span, long width, long depth) {
    enum { AHEAD = 4 }; /* Enough for the slower loads of an LDM of 2 MB. */
    Vector sums[BAND][2], as[AHEAD], bs[2][2];
    double *row = patch;
    UNROLLED for (int j = 0; j < 2; j++) LOAD("vldd", bs[0][j], span, j * LANES);
    UNROLLED for (int n = 0; n < AHEAD; n++) LOAD("ldde", as[n], band, PLACE(n));
    UNROLLED for (int i = 0; i < BAND; i++) {
        UNROLLED for (int j = 0; j < 2; j++) LOAD("vldd", sums[i][j], row, j * LANES);
        ADVANCE(row, width);
    }
    const double *end = band + BAND * depth;
    ROLLED do {
        UNROLLED for (int n = 0; n < BAND * SLICE; n++) {
            int i = n % BAND, k = n / BAND;
            MULTIPLY_ADD(sums[i][0], as[n % AHEAD], bs[k % 2][0]);
            if (i == 0) ADVANCE(span, width);
            if (i == 3) LOAD("vldd", bs[1 - k % 2][0], span, 0);
            if (i == 4) LOAD("vldd", bs[1 - k % 2][1], span, LANES);
            MULTIPLY_ADD(sums[i][1], as[n % AHEAD], bs[k % 2][1]);
            LOAD("ldde", as[n % AHEAD], band, PLACE(n + AHEAD));
        }
        band += BAND * SLICE;
    } while (band < end);
    UNROLLED for (int i = 0; i < BAND; i++) {
        UNROLLED for (int j = 0; j < 2; j++) STORE(sums[i][j], patch, j * LANES);
        ADVANCE(patch, width);
    }
}

static __attribute__((noinline)) void add_band(double *sums, const double *band, long width,
                                               long depth) {
    __asm__ volatile("" : : : "memory"); /* LOAD and STORE do not say what they touch. */
    ROLLED for (long j = 0; j < width; j += SPAN)
        add_patch(sums + j, band, b_panel + j, width, depth);
}

/* Returns the sum of the entries that it finishes. There is one buffer for C, since a second would
 * halve the tile. So each band leaves once it is done, and is waited for only when it is needed. */
static double multiply(const Step *step) {
    static __thread_local long puts_before; /* Those made before the last tile's. */
    long width = step->width, gap = 8 * (N - width);
    double sum = 0;
    if (width == 0) return 0;
    for (long i = 0; i < step->height; i += BAND) {
        double *sums = c_tile + i * plan.width;
        if (step->k == 0) {
            while (stored < least(puts_before + i / BAND + 1, puts_made)) {}
            for (long j = 0; j < BAND * width; j += LANES) AT(sums + j) = 0;
        }
        add_band(sums, a_panel + i * step->depth, width, step->depth);
        if (step->k + step->depth == K) {
            sum += sum_of(sums, BAND * width);
            athread_put(PE_MODE, sums, &c[step->row + i][step->col], 8 * BAND * width, &stored,
                        gap, gap ? 8 * width : 0);
        }
    }
    if (step->k + step->depth == K) puts_before = puts_made, puts_made += step->height / BAND;
    return sum;
}

void gemm(const Plan *given) {
    athread_get(PE_MODE, given, &plan, sizeof plan, &fetched, 0, 0, 0);
    for (gets_made = 1; fetched < gets_made;) {}
    c_tile = reserve(most(room_for(plan), FILL_ROOM));
    a_panel = c_tile + plan.height * plan.width;
    b_panel = a_panel + plan.height * plan.depth;
    own_a = b_panel + (plan.depth + 1) * plan.width;
    own_b = own_a + a_piece(plan);

    fill(a[0], M, K, K, A_DOWN, A_ACROSS, 0, c_tile);
    fill(b[0], K, N, N, B_DOWN, B_ACROSS, 0, c_tile);
    meet();

    double sum = 0;
    long tiles = plan.down * plan.across;
    Step step = first_step(0);
    fetch(&step);
    while (step.tile < tiles) {
        while (fetched < gets_made) {}
        share(&step);
        Step next = next_step(step);
        if (next.tile < tiles) fetch(&next);
        sum += multiply(&step);
        step = next;
    }
    while (stored < puts_made) {}
    hand_in(sum, &checksum);
}

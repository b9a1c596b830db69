/* The grid is cut into upright strips. Their rows, one strip after another, are dealt out evenly,
 * so the mesh's shape does not matter. While a CPE computes one row, DMA moves others. */
#include "../cpe.h"
#include "stencil.h"

extern Grid grids[2];
extern double checksum;

__thread_local volatile int fetched, stored;

static void relax(const double *above, const double *row, const double *below, double *result,
                  long width) {
    ROLLED for (long j = 0; j < width; j += 4 * LANES) {
        Vector sums[4], west, east;
        UNROLLED for (int way = 0; way < 4; way++) {
            long at = HALO + j + way * LANES;
            simd_loadu(west, row + at - 1);
            simd_loadu(east, row + at + 1);
            sums[way] = (AT(above + at) + AT(below + at) + AT(row + at)) + (west + east);
        }
        UNROLLED for (int way = 0; way < 4; way++) AT(result + j + way * LANES) = sums[way];
    }
}

/* Sweeps `count` rows of a strip. The last sweep returns their sum, and the others 0. */
static double sweep_rows(int sweep, long first, long count, long col, long width, double *room) {
    double(*in)[width + 2 * HALO] = (void *)room, (*out)[width] = (void *)in[IN], sum = 0;
    const double *source = &grids[sweep % 2][first][LINE + col - HALO];
    double *target = &grids[1 - sweep % 2][first + 1][LINE + col];
    fetched = stored = 0;
    for (unsigned long i = 0, asked = 0; i < count; i++) {
        for (; asked < least(i + IN, count + 2); asked++, source += PITCH)
            athread_get(PE_MODE, source, in[asked % IN], sizeof in[0], &fetched, 0, 0, 0);
        while (fetched < i + 3) {}
        while (stored + OUT <= i) {} /* An earlier row is still leaving this buffer. */
        relax(in[i % IN], in[(i + 1) % IN], in[(i + 2) % IN], out[i % OUT], width);
        if (sweep == SWEEPS - 1) sum += sum_of(out[i % OUT], width);
        athread_put(PE_MODE, out[i % OUT], target + i * PITCH, sizeof out[0], &stored, 0, 0);
    }
    while (stored < count) {}
    return sum;
}

void stencil(long strips) {
    double *room = reserve(most(room_for(widest(strips)), FILL_ROOM)), sum = 0;
    fill(&grids[0][1][LINE], ROWS, WIDTH, PITCH, DOWN, ACROSS, 1, room);

    long start = part_start(strips * ROWS, _MYID, SWSIM_CPES);
    long end = part_start(strips * ROWS, _MYID + 1, SWSIM_CPES);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        meet(); /* The rows beside this CPE's own are other CPEs' work. */
        for (long next = start, count; next < end; next += count) {
            long strip = next / ROWS, first = next % ROWS;
            long col = UNIT * part_start(WIDTH / UNIT, strip, strips);
            long width = UNIT * part_start(WIDTH / UNIT, strip + 1, strips) - col;
            count = least(ROWS - first, end - next);
            sum += sweep_rows(sweep, first, count, col, width, room);
        }
    }
    hand_in(sum, &checksum);
}

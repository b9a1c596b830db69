/* The stencil of hpga/problems/rtm, on one plane of a CPE's tile.
 *
 * Nothing here branches on a value or an address, so every plane of a tile takes the same time. */
#include "lanes.h"

#define MAX_RADIUS 8

typedef const float *Place;

typedef struct {
    float weights[12];         /* of the Laplacian, from the centre outwards; padded for DMA */
    long radius, lines, width; /* without the halo; the width is a multiple of 4 */
    float *previous;
    const float *courant2;
    Place window[2 * MAX_RADIUS + 1]; /* each plane's first point inside its halo */
} Tile;

/* The plane that lies so far along z from the one being advanced. */
#define PLANE(tile, dz) (tile)->window[MAX_RADIUS + (dz)]

/* A float takes 64 bits of a register, so a Vector holds LANES of them: with four, it is a floatv4.
 * C has no type for eight, so these are written as instructions, which serve every width. */
OF_TWO(add, "vadds", "fadds")
OF_TWO(subtract, "vsubs", "fsubs")
OF_TWO(multiply, "vmuls", "fmuls")
OF_THREE(scale_add, "vmas", "fmas")

/* An access that may not be aligned is simd_loadu's or simd_storeu's, and takes two slots. ALIGNED
 * says that every line begins on a vector, which leaves only the neighbours along x to pay that. */
#if LANES == 1
#define ANYWHERE ""
#else
#define ANYWHERE " !unaligned"
#endif
#ifdef ALIGNED
#define IN_COLUMN ""
#else
#define IN_COLUMN ANYWHERE
#endif

/* These stay in the order written. Left to the compiler, loads run ahead and use up registers. */
#define ADD_PRODUCT(sum, a, b)                                                                     \
    __asm__ volatile(MNEMONIC("vmas", "fmas") " %1, %2, %3, %0"                                    \
                     : "=r"(sum) : "r"(a), "r"(b), "r"(sum))
#define READ(mnemonic, note, place, i)                                                             \
    ({ Vector read_;                                                                               \
       __asm__ volatile(mnemonic " %0, %2(%1)" note : "=r"(read_) : "r"(place), "i"(4 * (i)));     \
       read_; })
#define WRITE(mnemonic, place, i, lanes)                                                           \
    __asm__ volatile(mnemonic " %0, %2(%1)" IN_COLUMN : : "r"(lanes), "r"(place), "i"(4 * (i)))
#define LOAD(place, i) READ(MNEMONIC("vlds", "flds"), IN_COLUMN, place, i)
#define LOAD_ANYWHERE(place, i) READ(MNEMONIC("vlds", "flds"), ANYWHERE, place, i)
#define SPREAD(place) READ(MNEMONIC("ldse", "flds"), "", place, 0)
#define STORE(place, i, lanes) WRITE(MNEMONIC("vsts", "fsts"), place, i, lanes)

/* A multiply-add takes 7 cycles, so eight sums side by side keep the pipe full. */
#define MOST_WAYS 8
#define STRIP (MOST_WAYS * LANES)
#define EACH_WAY UNROLLED for (long way = 0, i = 0; way < ways; way++, i += LANES)
#define SHIFTED(place, bytes) ((Place)((const char *)(place) + (bytes)))
#define ARMS 6
#define LOAD_CYCLES 4

/* Scheduled by hand: a multiply-add beside each load, and the loads just far enough ahead.
 * The first two arms are those along x. */
INLINE void add_arms(Vector *sum, Vector weight, const Place *arms, const long ways) {
    Vector loaded[ARMS * MOST_WAYS];
    UNROLLED for (long next = 0, due = -LOAD_CYCLES; due < ARMS * ways; next++, due++) {
        if (due >= 0) ADD_PRODUCT(sum[due % ways], weight, loaded[due]);
        long arm = next / ways, i = next % ways * LANES;
        if (arm < 2) loaded[next] = LOAD_ANYWHERE(arms[arm], i);
        else if (arm < ARMS) loaded[next] = LOAD(arms[arm], i);
    }
}

/* So many vectors of every line, from column x. Half a vector at the end is computed whole. */
INLINE void advance_strip(const Tile *tile, long x, const long ways) {
    long pitch = tile->width + 2 * tile->radius, in = x, out = x, lines = tile->lines;
    ROLLED do {
        Place centre = PLANE(tile, 0) + in;
        /* Bytes from the centre to the star's arms, outermost first. To save registers, `along_x`
         * also finds the weight and the planes, a Place being twice as long as a float. */
        long along_x = 4 * tile->radius, along_y = along_x * pitch;
        Vector sum[MOST_WAYS], coasting[MOST_WAYS], weight = SPREAD(tile->weights);
        EACH_WAY sum[way] = multiply(weight, LOAD(centre, i));
        ROLLED do {
            Place arms[ARMS] = {
                SHIFTED(centre, along_x), SHIFTED(centre, -along_x),
                SHIFTED(centre, along_y), SHIFTED(centre, -along_y),
                *(Place *)SHIFTED(&PLANE(tile, 0), 2 * along_x) + in,
                *(Place *)SHIFTED(&PLANE(tile, 0), -2 * along_x) + in,
            };
            add_arms(sum, SPREAD(SHIFTED(tile->weights, along_x)), arms, ways);
            along_y -= 4 * pitch;
        } while (along_x -= 4);
        /* next = 2 * now - previous + courant2 * Laplacian */
        float *previous = tile->previous + out;
        const float *courant2 = tile->courant2 + out;
        EACH_WAY coasting[way] = LOAD(centre, i), coasting[way] = add(coasting[way], coasting[way]);
        EACH_WAY coasting[way] = subtract(coasting[way], LOAD(previous, i));
        EACH_WAY sum[way] = scale_add(LOAD(courant2, i), sum[way], coasting[way]);
        EACH_WAY {
            int is_half = LANES == 8 && way == ways - 1 && x + i + LANES > tile->width;
            if (is_half) WRITE("vsts", previous, i, sum[way]);
            else STORE(previous, i, sum[way]);
        }
        in += pitch, out += tile->width;
    } while (--lines);
}

/* A routine for each number of ways, so that each has all the registers to itself. */
#define STRIP_OF(ways)                                                                             \
    static ROUTINE void strip_of_##ways(const Tile *tile, long x) { advance_strip(tile, x, ways); }
STRIP_OF(1) STRIP_OF(2) STRIP_OF(3) STRIP_OF(4) STRIP_OF(5) STRIP_OF(6) STRIP_OF(7) STRIP_OF(8)

/* Replaces `previous` by the next time step of the window's middle plane, and moves the window on:
 * its first plane becomes its last, for the next get to fill. */
void advance(Tile *tile) {
    ROLLED for (long x = 0; x < tile->width; x += STRIP) {
        long left = tile->width - x;
        if (left > 7 * LANES) strip_of_8(tile, x);
        else if (left > 6 * LANES) strip_of_7(tile, x);
        else if (left > 5 * LANES) strip_of_6(tile, x);
        else if (left > 4 * LANES) strip_of_5(tile, x);
        else if (left > 3 * LANES) strip_of_4(tile, x);
        else if (left > 2 * LANES) strip_of_3(tile, x);
        else if (left > LANES) strip_of_2(tile, x);
        else strip_of_1(tile, x);
    }
    long radius = tile->radius;
    Place first = PLANE(tile, -radius);
    ROLLED for (long dz = -radius; dz < radius; dz++) PLANE(tile, dz) = PLANE(tile, dz + 1);
    PLANE(tile, radius) = first;
}

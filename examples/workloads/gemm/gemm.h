/* A is M by K, and B is K by N. Each size may be set with -D. */
#include "../common.h"

#ifndef M
#define M 768
#endif
#ifndef N
#define N 768
#endif
#ifndef K
#define K 512
#endif

#if M < 1 || N < 1 || K < 1 || M % 8 || N % 16 || K % 16
#error "M must be a positive multiple of 8, and N and K of 16"
#endif

/* Registers hold a patch of C, of BAND rows and SPAN columns. Tiles are made of whole patches.
 * A panel's depth is a multiple of SLICE, so that a row of A comes in whole lines of memory. */
enum { BAND = 8, SPAN = 2 * LANES, SLICE = 16 };

/* a[i][k] = term(A_DOWN, i) + term(A_ACROSS, k), and likewise b[k][j]. */
enum { A_DOWN, A_ACROSS, B_DOWN, B_ACROSS };

/* A CPE takes its share of C in `down` by `across` tiles, each of `height` by `width` at most.
 * A step adds to a tile the product of two panels, of `depth` at most. */
typedef struct {
    long down, across, height, width, depth;
} Plan;

/* The doubles that one CPE fetches of each panel. */
static inline long a_piece(Plan plan) {
    return divide_up(plan.height / BAND, SWSIM_COLS) * BAND * plan.depth;
}
static inline long b_piece(Plan plan) { return divide_up(plan.depth, SWSIM_ROWS) * plan.width; }

/* B's panel has a spare row, since loads run that far ahead and must not meet a transfer. */
static inline long room_for(Plan plan) {
    long panels = plan.height * plan.depth + (plan.depth + 1) * plan.width;
    return plan.height * plan.width + panels + a_piece(plan) + b_piece(plan);
}

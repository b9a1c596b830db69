/* The grid is ROWS by WIDTH. Each of these may be set with -D. */
#include "../common.h"

#ifndef ROWS
#define ROWS 1024
#endif
#ifndef WIDTH
#define WIDTH 1024
#endif
#ifndef SWEEPS
#define SWEEPS 6
#endif

#if ROWS < 1 || WIDTH < 1 || WIDTH % 32 || SWEEPS < 1
#error "ROWS and SWEEPS must be positive, and WIDTH a positive multiple of 32"
#endif

/* A grid has a border of zeros: a row above and below, and a line of memory on each side. */
enum { LINE = 16, PITCH = WIDTH + 2 * LINE };
typedef double Grid[ROWS + 2][PITCH];

/* A strip's width is a multiple of UNIT, and it is fetched with a HALO on each side. These suit
 * the widest vectors. A CPE holds IN rows of it, and OUT rows of results. */
enum { UNIT = 32, HALO = 8, IN = 4, OUT = 2 };

/* Point (i, j) starts as term(DOWN, i) * term(ACROSS, j). */
enum { DOWN, ACROSS };

static inline long widest(long strips) { return divide_up(WIDTH / UNIT, strips) * UNIT; }
static inline long room_for(long width) { return IN * (width + 2 * HALO) + OUT * width; }

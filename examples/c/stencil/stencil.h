/* One Jacobi sweep of a five-point stencil. Each of these may be set with -D. */
#ifndef ROWS
#define ROWS 1024
#endif
#ifndef WIDTH
#define WIDTH 512 /* A multiple of 4. */
#endif

/* A grid has a fixed border: one row above and below, and one vector on each side. */
#define PITCH (WIDTH + 8)

typedef struct {
    double (*before)[PITCH], (*after)[PITCH];
} Grids;

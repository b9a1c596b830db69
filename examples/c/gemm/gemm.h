/* C = A B in doubles, where A is M by K and B is K by N. Each size may be set with -D. */
#define TILE 32 /* A CPE holds square tiles of this side. */
#define SIDE SWSIM_ROWS /* Of the mesh, which must be square. */
#define BLOCK (SIDE * TILE) /* The mesh holds blocks of this side. It must divide each size. */

#ifndef M
#define M (2 * BLOCK)
#endif
#ifndef N
#define N (2 * BLOCK)
#endif
#ifndef K
#define K (4 * BLOCK)
#endif

#if SWSIM_ROWS != SWSIM_COLS || M % BLOCK || N % BLOCK || K % BLOCK
#error "the mesh must be square, and M, N and K multiples of 32 times its side"
#endif

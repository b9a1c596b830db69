/* The mesh multiplies a block of A by a block of B, while DMA fetches the next two.
 *
 * In turn t, the CPEs of column t broadcast their tiles of A along the rows, and those of row t
 * their tiles of B along the columns. So main memory gives each number once for a whole block. */
#include <slave.h>

#include "gemm.h"

typedef double Tile[TILE][TILE];

extern double a[M][K], b[K][N], c[M][N];

/* In gemm.S. Each adds a product to its third tile, and sends or gets each of the factors. */
void get_get(Tile, Tile, Tile), get_send(Tile, Tile, Tile);
void send_get(Tile, Tile, Tile), send_send(Tile, Tile, Tile);

__thread_local Tile a_tiles[2], b_tiles[2], c_tiles[2];
__thread_local volatile int fetched, stored;

enum { DEPTH = K / BLOCK, ACROSS = N / BLOCK, STEPS = M / BLOCK * ACROSS * DEPTH };
enum { ROW_BYTES = TILE * sizeof(double) };

static int first_row(int step) { return step / DEPTH / ACROSS * BLOCK + _ROW * TILE; }
static int first_col(int step) { return step / DEPTH % ACROSS * BLOCK + _COL * TILE; }

static void fetch(int step) {
    int k = step % DEPTH * BLOCK;
    athread_get(PE_MODE, &a[first_row(step)][k + _COL * TILE], a_tiles[step % 2], sizeof(Tile),
                &fetched, 0, sizeof a[0] - ROW_BYTES, ROW_BYTES);
    athread_get(PE_MODE, &b[k + _ROW * TILE][first_col(step)], b_tiles[step % 2], sizeof(Tile),
                &fetched, 0, sizeof b[0] - ROW_BYTES, ROW_BYTES);
}

static void multiply(Tile own_a, Tile own_b, Tile sum) {
    for (int turn = 0; turn < SIDE; turn++) {
        if (_COL == turn)
            (_ROW == turn ? send_send : send_get)(own_a, own_b, sum);
        else
            (_ROW == turn ? get_send : get_get)(own_a, own_b, sum);
        /* A packet does not say who sent it, so the next senders must not start early. */
        athread_syn(ARRAY_SCOPE, 0xffff);
    }
}

void gemm(void) {
    fetched = stored = 0;
    fetch(0);
    for (int step = 0; step < STEPS; step++) {
        int block = step / DEPTH;
        double(*sum)[TILE] = c_tiles[block % 2];
        if (step % DEPTH == 0) {
            while (stored < block - 1) {}
            memset(sum, 0, sizeof(Tile));
        }
        while (fetched < 2 * (step + 1)) {}
        if (step + 1 < STEPS) fetch(step + 1);
        multiply(a_tiles[step % 2], b_tiles[step % 2], sum);
        if (step % DEPTH == DEPTH - 1)
            athread_put(PE_MODE, sum, &c[first_row(step)][first_col(step)], sizeof(Tile), &stored,
                        sizeof c[0] - ROW_BYTES, ROW_BYTES);
    }
    while (stored < STEPS / DEPTH) {}
}

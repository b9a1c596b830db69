/* Moving data within the LDM, and streaming into it the tables that do not fit.
 *
 * All CPEs read the same tables in the same order, so CPE 0 broadcasts each tile. One tile is in
 * use while the next arrives. */
#include "cell.h"

/* Whole vectors: both places are padded to them. */
ROUTINE void copy(void *target, const void *source, long words) {
    const Vector *from = source;
    Vector *to = target;
    ROLLED for (; words > 3 * LANES; words -= 4 * LANES, from += 4, to += 4) {
        Vector a = from[0], b = from[1], c = from[2], d = from[3];
        to[0] = a, to[1] = b, to[2] = c, to[3] = d;
    }
    ROLLED for (; words > 0; words -= LANES) *to++ = *from++;
}

#ifdef __sw_slave__
#include <slave.h>

static void fetch(Cell *cell) {
    long number = cell->schedule[cell->tile_table];
    if (number < 0 || cell->id != 0) return;
    const Table *table = cell->tables + number;
    long rows = table->rows - cell->tile_row;
    rows = rows < table->tile_rows ? rows : table->tile_rows;
    cell->reply = 0;
    athread_get(BCAST_MODE, (void *)(table->start + (long)cell->tile_row * table->row_bytes),
                cell->tiles[cell->tile_buffer], rows * table->row_bytes, (void *)&cell->reply,
                0xff, 0, 0);
}

/* Every CPE calls this as an evaluation begins. */
void begin_tiles(Cell *cell) {
    cell->tile_table = cell->tile_row = 0;
    fetch(cell);
}

/* The barrier says both that this tile has come, and that no CPE still reads the one before. */
ROUTINE const double *next_tile(Cell *cell) {
    const Table *table = cell->tables + cell->schedule[cell->tile_table];
    const char *tile = cell->tiles[cell->tile_buffer];
    cell->tile_buffer ^= 1;
    cell->tile_row += table->tile_rows;
    if (cell->tile_row >= table->rows) cell->tile_row = 0, cell->tile_table++;
    if (cell->id == 0) dma_wait(&cell->reply, 1);
    athread_syn(ARRAY_SCOPE, 0xffff);
    fetch(cell);
    return (const double *)tile;
}

/* A CPE with nothing to evaluate must still come to the barriers. */
void skip_tiles(Cell *cell) {
    begin_tiles(cell);
    while (cell->schedule[cell->tile_table] >= 0) next_tile(cell);
}

#else /* The MPE reads every table where it lies. */
void begin_tiles(Cell *cell) {}
const double *next_tile(Cell *cell) { return 0; }
#endif

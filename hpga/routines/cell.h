/* What a CPE keeps at the start of its LDM. hpga/algorithms/cell.py lays out the same fields.
 *
 * A record is one individual: its chromosome, padding, and its fitness in the last word. */
#ifndef CELL_H
#define CELL_H

#include "lanes.h"

enum { ONE_POINT, TWO_POINT, UNIFORM };
enum { PER_INDIVIDUAL, PER_GENE, PER_BIT };
enum { EXTREME, PROPORTIONAL, RANDOM };
enum { REAL_GENES, BYTE_PER_BIT, PACKED };

/* Constant data that is read row by row. It lies in the LDM, or streams from main memory. */
typedef struct {
    const char *start;
    int rows, row_bytes, tile_rows, is_streamed;
} Table;

/* One CPE's part in a move of records along a lane. Ids are NOBODY where it has no part. */
#define NOBODY (-1)
typedef struct {
    short owner, receiver, place; /* whose record it sends, to whom, and where that is on the lane */
    short arriving_owner;
} Hop;

/* One move of the exchange, in which every cell passes a record the same way. */
typedef struct {
    signed char lane, ends_with_barrier;
    signed char sends_row, sends_col, source_slot; /* whose record: -1 is the cell's own */
    signed char delivers_row, delivers_col, slot;  /* the same, as its receiver sees it */
    Hop hop;                                       /* set by find_routes */
} Shift;

typedef struct {
    /* Places in the LDM. */
    const Table *tables;         /* the grid first, and then the objective's */
    const signed char *schedule; /* the tables that one evaluation streams, and then -1 */
    const void *constants;       /* the objective's */
    void *rule;                  /* the algorithm's: its shifts, or its bounds */
    Word *own, *child;
    double *best; /* the best point that this cell has ever evaluated, and then its value */
    Word *others; /* the records of other cells, slot_words apart */
    double *wheel;
    double *point;
    Word *packed_bits;
    double *work[3];
    char *tiles[2];

    Word island_stream;
    double lower_bound; /* of the objective, for reciprocal weights. NaN asks for a window. */
    double crossover_rate, mutation_rate;
    double log_of_no_mutation;      /* log(1 - mutation_rate) */
    double lower, spacing, upper;   /* the grid, if it has no table */
    double island_best, island_worst;
    Word mutation_stream;
    long generation;

    int dim, bits_per_gene, chromosome_bytes, record_words, slot_words;
    int population, bus_slots;
    int present; /* a bit for each slot that holds a neighbour */
    int flips, next_unit;
    int tile_table, tile_row, tile_buffer; /* the tile that is on its way */
    volatile int reply;
    short id, row, col, rows, cols, best_cell, worst_cell;
    signed char wire, is_gray, has_steps, crossover, mutation_unit, emigrants, replaced;
    signed char shifts, neighbors, is_torus;
} Cell;

#define FITNESS(cell, record) (((double *)(record))[(cell)->record_words - 1])

INLINE Word *slot_of(const Cell *cell, long slot) { return cell->others + slot * cell->slot_words; }
INLINE long is_vacant(const Cell *cell) { return cell->id >= cell->population; }

/* tables.c */
void copy(void *target, const void *source, long words);
void begin_tiles(Cell *cell);
const double *next_tile(Cell *cell);
void skip_tiles(Cell *cell);

/* Runs its statement for each `tile` of a table, which has `count` rows from row `first`. */
#define FOR_EACH_TILE(cell, table)                                                                 \
    for (long first = 0, count; first < (table)->rows; first += count)                             \
        for (const double *tile = tile_of(cell, table, first, &count); tile; tile = 0)

INLINE const double *tile_of(Cell *cell, const Table *table, long first, long *count) {
    *count = table->rows - first < table->tile_rows ? table->rows - first : table->tile_rows;
    return table->is_streamed ? next_tile(cell) : (const double *)table->start;
}

/* bits.c */
void draw_genes(const Cell *cell, long place, Word *record);
void cross(const Cell *cell, Word stream, const Word *first, const Word *second, Word *child);
long begin_mutation(Cell *cell, long place, Word *record);
long flip_next(Cell *cell, Word *record);
const double *point_of(Cell *cell, const Word *record);

/* selection.c */
void accumulate_weights(const Cell *cell, double *wheel, long count);
double migration_score(const Cell *cell, long place, long purpose, double value);

/* cec.c, classic.c or seismic.c, and then evaluation.c */
double objective(Cell *cell, const double *x);
void evaluate(Cell *cell, Word *record, long counts);
void challenge(Cell *cell);

/* resident.c */
void judge(Cell *cell, Word *record, double value, long counts);
void keep_the_better(Cell *cell);
void pick_best_and_worst(Cell *cell);
void choose_migrant(Cell *cell, long purpose, long is_taken);
void find_best_ever(Cell *cell);

/* cellular.c */
void find_routes(Cell *cell);
long exchange(Cell *cell);
void breed(Cell *cell);

#endif

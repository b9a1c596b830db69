/* What the algorithms share that keep one individual on each CPE. */
#include "buses.h"
#include "selection.h"

/* Give a record its value, and note it if it is the cell's best yet: but only if it `counts`. */
ROUTINE void judge(Cell *cell, Word *record, double value, long counts) {
    const double *point = cell->wire == REAL_GENES ? (const double *)record : cell->point;
    double *best = cell->best, record_value = best[cell->dim];
    long is_best = counts & ((cell->generation == 0) | is_better(value, record_value));
    FITNESS(cell, record) = choose_real(counts, value, FITNESS(cell, record));
    copy(best, choose_place(is_best, point, best), cell->dim);
    best[cell->dim] = choose_real(is_best, value, record_value);
}

/* The child replaces the cell's own individual if it is strictly better. */
ROUTINE void keep_the_better(Cell *cell) {
    long wins = is_better(FITNESS(cell, cell->child), FITNESS(cell, cell->own));
    copy(cell->own, choose_place(wins, cell->child, cell->own), cell->record_words);
}

/* Each of these leaves what it finds in best_cell and worst_cell. */

void pick_best_and_worst(Cell *cell) {
    rank(cell, FITNESS(cell, cell->own), &cell->island_best, &cell->island_worst);
}

void choose_migrant(Cell *cell, long purpose, long is_taken) {
    double score = migration_score(cell, cell->id, purpose, FITNESS(cell, cell->own)), unused;
    rank(cell, choose_real(is_taken, NOT_A_NUMBER, score), &unused, &unused);
}

void find_best_ever(Cell *cell) {
    double unused;
    rank(cell, cell->best[cell->dim], &unused, &unused);
}

/* Evaluating by a built-in objective, where each CPE holds an individual. All CPEs call these. */
#include "cell.h"

void evaluate(Cell *cell, Word *record, long counts) {
    if (is_vacant(cell)) return skip_tiles(cell);
    judge(cell, record, objective(cell, point_of(cell, record)), counts);
}

void challenge(Cell *cell) {
    evaluate(cell, cell->child, 1);
    keep_the_better(cell);
}

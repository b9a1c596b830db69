/* What surrounds the operators on real numbers. The rule has the shifts, and then the lower bounds,
 * the upper bounds and the first traits. */
#include "selection.h"

INLINE const double *bounds_of(const Cell *cell) {
    return (const double *)((const Shift *)cell->rule + cell->shifts);
}

INLINE double clipped(double value, double lower, double upper) {
    return choose_real(value > lower, choose_real(upper < value, upper, value), lower);
}

ROUTINE void draw_individual(Cell *cell, long traits) {
    Word stream = open_stream(cell, cell->id, INITIALISE);
    long dim = cell->dim;
    const double *lower = bounds_of(cell), *upper = lower + dim;
    double *x = (double *)cell->own;
    ROLLED for (long j = 0; j < dim; j++)
        x[j] = clipped(lower[j] + uniform(stream, j) * (upper[j] - lower[j]), lower[j], upper[j]);
    ROLLED for (long j = 0; j < traits; j++) x[dim + j] = upper[dim + j];
}

/* Lists the neighbours that it has and their values, and opens its stream, as operators need. */
ROUTINE void gather_neighbors(Cell *cell, Word *room) {
    long count = 0, present = cell->present;
    for (long slot = 0, end = cell->neighbors; slot < end; slot++) {
        room[1 + count] = (Word)slot_of(cell, slot);
        cell->wheel[count] = FITNESS(cell, slot_of(cell, slot));
        count += present >> slot & 1;
    }
    room[0] = open_stream(cell, cell->id, BREED);
}

ROUTINE void clip_child(Cell *cell) {
    long dim = cell->dim, j = 0;
    const double *lower = bounds_of(cell), *upper = lower + dim;
    double *x = (double *)cell->child;
    ROLLED for (; j + 4 <= dim; j += 4) {
        double inside[4];
        UNROLLED for (long k = 0; k < 4; k++) inside[k] = clipped(x[j + k], lower[j + k], upper[j + k]);
        UNROLLED for (long k = 0; k < 4; k++) x[j + k] = inside[k];
    }
    ROLLED for (; j < dim; j++) x[j] = clipped(x[j], lower[j], upper[j]);
}

/* The functions of built_in.py, for a CPE. */
#include <hpga.h>

void differential(double *x, double *const *neighbors, double *values, long count,
                  double *restrict child, Cell *restrict cell) {
    if (cell_random(cell) < 0.1) cell->traits[0] = 0.1 + 0.9 * cell_random(cell);
    if (cell_random(cell) < 0.1) cell->traits[1] = cell_random(cell);
    double weight = cell->traits[0], rate = cell->traits[1];
    long a = cell_integers(cell, count), b = a + 1 + cell_integers(cell, count - 1);
    b -= b >= count ? count : 0;
    long c = cell_integers(cell, count - 2);
    c += c >= (a < b ? a : b);
    c += c >= (a < b ? b : a);
    const double *base = count > 2 ? neighbors[c] : x, *plus = neighbors[a], *minus = neighbors[b];
    long surely = cell_integers(cell, cell->dim);
    for (long j = 0; j < cell->dim; j++) {
        double moved = base[j] + weight * (plus[j] - minus[j]);
        double bound = moved < cell->lower[j] ? cell->lower[j] : moved;
        bound = bound > cell->upper[j] ? cell->upper[j] : bound;
        moved = moved == bound ? moved : 0.5 * (x[j] + bound);
        child[j] = (cell_random(cell) < rate) | (j == surely) ? moved : x[j];
    }
}

long tournament(double *values, long count, Cell *cell) {
    long one = cell_integers(cell, count), other = cell_integers(cell, count);
    return values[other] < values[one] ? other : one;
}

void blend(double *first, double *second, double *restrict child, Cell *restrict cell) {
    for (long j = 0; j < cell->dim; j++)
        child[j] = first[j] + (2 * cell_random(cell) - 0.5) * (second[j] - first[j]);
}

void nudge(double *x, Cell *cell) {
    long j = cell_integers(cell, cell->dim), scale = 1L << cell_integers(cell, 20);
    x[j] += (cell_random(cell) - 0.5) * (cell->upper[j] - cell->lower[j]) / scale;
}

/* For an operator's routine: its cell, and the same random numbers as its Python function has. */
#ifndef HPGA_H
#define HPGA_H

#include <math.h>

typedef struct {
    const double *lower, *upper;
    double *traits;
    double value;
    long dim, generation;
    unsigned long stream; /* It moves on with each draw. */
} Cell;

/* From 0 up to 1. This is SplitMix64. */
static inline double cell_random(Cell *cell) {
    unsigned long bits = cell->stream += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return (double)(long)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

/* From 0 to count - 1. */
static inline long cell_integers(Cell *cell, long count) { return cell_random(cell) * count; }

static inline double cell_normal(Cell *cell) {
    double radius = sqrt(-2 * log(1 - cell_random(cell)));
    return radius * cos(6.283185307179586 * cell_random(cell));
}

#endif

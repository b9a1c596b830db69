/* The textbook functions of hpga/problems/classic, which add up their terms one after the other.
 *
 * That chain sets the pace, so only Rastrigin's sines gain from vectors. */
#include "cell.h"
#include "maths.h"

enum { SPHERE, SUM_SQUARES, EASOM, MATYAS, ZAKHAROV, ROSENBROCK, RASTRIGIN };

typedef struct {
    long function, huge_pieces;
    double pieces[];
} Constants;

static ROUTINE double sphere(const double *x, long dim) {
    double total = 0;
    for (long i = 0; i < dim; i++) total += x[i] * x[i];
    return total;
}

static ROUTINE double sum_squares(const double *x, long dim) {
    double total = 0;
    for (long i = 0; i < dim; i++) total += (double)(i + 1) * x[i] * x[i];
    return total;
}

static ROUTINE double easom(const double *x, const Constants *constants, double *waves) {
    double across = x[0] - PI, along = x[1] - PI;
    waves[0] = x[0], waves[1] = x[1];
    cosines(waves, 2, (HugeAngles){constants->pieces, constants->huge_pieces});
    return -waves[0] * waves[1] * exp_of(-(across * across) - along * along);
}

static ROUTINE double matyas(double x, double y) { return 0.26 * (x * x + y * y) - 0.48 * x * y; }

static ROUTINE double zakharov(const double *x, long dim) {
    double squares = 0, weighted = 0;
    for (long i = 0; i < dim; i++)
        squares += x[i] * x[i], weighted += 0.5 * (double)(i + 1) * x[i];
    double square = weighted * weighted;
    return squares + square + square * square;
}

static ROUTINE double rosenbrock(const double *x, long dim) {
    double total = 0;
    for (long i = 1; i < dim; i++) {
        double across = x[i - 1] * x[i - 1] - x[i], along = x[i - 1] - 1;
        total += 100 * across * across + along * along;
    }
    return total;
}

/* A block at a time, so that it needs no work vector as long as the point. */
static ROUTINE double rastrigin(const double *x, long dim, double *terms) {
    double total = 0;
    for (; dim > 0; dim -= BLOCK, x += BLOCK) {
        MAP(terms, BLOCK, AT(x, i));
        sin_pi_squares(terms, BLOCK);
        MAP(terms, BLOCK, square(AT(x, i)) + 20.0 * AT(terms, i));
        for (long i = 0; i < dim && i < BLOCK; i++) total += terms[i];
    }
    return total;
}

double objective(Cell *cell, const double *x) {
    const Constants *constants = cell->constants;
    switch (constants->function) {
        case SPHERE: return sphere(x, cell->dim);
        case SUM_SQUARES: return sum_squares(x, cell->dim);
        case EASOM: return easom(x, constants, cell->work[0]);
        case MATYAS: return matyas(x[0], x[1]);
        case ZAKHAROV: return zakharov(x, cell->dim);
        case ROSENBROCK: return rosenbrock(x, cell->dim);
        default: return rastrigin(x, cell->dim, cell->work[0]);
    }
}

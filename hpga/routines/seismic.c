/* The misfit of hpga/problems/seismic, to the bit, with an angle in each lane. */
#include "cell.h"

#define ROW_ANGLES 8

typedef struct {
    double vp1, r2, r4, imaginary_weight;
    long angles;
} Constants;

/* A row of the table: the squared sines and the cosines of its angles, and what was observed. */
typedef struct {
    double sin2[ROW_ANGLES], cos[ROW_ANGLES], real[ROW_ANGLES], imaginary[ROW_ANGLES];
} Row;

typedef struct {
    Vector real, imaginary;
} Complex;

INLINE Complex plus(Complex a, Complex b) {
    return (Complex){a.real + b.real, a.imaginary + b.imaginary};
}

INLINE Complex scaled(Vector a, Complex b) { return (Complex){a * b.real, a * b.imaginary}; }

INLINE Complex times(Complex a, Complex b) {
    return (Complex){a.real * b.real - a.imaginary * b.imaginary,
                     a.real * b.imaginary + a.imaginary * b.real};
}

/* Of the angle of the wave with this ratio of speeds. Past the critical angle it is imaginary. */
INLINE Complex cosine(double ratio, Vector sin2, Vector c0) {
    Vector squared = c0 * c0 + (1 - ratio * ratio) * sin2, size = root(size_of(squared));
    Vector real = (size + with_sign_of(squared, size)) * 0.5;
    return (Complex){real, size - real};
}

/* Equations 8 to 14 of the paper, as zoeppritz.py explains them. */
INLINE Complex reflection(double r1, double r2, double r3, double r4, Vector sin2, Vector c0) {
    Complex c1 = cosine(r1, sin2, c0), c2 = cosine(r2, sin2, c0), c3 = cosine(r3, sin2, c0);
    double q = 2 * (r4 * r3 * r3 - r2 * r2);
    Vector big_q = q * sin2, a = r4 - big_q, b = 1.0 + big_q, c = r4 - big_q - 1.0;
    Complex u = plus(times(times(scaled(q * big_q, c1), c2), c3), scaled(all(r4 * r1 * r2), c3));
    u = scaled(c0, plus(u, scaled(a * a * r1 * r3, c2)));
    Complex v = plus(times(scaled(all(r4 * r3), c1), c2), times(scaled(b * b * r2, c1), c3));
    v.real += c * c * r1 * r2 * r3 * sin2;
    Complex below = {u.real + v.real, -(u.imaginary + v.imaginary)};
    Complex above = {u.real - v.real, u.imaginary - v.imaginary};
    return scaled(1.0 / (square(below.real) + square(below.imaginary)), times(above, below));
}

static ROUTINE void squared_errors(const Constants *constants, const Row *row, double r1, double r3,
                                   double *errors) {
    ROLLED for (long i = 0; i < ROW_ANGLES; i += LANES) {
        Vector sin2 = AT(row->sin2, i), c0 = AT(row->cos, i);
        Complex rpp = reflection(r1, constants->r2, r3, constants->r4, sin2, c0);
        AT(errors, i) = square(rpp.real - AT(row->real, i)) +
                        constants->imaginary_weight * square(rpp.imaginary - AT(row->imaginary, i));
    }
}

ROUTINE double objective(Cell *cell, const double *x) {
    const Constants *constants = cell->constants;
    double r1 = x[0] / constants->vp1, r3 = x[1] / constants->vp1, total = 0;
    double *errors = cell->work[0];
    long left = constants->angles;
    const Table *table = cell->tables + 1;
    FOR_EACH_TILE(cell, table) for (long n = 0; n < count; n++, left -= ROW_ANGLES) {
        squared_errors(constants, (const Row *)(tile + n * (table->row_bytes / 8)), r1, r3, errors);
        for (long i = 0; i < ROW_ANGLES && i < left; i++) total += errors[i];
    }
    return total;
}

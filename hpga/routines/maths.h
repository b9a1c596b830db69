/* The polynomials of hpga/problems/simd/vector_math.py, with the same roundings in the same order. */
#ifndef MATHS_H
#define MATHS_H

#include "lanes.h"

#define PI 3.141592653589793
#define WHOLE 0x1p52 /* From here up, every double is a whole number. */

/* The nearest whole number, with a tie going to the even one. */
INLINE Vector nearest(Vector x) {
    Vector shift = with_sign_of(x, all(WHOLE));
    return where(less(size_of(x), all(WHOLE)), x + shift - shift, x);
}

INLINE Vector floor_of(Vector x) {
    Vector whole = nearest(x);
    return where(less(x, whole), whole - 1.0, whole);
}

INLINE Vector wrap(Vector x) { return x - nearest(x); }

/* Each changes `count` values in place, and the rest of their last block. */
void logs(double *x, long count);
void exps(double *x, long count);
void sin_pi_squares(double *x, long count);

/* Angles past 2^48 need so many `pieces` of 1 / 2 pi. The planner knows how large they can be. */
typedef struct {
    const double *pieces;
    long count;
} HugeAngles;
void cosines(double *x, long count, HugeAngles huge);
void sines(double *x, long count, HugeAngles huge);

double log_of(double x);
double exp_of(double x);

#endif

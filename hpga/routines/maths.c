/* sin, cos, exp and log. Their coefficients lie in the LDM. */
#include "maths.h"

#define LN2 0.6931471805599453
#define LN2_TAIL 2.3190468138462996e-17
#define TURNS_PER_RADIAN 0.15915494309189535
#define TURNS_PER_RADIAN_TAIL -9.839338337591243e-18

__thread_local struct {
    double sin_squared[10], exp[12], log[8];
} series = {
    {9.869604401089358, -32.469697011333935, 42.72840860331856, -30.122320684487374,
     13.213128353891875, -3.9517676198423173, 0.8571901937854678, -0.1409737898673586,
     0.0180912904683608, -0.0016981312977267715},
    {1.0, 1.0, 0.5000000000000001, 0.1666666666666667, 0.04166666666662374, 0.00833333333332607,
     0.0013888888917408333, 0.00019841269875050602, 2.4801520994318236e-05, 2.7557255109098465e-06,
     2.7620231608750013e-07, 2.5105337938760716e-08},
    {2.0, 0.666666666666667, 0.39999999999897684, 0.2857142862677037, 0.2222221100883431,
     0.18182898079840507, 0.15331430055741951, 0.1461998992141016},
};

/* A function goes in stages, each with few enough constants to leave registers for `ways` vectors
 * at once. It takes a block through them all, or a single vector if that is all there is. */
#define EACH UNROLLED for (long k = 0; k < ways; k++)
#define STAGE(name)                                                                                \
    INLINE void name##_of(Vector *x, Vector *other, long ways);                                    \
    static ROUTINE void name(Vector *x, Vector *other) { name##_of(x, other, WAYS); }              \
    INLINE void name##_of(Vector *x, Vector *other, long ways)
#define RUN(stage) (ways == 1 ? stage##_of(x, other, 1) : stage(x, other))
#define IN_BLOCKS(function, x, count)                                                              \
    if (count <= LANES) return function((Vector *)x, 1);                                           \
    ROLLED for (double *end = x + count; x < end; x += BLOCK) function((Vector *)x, WAYS)

INLINE void polynomial(Vector *total, const Vector *x, const double *terms, long count, long ways) {
    Vector squared[WAYS];
    EACH squared[k] = square(x[k]);
    EACH total[k] = multiply_add(all(terms[count - 1]), x[k], all(terms[count - 2]));
    UNROLLED for (long n = count - 4; n >= 0; n -= 2) {
        Vector pair[WAYS];
        EACH pair[k] = multiply_add(all(terms[n + 1]), x[k], all(terms[n]));
        EACH total[k] = multiply_add(total[k], squared[k], pair[k]);
    }
}

INLINE void sin_pi_squared(Vector *x, long ways) {
    Vector squared[WAYS], total[WAYS];
    EACH squared[k] = square(wrap(x[k]));
    polynomial(total, squared, series.sin_squared, 10, ways);
    EACH x[k] = squared[k] * total[k];
}

INLINE Vector nearest_to_small(Vector x) { return x + 1.5 * WHOLE - 1.5 * WHOLE; }

INLINE Vector power_of_two(Vector e) {
    return bits_and(to_exponent_field(e + (WHOLE + 1023)), all(-INFINITE));
}

/* x becomes what is left once `other` doublings are taken out. */
STAGE(exp_reduce) {
    Vector r[WAYS], doublings[WAYS];
    EACH r[k] = where(less(all(800), size_of(x[k])), with_sign_of(x[k], all(800)), x[k]);
    EACH doublings[k] = nearest_to_small(r[k] * (1 / LN2));
    EACH r[k] = multiply_add(doublings[k], all(-LN2), r[k]);
    EACH x[k] = multiply_add(doublings[k], all(-LN2_TAIL), r[k]), other[k] = doublings[k];
}

STAGE(exp_series) {
    Vector total[WAYS];
    polynomial(total, x, series.exp, 12, ways);
    EACH x[k] = total[k];
}

/* In two steps, since 2 to the power of all the doublings may be out of range. */
STAGE(exp_scale) {
    Vector half[WAYS], total[WAYS];
    EACH half[k] = nearest_to_small(0.5 * other[k]);
    EACH total[k] = x[k] * power_of_two(half[k]) * power_of_two(other[k] - half[k]);
    EACH x[k] = total[k];
}

INLINE void exponential(Vector *x, long ways) {
    Vector other[WAYS];
    RUN(exp_reduce), RUN(exp_series), RUN(exp_scale);
}

/* x = m 2^e. `other` gets every m, and then every e. A subnormal number has no exponent to read. */
STAGE(log_split) {
    Vector normal[WAYS], bias[WAYS];
    EACH {
        Vector tiny = less(x[k], all(0x1p-1000));
        normal[k] = where(tiny, x[k] * 0x1p100, x[k]);
        bias[k] = where(tiny, all(WHOLE + 1123), all(WHOLE + 1023));
    }
    EACH {
        Vector field = from_exponent_field(bits_and(normal[k], all(INFINITE)));
        other[ways + k] = bits_or(field, all(WHOLE)) - bias[k];
        other[k] = bits_or(bits_clear(normal[k], all(-INFINITE)), all(1));
    }
}

/* Each m comes near to 1, and then gives way to s = (m - 1) / (m + 1). */
STAGE(log_ratio) {
    Vector m[WAYS], e[WAYS];
    EACH {
        Vector high = less(all(1.4142135623730951), other[k]);
        m[k] = where(high, 0.5 * other[k], other[k]);
        e[k] = where(high, other[ways + k] + 1.0, other[ways + k]);
    }
    EACH other[ways + k] = e[k];
    EACH other[k] = (m[k] - 1.0) / (m[k] + 1.0);
}

STAGE(log_series) {
    Vector squared[WAYS], total[WAYS], *e = other + ways;
    EACH squared[k] = square(other[k]);
    polynomial(total, squared, series.log, 8, ways);
    EACH total[k] = multiply_add(other[k], total[k], e[k] * LN2_TAIL);
    EACH other[k] = multiply_add(e[k], all(LN2), total[k]);
}

STAGE(log_limits) {
    Vector result[WAYS];
    EACH {
        Vector irregular = where(less(x[k], all(0)), all(NOT_A_NUMBER), all(-INFINITE));
        Vector finite = where(less(all(0), x[k]), other[k], irregular);
        result[k] = where(less(x[k], all(INFINITE)), finite, x[k]);
    }
    EACH x[k] = result[k];
}

INLINE void logarithm(Vector *x, long ways) {
    Vector other[2 * WAYS];
    RUN(log_split), RUN(log_ratio), RUN(log_series), RUN(log_limits);
}

ROUTINE void sin_pi_squares(double *x, long count) { IN_BLOCKS(sin_pi_squared, x, count); }
ROUTINE void exps(double *x, long count) { IN_BLOCKS(exponential, x, count); }
ROUTINE void logs(double *x, long count) { IN_BLOCKS(logarithm, x, count); }

ROUTINE double exp_of(double x) {
    Vector lanes = all(x);
    exponential(&lanes, 1);
    return first_lane(lanes);
}

ROUTINE double log_of(double x) {
    Vector lanes = all(x);
    logarithm(&lanes, 1);
    return first_lane(lanes);
}

/* angle / 2 pi, less some whole number. */
INLINE Vector turns(Vector angle) {
    Vector product = angle * TURNS_PER_RADIAN;
    Vector lost = multiply_subtract(angle, all(TURNS_PER_RADIAN), product);
    return wrap(product) + multiply_add(angle, all(TURNS_PER_RADIAN_TAIL), lost);
}

/* Payne and Hanek's reduction: multiply piece by piece, and drop the whole turns of each. */
static ROUTINE void turns_of_huge(double *x, long count, HugeAngles huge) {
    const long ways = WAYS;
    ROLLED for (Vector *angle = (Vector *)x; angle < (Vector *)(x + count); angle += WAYS) {
        Vector total[WAYS];
        double negligible = 0x1p-56;
        EACH total[k] = all(0);
        ROLLED for (long piece = 0; piece < huge.count; piece++, negligible *= 0x1p48) {
            Vector digits = all(huge.pieces[piece]);
            EACH {
                Vector scaled = angle[k] * 0x1p-96, product = scaled * digits;
                Vector more = wrap(product) + wrap(multiply_subtract(scaled, digits, product));
                Vector matters = less(all(negligible), size_of(angle[k]));
                total[k] = where(matters, wrap(total[k] + more), total[k]);
            }
        }
        EACH total[k] = where(less(all(0x1p48), size_of(angle[k])), total[k], turns(angle[k]));
        EACH angle[k] = total[k];
    }
}

/* The cosine of x, less `lag` turns. */
static ROUTINE void waves(double *x, long count, HugeAngles huge, double lag) {
    if (huge.count) {
        turns_of_huge(x, count, huge);
        MAP(x, count, AT(x, i) - lag);
    } else {
        MAP(x, count, turns(AT(x, i)) - lag);
    }
    sin_pi_squares(x, count);
    MAP(x, count, 1.0 - 2.0 * AT(x, i));
}

void cosines(double *x, long count, HugeAngles huge) { waves(x, count, huge, 0); }
void sines(double *x, long count, HugeAngles huge) { waves(x, count, huge, 0.25); }

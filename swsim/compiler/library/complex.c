/* Complex numbers. Infinities and NaNs get no special care, except in division by zero. */
#include <complex.h>
#include <math.h>

#define OF(real, imaginary) __builtin_complex((double)(real), (double)(imaginary))
#define RE __real__
#define IM __imag__
#define INLINED static inline __attribute__((always_inline)) double complex

INLINED product(double a, double b, double c, double d) { return OF(a * c - b * d, a * d + b * c); }

/* Smith's method, which does not square the divisor. */
static double complex quotient(double a, double b, double c, double d) {
    if (c == 0 && d == 0) return OF(a / c, b / c);
    if (__builtin_fabs(c) < __builtin_fabs(d)) {
        double ratio = c / d, scale = c * ratio + d;
        return OF((a * ratio + b) / scale, (b * ratio - a) / scale);
    }
    double ratio = d / c, scale = d * ratio + c;
    return OF((b * ratio + a) / scale, (b - a * ratio) / scale);
}

static double complex exponential(double complex z) {
    double size = exp(RE z);
    return IM z == 0 ? OF(size, IM z) : OF(size * cos(IM z), size * sin(IM z));
}

static double complex logarithm(double complex z) {
    return OF(log(hypot(RE z, IM z)), atan2(IM z, RE z));
}

static double complex root(double complex z) {
    double large = __builtin_sqrt(hypot(RE z, IM z) / 2 + __builtin_fabs(RE z) / 2);
    double small = large ? __builtin_fabs(IM z) / (2 * large) : 0;
    return OF(RE z < 0 ? small : large, __builtin_copysign(RE z < 0 ? large : small, IM z));
}

static double complex power(double complex z, double complex w) {
    if (z == 0) return w == 0;
    double complex l = logarithm(z);
    return exponential(product(RE w, IM w, RE l, IM l));
}

#define FOR_BOTH(type, f, letter)                                                                  \
    type complex __mul##letter##c3(type a, type b, type c, type d) { return product(a, b, c, d); } \
    type complex __div##letter##c3(type a, type b, type c, type d) { return quotient(a, b, c, d); }\
    type (creal##f)(type complex z) { return RE z; }                                               \
    type (cimag##f)(type complex z) { return IM z; }                                               \
    type cabs##f(type complex z) { return hypot##f(RE z, IM z); }                                  \
    type carg##f(type complex z) { return atan2##f(IM z, RE z); }                                  \
    type complex conj##f(type complex z) { return ~z; }                                            \
    type complex cexp##f(type complex z) { return exponential(z); }                                \
    type complex clog##f(type complex z) { return logarithm(z); }                                  \
    type complex csqrt##f(type complex z) { return root(z); }                                      \
    type complex cpow##f(type complex z, type complex w) { return power(z, w); }                   \
    type complex csin##f(type complex z) {                                                         \
        return OF(sin(RE z) * cosh(IM z), cos(RE z) * sinh(IM z));                                 \
    }                                                                                              \
    type complex ccos##f(type complex z) {                                                         \
        return OF(cos(RE z) * cosh(IM z), -sin(RE z) * sinh(IM z));                                \
    }

FOR_BOTH(double, , d)
FOR_BOTH(float, f, s)

/* Taking floating-point numbers apart, and putting them together. */
#include <limits.h>
#include <math.h>

typedef union { double number; long bits; } wide;
typedef union { float number; int bits; } narrow;

/* LLVM's intrinsics give their two results in two registers, as these structures are returned. */
typedef struct { double fraction; long exponent; } scaled;
typedef struct { float fraction; long exponent; } scaledf;
typedef struct { double fraction, whole; } split;
typedef struct { float fraction, whole; } splitf;

static int is_special(double x) { return x == 0 || !(__builtin_fabs(x) < INFINITY); }

scaled __frexp(double x) {
    if (is_special(x)) return (scaled){x, 0};
    int shift = __builtin_fabs(x) < 0x1p-1022 ? 64 : 0;
    wide y = {shift ? x * 0x1p64 : x};
    long exponent = (y.bits >> 52 & 0x7ff) - 1022;
    y.bits -= exponent << 52;
    return (scaled){y.number, exponent - shift};
}

scaledf __frexpf(float x) {
    scaled parts = __frexp(x);
    return (scaledf){parts.fraction, parts.exponent};
}

split __modf(double x) {
    double whole = trunc(x);
    return (split){__builtin_copysign(x == whole ? 0 : x - whole, x), whole};
}

splitf __modff(float x) {
    split parts = __modf(x);
    return (splitf){parts.fraction, parts.whole};
}

static double two_to(long exponent) { return (wide){.bits = exponent + 1023 << 52}.number; }

/* Only the last product can be inexact, so a subnormal result is rounded once. */
static double scale(double x, long by) {
    if (is_special(x)) return x;
    scaled parts = __frexp(x);
    long exponent = parts.exponent + (by > 4096 ? 4096 : by < -4096 ? -4096 : by);
    exponent = exponent > 1100 ? 1100 : exponent < -1100 ? -1100 : exponent;
    return parts.fraction * two_to(exponent / 2) * two_to(exponent - exponent / 2);
}

#define FOR_BOTH(type, f, both, least)                                                     \
    type ldexp##f(type x, int by) { return scale(x, by); }                                 \
    type scalbn##f(type x, int by) { return scale(x, by); }                                \
    type scalbln##f(type x, long by) { return scale(x, by); }                              \
    type frexp##f(type x, int *exponent) {                                                 \
        scaled parts = __frexp(x);                                                         \
        return *exponent = parts.exponent, parts.fraction;                                 \
    }                                                                                      \
    type modf##f(type x, type *whole) {                                                    \
        split parts = __modf(x);                                                           \
        return *whole = parts.whole, parts.fraction;                                       \
    }                                                                                      \
    int ilogb##f(type x) {                                                                 \
        if (!is_special(x)) return __frexp(x).exponent - 1;                                \
        return x == 0 ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : INT_MAX;                        \
    }                                                                                      \
    type logb##f(type x) {                                                                 \
        return !is_special(x) ? __frexp(x).exponent - 1 : x == 0 ? -INFINITY : x * x;      \
    }                                                                                      \
    type nextafter##f(type x, type towards) {                                              \
        if (x != x || towards != towards) return x + towards;                              \
        if (x == towards) return towards;                                                  \
        if (x == 0) return towards > 0 ? least : -least;                                   \
        both y = {x};                                                                      \
        y.bits += (x < towards) == (x > 0) ? 1 : -1;                                       \
        return y.number;                                                                   \
    }

FOR_BOTH(double, , wide, 0x1p-1074)
FOR_BOTH(float, f, narrow, 0x1p-149f)

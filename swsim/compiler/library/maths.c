/* The functions of math.h that are an instruction, or a few steps from those of the simulator. */
#include <math.h>

/* For LLVM's intrinsic, which gives both results in registers. */
typedef struct { double sine, cosine; } pair;
typedef struct { float sine, cosine; } pairf;

#define FOR_BOTH(type, f)                                                                  \
    type sqrt##f(type x) { return __builtin_sqrt##f(x); }                                  \
    type fabs##f(type x) { return __builtin_fabs##f(x); }                                  \
    type fma##f(type a, type b, type c) { return __builtin_fma##f(a, b, c); }              \
    type copysign##f(type x, type sign) { return __builtin_copysign##f(x, sign); }         \
    type nearbyint##f(type x) { return rint##f(x); }                                       \
    long lround##f(type x) { return round##f(x); }                                         \
    long long llround##f(type x) { return round##f(x); }                                   \
    long lrint##f(type x) { return rint##f(x); }                                           \
    long long llrint##f(type x) { return rint##f(x); }                                     \
    type exp10##f(type x) { return pow##f(10, x); }                                        \
    type fdim##f(type a, type b) { return a <= b ? 0 : a - b; }                            \
    type nan##f(const char *payload) { return NAN; }                                       \
    void sincos##f(type x, type *s, type *c) { *s = sin##f(x), *c = cos##f(x); }           \
    pair##f __sincos##f(type x) { return (pair##f){sin##f(x), cos##f(x)}; }                \
    int (isnan##f)(type x) { return x != x; }                                              \
    int (isinf##f)(type x) { return (x == INFINITY) - (x == -INFINITY); }                  \
    int finite##f(type x) { return __builtin_fabs##f(x) < INFINITY; }

FOR_BOTH(double, )
FOR_BOTH(float, f)

static int class_of(double size, double least_normal) {
    if (size != size) return FP_NAN;
    if (size == INFINITY) return FP_INFINITE;
    return size >= least_normal ? FP_NORMAL : size ? FP_SUBNORMAL : FP_ZERO;
}

int __fpclassify(double x) { return class_of(__builtin_fabs(x), 0x1p-1022); }
int __fpclassifyf(float x) { return class_of(__builtin_fabs(x), 0x1p-126); }

/* Vectors of doubles, as wide as VECTOR_BYTES: 32 on the chip, 64 on a what-if, or 8 for none.
 *
 * Nothing here branches on a value, so a routine's time does not depend on its data. */
#ifndef LANES_H
#define LANES_H

#include <simd.h>

/* A fused product rounds otherwise. A compiler that ignores this needs -ffp-contract=off. */
#pragma STDC FP_CONTRACT OFF

#ifndef VECTOR_BYTES
#define VECTOR_BYTES 32
#endif
#define LANES (VECTOR_BYTES / 8)

#if VECTOR_BYTES == 64
typedef doublev8 Vector;
#define MNEMONIC(vector, scalar) vector ".64"
#elif VECTOR_BYTES == 32
typedef doublev4 Vector;
#define MNEMONIC(vector, scalar) vector
#else
typedef double Vector;
#define MNEMONIC(vector, scalar) scalar
#endif

typedef unsigned long __attribute__((may_alias)) Word; /* The same bytes may be doubles too. */

#define INLINE static inline __attribute__((always_inline))
/* A routine that has its own line in a profile. */
#define ROUTINE __attribute__((noinline))
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("nounroll")
#define INFINITE __builtin_inf()
#define NOT_A_NUMBER __builtin_nan("")

/* A result takes 7 cycles, so loops work on five vectors at once. Five divide 100 variables. */
#define WAYS 5
#define BLOCK (WAYS * LANES)

/* Lanes i and up of an array, where i is a multiple of LANES. */
#define AT(array, i) (*(Vector *)((array) + (i)))

/* out[i] = expression, for i below count and on to the end of a block. `out` may be an operand. */
#define MAP(out, count, expression)                                                                \
    ROLLED for (long first_ = 0; first_ < (count); first_ += BLOCK) {                              \
        Vector results_[WAYS];                                                                     \
        UNROLLED for (long way_ = 0; way_ < WAYS; way_++) {                                        \
            long i = first_ + way_ * LANES;                                                        \
            results_[way_] = (expression);                                                         \
        }                                                                                          \
        UNROLLED for (long way_ = 0; way_ < WAYS; way_++)                                          \
            AT(out, first_ + way_ * LANES) = results_[way_];                                       \
    }

#ifndef __SWSIM__
#define __pure_asm __asm__ /* swsim's word for an instruction that has no effect but its result */
#endif

#define INSTRUCTION(type, text, ...)                                                               \
    type result;                                                                                   \
    __pure_asm(text : "=r"(result) : __VA_ARGS__);                                                 \
    return result
#define OF_TWO(name, vector, scalar)                                                               \
    INLINE Vector name(Vector a, Vector b) {                                                       \
        INSTRUCTION(Vector, MNEMONIC(vector, scalar) " %1, %2, %0", "r"(a), "r"(b));               \
    }
#define OF_THREE(name, vector, scalar)                                                             \
    INLINE Vector name(Vector a, Vector b, Vector c) {                                             \
        INSTRUCTION(Vector, MNEMONIC(vector, scalar) " %1, %2, %3, %0", "r"(a), "r"(b), "r"(c));   \
    }

OF_THREE(multiply_add, "vmad", "fmad")      /* a * b + c, rounded once */
OF_THREE(multiply_subtract, "vmsd", "fmsd") /* a * b - c */
OF_TWO(less, "vfcmplt", "fcmplt")           /* a mask, which is false beside a NaN */
OF_THREE(unless, "vseleq", "fseleq")        /* b where the mask a is false, and c elsewhere */
OF_TWO(with_sign_of, "vcpys", "fcpys")      /* the sign of a and the size of b */
OF_TWO(bits_and, "vandw", "and")
OF_TWO(bits_clear, "vbicw", "bic")
OF_TWO(bits_or, "vbisw", "bis")

/* These two shift the whole register, so bits cross from lane to lane. */
INLINE Vector to_exponent_field(Vector a) {
    INSTRUCTION(Vector, MNEMONIC("sllow", "sll") " %1, 52, %0", "r"(a));
}
INLINE Vector from_exponent_field(Vector a) {
    INSTRUCTION(Vector, MNEMONIC("srlow", "srl") " %1, 52, %0", "r"(a));
}

INLINE Vector root(Vector a) { INSTRUCTION(Vector, MNEMONIC("vsqrtd", "fsqrtd") " %1, %0", "r"(a)); }
INLINE double first_lane(Vector a) { INSTRUCTION(double, "mov %1, %0", "r"(a)); }

INLINE Vector all(double x) {
    Vector lanes = x;
    return lanes;
}

INLINE Vector unaligned(const double *place) {
#if LANES == 1
    return *place;
#else
    Vector lanes;
    return simd_loadu(lanes, place);
#endif
}

INLINE Vector where(Vector mask, Vector yes, Vector no) { return unless(mask, no, yes); }
INLINE Vector size_of(Vector a) { return with_sign_of(all(0), a); }
INLINE Vector square(Vector a) { return a * a; }

/* The same for scalars. A compiler may turn `?:` into a branch. */
INLINE long choose(long condition, long yes, long no) {
    INSTRUCTION(long, "selne %1, %2, %3, %0", "r"(condition), "r"(yes), "r"(no));
}
INLINE double choose_real(long condition, double yes, double no) {
    INSTRUCTION(double, "selne %1, %2, %3, %0", "r"(condition), "r"(yes), "r"(no));
}
INLINE const void *choose_place(long condition, const void *yes, const void *no) {
    return (const void *)choose(condition, (long)yes, (long)no);
}
INLINE double fused(double a, double b, double c) {
    INSTRUCTION(double, "fmad %1, %2, %3, %0", "r"(a), "r"(b), "r"(c));
}
INLINE double scalar_root(double a) { INSTRUCTION(double, "fsqrtd %1, %0", "r"(a)); }

#endif

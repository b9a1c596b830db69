/* For the host's own processor: the intrinsics on doublev4 that are instructions, as plain C. */
#ifndef __SWSIM_HOSTED_SIMD_H
#define __SWSIM_HOSTED_SIMD_H

#include_next <simd.h>

#define __hosted_each(a, b, c, lane) \
    ({ doublev4 __a = (a), __b = (b), __c = (c), __all; \
       for (int __i = 0; __i < 4; __i++) __all[__i] = (lane); \
       __all; })
#define __hosted_bits(a, b, mask) \
    ((doublev4)((int256)(doublev4)(a) & (mask) | (int256)(doublev4)(b) & ~(mask)))

#undef simd_vfcmpeq
#undef simd_vfcmple
#undef simd_vfcmplt
#undef simd_vfcmpun
#define simd_vfcmpeq(a, b) __hosted_compare(a, b, __a[__i] == __b[__i])
#define simd_vfcmple(a, b) __hosted_compare(a, b, __a[__i] <= __b[__i])
#define simd_vfcmplt(a, b) __hosted_compare(a, b, __a[__i] < __b[__i])
#define simd_vfcmpun(a, b) __hosted_compare(a, b, __builtin_isunordered(__a[__i], __b[__i]))
#define __hosted_compare(a, b, holds) __hosted_each(a, b, 0.0, (holds) ? 2.0 : 0.0)

#undef simd_vseleq
#undef simd_vselne
#undef simd_vsellt
#undef simd_vselle
#define simd_vseleq(test, a, b) __hosted_select(test, ==, a, b)
#define simd_vselne(test, a, b) __hosted_select(test, !=, a, b)
#define simd_vsellt(test, a, b) __hosted_select(test, <, a, b)
#define simd_vselle(test, a, b) __hosted_select(test, <=, a, b)
#define __hosted_select(test, op, a, b) \
    __hosted_each(a, b, test, __c[__i] op 0 ? __a[__i] : __b[__i])

#undef simd_vcpys
#undef simd_vcpysn
#undef simd_vcpyse
#define simd_vcpys(a, b) __hosted_bits(a, b, -1L << 63)
#define simd_vcpysn(a, b) __hosted_bits(-(doublev4)(a), b, -1L << 63)
#define simd_vcpyse(a, b) __hosted_bits(a, b, -1L << 52)

#undef simd_vshff
#undef simd_vcpyf
#undef __simd_extract
#undef __simd_insert
#define simd_vshff(a, b, m) __hosted_each(a, b, 0.0, (__i & 2 ? __a : __b)[(m) >> 2 * __i & 3])
#define simd_vcpyf(v) __hosted_each(v, 0.0, 0.0, __a[0])
#define __simd_extract(op, like, v, n) ((__typeof__(like))(v)[n])
#define __simd_insert(op, x, v, n) \
    ({ __typeof__((v) + 0) __whole = (v); __whole[n] = (x); __whole; })

#endif

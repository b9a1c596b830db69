/* The vector types and their intrinsics. Lane 0 has the lowest address. */
#ifndef __SWSIM_SIMD_H
#define __SWSIM_SIMD_H

#include <swsim.h>

typedef double doublev4 __attribute__((ext_vector_type(4)));
typedef float floatv4 __attribute__((ext_vector_type(4)));
typedef int intv8 __attribute__((ext_vector_type(8)));
typedef unsigned uintv8 __attribute__((ext_vector_type(8)));
typedef long int256 __attribute__((ext_vector_type(4)));
typedef unsigned long uint256 __attribute__((ext_vector_type(4)));
#if SWSIM_VECTOR_BYTES >= 64
typedef double doublev8 __attribute__((ext_vector_type(8), aligned(32)));
#endif

/* One instruction. Its result has the type of `like`, or else of its first operand. */
#define __simd_as(like, text, ...) \
    ({ __typeof__((like) + 0) __result; __pure_asm(text : "=r"(__result) : __VA_ARGS__); __result; })
#define __simd_count(op, a, n) __simd_as(a, op " %1, %2, %0", "r"(a), "ri"(n))

/* A scalar operand goes to all lanes. The result is like the first vector, or else is `usual`. */
#define __simd_or(v, otherwise) \
    __builtin_choose_expr(sizeof(v) > sizeof(long), v, otherwise)
#define __simd_operands(usual, a, b) \
    __auto_type __a = (a); __auto_type __b = (b); \
    typedef __typeof__(__simd_or(__a, __simd_or(__b, (usual)0))) __common
#define __simd_2(op, usual, a, b) \
    ({ __simd_operands(usual, a, b); \
       __simd_as((__common)0, op " %1, %2, %0", "r"((__common)__a), "r"((__common)__b)); })
#define __simd_select(op, usual, test, a, b) \
    ({ __auto_type __test = (test); __simd_operands(usual, a, b); \
       __simd_as((__common)0, op " %1, %2, %3, %0", "r"(__simd_or(__test, (usual)__test)), \
                 "r"((__common)__a), "r"((__common)__b)); })

/* The braces keep clang from taking the alignment of an array that p names. */
#define __simd_unaligned(v, p) \
    ((struct __attribute__((packed)) { __typeof__((v) + 0) all; } *)({ (void *)(p); }))->all
#define simd_load(v, p) ((v) = *(__typeof__((v) + 0) *)(p))
#define simd_store(v, p) (*(__typeof__((v) + 0) *)(p) = (v))
#define simd_loadu(v, p) ((v) = __simd_unaligned(v, p))
#define simd_storeu(v, p) (__simd_unaligned(v, p) = (v))
#define simd_loade(v, p) ((v) = *(__typeof__((v)[0]) *)(p))

#define __simd_put(op, v, to) ({ __asm__ __volatile__(op " %0, %1" : : "r"(v), "ri"(to)); })
#define __simd_get(op, v) \
    ({ __typeof__((v) + 0) __packet; __asm__ __volatile__(op " %0" : "=r"(__packet)); __packet; })
#define __simd_send(op, v, p) \
    ({ __asm__ __volatile__(op " %0, 0(%1)" : "=r"(v) : "r"(p) : "memory"); })
#define simd_putr(v, to) __simd_put("putr", v, to)
#define simd_putc(v, to) __simd_put("putc", v, to)
#define simd_getr(v) __simd_get("getr", v)
#define simd_getc(v) __simd_get("getc", v)
#define simd_loadr(v, p) __simd_send("vldr", v, p)
#define simd_loadc(v, p) __simd_send("vldc", v, p)
#define simd_loader(v, p) __simd_send("ldder", v, p)
#define simd_loadec(v, p) __simd_send("lddec", v, p)

#define simd_set_doublev4(...) ((doublev4){__VA_ARGS__})
#define simd_set_floatv4(...) ((floatv4){__VA_ARGS__})
#define simd_set_intv8(...) ((intv8){__VA_ARGS__})
#define simd_set_uintv8(...) ((uintv8){__VA_ARGS__})
#define simd_set_int256(...) ((int256){__VA_ARGS__})
#define simd_set_uint256(...) ((uint256){__VA_ARGS__})

#define simd_vaddd(a, b) ((doublev4)(a) + (doublev4)(b))
#define simd_vsubd(a, b) ((doublev4)(a) - (doublev4)(b))
#define simd_vmuld(a, b) ((doublev4)(a) * (doublev4)(b))
#define simd_vdivd(a, b) ((doublev4)(a) / (doublev4)(b))
#define simd_vsqrtd(a) __builtin_elementwise_sqrt((doublev4)(a))
#define simd_vmad(a, b, c) __builtin_elementwise_fma((doublev4)(a), (doublev4)(b), (doublev4)(c))
#define simd_vmsd(a, b, c) __builtin_elementwise_fma((doublev4)(a), (doublev4)(b), -(doublev4)(c))
#define simd_vnmad(a, b, c) __builtin_elementwise_fma(-(doublev4)(a), (doublev4)(b), (doublev4)(c))
#define simd_vnmsd(a, b, c) __builtin_elementwise_fma(-(doublev4)(a), (doublev4)(b), -(doublev4)(c))

#define simd_vadds(a, b) ((floatv4)(a) + (floatv4)(b))
#define simd_vsubs(a, b) ((floatv4)(a) - (floatv4)(b))
#define simd_vmuls(a, b) ((floatv4)(a) * (floatv4)(b))
#define simd_vdivs(a, b) ((floatv4)(a) / (floatv4)(b))
#define simd_vsqrts(a) __builtin_elementwise_sqrt((floatv4)(a))
#define simd_vmas(a, b, c) __builtin_elementwise_fma((floatv4)(a), (floatv4)(b), (floatv4)(c))
#define simd_vmss(a, b, c) __builtin_elementwise_fma((floatv4)(a), (floatv4)(b), -(floatv4)(c))
#define simd_vnmas(a, b, c) __builtin_elementwise_fma(-(floatv4)(a), (floatv4)(b), (floatv4)(c))
#define simd_vnmss(a, b, c) __builtin_elementwise_fma(-(floatv4)(a), (floatv4)(b), -(floatv4)(c))

#define simd_vfcmpeq(a, b) __simd_2("vfcmpeq", doublev4, a, b)
#define simd_vfcmple(a, b) __simd_2("vfcmple", doublev4, a, b)
#define simd_vfcmplt(a, b) __simd_2("vfcmplt", doublev4, a, b)
#define simd_vfcmpun(a, b) __simd_2("vfcmpun", doublev4, a, b)
#define simd_vcpys(a, b) __simd_2("vcpys", doublev4, a, b)
#define simd_vcpysn(a, b) __simd_2("vcpysn", doublev4, a, b)
#define simd_vcpyse(a, b) __simd_2("vcpyse", doublev4, a, b)
#define simd_vseleq(test, a, b) __simd_select("vseleq", doublev4, test, a, b)
#define simd_vselne(test, a, b) __simd_select("vselne", doublev4, test, a, b)
#define simd_vsellt(test, a, b) __simd_select("vsellt", doublev4, test, a, b)
#define simd_vselle(test, a, b) __simd_select("vselle", doublev4, test, a, b)
#define simd_vseleqw(test, a, b) __simd_select("vseleqw", intv8, test, a, b)
#define simd_vselltw(test, a, b) __simd_select("vselltw", intv8, test, a, b)
#define simd_vsellew(test, a, b) __simd_select("vsellew", intv8, test, a, b)
#define simd_vsellbcw(test, a, b) __simd_select("vsellbcw", intv8, test, a, b)

#define simd_vaddw(a, b) __simd_2("vaddw", intv8, a, b)
#define simd_vsubw(a, b) __simd_2("vsubw", intv8, a, b)
#define simd_vandw(a, b) __simd_2("vandw", intv8, a, b)
#define simd_vbicw(a, b) __simd_2("vbicw", intv8, a, b)
#define simd_vbisw(a, b) __simd_2("vbisw", intv8, a, b)
#define simd_vornotw(a, b) __simd_2("vornotw", intv8, a, b)
#define simd_vxorw(a, b) __simd_2("vxorw", intv8, a, b)
#define simd_veqvw(a, b) __simd_2("veqvw", intv8, a, b)
#define simd_vaddl(a, b) __simd_2("vaddl", int256, a, b)
#define simd_vsubl(a, b) __simd_2("vsubl", int256, a, b)
#define simd_vcmpeqw(a, b) __simd_2("vcmpeqw", intv8, a, b)
#define simd_vcmplew(a, b) __simd_2("vcmplew", intv8, a, b)
#define simd_vcmpltw(a, b) __simd_2("vcmpltw", intv8, a, b)
#define simd_vcmpulew(a, b) __simd_2("vcmpulew", intv8, a, b)
#define simd_vcmpultw(a, b) __simd_2("vcmpultw", intv8, a, b)
#define simd_vsllw(a, n) __simd_count("vsllw", a, n)
#define simd_vsrlw(a, n) __simd_count("vsrlw", a, n)
#define simd_vsraw(a, n) __simd_count("vsraw", a, n)
#define simd_vrolw(a, n) __simd_count("vrolw", a, n)
#define simd_sllow(a, n) __simd_count("sllow", a, n)
#define simd_srlow(a, n) __simd_count("srlow", a, n)

#define simd_vshff(a, b, m) __simd_as(a, "vshff %1, %2, %3, %0", "r"(a), "r"(b), "ri"(m))
#define simd_vshuffle(a, b, m) __simd_as(a, "vshuffle %1, %2, %3, %0", "r"(a), "r"(b), "ri"(m))
#define simd_vlog2x(table, a, b) __simd_as(a, "vlog2x %1, %2, %3, %0", "r"(a), "r"(b), "ri"(table))
#define simd_vlog(table, a, b, c) \
    ({ intv8 __a = (intv8)(a), __b = (intv8)(b), __c = (intv8)(c); \
       ~__a & simd_vlog2x((table) & 15, __b, __c) | __a & simd_vlog2x((table) >> 4, __b, __c); })
#define __simd_spread(op, v) \
    __simd_as(_Generic(v, float: (floatv4)0, double: (doublev4)0, int: (intv8)0, \
                       unsigned: (uintv8)0, long: (int256)0, default: v), op " %1, %0", "r"(v))
#define simd_vcpyf(v) __simd_spread("vcpyf", v)
#define simd_vcpyw(v) __simd_spread("vcpyw", v)

/* Each of these is one instruction on the chip, and several here. */
#define __simd_saturating(op, element, a, b) \
    ({ typedef element __lanes __attribute__((ext_vector_type(32 / sizeof(element)))); \
       (intv8)__builtin_elementwise_##op##_sat((__lanes)(intv8)(a), (__lanes)(intv8)(b)); })
#define simd_vucaddw(a, b) __simd_saturating(add, int, a, b)
#define simd_vucsubw(a, b) __simd_saturating(sub, int, a, b)
#define simd_vucaddh(a, b) __simd_saturating(add, short, a, b)
#define simd_vucsubh(a, b) __simd_saturating(sub, short, a, b)
#define simd_vucaddb(a, b) __simd_saturating(add, signed char, a, b)
#define simd_vucsubb(a, b) __simd_saturating(sub, signed char, a, b)
#define simd_ctpopow(v) \
    ({ uint256 __all = (uint256)(v); int __ones = 0; \
       for (int __lane = 0; __lane < 4; __lane++) __ones += __builtin_popcountl(__all[__lane]); \
       __ones; })
#define simd_ctlzow(v) \
    ({ uint256 __all = (uint256)(v); int __zeros = 256; \
       for (int __lane = 0; __lane < 4; __lane++) \
           if (__all[__lane]) __zeros = 192 - 64 * __lane + __builtin_clzl(__all[__lane]); \
       __zeros; })

/* A lane of 64 bits has its vector's type of element, and is a double if that is narrower. */
#define __simd_lane(v) _Generic(v, floatv4: 0.0f, int256: 0L, uint256: 0UL, default: 0.0)
#define __simd_extract(op, like, v, n) __simd_as(like, op " %1, " #n ", %0", "r"(v))
#define __simd_insert(op, x, v, n) __simd_as(v, op " %1, %2, " #n ", %0", "r"(x), "r"(v))
#define simd_vextf0(v) __simd_extract("vextf", __simd_lane(v), v, 0)
#define simd_vextf1(v) __simd_extract("vextf", __simd_lane(v), v, 1)
#define simd_vextf2(v) __simd_extract("vextf", __simd_lane(v), v, 2)
#define simd_vextf3(v) __simd_extract("vextf", __simd_lane(v), v, 3)
#define simd_vinsf0(x, v) __simd_insert("vinsf", (__typeof__(__simd_lane(v)))(x), v, 0)
#define simd_vinsf1(x, v) __simd_insert("vinsf", (__typeof__(__simd_lane(v)))(x), v, 1)
#define simd_vinsf2(x, v) __simd_insert("vinsf", (__typeof__(__simd_lane(v)))(x), v, 2)
#define simd_vinsf3(x, v) __simd_insert("vinsf", (__typeof__(__simd_lane(v)))(x), v, 3)
#define simd_vextw0(v) __simd_extract("vextw", 0, v, 0)
#define simd_vextw1(v) __simd_extract("vextw", 0, v, 1)
#define simd_vextw2(v) __simd_extract("vextw", 0, v, 2)
#define simd_vextw3(v) __simd_extract("vextw", 0, v, 3)
#define simd_vextw4(v) __simd_extract("vextw", 0, v, 4)
#define simd_vextw5(v) __simd_extract("vextw", 0, v, 5)
#define simd_vextw6(v) __simd_extract("vextw", 0, v, 6)
#define simd_vextw7(v) __simd_extract("vextw", 0, v, 7)
#define simd_vinsw0(x, v) __simd_insert("vinsw", (int)(x), v, 0)
#define simd_vinsw1(x, v) __simd_insert("vinsw", (int)(x), v, 1)
#define simd_vinsw2(x, v) __simd_insert("vinsw", (int)(x), v, 2)
#define simd_vinsw3(x, v) __simd_insert("vinsw", (int)(x), v, 3)
#define simd_vinsw4(x, v) __simd_insert("vinsw", (int)(x), v, 4)
#define simd_vinsw5(x, v) __simd_insert("vinsw", (int)(x), v, 5)
#define simd_vinsw6(x, v) __simd_insert("vinsw", (int)(x), v, 6)
#define simd_vinsw7(x, v) __simd_insert("vinsw", (int)(x), v, 7)

/* As the vendor's library does, these print the highest lane first. */
#define __simd_print(type, lanes, format, v, print, ...) \
    ({ type __shown = (v); \
       for (int __lane = lanes - 1; __lane >= 0; __lane--) \
           print(__VA_ARGS__ __lane == lanes - 1 ? "[ " format : ", " format, __shown[__lane]); \
       print(__VA_ARGS__ " ]\n"); })
#define simd_print_doublev4(v) __simd_print(doublev4, 4, "%e", v, __builtin_printf)
#define simd_print_floatv4(v) __simd_print(floatv4, 4, "%e", v, __builtin_printf)
#define simd_print_intv8(v) __simd_print(intv8, 8, "%d", v, __builtin_printf)
#define simd_print_uintv8(v) __simd_print(uintv8, 8, "%u", v, __builtin_printf)
#define simd_print_int256(v) __simd_print(int256, 4, "0x%lx", v, __builtin_printf)
#define simd_print_uint256(v) __simd_print(uint256, 4, "0x%lx", v, __builtin_printf)
#define simd_fprint_doublev4(file, v) __simd_print(doublev4, 4, "%e", v, fprintf, file,)
#define simd_fprint_floatv4(file, v) __simd_print(floatv4, 4, "%e", v, fprintf, file,)
#define simd_fprint_intv8(file, v) __simd_print(intv8, 8, "%d", v, fprintf, file,)
#define simd_fprint_uintv8(file, v) __simd_print(uintv8, 8, "%u", v, fprintf, file,)
#define simd_fprint_int256(file, v) __simd_print(int256, 4, "0x%lx", v, fprintf, file,)
#define simd_fprint_uint256(file, v) __simd_print(uint256, 4, "0x%lx", v, fprintf, file,)

#endif

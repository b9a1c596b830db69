/* The intrinsics and the conversions of vectors, against values worked by hand. */
#include "checks.h"
#include <string.h>

typedef doublev4 wide;
static volatile doublev4 A = {1, -2, 3, 16}, B = {4, 4, 3, -8}, T = {-1, 0, 1, 0};
static volatile intv8 W = {1, -2, 3, -4, 5, 6, 7, 0x7fffffff};
static volatile int256 L = {1, 2, 3, -1};
static double memory[12] __attribute__((aligned(32))) = {0, 1, 2, 3, 4, 5, 6, 7};
static float floats[8] __attribute__((aligned(32))) = {0, 1, 2, 3, 4, 5, 6, 7};

static __attribute__((noinline)) floatv4 narrowed(doublev4 v) { return v; }

static void conversions(doublev4 a, floatv4 f, intv8 w, int256 l) {
    doublev4 d = f;
    uintv8 u = w;
    double low = a + 1;
    LANES(doublev4, d, 4, 4, 3, -8);
    LANES(floatv4, narrowed(f), 4, 4, 3, -8);
    LANES(doublev4, (wide)(floatv4)(a / 3) * 0 + f * a, 4, -8, 9, -128);
    LANES(doublev4, (wide)(floatv4)(doublev4)0.1, 0.1f, 0.1f, 0.1f, 0.1f);
    f += a;
    LANES(floatv4, f * 0.5, 2.5, 1, 3, 4);
    LANES(intv8, l, 1, 0, 2, 0, 3, 0, -1, -1);
    CHECK(u[1] == 0xfffffffe && low == 2 && (double)a == 1 && (long)l == 1 && (int)f == 5);
    CHECK(((double *)&a)[3] == 16 && ((float *)&f)[1] == 2 && sizeof f == 16);
}

static void accesses(doublev4 a, floatv4 f) {
    doublev4 v;
    floatv4 s;
    LANES(doublev4, (simd_load(v, memory + 4), v), 4, 5, 6, 7);
    LANES(doublev4, (simd_loadu(v, memory + 1), v), 1, 2, 3, 4);
    LANES(doublev4, (simd_loade(v, memory + 3), v), 3, 3, 3, 3);
    LANES(floatv4, (simd_load(s, floats + 4), s), 4, 5, 6, 7);
    LANES(floatv4, (simd_loade(s, floats + 1), s), 1, 1, 1, 1);
    simd_store(a, memory + 8), simd_storeu(f, floats + 1);
    CHECK(memory[11] == 16 && floats[4] == -8 && floats[5] == 5);
}

static void arithmetic(doublev4 a, doublev4 b, floatv4 f, floatv4 g) {
    LANES(doublev4, simd_vaddd(a, b), 5, 2, 6, 8);
    LANES(doublev4, simd_vsubd(a, b), -3, -6, 0, 24);
    LANES(doublev4, simd_vmuld(a, b), 4, -8, 9, -128);
    LANES(doublev4, simd_vdivd(a, b), .25, -.5, 1, -2);
    LANES(doublev4, simd_vsqrtd(a * a), 1, 2, 3, 16);
    LANES(doublev4, simd_vmad(a, b, 1), 5, -7, 10, -127);
    LANES(doublev4, simd_vmsd(a, b, 1), 3, -9, 8, -129);
    LANES(doublev4, simd_vnmad(a, b, 1), -3, 9, -8, 129);
    LANES(doublev4, simd_vnmsd(a, b, 1), -5, 7, -10, 127);
    LANES(floatv4, simd_vadds(f, g), 5, 2, 6, 8);
    LANES(floatv4, simd_vsubs(f, g), -3, -6, 0, 24);
    LANES(floatv4, simd_vmuls(f, g), 4, -8, 9, -128);
    LANES(floatv4, simd_vdivs(f, g), .25, -.5, 1, -2);
    LANES(floatv4, simd_vsqrts(f * f), 1, 2, 3, 16);
    LANES(floatv4, simd_vmas(f, g, 1), 5, -7, 10, -127);
    LANES(floatv4, simd_vmss(f, g, 1), 3, -9, 8, -129);
    LANES(floatv4, simd_vnmas(f, g, 1), -3, 9, -8, 129);
    LANES(floatv4, simd_vnmss(f, g, 1), -5, 7, -10, 127);
}

static void choices(doublev4 a, doublev4 b, doublev4 t, floatv4 f, floatv4 g) {
    LANES(doublev4, simd_vfcmpeq(a, b), 0, 0, 2, 0);
    LANES(doublev4, simd_vfcmple(a, b), 2, 2, 2, 0);
    LANES(floatv4, simd_vfcmplt(f, g), 2, 2, 0, 0);
    LANES(doublev4, simd_vfcmplt(2, a), 0, 0, 2, 2);
    LANES(doublev4, simd_vfcmpun(t / t, b), 0, 2, 0, 2);
    LANES(doublev4, simd_vseleq(t, a, b), 4, -2, 3, 16);
    LANES(doublev4, simd_vselne(t, a, 0), 1, 0, 3, 0);
    LANES(doublev4, simd_vselne(t, 1.0, 5), 1, 5, 1, 5);
    LANES(floatv4, simd_vsellt(t, f, g), 1, 4, 3, -8);
    LANES(doublev4, simd_vselle(t, a, b), 1, -2, 3, 16);
    LANES(doublev4, simd_vcpys(b, a), 1, 2, 3, -16);
    LANES(doublev4, simd_vcpys(0.0, a), 1, 2, 3, 16);
    LANES(doublev4, simd_vcpysn(b, a), -1, -2, -3, 16);
    LANES(doublev4, simd_vcpyse(a, b), 1, -2, 3, 16);
    LANES(doublev4, simd_vshff(a, b, 0x4e), 3, -8, 1, -2);
    LANES(floatv4, simd_vshff(f, g, 0x1b), -8, 3, -2, 1);
    LANES(doublev4, simd_vinsf2(7, a), 1, -2, 7, 16);
    LANES(floatv4, simd_vinsf0(g, f), 4, -2, 3, 16);
    LANES(doublev4, simd_vcpyf(b), 4, 4, 4, 4);
    LANES(doublev4, simd_set_doublev4(a[1], 1, 2, 3), -2, 1, 2, 3);
    CHECK(simd_vextf0(a) == 1 && simd_vextf3(a) == 16 && simd_vextf1(f) == -2);
}

static void integers(intv8 w, int256 l) {
    const int most = 0x7fffffff;
    intv8 n = simd_set_intv8(0, 1, 2, 3, 4, 5, 6, 7);
    LANES(intv8, simd_vaddw(w, n), 1, -1, 5, -1, 9, 11, 13, -most + 5);
    LANES(intv8, simd_vsubw(w, 1), 0, -3, 2, -5, 4, 5, 6, most - 1);
    LANES(intv8, simd_vandw(w, n), 0, 0, 2, 0, 4, 4, 6, 7);
    LANES(intv8, simd_vbisw(w, n), 1, -1, 3, -1, 5, 7, 7, most);
    LANES(intv8, simd_vxorw(w, n), 1, -1, 1, -1, 1, 3, 1, most - 7);
    LANES(intv8, simd_vlog2x(6, w, n), 1, -1, 1, -1, 1, 3, 1, most - 7);
    LANES(intv8, simd_vlog(0x80, w, n, 6), 0, 0, 2, 0, 4, 4, 6, 6);
    LANES(intv8, simd_vsllw(w, 1), 2, -4, 6, -8, 10, 12, 14, -2);
    LANES(intv8, simd_vsrlw(w, 30), 0, 3, 0, 3, 0, 0, 0, 1);
    LANES(intv8, simd_vsraw(w, 1), 0, -1, 1, -2, 2, 3, 3, most / 2);
    LANES(intv8, simd_vucaddw(w, n), 1, -1, 5, -1, 9, 11, 13, most);
    LANES(intv8, simd_vucsubb(w, 0x7f), 0x82, -128, 0x84, -128, 0x86, 0x87, 0x88, most - 0x7f);
    LANES(intv8, simd_vshuffle(w, n, 0x01234567), 7, 6, 5, 4, -4, 3, -2, 1);
    LANES(intv8, simd_vinsw5(9, w), 1, -2, 3, -4, 5, 9, 7, most);
    LANES(intv8, simd_vcpyw(w), 1, 1, 1, 1, 1, 1, 1, 1);
    LANES(int256, simd_vaddl(l, l), 2, 4, 6, -2);
    LANES(int256, simd_vsubl(l, simd_set_int256(1, 1, 1, 1)), 0, 1, 2, -2);
    LANES(int256, simd_sllow(l, 65), 0, 2, 4, 6);
    CHECK(simd_vextw1(w) == -2 && simd_ctpopow(l) == 68 && simd_ctlzow(simd_srlow(l, 70)) == 70);
}

void checks() {
    conversions(A, B, W, L);
    accesses(A, B);
    arithmetic(A, B, A, B);
    choices(A, B, T, A, B);
    integers(W, L);
    REPORT();
}

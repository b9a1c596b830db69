/* What the compiler calls where the chip has no instruction. */

typedef unsigned __int128 wide;

static wide divide(wide dividend, wide divisor, int wants_remainder) {
    wide quotient = 0, remainder = 0;
    for (int bit = 127; bit >= 0; bit--) {
        int carries = remainder >> 127;
        remainder = remainder << 1 | (dividend >> bit & 1);
        if (carries || remainder >= divisor) {
            remainder -= divisor;
            quotient |= (wide)1 << bit;
        }
    }
    return wants_remainder ? remainder : quotient;
}

static wide size_of(__int128 number) { return number < 0 ? -(wide)number : number; }

wide __udiv128(wide a, wide b) { return divide(a, b, 0); }
wide __urem128(wide a, wide b) { return divide(a, b, 1); }

wide __sdiv128(__int128 a, __int128 b) {
    wide quotient = divide(size_of(a), size_of(b), 0);
    return (a < 0) != (b < 0) ? -quotient : quotient;
}

wide __srem128(__int128 a, __int128 b) {
    wide remainder = divide(size_of(a), size_of(b), 1);
    return a < 0 ? -remainder : remainder;
}

/* Whether a number is in one of LLVM's classes. A float comes as a double, with its own least
 * normal exponent. */
int __fpclass(unsigned long bits, long classes, long least_exponent) {
    long exponent = bits >> 52 & 0x7ff;
    if (exponent == 0x7ff && bits << 12) return classes >> (bits >> 51 & 1) & 1;
    int size = exponent == 0x7ff ? 3 : exponent >= least_exponent ? 2 : bits << 1 != 0;
    return classes >> (bits >> 63 ? 5 - size : 6 + size) & 1;
}

double __powi(double base, int exponent) {
    double power = 1;
    for (unsigned rest = exponent < 0 ? -exponent : exponent; rest; rest >>= 1, base *= base)
        if (rest & 1) power *= base;
    return exponent < 0 ? 1 / power : power;
}

float __powif(float base, int exponent) { return __powi(base, exponent); }

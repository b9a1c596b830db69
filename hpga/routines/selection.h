/* Comparing values, of which lower is better and NaN is worst; and the roulette. */
#ifndef SELECTION_H
#define SELECTION_H

#include "streams.h"

typedef union {
    double value;
    long bits;
} Number;

/* Keys are in the order of their values. Integers compare in one cycle, and doubles in seven. */
INLINE long mirrored(long bits) { return bits ^ (long)((Word)(bits >> 63) >> 1); }

INLINE long key_of(double value) {
    Number number = {value};
    long size = number.bits & __LONG_MAX__;
    return choose(size > 0x7FF0000000000000, __LONG_MAX__, choose(size, mirrored(number.bits), 0));
}

INLINE double value_of_key(long key) {
    Number number;
    number.bits = mirrored(key);
    return number.value;
}

INLINE long is_better(double value, double other) { return key_of(value) < key_of(other); }

/* The slot that lies `fraction` of the way round a wheel. No weight means equal slots. */
INLINE long spin(const double *wheel, long count, double fraction) {
    const Number *sums = (const Number *)wheel;
    Number mark = {fraction * wheel[count - 1]};
    long slot = 0, has_weight = (Word)(sums[count - 1].bits - 1) < 0x7FF0000000000000 - 1;
    /* No sum is negative, so their bits are in their order. */
    ROLLED for (long left = count; left > 1; left -= left >> 1) {
        long next = slot + (left >> 1);
        slot = choose(sums[next - 1].bits <= mark.bits, next, slot);
    }
    return choose(has_weight, slot, (long)(fraction * (double)count));
}

#endif

/* How the MPE fills the halo of a block of hpga/problems/rtm from the blocks around it. */
#include "lanes.h"

/* A face across y or z is made of whole lines, which are aligned and copied by vectors. */
void copy_lines(Vector *restrict to, const Vector *restrict from, long bytes) {
    for (long i = 0; i < bytes / VECTOR_BYTES; i++) to[i] = from[i];
}

INLINE void copy_ends_of(float *to, const float *from, long lines, long pitch, const long depth) {
    for (; lines > 0; lines--, to += pitch, from += pitch)
        __builtin_memcpy(to, from, depth * sizeof(float));
}

/* A face across x has only the last few points of each line, and each is a miss. A loop for each
 * depth has the fewest instructions, so that the most misses overlap. */
void copy_ends(float *to, const float *from, long lines, long pitch, long depth) {
    switch (depth) {
        case 1: return copy_ends_of(to, from, lines, pitch, 1);
        case 2: return copy_ends_of(to, from, lines, pitch, 2);
        case 3: return copy_ends_of(to, from, lines, pitch, 3);
        case 4: return copy_ends_of(to, from, lines, pitch, 4);
        case 5: return copy_ends_of(to, from, lines, pitch, 5);
        case 6: return copy_ends_of(to, from, lines, pitch, 6);
        case 7: return copy_ends_of(to, from, lines, pitch, 7);
        default: return copy_ends_of(to, from, lines, pitch, 8);
    }
}

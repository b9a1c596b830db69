/* Blocks of memory, a vector at a time. */
#include <string.h>

typedef long line __attribute__((vector_size(32), aligned(1)));
typedef long word __attribute__((aligned(1)));

void *memcpy(void *target, const void *source, size_t bytes) {
    char *to = target;
    const char *from = source;
    for (; bytes >= 32; bytes -= 32, to += 32, from += 32) *(line *)to = *(const line *)from;
    for (; bytes >= 8; bytes -= 8, to += 8, from += 8) *(word *)to = *(const word *)from;
    while (bytes--) *to++ = *from++;
    return target;
}

void *memmove(void *target, const void *source, size_t bytes) {
    char *to = target;
    const char *from = source;
    if ((size_t)(to - from) >= bytes) return memcpy(target, source, bytes);
    for (; bytes >= 32; bytes -= 32) *(line *)(to + bytes - 32) = *(const line *)(from + bytes - 32);
    while (bytes--) to[bytes] = from[bytes];
    return target;
}

void *memset(void *target, int byte, size_t bytes) {
    char *to = target;
    long eight = (unsigned char)byte * 0x0101010101010101UL;
    line all = {eight, eight, eight, eight};
    for (; bytes >= 32; bytes -= 32, to += 32) *(line *)to = all;
    for (; bytes >= 8; bytes -= 8, to += 8) *(word *)to = eight;
    while (bytes--) *to++ = byte;
    return target;
}

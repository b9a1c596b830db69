/* SHA-256, as FIPS 180-4 defines it. */
#ifndef SHA256_H
#define SHA256_H

#include <stdint.h>

typedef struct {
    uint32_t state[8];
    uint64_t bytes;
    unsigned char block[64];
} Sha256;

void sha256_begin(Sha256 *hash);
void sha256_add(Sha256 *hash, const void *data, long bytes);
/* Writes 64 hexadecimal digits and a zero. */
void sha256_end(Sha256 *hash, char *digits);

#endif

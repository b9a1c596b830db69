/* STREAM by blocking DMA. In each turn a CPE moves `bytes` of each array, in blocks with gaps.
 * Its part lies `cpe_bytes` after the last CPE's, and `turn_bytes` after its own of the last turn. */
enum { COPY, SCALE, ADD, TRIAD };
#define SCALAR 3.0

typedef struct {
    long kernel, bytes, block_bytes, gap_bytes, cpe_bytes, turn_bytes;
    char *x, *y, *result;
} Job;

/* C += A B on a block that is spread over a square mesh, where it stays: a turn has no DMA.
 *
 * Each CPE has tiles of k by m of A transposed, k by n of B, and m by n of C. Main memory holds
 * the tiles whole, in the order of the CPEs. 4 divides m, 16 divides n, and k is at least 2. */
typedef struct {
    long m, n, k;
    double *a, *b, *c;
} Job;

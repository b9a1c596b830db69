/* The first `cpes` CPEs repeat a blocking transfer.
 *
 * With `tiles_across` of 0 they all use the same addresses. Otherwise each has its own tile of a
 * matrix, which is one block wide, and that many lie side by side. */
typedef struct {
    long is_put, bytes, block_bytes, gap_bytes, cpes, tiles_across;
    char *memory;
} Job;

/* From the start of a transfer to where the block after its last would be. */
static inline long span_bytes(const Job *job) {
    return job->bytes / job->block_bytes * (job->block_bytes + job->gap_bytes);
}

static inline long start_of(const Job *job, long cpe) {
    long across = job->tiles_across;
    return across ? cpe / across * span_bytes(job) + cpe % across * job->block_bytes : 0;
}

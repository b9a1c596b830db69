/* The CPE's athread calls, on the instructions that the chip has for them. */
#include <slave.h>

void __swsim_bad_reply(void);

int athread_get_id(int core) {
    long id;
    asm("rcsr %0, 0" : "=r"(id));
    return core < 0 ? id : core;
}

int athread_get_core(int id) { return athread_get_id(id); }

static inline void start(DMA_OP op, dma_mode mode, const volatile void *memory,
                         const volatile void *ldm, unsigned bytes, volatile void *reply,
                         unsigned row_mask, int gap_bytes, int block_bytes) {
    if (__builtin_expect((unsigned long)reply >> 24, 0)) __swsim_bad_reply();
    /* A size that the field cannot hold must not pass for a small one. */
    dma_desc descriptor = {bytes > 0xffffff ? 0xffffff : bytes,
                           (block_bytes & 0xfffff) | op << 24 | mode << 28,
                           (unsigned long)reply | row_mask << 24, gap_bytes};
    dma(descriptor, memory, ldm);
}

int athread_get(dma_mode mode, const volatile void *source, volatile void *target, int bytes,
                volatile void *reply, int row_mask, int gap_bytes, int block_bytes) {
    start(DMA_GET, mode, source, target, bytes, reply, row_mask, gap_bytes, block_bytes);
    return 0;
}

int athread_put(dma_mode mode, const volatile void *source, volatile void *target, int bytes,
                volatile void *reply, int gap_bytes, int block_bytes) {
    start(DMA_PUT, mode, target, source, bytes, reply, 0, gap_bytes, block_bytes);
    return 0;
}

void athread_dma_barrier() { dma_barrier(); }

int athread_syn(scope within, int mask) {
    if (within == ARRAY_SCOPE)
        asm volatile("syna %0" : : "r"(mask) : "memory");
    else if (within == ROW_SCOPE)
        asm volatile("synr %0" : : "r"(mask) : "memory");
    else
        asm volatile("sync %0" : : "r"(mask) : "memory");
    return 0;
}

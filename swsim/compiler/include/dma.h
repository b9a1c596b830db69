/* DMA by descriptor. */
#ifndef __SWSIM_DMA_H
#define __SWSIM_DMA_H

#include <simd.h>

typedef enum { PE_MODE, BCAST_MODE, ROW_MODE, BROW_MODE, RANK_MODE } dma_mode;
typedef enum { DMA_PUT, DMA_GET, DMA_PUT_P, DMA_GET_P, DMA_BARRIER = 5 } DMA_OP;
typedef intv8 dma_desc;

static inline void __swsim_dma_set(volatile void *descriptor, int word, int shift, unsigned mask,
                                   unsigned value) {
    dma_desc *own = (dma_desc *)descriptor;
    (*own)[word] = ((*own)[word] & ~(mask << shift)) | (value & mask) << shift;
}

#define dma_set_size(d, bytes) __swsim_dma_set(d, 0, 0, 0xffffff, bytes)
#define dma_set_bsize(d, bytes) __swsim_dma_set(d, 1, 0, 0xfffff, bytes)
#define dma_set_op(d, op) __swsim_dma_set(d, 1, 24, 0xf, op)
#define dma_set_mode(d, mode) __swsim_dma_set(d, 1, 28, 0xf, mode)
#define dma_set_reply(d, reply) __swsim_dma_set(d, 2, 0, 0xffffff, (unsigned long)(reply))
#define dma_set_mask(d, rows) __swsim_dma_set(d, 2, 24, 0xff, rows)
#define dma_set_stepsize(d, bytes) __swsim_dma_set(d, 3, 0, 0xffffffff, bytes)
#define dma_descriptor_init(d, reply) (*(d) = (dma_desc)0, dma_set_reply(d, reply))

#define dma(d, memory, ldm) \
    ({ __asm__ __volatile__("dma %0, %1, %2" \
                            : : "r"(d), "r"((long)(memory)), "r"((long)(ldm)) : "memory"); })
#define __builtin_sw64_dma dma

#define dma_wait(reply, count) \
    ({ volatile int *__reply = (volatile int *)(reply); \
       int __count = (count); \
       while (*__reply != __count) {} \
       __asm__ __volatile__("" : : : "memory"); })

#define dma_barrier(...) dma(((dma_desc){0, DMA_BARRIER << 24}), 0, 0)

#endif

/* The CPE's side of the athread library. */
#ifndef __SWSIM_SLAVE_H
#define __SWSIM_SLAVE_H

/* Programs count on the vendor's header to bring these. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <dma.h>
#include <simd.h>
#include <swsim.h>

typedef enum { ROW_SCOPE, COL_SCOPE, ARRAY_SCOPE } scope;

extern __thread_local int _MYID, _ROW, _COL, _PEN, _CGN;
#define _MYID _MYID /* Programs ask for it with #ifdef. */

int athread_get_id(int core);
int athread_get_core(int id);
int athread_get(dma_mode mode, const volatile void *source, volatile void *target, int bytes,
                volatile void *reply, int row_mask, int gap_bytes, int block_bytes);
int athread_put(dma_mode mode, const volatile void *source, volatile void *target, int bytes,
                volatile void *reply, int gap_bytes, int block_bytes);
int athread_syn(scope within, int mask);
void athread_dma_barrier();
void *ldm_malloc(size_t bytes);
void ldm_free(void *block, size_t bytes);
int get_allocatable_size();

#endif

/* The MPE's side of the athread library. A call gives 0 if it succeeds. */
#ifndef __SWSIM_ATHREAD_H
#define __SWSIM_ATHREAD_H

/* Programs count on the vendor's header to bring these. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include <swsim.h>

int athread_init();
int athread_halt();
int __real_athread_spawn();
int __real_athread_spawn_group(unsigned long cpes, void *function, void *argument);
int __real_athread_create(int cpe, void *function, void *argument);
int athread_join();
int athread_join_group(unsigned long cpes);
int athread_wait(int cpe);
int athread_end(int cpe);
unsigned long athread_idle();
int athread_get_max_threads();
int athread_get_num_threads();
int athread_set_num_threads(int count);
/* Being const, it leaves a loop that polls with h2ldm. */
void *__swsim_ldm_address(const volatile void *variable, int cpe, int core_group)
    __attribute__((const));

/* `f` may be an expression: `table[i]` is `slave_table[i]`. */
#define athread_spawn(f, argument) __real_athread_spawn((void *)slave_##f, (void *)(argument))
#define athread_spawn_group(cpes, f, argument) \
    __real_athread_spawn_group(cpes, (void *)slave_##f, (void *)(argument))
#define athread_create(cpe, f, argument) \
    __real_athread_create(cpe, (void *)slave_##f, (void *)(argument))

#define IO_addr(variable, cpe, core_group) \
    ((__typeof__(variable) *)__swsim_ldm_address(&(variable), cpe, core_group))
#define h2ldm(variable, cpe, core_group) \
    (*(volatile __typeof__(variable) *)IO_addr(variable, cpe, core_group))

#endif

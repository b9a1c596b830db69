/* Compiled for both kinds of core. `main mpe NAME` runs a case on the MPE, and `main cpe NAME` on
 * CPE 5. A comment with a case's name marks the line at fault. */
#include <assert.h>
#ifdef __sw_host__
#include <athread.h>
#else
#include <slave.h>
#endif

struct named { const char *name; void (*function)(); };
#define NAMED(f) {#f, f}

volatile long zero, flag, sink;
int array[256];

static void null_read(void) { sink = ((volatile int *)zero)[3]; /* null_read */ }
static void null_write(void) { *(volatile long *)zero = 1; /* null_write */ }
static void null_call(void) { ((void (*)())zero)(); /* null_call */ sink = 1; }
static void wild_read(void) { sink = *(volatile int *)(zero + 0x123456789abc0); /* wild_read */ }
static void wild_write(void) { *(volatile char *)(zero - 4096) = 1; /* wild_write */ }
static void wild_call(void) { ((void (*)())(zero + (long)array))(); /* wild_call */ sink = 1; }
static void far_write(void) { ((volatile int *)array)[zero - 9000] = 1; /* far_write */ }
static void constant(void) { ((volatile char *)"text")[zero] = 1; /* constant */ }
static void in_library(void) { sink = strlen((char *)zero); /* in_library */ }
static void quotient(void) { sink = 7 / zero; /* quotient */ }
static void leftover(void) { sink = 7u % (unsigned)zero; /* leftover */ }
static void assertion(void) { assert(zero == 1); /* assertion */ }
static void aborted(void) { abort(); /* aborted */ }

static void after_free(void) {
    volatile int *block = malloc(100000);
    block[0] = 1, free((void *)block);
    sink = block[5]; /* after_free */
}

static void past_block(void) {
    volatile char *block = malloc(100000);
    for (long n = 0; n < 200000; n += 512) block[n] = 1; /* past_block */
}

static long __attribute__((noinline)) deeper(long n) { volatile long local[50]; /* recursion */ local[n % 50] = n; return zero ? 0 : deeper(n + 1) + local[0]; }
static void recursion(void) { sink = deeper(0); }

static void empty_loop(void) { for (;;) {} /* empty_loop */ }
static void counting_loop(void) { for (;;) sink++; /* counting_loop */ }
static void idle_loop(void) {
    long n = zero;
    while (n != 5) asm volatile("bis %0, 2, %0" : "+r"(n)); /* idle_loop */
}
static void long_loop(void) { for (long n = zero; n != -1; n += 2) asm volatile(""); /* long_loop */ }
static void calling_loop(void) { for (;;) sink = rand(); /* calling_loop */ }
static void unset_flag(void) { while (!flag) {} /* unset_flag */ }

static void __attribute__((noinline)) work(long turns) {
    for (long n = 0; n < turns; n++) asm volatile("");
}
#define LONG_WORK 32000

#ifndef __sw_host__
__thread_local int tile[256], other[8];
__thread_local volatile int reply, word;

static void get(void) { athread_get(PE_MODE, array, tile, sizeof tile, &reply, 0, 0, 0); /* get */ }
static void put(void) { athread_put(PE_MODE, tile, array, sizeof tile, &reply, 0, 0); /* put */ }

static void past_ldm(void) { ((volatile int *)tile)[zero + 20000] = 1; /* past_ldm */ }
static void big_frame(void) { volatile char local[64700]; /* big_frame */ local[zero] = 1; }
static void meets_heap(void) { sink = (long)ldm_malloc(40000); { volatile char local[zero + 30000]; /* meets_heap */ local[0] = 1; } }
static void dma_past_ldm(void) { athread_get(PE_MODE, array, tile, 65536, &reply, 0, 0, 0); /* dma_past_ldm */ }
static void dma_swapped(void) { athread_get(PE_MODE, tile, array, 64, &reply, 0, 0, 0); /* dma_swapped */ }
static void dma_null(void) { athread_get(PE_MODE, NULL, tile, 64, &reply, 0, 0, 0); /* dma_null */ }
static void dma_odd(void) { athread_get(PE_MODE, array, tile, 6, &reply, 0, 0, 0); /* dma_odd */ }
static void dma_mode_7(void) { athread_get(7, array, tile, 8, &reply, 0, 0, 0); /* dma_mode_7 */ }
static void far_reply(void) { athread_get(PE_MODE, array, tile, 8, &flag, 0, 0, 0); /* far_reply */ }
static void put_past(void) { athread_put(PE_MODE, tile, array + 1, sizeof tile, &reply, 0, 0); /* put_past */ }
static void early_read(void) { get(); word = tile[200] + 1; /* early_read */ dma_wait(&reply, 1); }
static void early_write(void) { put(); tile[9] = 1; /* early_write */ dma_wait(&reply, 1); }
static void early_put(void) { get(); athread_put(PE_MODE, tile, array, 8, &reply, 0, 0); /* early_put */ }
static void early_atomic(void) { put(); asm volatile("faaw $31, 0(%0)" : : "r"(tile)); /* early_atomic */ }
static void early_vector(void) {
    get();
    asm volatile("vldd $1, 4(%0); vstd $1, 0(%1)" : : "r"(tile), "r"(other)); /* early_vector */
}
static void read_after_work(void) { work(5000), get(), work(40); other[0] = tile[0]; /* read_after_work */ }
static void lost_reply(void) { get(); dma_wait(&reply, 2); /* lost_reply */ }
static void to_itself(void) { intv8 v = 1; simd_putr(v, _COL); /* to_itself */ }
static void off_mesh(void) { intv8 v = 1; simd_putc(v, 7); /* off_mesh */ }
static void outside_mask(void) { athread_syn(ROW_SCOPE, 1); /* outside_mask */ }
static void lone_get(void) { intv8 v; v = simd_getr(v); /* lone_get */ sink = v[0]; }
static void lone_puts(void) { intv8 v = 1; for (int n = zero; n < 11; n++) simd_putr(v, 0); /* lone_puts */ }
static void lone_barrier(void) { athread_syn(ARRAY_SCOPE, 0xffff); /* lone_barrier */ }
static void lone_poll(void) { long is_empty = 1; while (is_empty) asm volatile("rcsr %0, 0x34" : "=r"(is_empty)); /* lone_poll */ }
static void prefetch(void) {
    for (int n = 0; n < 3; n++) {
        athread_get(PE_MODE, array + 200, tile, 400, &reply, 0, 0, 0); /* prefetch */
        dma_wait(&reply, n + 1);
    }
}
static void pending_put(void) { put(); }

static void read_late(void) { get(), work(5000); sink = tile[0]; }
static void read_during_put(void) { put(); sink = tile[0]; dma_wait(&reply, 1); }
static void unused_load(void) { get(); asm volatile("ldw $1, 0(%0); mov 0, $1" : : "r"(tile)); dma_wait(&reply, 1); }

void on_cpe_5(void (*function)()) { if (_MYID == 5) function(), sink = 0; }

void each_awaits_one(void) {
    intv8 v = 0;
    long is_empty = 1;
    if (_MYID == 0) work(LONG_WORK), simd_putr(v, SWSIM_BROADCAST), flag = 1;
    else if (_MYID == 1) v = simd_getr(v);
    else if (_MYID < SWSIM_COLS) {
        while (is_empty) asm volatile("rcsr %0, 0x34" : "=r"(is_empty));
        v = simd_getr(v);
    } else if (_MYID == 5) while (!flag) {}
    athread_syn(ARRAY_SCOPE, 0xffff);
}

void await_mpe(void) {
    if (_MYID == 0) while (!flag) {}
    if (_MYID == 1) while (!word) {}
}

void serve_for_ever(void) {
    if (_MYID == 0)
        for (;;) {
            for (long n = 0; n < LONG_WORK; n++) asm volatile("");
            flag++;
        }
}
#endif

#ifdef __sw_host__
extern struct named cpe_cases[];
extern __thread volatile int word;

static void ldm_pointer(void) { sink = *(volatile int *)(zero + 1024); /* ldm_pointer */ }
static void no_cpe(void) { h2ldm(word, -1, 0) = 1; /* no_cpe */ }
static void unset_word(void) { while (!h2ldm(word, 1, 0)) {} /* unset_word */ }
static void spawn_twice(void) { athread_spawn(await_mpe, 0); athread_spawn(await_mpe, 0); /* spawn_twice */ }
static void spawn_own(void) { __real_athread_spawn(work, 0); /* spawn_own */ }

static void slow_cpe(void) { athread_spawn(each_awaits_one, 0); while (!flag) {} athread_join(); }
static void release(void) { flag = 1, h2ldm(word, 1, 0) = 1, athread_join(); }
static void slow_mpe(void) { athread_spawn(await_mpe, 0), work(LONG_WORK), release(); }
static void sleeping_mpe(void) { athread_spawn(await_mpe, 0), usleep(1500), release(); }
static void server(void) { athread_spawn(serve_for_ever, 0); while (!flag) {} }
#define CASES mpe_cases
#else
#define CASES cpe_cases
#endif

struct named CASES[] = {
    NAMED(null_read), NAMED(null_write), NAMED(null_call), NAMED(wild_read), NAMED(wild_write),
    NAMED(wild_call), NAMED(far_write), NAMED(constant), NAMED(in_library), NAMED(quotient),
    NAMED(leftover), NAMED(assertion), NAMED(aborted), NAMED(after_free), NAMED(past_block),
    NAMED(recursion), NAMED(empty_loop), NAMED(counting_loop), NAMED(idle_loop), NAMED(long_loop),
    NAMED(calling_loop), NAMED(unset_flag),
#ifdef __sw_host__
    NAMED(ldm_pointer), NAMED(no_cpe), NAMED(unset_word), NAMED(spawn_twice), NAMED(spawn_own),
    NAMED(slow_cpe), NAMED(slow_mpe), NAMED(sleeping_mpe), NAMED(server),
#else
    NAMED(past_ldm), NAMED(big_frame), NAMED(meets_heap), NAMED(dma_past_ldm), NAMED(dma_swapped),
    NAMED(dma_null), NAMED(dma_odd), NAMED(dma_mode_7), NAMED(far_reply), NAMED(put_past),
    NAMED(early_read), NAMED(early_write), NAMED(early_put), NAMED(early_atomic),
    NAMED(early_vector), NAMED(read_after_work), NAMED(lost_reply), NAMED(to_itself),
    NAMED(off_mesh), NAMED(outside_mask), NAMED(lone_get), NAMED(lone_puts), NAMED(lone_barrier),
    NAMED(lone_poll), NAMED(prefetch), NAMED(pending_put), NAMED(read_late),
    NAMED(read_during_put), NAMED(unused_load),
#endif
    {0}};

#ifdef __sw_host__
int main(int argc, char **argv) {
    int is_for_cpe = argv[1][0] == 'c';
    struct named *each = is_for_cpe ? cpe_cases : mpe_cases;
    while (strcmp(each->name, argv[2])) each++;
    if (is_for_cpe) athread_spawn(on_cpe_5, each->function), athread_join();
    else each->function();
    return 0;
}
#endif

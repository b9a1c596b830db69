/* Runs the case that its first argument names: one of its own, or else a kernel. */
#include <athread.h>
#include "library.h"

extern struct named kernels[];
extern __thread volatile int request, answer;
volatile int gate;

static void twice(void) {
    for (int turn = 0; turn < 2; turn++) athread_spawn(keep, turn), athread_join();
}

static void five_times(void) {
    for (int turn = 0; turn < 5; turn++) {
        athread_spawn(mark, 1), athread_join();
        printf("%d\n", turn);
    }
}

static void ping_pong(void) {
    athread_spawn(square, 0);
    for (int turn = 1; turn <= 3; turn++)
        for (int cpe = 0; cpe < 4; cpe++) {
            h2ldm(answer, cpe, 0) = 0;
            h2ldm(request, cpe, 0) = turn + cpe;
            while (!h2ldm(answer, cpe, 0)) {}
            out[cpe][turn] = *IO_addr(answer, cpe, 0);
        }
    athread_join();
}

static void some_cpes(void) {
    athread_spawn_group(0x8000000000000006, mark, 5), athread_join_group(0x8000000000000006);
    athread_create(9, mark, 7), athread_wait(9), athread_end(9);
    athread_set_num_threads(2);
    athread_spawn(mark, 100), athread_join();
}

static void one_after_another(void) {
    athread_create(0, mark, 7), athread_create(1, await_gate, 0);
    athread_wait(0);
    out[0][1] = out[0][0], out[0][2] = athread_idle();
    gate = 1;
    athread_wait(1);
    out[0][3] = athread_idle() == -1UL;
}

static unsigned long rpcc(void) {
    unsigned long cycles;
    asm("rtc %0" : "=r"(cycles));
    return cycles;
}

static void clocks(void) {
    struct timeval before, after;
    gettimeofday(&before, NULL);
    unsigned long start = rpcc();
    athread_spawn(take_time, 0), athread_join();
    out[0][1] = rpcc() - start;
    gettimeofday(&after, NULL);
    out[0][2] = (after.tv_sec - before.tv_sec) * 1000000 + after.tv_usec - before.tv_usec;
}

static struct named own[] = {
    {"twice", twice}, {"five_times", five_times}, {"ping_pong", ping_pong}, {"clocks", clocks},
    {"some_cpes", some_cpes}, {"one_after_another", one_after_another}, {0}};

int main(int argc, char **argv) {
    for (int n = 0; n < 4096; n++) in[n] = n;
    for (int n = 2; n < argc; n++) given[n - 2] = atoi(argv[n]);
    athread_init();
    for (struct named *each = own; each->name; each++)
        if (!strcmp(each->name, argv[1])) each->function();
    for (struct named *each = kernels; each->name; each++)
        if (!strcmp(each->name, argv[1])) __real_athread_spawn(each->function, 0), athread_join();
    athread_halt();
    FILE *file = fopen("out.bin", "w");
    fwrite(out, sizeof out, 1, file), fwrite(in, sizeof in, 1, file), fclose(file);
    return 0;
}

/* The host of the benchmark's kernels. With -DNATIVE it does all the CPEs' work itself. */
#include <stdio.h>

long results[64];

#ifdef NATIVE
long work(int id);
#else
#include <athread.h>
#endif

int main(void) {
#ifdef NATIVE
    for (int id = 0; id < 64; id++) results[id] = work(id);
#else
    athread_spawn(kernel, 0);
    athread_join();
#endif
    long sum = 0;
    for (int id = 0; id < 64; id++) sum += results[id];
    printf("%ld\n", sum);
    return 0;
}

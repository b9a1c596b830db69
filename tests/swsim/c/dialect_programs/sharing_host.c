#include <athread.h>

extern __thread long kept;
extern __thread_local int fixed;
__thread int own = 7;
long turns, ids, privates, row, atomic;
extern SLAVE_FUN(kernel)();
int (*slave_kernels[])() = {slave_kernel, slave_kernel};

int main() {
    athread_init();
    h2ldm(kept, 63, 0) = 1000;
    for (int i = 0; i < 2; i++) athread_spawn(kernels[i], 0), athread_join();
    printf("%ld %ld %ld %ld %ld ", turns / 2, ids / 2, h2ldm(kept, 63, 0), row, atomic);
    printf("%ld %d %d\n", privates / 64, *IO_addr(fixed, 5, 0), own);
}

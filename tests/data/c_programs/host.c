/* Doubles N numbers on each CPE, ROUNDS times, and checks them. */
#include <athread.h>
#include "sizes.h"

extern SLAVE_FUN(twice)();
double data[SWSIM_CPES * N], factor = 2;

int main(int argc, char **argv) {
    int i, wrong = 0;
    for (i = 0; i < SWSIM_CPES * N; i++) data[i] = i;
    athread_init();
    for (i = 0; i < ROUNDS; i++) {
        athread_spawn(twice, 0);
        athread_join();
    }
    for (i = 0; i < SWSIM_CPES * N; i++) wrong += data[i] != (double)i * (1 << ROUNDS);
    printf("N=%d wrong=%d", N, wrong);
    for (i = 1; i < argc; i++) printf(" [%s]", argv[i]);
    printf("\n");
    return wrong ? 1 : STATUS;
}

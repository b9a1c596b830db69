/* The MPE starts a kernel on every CPE, and prints what the first column got. */
#include <athread.h>
#include <stdio.h>

extern SLAVE_FUN(hello)();

int main(void) {
    long row_sums[SWSIM_ROWS];
    athread_init();
    athread_spawn(hello, row_sums);
    athread_join();
    for (int row = 0; row < SWSIM_ROWS; row++)
        printf("Hello from row %d, whose ids sum to %ld\n", row, row_sums[row]);
    athread_halt();
    return 0;
}

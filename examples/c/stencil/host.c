#include <athread.h>
#include <stdio.h>

#include "stencil.h"

extern SLAVE_FUN(sweep)();

static double before[ROWS + 2][PITCH], after[ROWS + 2][PITCH];

int main(void) {
    for (int i = 0; i < ROWS + 2; i++)
        for (int j = 0; j < PITCH; j++) before[i][j] = (i * 7 + j * j) & 63;

    Grids grids = {before, after};
    athread_init();
    athread_spawn(sweep, &grids);
    athread_join();

    int wrong = 0;
    for (int i = 1; i <= ROWS; i++)
        for (int j = 4; j < WIDTH + 4; j++) {
            double sum = before[i - 1][j] + before[i + 1][j] + before[i][j - 1] + before[i][j + 1];
            wrong += after[i][j] != sum / 4;
        }
    printf("%d of %d points are wrong\n", wrong, ROWS * WIDTH);
    return wrong != 0;
}

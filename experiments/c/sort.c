/* Each CPE sorts its own numbers by insertion. */
enum { COUNT = 2000 };

long work(int id) {
    int numbers[COUNT];
    unsigned seed = id + 1;
    for (int i = 0; i < COUNT; i++) numbers[i] = (seed = seed * 1103515245 + 12345) >> 8;
    for (int i = 1; i < COUNT; i++) {
        int next = numbers[i], j = i - 1;
        for (; j >= 0 && numbers[j] > next; j--) numbers[j + 1] = numbers[j];
        numbers[j + 1] = next;
    }
    return numbers[COUNT / 2];
}

#ifndef NATIVE
#include <slave.h>

extern long results[];

void kernel(void) { results[_MYID] = work(_MYID); }
#endif

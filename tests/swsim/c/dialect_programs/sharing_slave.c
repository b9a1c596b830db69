#include <slave.h>

extern long kept;
__thread_local long kept;
__thread_local_fix int fixed = 1;
__thread_local static volatile int reply;
static __thread_local double table[4] __attribute__((aligned(32)));
long __thread_local after;
__thread int private;
extern long turns, ids, privates, row, atomic;
static int ticket, serving;

void kernel() {
    int mine, current;
    double one = 1, got;
    int256 unset;
    kept += _MYID, fixed++, private++, after = table[reply];
    asm("faaw %0, 0(%1)" : "=r"(mine) : "r"(&ticket));
    do asm("ldw %0, 0(%1)" : "=r"(current) : "r"(&serving));
    while (current != mine);
    turns++, ids += _MYID, privates += private == 2 ? 2 : 0;
    asm("faaw $31, 0(%0)" : : "r"(&serving));
    asm("faal $31, 0(%0)" : : "r"(&atomic));
    asm volatile("ldi %0, 0xff\n sync %0\n synr %0\n" : : "r"(unset) : "memory");
    if (_COL) asm volatile("putr %0, 0" : : "r"(one));
    for (int i = 0; i < 7 && !_COL; i++) {
        asm volatile("getr %0" : "=r"(got));
        one += got;
    }
    if (!_MYID) row = one;
}

/* Inline assembly in the forms that programs have. */
#include "checks.h"

static volatile long five = 5;
static int words[24] __attribute__((aligned(32))) = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};

static inline unsigned long now() {
    unsigned long time;
    asm("rtc %0" : "=r"(time) :);
    return time;
}

void checks() {
    long n = five, total, old, start = now();
    int found, missing;
    float scratch;
    doublev4 v = {1, 2, 3, n}, sum;
    intv8 low, high;
    register long pinned asm("$9") = n;
    asm("mov $31, %[total]\n"
        "1: addl %[total], %[n], %[total]\n\t"
        "subl %[n], 1, %[n]; bne %[n], 1b\n"
        "br 2f\n ldi %[total], 0\n2:"
        : [total] "=&r"(total) : [n] "r"(n));
    CHECK(total == 15 && n == 5);
    asm("ldi %0, 0xff" : : "r"(n));
    CHECK(n == 5);
    __asm__ __volatile__("addl $9, %1, $9" : "+r"(pinned) : "n"(2));
    CHECK(pinned == 7);
    asm volatile("s4addl %1, %2, $1\n addl $1, 1, %0" : "=r"(total) : "0"(n), "i"(3) : "$1");
    CHECK(total == 24);
    asm("ldl %0, %1" : "=r"(total) : "m"(five));
    CHECK(total == 5);
    asm("vshff %2, %2, 0xb1, %1\n vaddd %2, %1, %1\n vshff %1, %1, 0x4e, %0\n vaddd %1, %0, %0"
        : "=r"(sum), "=r"(scratch) : "r"(v));
    LANES(doublev4, sum, 11, 11, 11, 11);
    asm("vldw_ul %0, 0(%2)\n vldw_uh %1, 32(%2)\n vlog2xe %0, %1, %0"
        : "=&f"(low), "=&f"(high) : "r"(words + 3));
    LANES(intv8, low, 3, 4, 5, 6, 7, 8, 9, 10);
    asm("vstw_ul %0, 0(%1)\n vstw_uh %0, 32(%1)" : : "f"(low), "r"(words + 13));
    CHECK(words[12] == 0 && words[13] == 3 && words[20] == 10 && words[21] == 0);
    asm("vmatch %1, %2, %0" : "=r"(found) : "r"(low), "r"(10));
    asm("vmatch %1, %2, %0" : "=r"(missing) : "r"(low), "r"(11));
    CHECK(found && !missing);
    asm("vstd $31, 0(%0)" : : "r"(words));
    asm("faaw %0, 4(%1)\n memb" : "=r"(old) : "r"(words + 8) : "memory");
    CHECK(words[7] == 0 && old == 9 && words[9] == 10);
    asm("ctpop %1, %0" : "=r"(found) : "r"(n));
    CHECK(found == 2);
    union { doublev4 all; double lanes[4]; } packet = {v}, twice;
    asm("vaddd %1, %1, %0" : "=r"(twice) : "r"(packet));
    CHECK(twice.lanes[0] == 2 && twice.lanes[3] == 10);
    int256 sent = 0, got;
    ((float *)&sent)[0] = n;
    for (int i = 0; i < n; i++) {
        asm("vfmov %1, %0" : "=r"(got) : "r"(sent));
        ((float *)&sent)[0] += ((float *)&got)[0];
    }
    CHECK(((float *)&sent)[0] == 160);
    register doublev4 zeros asm("$10") = v;
    asm("" : "+r"(zeros));
    zeros = 0;
    asm("vaddd %1, %2, %0\n vaddd %0, %3, %0" : "=r"(sum) : "r"(zeros), "r"(v), "r"((doublev4)0));
    LANES(doublev4, sum, 1, 2, 3, 5);
    CHECK(now() > start);
    REPORT();
}

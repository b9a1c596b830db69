/* C that an old gcc takes with a warning at most. */
#include "checks.h"
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The system's headers have other meanings for these. */
static int index = 3;
static int getline(char *line) { return line[0]; }
typedef int div_t;

static count = 2;
static volatile ushort four = 4;
struct fields { unsigned low : 3; int middle : 7; unsigned long high : 40; };

static double scaled(x, by, shift) float x; short by; { return x * by + shift; }
static nothing(int *p) { if (*p) return; *p = 1; }
inline square(x) { return x * x; }

static double sum(int n, ...) {
    va_list list;
    double total = 0;
    va_start(list, n);
    while (n--) total += n % 2 ? va_arg(list, int) : va_arg(list, double);
    va_end(list);
    return total;
}

static int corner(int n, int table[n][n]) { return table[n - 1][n - 1]; }
static __attribute__((noinline)) int first(int a, int unused) { return a; }

static int left(int n) { volatile char big[40000]; return big[n] = n; }
static int right(int n) { volatile char big[40000]; return big[n] = -n; }

void checks() {
    int n = four, table[n][n], unset, zero = 0, total = 0, i;
    __intptr_t address = table;
    struct fields f = {n + 5, -n, 1L << 39};
    CHECK(index + getline("A") + sizeof(div_t) + count == 74);
    CHECK(scaled(1.5, 4, 1) == 7 && square(n) == 16);
    nothing(&zero);
    CHECK(zero == 1);
    later(&total, 5);
    CHECK(total == 5);
    CHECK(sum(8, 1, .5, 2, .25, 3, .125, 4, 10.) == 20.875);
    table[3][3] = 9;
    CHECK(corner(n, address) == 9 && sizeof table == 64);
    CHECK(f.low == 1 && f.middle == -4 && f.high == 1L << 39);
    CHECK(first(n, unset) == 4);
    if (n % 4) unset = 4 - n % 4;
    CHECK(first(n + unset, 0) == 4);
    for (i = total = 0; i < 2 * n; i++) {
        int start;
        if (i % 4 == 0) start = i;
        total += i - start;
    }
    CHECK(total == 12);
    CHECK(sqrt(n) == 2 && toupper('a') == 'A');
    switch (n) { case 1 ... 5: n = n ?: 1; default: }
    CHECK(n == 4 && (char)(n * 50) < 0);
    CHECK(left(n) + right(n) == 0);
    REPORT();
}

void later(int *p, int value) { *p = value; }

/* printf, scanf and the conversions, over many formats. Its output must be glibc's. */
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EACH(i, list) for (int i = 0; i < sizeof list / sizeof *list; i++)

static const char *flags[] = {"", "-", "+", " ", "#", "0", "+0", "-#0", "# 0"};
static const char *sizes[] = {"", "1", "12", ".0", ".", ".3", "14.5", "30.20"};

static void through_lists(const char *form, ...) {
    char text[64], *made;
    va_list list;
    va_start(list, form), vprintf(form, list), va_end(list);
    va_start(list, form), vfprintf(stdout, form, list), va_end(list);
    va_start(list, form), vsprintf(text, form, list), va_end(list), puts(text);
    va_start(list, form), printf("%d", vsnprintf(text, 5, form, list)), va_end(list), puts(text);
    va_start(list, form), vasprintf(&made, form, list), va_end(list), puts(made), free(made);
}

static void printing(void) {
    static const char *whole[] = {"d", "hhi", "hu", "lld", "o", "x", "lX", "zu"};
    static const long integers[] = {0, 1, -1, 300, 70000, INT_MIN, LONG_MAX, LONG_MIN};
    static const double doubles[] = {0, -0.0, 0.5, 2.5, -1234.5678, 1e-5, 123456789, 0.1, 1.999999,
                                     1e100, 4.9e-324, 0x1.08p0, 0x1.18p0, INFINITY, -INFINITY, NAN};
    char form[40];
    EACH(f, flags) EACH(s, sizes) {
        EACH(k, whole) {
            sprintf(form, "[%%%s%s%s]", flags[f], sizes[s], whole[k]);
            EACH(n, integers) printf(form, integers[n]);
            putchar('\n');
        }
        for (const char *kind = "feEgGaAF"; *kind; kind++) {
            sprintf(form, "[%%%s%s%c]", flags[f], sizes[s], *kind);
            EACH(n, doubles) printf(form, doubles[n]);
            putchar('\n');
        }
        sprintf(form, "[%%%1$s%2$ss][%%%1$s%2$ss][%%%1$s%2$sc]\n", flags[f], sizes[s]);
        printf(form, "some text", NULL, 'x');
    }
    int count;
    signed char small;
    printf("%*d|%-*d|%*d|%.*f|%.*f|%*.*s|\n", 5, 1, 5, 2, -5, 3, 2, 1.0, -1, 1.0, 6, 2, "abc");
    printf("%p %p %12p %-12p| 100%% %n%hhn\n", NULL, (void *)255, (void *)16, NULL, &count, &small);
    printf("%d %d %d\n", count, small, snprintf(NULL, 0, "%1000d", 1));
    printf("%2$s %1$*3$d %2$s\n", 7, "seven", 4);
    errno = ENOENT, printf("%m, %s, %s\n", strerror(EACCES), strerror(-5));
    through_lists("%d %g %s %d %d %g %d %ld\n", 1, 2.5, "three", 4, -5, 6.5f, 7, 8L << 40);
}

static void converting(void) {
    static const char *texts[] = {
        "0", " 42x", "-17", "+", "", "0x", "0x1F", "0XaG", "017", "089", "zz", "1e", "1e+", "1e3",
        "9223372036854775807", "9223372036854775808", "-9223372036854775809", ".5", "5.", ".", "-.e1",
        "18446744073709551616", "0x1.8p1", "0x.p1", "0x1p", "inf", "-Infinity", "infi", "nan", "nan(1",
        "1e999", "1e-999", "1e-310", "0e999", "3.5e38", "1e-46", "0x1p99999", "0.000",
        "1.00000005960464477539062500001", "1.00000017881393432617187499999", "\t\n-0"};
    static const int bases[] = {0, 2, 8, 10, 16, 36};
    char *end;
    EACH(t, texts) {
        const char *text = texts[t];
        EACH(b, bases) {
            long value = (errno = 0, strtol(text, &end, bases[b]));
            printf("%ld/%ld/%d ", value, end - text, errno);
            value = (errno = 0, strtoul(text, &end, bases[b]));
            printf("%lu/%ld/%d ", value, end - text, errno);
        }
        double number = (errno = 0, strtod(text, &end));
        printf("%a/%ld/%d ", number, end - text, errno);
        number = (errno = 0, strtof(text, &end));
        printf("%a/%ld/%d ", number, end - text, errno);
        printf("%d %ld %g\n", atoi(text), atol(text), atof(text));
    }
}

static void scanning(void) {
    static const char *cases[][2] = {
        {"12 34", "%d%d"}, {"12,34", "%d ,%d%n"}, {"12;34", "%d,%d"}, {"", "%d"}, {"  ", "%d"},
        {"x", "%d"}, {"5", "%d %d"}, {"123456", "%2d%3d%d"}, {"0x1f 017 -9", "%i %i %i"},
        {"ff 17 -1", "%x %o %u"}, {"300 70000 5000000000", "%hhd %hd %ld"}, {"1 2 3", "%*d %d%n"},
        {"1.5 2.5e3 -inf", "%f %lf %lg"}, {"1.2345", "%3f%d"}, {"0x1p4 .5", "%la %e"}, {"-", "%f"},
        {"one two", "%s%2s%c"}, {" ab", "%c%2c"}, {"abc]-d", "%[a-c]%[]-]%[^\n]"}, {"1", "%[a-z]"},
        {"k = v\nz", "%[^ =] = %[^\n]%*c%s"}, {"50% 2", "%d%% %d"}, {"a", "b"}, {"", "b"},
        {"", "%n"}, {"0x10", "%p"}, {"+ 1", "%d"}, {"7 \n", "%d %n"}};
    EACH(c, cases) {
        long got[3][2] = {0};
        int count = sscanf(cases[c][0], cases[c][1], got[0], got[1], got[2]);
        printf("%d: %d %lx %lx %lx\n", c, count, got[0][0], got[1][0], got[2][0]);
    }
    char *made;
    sscanf(" word ", "%ms", &made), puts(made), free(made);
}

int main(void) { return printing(), converting(), scanning(), 0; }

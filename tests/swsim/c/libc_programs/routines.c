/* Strings, sorting, random numbers, maths, dates and options. Its output must be glibc's. */
#include <complex.h>
#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define EACH(i, list) for (int i = 0; i < sizeof list / sizeof *list; i++)
#define AT(found) printf("%ld ", ({ char *at = (found); at ? at - a : -1; }))
#define SIGN(order) printf("%d ", ({ int n = (order); (n > 0) - (n < 0); }))
/* Through a pointer, so that the compiler cannot put anything in the function's place. */
#define REAL(function) ({ typeof(function) *volatile pointer = function; pointer; })

static void strings(void) {
    static char *words[] = {"", "a", "ab", "Ab", "abcab", "b,a,,c", ", ", "\xe9t\xe9"};
    EACH(i, words) EACH(j, words) {
        char *a = words[i], *b = words[j], to[32], *rest;
        size_t length = strlen(a), n = j % 4;
        SIGN(strcmp(a, b)), SIGN(strncmp(a, b, n)), SIGN(strcasecmp(a, b)), SIGN(strcoll(a, b));
        SIGN(strncasecmp(a, b, n)), SIGN(memcmp(a, b, 1)), SIGN(!REAL(bcmp)(a, b, 1));
        AT(strchr(a, *b)), AT(strrchr(a, *b)), AT(strchrnul(a, *b)), AT(memchr(a, *b, length));
        AT(memrchr(a, *b, length)), AT(strstr(a, b)), AT(strcasestr(a, b)), AT(strpbrk(a, b));
        AT(memmem(a, length, b, strlen(b)));
        printf("%zu %zu %zu ", strspn(a, b), strcspn(a, b), strnlen(a, n));
        memset(to, '-', 31), to[31] = 0, strncpy(to, a, n), printf("%s %s ", to, to + n);
        printf("%s ", strncat(strcat(strcpy(to, a), b), b, n));
        printf("%ld %s ", stpcpy(to, a) - to, strndup(a, n));
        printf("%d ", memccpy(to, a, *b, length) != NULL);
        for (char *t = strtok(strdup(a), b); t; t = strtok(NULL, b)) printf("<%s>", t);
        for (rest = strdup(a); rest;) printf("(%s)", strsep(&rest, b));
        puts("");
    }
    int (*classes[])(int) = {isalpha, isdigit, isalnum, isxdigit, islower, isupper, isblank,
                             isspace, iscntrl, isprint, isgraph, ispunct};
    for (int c = -1; c < 256; c++) {
        int bits = 0;
        EACH(k, classes) bits = 2 * bits + !!classes[k](c);
        printf("%x,%d,%d ", bits, tolower(c), toupper(c));
    }
}

static int by_first_byte(const void *a, const void *b) { return *(unsigned char *)a - *(unsigned char *)b; }

static void sorting(void) {
    static const int sizes[] = {1, 3, 4, 8, 24, 40}, counts[] = {0, 1, 2, 7, 100, 1000};
    static unsigned char items[40000];
    EACH(s, sizes) EACH(c, counts) {
        unsigned long digest = 0;
        for (int i = 0; i < sizes[s] * counts[c]; i++) items[i] = rand() % 50;
        qsort(items, counts[c], sizes[s], by_first_byte);
        for (int i = 0; i < sizes[s] * counts[c]; i++) digest = digest * 31 + items[i];
        unsigned char *found = REAL(bsearch)("\x14", items, counts[c], sizes[s], by_first_byte);
        printf("%lx %d\n", digest, found ? *found : -1);
    }
}

static void integers(void) {
    static const unsigned seeds[] = {0, 1, 42, 2147483647, 2147483648, 4000000000};
    printf("%a\n", drand48());
    EACH(s, seeds) {
        unsigned seed = seeds[s];
        srand(seed), srand48(seed);
        for (int i = 0; i < 40; i++) {
            printf("%d ", rand()), printf("%ld %d ", random(), rand_r(&seed));
            printf("%a ", drand48()), printf("%ld ", lrand48()), printf("%ld\n", mrand48());
        }
    }
    div_t d = REAL(div)(-7, 2);
    ldiv_t l = REAL(ldiv)(7L << 40, -3);
    printf("%d %d %ld %ld %d %ld %d\n", d.quot, d.rem, l.quot, l.rem, REAL(abs)(-3), REAL(labs)(-4),
           REAL(ffs)(40));
}

#define MATHS(type, f, CALL)                                                                    \
    EACH(i, numbers) {                                                                          \
        type x = numbers[i], whole, part = CALL(modf##f)(x, &whole);                            \
        int exponent;                                                                           \
        printf("%a %a %a ", part, whole, CALL(frexp##f)(x, &exponent));                         \
        printf("%d %a %a ", exponent, CALL(sqrt##f)(CALL(fabs##f)(x)), CALL(nearbyint##f)(x));  \
        printf("%a %a ", CALL(copysign##f)(3, x), CALL(fma##f)(x, 3, 0.25));                    \
        printf("%a %a ", CALL(fdim##f)(x, 1), CALL(logb##f)(x));                                \
        printf("%a %a ", CALL(nextafter##f)(x, 1), CALL(scalbn##f)(x, -3));                     \
        EACH(j, shifts) printf("%a ", CALL(ldexp##f)(x, shifts[j]));                            \
        printf("%d %d %d %d %d %d ", !!isnan(x), !!isinf(x), !!isfinite(x), !!isnormal(x),      \
               !!signbit(x), fpclassify(x) == FP_SUBNORMAL);                                    \
        if (fabs(x) < 20) {                                                                     \
            type s, c;                                                                          \
            CALL(sincos##f)(x, &s, &c);                                                         \
            printf("%.5g %.5g %.5g %d ", s, c, CALL(exp10##f)(x), x ? CALL(ilogb##f)(x) : 0);   \
            printf("%ld %lld %ld %lld", CALL(lround##f)(x), CALL(llround##f)(x),                \
                   CALL(lrint##f)(x), CALL(llrint##f)(x));                                      \
        }                                                                                       \
        puts("");                                                                               \
    }
#define SHOWN(z) ({ double complex v = (z); printf("%.5g%+.5gi ", creal(v), cimag(v)); })

static void maths(void) {
    static volatile double numbers[] = {0, -0.0, 0.5, -2.5, 3.5, 7.1, -8, 1e-40, 1e300, 3e-320,
                                        INFINITY, -INFINITY, NAN};
    static volatile int shifts[] = {1, 140, -140, 1070, -1074, 2147483647, -2147483647};
    MATHS(double, , ) MATHS(float, f, ) MATHS(double, , REAL) MATHS(float, f, REAL)
    for (int i = 2; i < 7; i++) {
        double complex z = numbers[i] + numbers[8 - i] * I, w = 1.5 - numbers[i] * I;
        float complex y = z;
        SHOWN(z * w), SHOWN(z / w), SHOWN(y / (float complex)w), SHOWN(y * y), SHOWN(cexp(z));
        SHOWN(clog(z)), SHOWN(csqrt(z)), SHOWN(cpow(z, w)), SHOWN(csin(z)), SHOWN(ccos(z));
        SHOWN(cexpf(y)), SHOWN(REAL(conj)(z)), printf("%.9g %.9g %.5g\n", cabs(z), carg(z), cabsf(y));
    }
}

static void dates(void) {
    static const time_t moments[] = {0, 951782400, 1700000000, -86401};
    char text[200];
    EACH(i, moments) {
        struct tm date = *localtime(&moments[i]);
        size_t size = strftime(text, 200, "%F %T %a %B %j %y %I%p %e %-d %U %Z %z %% %c", &date);
        printf("%zu %s %zu %s", size, text, strftime(text + 150, 4, "%Y", &date), ctime(&moments[i]));
        date.tm_mon += 14, date.tm_mday -= 45, date.tm_sec += 1000;
        printf("%ld ", mktime(&date)), printf("%d %s", date.tm_yday, asctime(&date));
    }
}

static void options(void) {
    static const char *lines[] = {
        "p -a -b 1 -c2 -c x", "p one -ab2 two - -a three", "p -a -- -b x", "p x -z -ab", "p", "p x y",
        "p --size 3 x --size=4 --si 5 --quiet --maybe --maybe=1 y", "p --no --quiet=1 x -- y --size",
        "p --size", "p -size 3 -a -ab 2 -q"};
    static const char *letters[] = {"ab:c::", "+ab:c::", "-ab:c::", ":ab:c::"};
    static int flag;
    static const struct option names[] = {{"size", 1, NULL, 's'}, {"quiet", 0, &flag, 7},
                                          {"maybe", 2, NULL, 'm'}, {0}};
    EACH(i, lines) EACH(j, letters) for (int way = 0; way < 3; way++) {
        char *words[20] = {0}, *rest = strdup(lines[i]);
        int count = 0, found = -1, c;
        while (rest) words[count++] = strsep(&rest, " ");
        optind = flag = 0;
        while ((c = way ? (way == 1 ? getopt_long : getopt_long_only)(count, words, letters[j], names, &found)
                        : getopt(count, words, letters[j])) != -1)
            printf("%d:%s:%d:%d:%d ", c, optarg ?: "", optind, found, c == '?' || c == ':' ? optopt : flag);
        for (int k = 0; k < count; k++) printf("%s%s ", k == optind ? "|" : "", words[k]);
        puts("");
    }
}

int main(void) { return strings(), sorting(), integers(), maths(), dates(), options(), 0; }

/* Each check that holds is counted, and each that fails names its line. */
#include <simd.h>
#include <stdio.h>

static int passed;

#define CHECK(...) ((__VA_ARGS__) ? passed++ : printf("line %d failed\n", __LINE__))
#define LANES(type, v, ...) \
    ({ type got = (v), wanted = {__VA_ARGS__}; \
       int same = 1; \
       for (int i = 0; i < sizeof got / sizeof got[0]; i++) same &= got[i] == wanted[i]; \
       CHECK(same); })
#define REPORT() (printf("%d checks\n", passed), passed = 0)

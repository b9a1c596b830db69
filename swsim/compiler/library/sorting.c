/* qsort is a merge sort: equal elements keep their order, as they do under glibc. */
#include <stdlib.h>
#include <string.h>

typedef int (*comparison)(const void *, const void *, void *);
typedef struct {
    size_t size;
    comparison compare;
    void *context;
    char *spare;
    int is_in_words;
} sorting;

static inline void copy(const sorting *how, char *to, const char *from) {
    if (!how->is_in_words)
        memcpy(to, from, how->size);
    else if (how->size == sizeof(int))
        *(int *)to = *(const int *)from;
    else
        *(long *)to = *(const long *)from;
}

static void sort(const sorting *how, char *start, size_t count) {
    if (count < 2) return;
    size_t size = how->size;
    char *middle = start + count / 2 * size, *end = start + count * size;
    char *left = start, *right = middle, *to = how->spare;
    sort(how, start, count / 2);
    sort(how, middle, count - count / 2);
    for (; left < middle && right < end; to += size) {
        if (how->compare(left, right, how->context) <= 0)
            copy(how, to, left), left += size;
        else
            copy(how, to, right), right += size;
    }
    for (; left < middle; left += size, to += size) copy(how, to, left);
    for (left = how->spare; left < to; left += size, start += size) copy(how, start, left);
}

void qsort_r(void *start, size_t count, size_t size, comparison compare, void *context) {
    /* On a CPE, a short array is sorted without leaving the LDM. */
    long near[64];
    size_t bytes;
    if (count < 2 || !size) return;
    if (__builtin_mul_overflow(count, size, &bytes)) bytes = -1;
    sorting how = {size, compare, context, bytes <= sizeof near ? (char *)near : malloc(bytes),
                   (size == sizeof(int) || size == sizeof(long)) && !((size_t)start & size - 1)};
    if (!how.spare) abort();
    sort(&how, start, count);
    if (how.spare != (char *)near) free(how.spare);
}

void qsort(void *start, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    qsort_r(start, count, size, (comparison)compare, NULL);
}

void *bsearch(const void *key, const void *start, size_t count, size_t size,
              int (*compare)(const void *, const void *)) {
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = compare(key, start + middle * size);
        if (!order) return (void *)start + middle * size;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

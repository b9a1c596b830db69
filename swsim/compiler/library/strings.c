/* Measuring, copying and comparing strings. They go by bytes, so none reads past a string's end. */
#include <stdlib.h>
#include <string.h>

typedef const unsigned char *bytes;

size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    return length;
}

size_t strnlen(const char *text, size_t most) {
    size_t length = 0;
    while (length < most && text[length]) length++;
    return length;
}

char *stpcpy(char *to, const char *from) {
    while ((*to = *from++)) to++;
    return to;
}

char *stpncpy(char *to, const char *from, size_t size) {
    for (; size && *from; size--) *to++ = *from++;
    return memset(to, 0, size);
}

char *strcpy(char *to, const char *from) {
    stpcpy(to, from);
    return to;
}

char *strncpy(char *to, const char *from, size_t size) {
    stpncpy(to, from, size);
    return to;
}

char *strcat(char *to, const char *from) {
    stpcpy(to + strlen(to), from);
    return to;
}

char *strncat(char *to, const char *from, size_t most) {
    char *end = to + strlen(to);
    while (most-- && *from) *end++ = *from++;
    *end = 0;
    return to;
}

char *strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    char *copy = malloc(length + 1);
    if (!copy) return NULL;
    copy[length] = 0;
    return memcpy(copy, text, length);
}

char *strdup(const char *text) { return strndup(text, -1); }

int memcmp(const void *left, const void *right, size_t size) {
    for (bytes a = left, b = right; size--; a++, b++)
        if (*a != *b) return *a - *b;
    return 0;
}

int strcmp(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return *(bytes)a - *(bytes)b;
}

int strncmp(const char *a, const char *b, size_t most) {
    for (; most--; a++, b++)
        if (!*a || *a != *b) return *(bytes)a - *(bytes)b;
    return 0;
}

static int folded(unsigned char c) { return c - 'A' < 26u ? c + 'a' - 'A' : c; }

int strncasecmp(const char *a, const char *b, size_t most) {
    for (; most--; a++, b++)
        if (!*a || folded(*a) != folded(*b)) return folded(*a) - folded(*b);
    return 0;
}

int strcasecmp(const char *a, const char *b) { return strncasecmp(a, b, -1); }
int strcoll(const char *a, const char *b) { return strcmp(a, b); }
int bcmp(const void *a, const void *b, size_t size) { return memcmp(a, b, size); }
void bcopy(const void *from, void *to, size_t size) { memmove(to, from, size); }
void bzero(void *to, size_t size) { memset(to, 0, size); }
void *mempcpy(void *to, const void *from, size_t size) { return memcpy(to, from, size) + size; }

void *memccpy(void *target, const void *source, int last, size_t size) {
    unsigned char *to = target;
    for (bytes from = source; size--;)
        if ((*to++ = *from++) == (unsigned char)last) return to;
    return NULL;
}

/* Finding bytes and words in strings. */
#include <string.h>

void *memchr(const void *block, int byte, size_t size) {
    for (const char *at = block; size--; at++)
        if (*at == (char)byte) return (void *)at;
    return NULL;
}

void *memrchr(const void *block, int byte, size_t size) {
    while (size--)
        if (((char *)block)[size] == (char)byte) return (char *)block + size;
    return NULL;
}

char *strchrnul(const char *text, int byte) {
    while (*text && *text != (char)byte) text++;
    return (char *)text;
}

char *strchr(const char *text, int byte) {
    char *at = strchrnul(text, byte);
    return *at == (char)byte ? at : NULL;
}

char *strrchr(const char *text, int byte) { return memrchr(text, byte, strlen(text) + 1); }
char *index(const char *text, int byte) { return strchr(text, byte); }
char *rindex(const char *text, int byte) { return strrchr(text, byte); }

size_t strspn(const char *text, const char *set) {
    size_t length = 0;
    while (*strchrnul(set, text[length])) length++;
    return length;
}

size_t strcspn(const char *text, const char *set) {
    size_t length = 0;
    while (!strchr(set, text[length])) length++;
    return length;
}

char *strpbrk(const char *text, const char *set) {
    text += strcspn(text, set);
    return *text ? (char *)text : NULL;
}

static char *find(const char *text, const char *word, typeof(strncmp) *compare) {
    for (size_t length = strlen(word); compare(text, word, length); text++)
        if (!*text) return NULL;
    return (char *)text;
}

char *strstr(const char *text, const char *word) { return find(text, word, strncmp); }
char *strcasestr(const char *text, const char *word) { return find(text, word, strncasecmp); }

void *memmem(const void *block, size_t size, const void *word, size_t length) {
    for (; size >= length; size--, block++)
        if (!memcmp(block, word, length)) return (void *)block;
    return NULL;
}

char *strsep(char **rest, const char *separators) {
    char *field = *rest;
    if (field && (*rest = strpbrk(field, separators))) *(*rest)++ = 0;
    return field;
}

char *strtok_r(char *text, const char *separators, char **rest) {
    if (!text && !(text = *rest)) return NULL;
    text += strspn(text, separators);
    *rest = text + strcspn(text, separators);
    if (*rest == text) return NULL;
    if (**rest) *(*rest)++ = 0;
    return text;
}

char *strtok(char *text, const char *separators) {
    static char *rest;
    return strtok_r(text, separators, &rest);
}

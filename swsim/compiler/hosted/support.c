/* Linked with a function for the host. It prints to standard error, and cannot end the process. */
int vdprintf(int, const char *, __builtin_va_list);

int vprintf(const char *format, __builtin_va_list rest) { return vdprintf(2, format, rest); }

int printf(const char *format, ...) {
    __builtin_va_list rest;
    __builtin_va_start(rest, format);
    int length = vprintf(format, rest);
    __builtin_va_end(rest);
    return length;
}

int puts(const char *text) { return printf("%s\n", text); }
int putchar(int letter) { return printf("%c", letter), letter; }

/* batch.c catches the trap. */
void abort(void) { __builtin_trap(); }
void exit(int status) { __builtin_trap(); }
void __assert_fail(const char *test, const char *file, int line, const char *in) { abort(); }

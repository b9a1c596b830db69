/* The standard streams. The simulator knows a FILE by a number, which is no address. */
#include <stdio.h>

FILE *const stdin = (FILE *)0x7f110000;
FILE *const stdout = (FILE *)0x7f110001;
FILE *const stderr = (FILE *)0x7f110002;

int fgetpos(FILE *file, fpos_t *position) { return (*(long *)position = ftell(file)) < 0 ? -1 : 0; }
int fsetpos(FILE *file, const fpos_t *position) { return fseek(file, *(long *)position, SEEK_SET); }

/* What the two sides of the athread library's tests share. */
#include <swsim.h>

#define WORDS 64
struct named { const char *name; void (*function)(); };

int in[4096];               /* Holds 0, 1, 2 and so on. */
int out[SWSIM_CPES][WORDS]; /* Goes to out.bin. */
int given[8];               /* The arguments after the case's name. */

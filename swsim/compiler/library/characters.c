/* The classes of characters in the C locale, which is the only one. */

static int within(int c, int first, int last) { return (unsigned)c - first <= last - first; }
static int letter(int c) { return within(c | 32, 'a', 'z'); }

int isalpha(int c) { return letter(c); }
int isdigit(int c) { return within(c, '0', '9'); }
int isalnum(int c) { return letter(c) || within(c, '0', '9'); }
int isxdigit(int c) { return within(c | 32, 'a', 'f') || within(c, '0', '9'); }
int islower(int c) { return within(c, 'a', 'z'); }
int isupper(int c) { return within(c, 'A', 'Z'); }
int isblank(int c) { return c == ' ' || c == '\t'; }
int isspace(int c) { return c == ' ' || within(c, '\t', '\r'); }
int iscntrl(int c) { return within(c, 0, 31) || c == 127; }
int isprint(int c) { return within(c, ' ', '~'); }
int isgraph(int c) { return within(c, '!', '~'); }
int ispunct(int c) { return within(c, '!', '~') && !letter(c) && !within(c, '0', '9'); }
int isascii(int c) { return within(c, 0, 127); }
int toascii(int c) { return c & 127; }
int tolower(int c) { return letter(c) ? c | 32 : c; }
int toupper(int c) { return letter(c) ? c & ~32 : c; }

char *setlocale(int category, const char *name) {
    return !name || !*name || (name[0] == 'C' && !name[1]) ? "C" : 0;
}

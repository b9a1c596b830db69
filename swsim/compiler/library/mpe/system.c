/* What a process can ask about its surroundings. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int __swsim_processors(void);

long sysconf(int name) {
    switch (name) {
    case _SC_PAGESIZE: return 8192;
    case _SC_CLK_TCK: return 100;
    case _SC_NPROCESSORS_CONF:
    case _SC_NPROCESSORS_ONLN: return __swsim_processors();
    default: return errno = EINVAL, -1;
    }
}

int getpagesize(void) { return 8192; }

int gethostname(char *name, size_t size) {
    return snprintf(name, size, "swsim") < size ? 0 : (errno = ENAMETOOLONG, -1);
}

char *basename(const char *path) {
    char *slash = strrchr(path, '/');
    return slash ? slash + 1 : (char *)path;
}

int __sched_cpucount(size_t bytes, const unsigned char *set) {
    int count = 0;
    while (bytes--) count += __builtin_popcount(*set++);
    return count;
}

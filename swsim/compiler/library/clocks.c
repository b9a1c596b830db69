/* Time, which is simulated. Every run starts at the same moment, 2020-01-01 00:00:00 UTC. */
#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#define START 1577836800L
#define BILLION 1000000000L
#define LONGEST_SECONDS (1L << 32)

long __swsim_nanoseconds(void);
void __swsim_sleep(long nanoseconds);

static struct timeval in_microseconds(long start) {
    long now = __swsim_nanoseconds();
    return (struct timeval){start + now / BILLION, now % BILLION / 1000};
}

time_t time(time_t *result) {
    time_t now = START + __swsim_nanoseconds() / BILLION;
    if (result) *result = now;
    return now;
}

clock_t clock(void) { return __swsim_nanoseconds() / (BILLION / CLOCKS_PER_SEC); }
double difftime(time_t end, time_t start) { return end - start; }

int gettimeofday(struct timeval *result, void *zone) {
    if (result) *result = in_microseconds(START);
    if (zone) *(struct timezone *)zone = (struct timezone){0};
    return 0;
}

int clock_gettime(clockid_t which, struct timespec *result) {
    long now = __swsim_nanoseconds();
    int is_date = which == CLOCK_REALTIME || which == CLOCK_REALTIME_COARSE;
    result->tv_sec = now / BILLION + (is_date ? START : 0);
    result->tv_nsec = now % BILLION;
    return 0;
}

int clock_getres(clockid_t which, struct timespec *result) {
    if (result) result->tv_sec = 0, result->tv_nsec = 1;
    return 0;
}

clock_t times(struct tms *result) {
    clock_t ticks = __swsim_nanoseconds() / (BILLION / 100);
    if (result) *result = (struct tms){ticks};
    return ticks;
}

/* Only the times are filled in. */
int getrusage(int who, struct rusage *result) {
    memset(result, 0, sizeof *result);
    if (who != RUSAGE_CHILDREN) result->ru_utime = in_microseconds(0);
    return 0;
}

unsigned sleep(unsigned seconds) { return __swsim_sleep(seconds * BILLION), 0; }
int usleep(unsigned microseconds) { return __swsim_sleep(microseconds * 1000L), 0; }

int nanosleep(const struct timespec *span, struct timespec *left) {
    if (span->tv_sec < 0 || span->tv_nsec < 0 || span->tv_nsec >= BILLION)
        return errno = EINVAL, -1;
    long seconds = span->tv_sec < LONGEST_SECONDS ? span->tv_sec : LONGEST_SECONDS;
    return __swsim_sleep(seconds * BILLION + span->tv_nsec), 0;
}

/* Setting up what threads wait on. The simulator's lock_calls.py reads the same words. */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>

typedef struct { int owner, depth, kind; } mutex;
typedef struct { unsigned count, arrived; } barrier;
typedef struct { int writer, readers; } rwlock;

int __swsim_begin_once(pthread_once_t *once);
void __swsim_end_once(pthread_once_t *once);
int __swsim_share(pthread_rwlock_t *lock, int writes, int waits);

/* All the threads are of one process, so sharing changes nothing. */
#define ATTRIBUTES(kind)                                                                           \
    int pthread_##kind##attr_init(pthread_##kind##attr_t *a) { return *(int *)a = 0; }             \
    int pthread_##kind##attr_destroy(pthread_##kind##attr_t *a) { return 0; }                      \
    int pthread_##kind##attr_setpshared(pthread_##kind##attr_t *a, int is_shared) { return 0; }

ATTRIBUTES(mutex)
ATTRIBUTES(cond)
ATTRIBUTES(barrier)
ATTRIBUTES(rwlock)

int pthread_mutexattr_settype(pthread_mutexattr_t *a, int kind) {
    return (unsigned)kind > PTHREAD_MUTEX_ERRORCHECK ? EINVAL : (a->__attr = kind, 0);
}

int pthread_mutexattr_gettype(const pthread_mutexattr_t *a, int *kind) {
    return *kind = a->__attr, 0;
}

int pthread_mutex_init(pthread_mutex_t *m, const pthread_mutexattr_t *a) {
    return *(mutex *)m = (mutex){.kind = a ? a->__attr : 0}, 0;
}

int pthread_mutex_destroy(pthread_mutex_t *m) { return ((mutex *)m)->owner ? EBUSY : 0; }

int pthread_spin_init(pthread_spinlock_t *lock, int is_shared) { return *lock = 0; }
int pthread_spin_destroy(pthread_spinlock_t *lock) { return 0; }

int pthread_condattr_setclock(pthread_condattr_t *a, clockid_t clock) {
    return a->__attr = clock, 0;
}

int pthread_cond_init(pthread_cond_t *c, const pthread_condattr_t *a) {
    return *(clockid_t *)c = a ? a->__attr : CLOCK_REALTIME, 0;
}

int pthread_cond_destroy(pthread_cond_t *c) { return 0; }

int pthread_barrier_init(pthread_barrier_t *b, const pthread_barrierattr_t *a, unsigned count) {
    return count ? (*(barrier *)b = (barrier){count}, 0) : EINVAL;
}

int pthread_barrier_destroy(pthread_barrier_t *b) { return 0; }

int pthread_rwlock_init(pthread_rwlock_t *lock, const pthread_rwlockattr_t *a) {
    return *(rwlock *)lock = (rwlock){0}, 0;
}

int pthread_rwlock_destroy(pthread_rwlock_t *lock) { return 0; }
int pthread_rwlock_rdlock(pthread_rwlock_t *lock) { return __swsim_share(lock, 0, 1); }
int pthread_rwlock_wrlock(pthread_rwlock_t *lock) { return __swsim_share(lock, 1, 1); }
int pthread_rwlock_tryrdlock(pthread_rwlock_t *lock) { return __swsim_share(lock, 0, 0); }
int pthread_rwlock_trywrlock(pthread_rwlock_t *lock) { return __swsim_share(lock, 1, 0); }

int pthread_once(pthread_once_t *once, void (*function)(void)) {
    if (__swsim_begin_once(once)) function(), __swsim_end_once(once);
    return 0;
}

int sem_init(sem_t *s, int is_shared, unsigned count) {
    return count > SEM_VALUE_MAX ? (errno = EINVAL, -1) : (*(int *)s = count, 0);
}

int sem_destroy(sem_t *s) { return 0; }
int sem_getvalue(sem_t *s, int *count) { return *count = *(volatile int *)s, 0; }
